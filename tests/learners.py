"""Bots and deals that the tests of the one-learner environments share."""

import numpy as np

import baraha

# With dealer 0 and two players, seat 1 opens on a count of 13 holding Qc Qd Kc Kd 9h, and must drop.
_DEALT = ["Qc", "2c", "Qd", "3c", "Kc", "4c", "Kd", "5c", "9h", "6c", "Ks"]
_CARDS = [rank + suit for rank in "A23456789TJQK" for suit in "cdhs"]
OPENER_DROPS = {"deck": _DEALT + [card for card in _CARDS if card not in _DEALT], "dealer": 0}


def lowest_legal(masks):
    return masks.argmax(axis=-1)


class Lowest:
    def act(self, observation):
        return int(lowest_legal(observation["action_mask"]))


class Counter:
    """Plays by how often it has acted in this hand, so a shared or unreset copy plays differently."""

    def reset(self):
        self.acted = 0

    def act(self, observation):
        self.acted += 1
        legal = np.flatnonzero(observation["action_mask"])
        return int(legal[self.acted % len(legal)])


def payoffs(game, num_players, seed, hands, seats, bot_in):
    """What the PettingZoo form pays `seats[h]` in each hand. `bot_in(place)` makes the bot for a place after it."""
    env, paid = baraha.env(game, num_players), []
    for hand in range(hands):
        env.reset(seed=None if hand else seed)
        bots = [bot_in((seat - seats[hand]) % num_players) for seat in range(num_players)]
        for bot in bots:
            getattr(bot, "reset", lambda: None)()
        while not any(env.terminations.values()):
            env.step(bots[env.possible_agents.index(env.agent_selection)].act(env.observe(env.agent_selection)))
        paid.append(env.rewards[f"player_{seats[hand]}"])
    return paid


def first_returns(step, num_envs, hands):
    """The returns [table, hand] of each table's first hands. `step()` gives rewards and ends."""
    returns, played = np.zeros((num_envs, hands + 1)), np.zeros(num_envs, int)
    while played.min() < hands:
        rewards, done = step()
        returns[np.arange(num_envs), played] += rewards
        played = np.minimum(played + done, hands)
    return returns[:, :hands]


def assert_mean_is_zero(returns):
    assert abs(returns.mean()) < 1.96 * returns.std() / returns.size**0.5
