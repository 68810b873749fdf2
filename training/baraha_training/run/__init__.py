"""A training run: its recipe, the loop that spends its budget, its curve, and its folder."""
