"""Bots whose play depends on more and more of what a seat knows."""

import zlib

import numpy as np

from baraha.engine.chance import hash_rows


def scrambled(key, mask):
    weights = np.random.default_rng(zlib.crc32(key)).random(len(mask)) ** 3 * mask
    return weights / weights.sum()


class OfObservation:
    def probabilities(self, observations, masks):
        return np.array([scrambled(seen.tobytes(), mask) for seen, mask in zip(observations, masks, strict=True)])

    def act(self, observation):
        chances = self.probabilities(observation["observation"][None], observation["action_mask"][None])[0]
        return int(np.random.default_rng().choice(len(chances), p=chances))


class OfFirstObservation(OfObservation):
    """Remembers the hand that it first held."""

    def reset(self):
        self.first = b""

    def probabilities(self, observations, masks):
        return scrambled((self.first or observations.tobytes()) + masks.tobytes(), masks[0])[None]

    def act(self, observation):
        action = super().act(observation)
        self.first = self.first or observation["observation"].tobytes()
        return action


class OfHistory:
    def probabilities(self, observations, masks, history):
        return scrambled(repr([(event.kind, event.cards) for event in history]).encode(), masks[0])[None]

    def act(self, observation, history):
        chances = self.probabilities(None, observation["action_mask"][None], history)[0]
        return int(np.random.default_rng().choice(len(chances), p=chances))


class TwoActions:
    """Chooses between two legal actions of 1-2-3 Pass, by a hash of the whole observation."""

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def probabilities(self, observations, masks):
        keys = hash_rows(observations)[:, None] >> np.arange(0, 63, 7, dtype=np.uint64) & np.uint64(127)
        weights = (1 + keys + np.arange(9) / 9) * masks
        weights *= weights >= np.sort(weights, axis=1)[:, [-2]]
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, observation):
        (probabilities,) = self.probabilities(observation["observation"][None], observation["action_mask"][None])
        return int(self.generator.choice(9, p=probabilities))
