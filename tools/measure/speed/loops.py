"""What both sides of a comparison share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

PLAYERS = 4


class Load(NamedTuple):
    """Work that is ready to be timed."""

    # Does some of it, and returns the number of steps. Work that keeps its own time returns the seconds as well.
    run: Callable[[], int | tuple[int, float]]
    observation_size: int
    warm_up: Callable[[], object] | None = None  # by default, one `run`


def aec_loop(env: Any, sampler: type[Any] | None) -> Load:
    """The usual PettingZoo loop, with the environment's own action spaces or else one of the class `sampler`.

    The steps that only retire a finished agent take time, and are not counted.
    """
    env.reset(seed=0)
    space = sampler and sampler(env.action_space(env.agent_selection).n, seed=0)

    def run() -> int:
        steps = 0
        env.reset()
        for agent in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step((space or env.action_space(agent)).sample(observation["action_mask"]))
                steps += 1
        return steps

    return Load(run, env.last()[0]["observation"].size)


def legal_choices(masks: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """A uniform legal action for each row."""
    rows, actions = np.divmod(np.flatnonzero(masks.view(np.bool_)), masks.shape[1])
    counts = np.bincount(rows)
    return actions[counts.cumsum() - 1 - (generator.random(len(masks)) * counts).astype(np.int64)]


def some_decisions(game: str) -> list[dict[str, np.ndarray]]:
    """A hundred PettingZoo observations from random play."""
    import baraha

    tables = baraha.batch(game, 100, PLAYERS, seed=0)
    tables.reset()
    step = [tables.step(tables.sample()) for _ in range(10)][-1]
    pairs = zip(step.observation[:, 0], step.action_mask[:, 0], strict=True)
    return [{"observation": observation, "action_mask": mask} for observation, mask in pairs]


def in_short(number: float) -> str:
    """Three significant digits."""
    rounded = float(f"{number:.3g}")
    return f"{rounded / 1e6:g} M" if rounded >= 1e6 else f"{rounded:,g}"
