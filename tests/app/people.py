"""Stand-ins for the people at a table."""

import itertools
import json
import random
import re
import runpy
from pathlib import Path

from baraha.cards import parse_card
from baraha.games import find_game
from baraha_app.games import playable_for
from baraha_app.hosts.host import Settings
from baraha_app.hosts.solo import SoloMatch

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "measure" / "serve_latency.py"))
any_move = BENCHMARK["any_move"]


class Solo(SoloMatch):
    def __init__(self, game, players=4, seed=0, bots=("greedy",), **settings):
        super().__init__(playable_for(find_game(game)).host, Settings(players=players, seed=seed, **settings), bots)

    @property
    def hand(self):
        return self.host.hand

    @property
    def scores(self):
        return self.host.progress.scores

    def replay(self):
        return self.host.replay()


def seated(game, players=4, seed=0, bots=("greedy",), **settings):
    """A match for one person, with its first hand dealt."""
    match = Solo(game, players, seed, bots, **settings)
    match.deal()
    return match


def make(match, **move):
    return match.act(match.host.moves.validate_python(move))


def play_out(match, seed=0):
    rng = random.Random(seed)
    while prompt := match.view()["prompt"]:
        make(match, **any_move(prompt, rng))
    return match


def all_that_is_told(match):
    """With the table worked out afresh, since a view holds it as it was after the last move."""
    view = match.view()
    return view, match.host._table(match.seat), match.hint() if view["prompt"] and not match.host.racing else None


def cards_in(told):
    """Every card in what is told, whether as a number or in a sentence."""
    text = json.dumps(told, ensure_ascii=False)
    lists = re.findall(r'"(?:hand|cards|shown|plays)": (\[[\d\[\], nul]*\])', text)
    numbers = {int(number) for number in re.findall(r"\d+", " ".join(lists))}
    return numbers | {parse_card(name) for name in re.findall(r"(?:10|[2-9AJQK])[♣♦♥♠]", text)}


def first_table_where(wanted, game, **table):
    """Play at random at seed after seed, and stop at the first position that is `wanted`."""
    for seed in range(500):
        match = seated(game, seed=seed, **table)
        for turn in itertools.count():
            if wanted(match):
                return match
            if not (prompt := match.view()["prompt"]):
                break
            make(match, **any_move(prompt, random.Random(turn)))
    raise AssertionError("no such position came up")
