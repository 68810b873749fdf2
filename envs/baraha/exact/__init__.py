"""Exact answers for small games: best responses and equilibria."""
