"""A second copy of the rules, plain and slow, that the compiled engine is checked against.

It was written from the rules alone and imports nothing from the engine. Keep it that way: when the two disagree, the
written rules decide which one is wrong.
"""
