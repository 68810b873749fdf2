"""The host of 1234."""
