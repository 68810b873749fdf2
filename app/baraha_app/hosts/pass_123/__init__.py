"""The host of 1-2-3 Pass."""
