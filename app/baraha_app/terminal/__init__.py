"""The table in a terminal, and the viewer of replays."""
