"""What matches with people need of the library: bots in the other seats, and saved hands."""
