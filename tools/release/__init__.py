"""Checks that are too slow for the tests. docs/results/reliability.md describes them."""
