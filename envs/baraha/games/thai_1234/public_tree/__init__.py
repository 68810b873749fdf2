"""Two-seat 1234 as a tree of public histories, each with a weight for every hand that a seat may hold.

A seat's present hand and the public history are all that its best response needs, so this tree is far smaller than the
tree of private histories. This module is the game's `SolvableTreeBuilder`.

`graph` has the data, `building` fills it by playing the rules, `walking` computes values on it, `nodes` names its
decisions, and `tree` offers all that as one object.
"""

from baraha.games.thai_1234.public_tree.nodes import decision_key
from baraha.games.thai_1234.public_tree.size import cost
from baraha.games.thai_1234.public_tree.tree import PublicTree as build

__all__ = ["build", "cost", "decision_key", "smaller"]

smaller = "a short deck such as 1234-medium"
