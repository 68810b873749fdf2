"""Bots: what they offer, the kinds there are, and loading one from a spec."""
