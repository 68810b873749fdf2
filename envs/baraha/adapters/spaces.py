"""The Gymnasium spaces of a game. Saved Stable-Baselines3 models name this module, so it stays where it is."""

from typing import Any

import numpy as np
from gymnasium import spaces

from baraha.engine.layout import Layout
from baraha.engine.setup import Setup

_INT8 = np.dtype(np.int8)


class Discrete(spaces.Discrete):
    """Gymnasium's, with a quicker `sample(mask)`: the stock one takes longer than several steps of a game.

    It keeps the name, since some trainers tell a space by the name of its class.
    """

    def sample(self, mask: Any = None, probability: Any = None) -> Any:
        if probability is None and type(mask) is np.ndarray and mask.dtype is _INT8 and mask.ndim == 1:
            legal, flags = mask.nonzero()[0], mask.tobytes()
            if 0 < len(legal) == flags.count(1) and len(flags) == int(self.n):
                return legal[int((self._np_random or self.np_random).random() * len(legal))]
        return super().sample(mask, probability)


ActionSpace = Discrete  # as saved models name it


def box(setup: Setup, layout: Layout) -> spaces.Box:
    return spaces.Box(np.zeros_like(layout.high), setup.high(layout), dtype=np.int8)


def masked_observation_space(setup: Setup) -> spaces.Dict:
    mask = spaces.Box(0, 1, (setup.game.num_actions,), np.int8)
    return spaces.Dict({"observation": box(setup, setup.game.observation), "action_mask": mask})
