"""Matches between a person and bots, and saved hands."""
