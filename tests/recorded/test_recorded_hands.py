"""Each version of each game still plays its recorded hand, line for line.

A difference means that a deal, a rule, an observation, a reward or some wording changed. Only the wording may change
within a released version; anything else needs a new version beside the old one. To write the files afresh, run

    pytest tests/recorded --rewrite-recorded

and read the diff before committing it.
"""

import random
from pathlib import Path

import numpy as np
import pytest

import baraha
from baraha.games import find_game
from referee.views import legal

# Seeds whose hands are short and eventful, at these table sizes.
RECORDED = {"1234-v0": {"num_players": 3, "seed": 227}, "123pass-v0": {"num_players": 3, "seed": 94}}


def in_short(field, values):
    """A field on one line. A long row of flags is given as the positions of its ones."""
    if values.ndim == 2:
        return " | ".join(in_short(field, row) for row in values)
    if values.size > 5 and field.high == 1:
        return "{" + " ".join(map(str, np.flatnonzero(values))) + "}"
    return " ".join(map(str, values.ravel()))


def by_field(layout, array):
    return [f"    {name}: {in_short(layout.fields[name], values)}" for name, values in layout.split(array).items()]


def layout_lines(title, layout):
    yield f"{title}: {layout.size} values"
    for name, field in layout.fields.items():
        positions = layout.positions[name].ravel()
        yield f"    {name}: shape {field.shape}, 0 to {field.high}, from {positions[0]} to {positions[-1]}"


def transcript(game_id, num_players, seed):
    game, rng = find_game(game_id), random.Random(seed)
    env = baraha.env(game_id, num_players=num_players, render_mode="ansi", on_illegal="raise")
    faces = range(52)  # the default ranks are numbered as they are in the pack
    yield f"{game_id}, {num_players} players, seed {seed}. In a field, {{...}} lists the positions that hold 1."
    yield from layout_lines("observation", game.observation)
    yield from layout_lines("state", game.state)

    env.reset(seed=seed)
    shown = None
    for agent in env.agent_iter():
        if env.render() != shown:
            shown = env.render()
            yield from ["", "=" * 40, *shown.splitlines()]
        seen, reward, terminated, _, info = env.last()
        words = {action: game.words.action(action, seen["observation"], faces) for action in legal(seen)}
        yield from ["", f"{agent} observes", *by_field(game.observation, seen["observation"])]
        if terminated:
            yield f"{agent} is paid {reward:+.4f}, with legal actions {list(words)} and info {info}; its history is"
            yield from (f"    {event}" for event in env.history(agent))
            env.step(None)
        else:
            action = list(words)[int(rng.random() * len(words))]  # random() alone is the same in every Python
            yield f"{agent} chooses"
            yield from (f"  {'>' if each == action else ' '} {each}: {text}" for each, text in words.items())
            env.step(action)
    yield from ["", "The final state", *by_field(game.state, env.state())]

    env.reset()
    yield from ["", "The next deal", *env.render().splitlines()]
    for size in (game.min_players, game.max_players):
        tables = baraha.batch(game_id, num_tables=2, num_players=size, seed=seed)
        tables.reset()
        hands = in_short(game.state.fields["hands"], game.state.split(tables.state()[1])["hands"][:size])
        yield from ["", f"The first hands at the second table of a batch of {size} players", f"    {hands}"]


@pytest.mark.parametrize("game_id", RECORDED)
def test_the_recorded_hand(game_id, request):
    path = Path(__file__).with_name(f"{game_id}.txt")
    lines = [line.rstrip() for line in transcript(game_id, **RECORDED[game_id])]
    if request.config.getoption("--rewrite-recorded"):
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    recorded = path.read_text(encoding="utf-8").splitlines()
    for number, (line, expected) in enumerate(zip(lines, recorded, strict=False), start=1):
        assert line == expected, f"{path.name} differs first at line {number}"
    assert len(lines) == len(recorded)
