"""What a game provides, and the compiled machinery that plays any game."""
