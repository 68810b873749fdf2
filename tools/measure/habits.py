"""What the champions do, measured over their own play: prints the tables of docs/results/strategy.md."""

from collections.abc import Iterator

import numpy as np
from strength import SEED, print_header, print_row

import baraha
from baraha.games.pass_123.table import FIRST_WATCH, HAND_DOWN
from baraha.games.thai_1234.plays import DROP, FIRST_DRAW, FIRST_PASS

Fields = dict[str, np.ndarray]


def decisions(game: str, players: int, others: str, tables: int, steps: int) -> tuple[Fields, np.ndarray, np.ndarray]:
    """The observations, masks and actions of a champion in seat 0."""
    batch = baraha.batch(game, tables, players, seed=SEED)
    bots = [baraha.load_bot(spec, game, players, seed=seed) for seed, spec in enumerate(("champion", others))]
    step, seen = batch.reset(), []
    for _ in range(steps):
        actions = np.zeros_like(step.seat)
        for bot, seats in zip(bots, (step.seat == 0, step.seat != 0), strict=True):
            if seats.any():
                actions[seats] = bot.act_batch(step.observation[seats], step.action_mask[seats])
        seen.append([each[step.seat == 0] for each in (step.observation, step.action_mask, actions)])
        step = batch.step(actions)
    observations, masks, actions = map(np.concatenate, zip(*seen, strict=True))
    return batch.split_observation(observations), masks, actions


def bands(values: np.ndarray, edges: list[int]) -> Iterator[tuple[str, np.ndarray]]:
    for low, high in zip(edges, [*edges[1:], 128], strict=True):
        yield f"{low}+" if high == 128 else f"{low}-{high - 1}", (values >= low) & (values < high)


def mean(values: np.ndarray, where: np.ndarray, form: str) -> str:
    return format(values[where].mean(), form) if where.sum() >= 200 else "rare"


def thai_1234() -> None:
    fields, masks, actions = decisions("1234", 4, "champion", 2000, 200)
    subsets = np.arange(1, 32)[:, None] >> np.arange(5) & 1
    rises = (fields["hand_rank"] @ np.arange(1, 14) @ subsets.T - fields["count"][:, None]) * masks[:, :FIRST_PASS]
    rise = np.take_along_axis(rises, actions.clip(max=FIRST_PASS - 1)[:, None], 1)[:, 0]
    could_do_both = masks[:, :FIRST_PASS].any(1) & masks[:, FIRST_PASS:DROP].any(1)
    chose_a_rise = (actions < FIRST_PASS) & (np.where(rises > 0, rises, 5).min(1) < rises.max(1))
    drew, most = actions - FIRST_DRAW, masks[:, FIRST_DRAW:].sum(1) - 1
    played = subsets.sum(1)[actions % FIRST_PASS]
    rows = {
        "Passes, when it could raise instead": (actions >= FIRST_PASS, could_do_both, ".0%"),
        "Takes its highest rise, when it has several": (rise == rises.max(1), chose_a_rise, ".0%"),
        "Cards in a raise": (played, actions < FIRST_PASS, ".1f"),
        "Draws the most it may": (drew == most, drew >= 0, ".1%"),
        "Must drop": (actions == DROP, actions <= DROP, ".0%"),
    }
    counts = dict(bands(fields["count"], [1, 11, 18, 25, 32]))
    print_header(["Count", *counts])
    for name, (values, where, form) in rows.items():
        print_row([name, *(mean(values, where & band, form) for band in counts.values())])


def pass_123() -> None:
    edges, beats = [0, 2, 8, 25], ("even", "odd")
    names = [name for name, _ in bands(np.zeros(0), edges)]
    print_header(
        ["Looks at the cards, among", *names[:2], *(f"{name}, {beat}" for name in names[2:] for beat in beats)]
    )
    for others in ("champion", "greedy", "watcher", "random"):
        fields, _, actions = decisions("123pass", 5, others, 1000, 100)
        looks, free, passes = actions < FIRST_WATCH, actions != HAND_DOWN, fields["passes"]
        spans = [band for _, band in bands(passes, edges)]
        groups = [*spans[:2], *(span & (passes % 2 == odd) for span in spans[2:] for odd in (0, 1))]
        print_row([f"`{others}`", *(mean(looks, free & group, ".0%") for group in groups)])


if __name__ == "__main__":
    thai_1234()
    print()
    pass_123()
