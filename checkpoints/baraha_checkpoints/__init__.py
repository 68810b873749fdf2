"""The bot files that ship with Baraha, each beside the recipe that made it."""
