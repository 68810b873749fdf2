"""Bots against each other, on fixed deals with the seats rotated."""
