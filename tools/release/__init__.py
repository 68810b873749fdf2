"""Checks that are too slow for the tests. docs/reliability.md describes them."""
