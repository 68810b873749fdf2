"""A hand-written 1234 bot, in the arena against three greedy bots.

Any object with `act` is a bot. From this folder, the same arena is: baraha arena 1234 own_bot:Thrifty greedy
"""

import numpy as np

import baraha

FIRST_PASS, DROP = 31, 62
# Row a holds 1 for each of the five slots that action a plays: the raises, then the pass plays.
SLOTS_PLAYED = np.tile(np.arange(1, 32)[:, None] >> np.arange(5) & 1, (2, 1))


class Thrifty:
    """Raises as high as it can, keeps its aces for when it is stuck, and always fills its hand."""

    def __init__(self):
        self.split = baraha.env("1234").split_observation

    def act(self, observation):
        legal = np.flatnonzero(observation["action_mask"])
        if legal[0] >= DROP:
            return legal[-1]  # It must drop, or else draws the most that it may.
        fields = self.split(observation)
        ranks = fields["hand_rank"] @ np.arange(1, 14)
        total, aces = SLOTS_PLAYED[legal] @ ranks, SLOTS_PLAYED[legal] @ (ranks == 1)
        rise = np.where(legal < FIRST_PASS, total - fields["count"], 0)
        return legal[np.argmax(6 * rise - total - 20 * aces)]


if __name__ == "__main__":
    print(baraha.evaluate("1234", [Thrifty(), "greedy"], hands=4000))
