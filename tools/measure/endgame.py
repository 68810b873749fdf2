"""What a simple, fixed look-ahead gains over a 1234 network on the last cards of the stock, at two seats.

It takes the network's three likeliest moves, plays each out on the same 128 even deals of the hidden cards with the
network in every seat, and chooses the highest `log probability + 150 * mean reward`.
"""

import argparse

import numpy as np

import baraha
from baraha.bots.bot import Bot, Choice, State
from baraha.bots.context import Context
from baraha.bots.sampling import has_choice, sample
from baraha.bots.search import determinized
from baraha.bots.seating import Seating
from baraha.engine.chance import STRIDE
from baraha.engine.tables import Decisions

CANDIDATES, DEALS, WEIGHT = 3, 128, 150


class SimpleLookahead(Bot):
    is_slow = True

    def __init__(self, base: Bot, stock: int) -> None:
        super().__init__(f"{base.name}, looking ahead", base.setup)
        self._base, self._stock = base, stock

    def step(self, decisions: Decisions, state: State, context: Context) -> Choice:
        observations, masks, noise = decisions.observation, decisions.mask, decisions.noise
        policy = self._base.probabilities(observations, masks)
        actions = sample(policy, noise)
        late = np.flatnonzero(has_choice(masks) & (observations[:, self.game.observation.at.stock] <= self._stock))
        if len(late):
            rank = np.where(masks[late], -policy[late], 1).argsort(axis=1).argsort(axis=1)
            row, action = np.nonzero((rank < CANDIDATES) & (masks[late] != 0))
            keys = noise[late[row], None] + STRIDE * np.arange(1, DEALS + 1, dtype=np.uint64)
            tables = determinized(self.setup, observations, late[row].repeat(DEALS), keys.ravel())
            tables.answer(tables.rows, np.zeros_like(tables.rows), action.repeat(DEALS))
            Seating(tables, [self._base], 0).play()
            scores = np.full(rank.shape, -np.inf)
            rewards = tables.rewards()[:, 0].reshape(-1, DEALS).mean(axis=1)
            scores[row, action] = np.log(policy[late[row], action].astype(float) + 1e-300) + WEIGHT * rewards
            actions[late] = scores.argmax(axis=1)
        return Choice(actions, state)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bot", nargs="?", default="champion")
    parser.add_argument("--stock", type=int, default=5)
    parser.add_argument("--hands", type=int, default=40_000)
    parser.add_argument("--seed", type=int, default=1801)
    given = parser.parse_args()
    base = baraha.load_bot(given.bot, "1234", 2)
    table = [SimpleLookahead(base, given.stock), base]
    print(baraha.evaluate("1234", table, 2, hands=given.hands, seed=given.seed, threads=2))
