"""Stand-ins for the person at a table."""

import itertools
import random
import runpy
from pathlib import Path

from baraha.games import find_game
from baraha_app.games import playable_for
from baraha_app.hosts.host import Request

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "measure" / "serve_latency.py"))
any_move = BENCHMARK["any_move"]


def seated(game, players=4, seed=0, bots=("greedy",), **request):
    """A host that has dealt the first hand."""
    host = playable_for(find_game(game)).host(Request(players, bots, seed=seed, **request))
    host.deal()
    return host


def make(host, **move):
    return host.act(host.moves.validate_python(move))


def play_out(host, seed=0):
    chance = random.Random(seed)
    while prompt := host.view()["prompt"]:
        make(host, **any_move(prompt, chance))
    return host


def first_table_where(wanted, game, **table):
    """Play at random at seed after seed, and stop at the first position that is `wanted`."""
    for seed in range(500):
        host = seated(game, seed=seed, **table)
        for turn in itertools.count():
            if wanted(host):
                return host
            if not (prompt := host.view()["prompt"]):
                break
            make(host, **any_move(prompt, random.Random(turn)))
    raise AssertionError("no such position came up")
