"""How the training examples score what they learn: in one seat of four at 1234, beside `random` on the same deals."""

import gymnasium
import numpy as np

import baraha

HANDS = 10_000


def play(act_batch, opponents):
    """The reward of one hand at each table. Scoring the first hands to finish would favour short ones."""
    env = gymnasium.make_vec("baraha/1234-v0", HANDS, opponents=opponents, on_illegal="raise")
    observations, infos = env.reset(seed=2024)
    rewards, playing = np.zeros(HANDS), np.ones(HANDS, bool)
    while playing.any():
        observations, reward, terminated, _, infos = env.step(act_batch(observations, infos["action_mask"]))
        rewards += reward * playing
        playing &= ~terminated
    return rewards


def report(name, act_batch, opponents="random"):
    """Print both win shares with their 95% intervals, and fail unless the learner's is clearly the higher."""
    intervals = []
    for who, act in ((name, act_batch), ("random", baraha.load_bot("random", "1234", seed=0).act_batch)):
        wins = (3 * play(act, opponents) + 1) / 4
        margin = 1.96 * wins.std() / HANDS**0.5
        print(f"{who} wins {wins.mean():.1%} +/- {margin:.1%} against three {opponents} bots")
        intervals.append((wins.mean() - margin, wins.mean() + margin))
    if intervals[0][0] <= intervals[1][1]:
        raise SystemExit(f"{name} is not measurably above random")
