"""The count of decisions played, by which a benchmark checks what an algorithm reports."""

import baraha
from baraha.engine.tables import PLAYED


def test_every_action_given_to_a_live_table_is_counted_on_copies_too(game):
    tables = baraha.batch(game, 8, 3, seed=0)
    seats = tables.reset().seat.shape[1]
    before = PLAYED.decisions
    tables.step(tables.sample())
    assert PLAYED.decisions - before == 8 * seats

    branches = tables.take([0, 0, 1, 2, 3], autoreset=False)
    expected, live = 8 * seats, 5
    while live:
        expected += live * seats
        live = int((~branches.step(branches.sample()).done).sum())
    branches.step(branches.sample())  # Every table is over.
    env = baraha.env(game, 3)
    env.reset(seed=0)
    env.step(int(env.observe(env.agent_selection)["action_mask"].argmax()))
    assert PLAYED.decisions - before == expected + 1
