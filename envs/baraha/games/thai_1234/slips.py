"""How a novice plays 1234."""

import numpy as np

from baraha.games.thai_1234.plays import FIRST_DRAW


def with_slips(champion: np.ndarray, greedy: np.ndarray, masks: np.ndarray, rate: float) -> np.ndarray:
    """A slip is to make the first legal play that comes to notice. A novice also always draws all that they may.

    The champion's draws are no model for that. Near the end of the stock it will even stay on with no cards.
    """
    legal = (masks != 0).astype(np.float32)
    any_play = legal / legal.sum(axis=1, keepdims=True)
    is_drawing = masks[:, FIRST_DRAW, None] != 0
    return np.where(is_drawing, greedy, champion + rate * (any_play - champion))
