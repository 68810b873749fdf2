"""A host with more than one person, and a host that is taken up again from its progress."""

import json
import random

import pytest

import baraha
from baraha.games import find_game
from baraha.games.pass_123.race import pile
from baraha.games.pass_123.table import FIRST_LOOK, HAND_DOWN
from baraha.play.bot_seats import BotSeats
from baraha.play.replay import sound_replay
from baraha_app.games import playable_for
from baraha_app.hosts.host import RefusedError, Settings

NAMES, PEOPLE = ["Ana", "Ben", "Cai", "Greedy"], [0, 1, 2]
GAP = 0.25  # between the medians at the usual speed


def dealt(game, seed):
    host = playable_for(find_game(game)).host(Settings(players=4, seed=seed))
    host.deal(NAMES, PEOPLE)
    return host


def make(host, seat, **move):
    host.act(seat, host.moves.validate_python(move))


def greedy_seats(host, seats):
    greedy = baraha.load_bot("greedy", host.game.name)
    return BotSeats(host.setup, [greedy if seat in seats else None for seat in range(4)])


@pytest.fixture(scope="module")
def bens_four():
    """A round in which Ben alone has just seen four of a kind."""
    for seed in range(200):
        host = dealt("123pass", seed)
        everyone = greedy_seats(host, range(4))
        while not host.over and not host.hand.table.completers:
            host.take_bots_choices(everyone.choose(host.position))
        if host.hand.table.completers == 0b10:
            host.progress.missed.clear()
            return host
    raise AssertionError("no such position came up")


@pytest.fixture
def host(bens_four):
    return taken_up(bens_four)


def taken_up(host):
    return type(host)(host.settings, json.loads(host.progress.model_dump_json()))


def test_the_shout_waits_for_all_and_those_yet_to_choose_learn_nothing_of_the_others(host):
    before = host.view(0)
    make(host, 1, kind="slap", seconds=0.4)
    make(host, 2, kind="pass", slot=0)
    host.take_bots_choices({3: FIRST_LOOK})
    assert host.view(0) == before and before["prompt"]["kind"] == "pass"
    assert host.view(2)["waiting_for"] == [0] and host.view(2)["prompt"] is None
    with pytest.raises(RefusedError, match="not your turn"):
        make(host, 2, kind="pass", slot=1)


@pytest.mark.parametrize("first_to_arrive", [0, 2])
def test_each_person_s_own_time_counts_in_whatever_order_the_slaps_arrive(host, first_to_arrive):
    make(host, 1, kind="slap", seconds=0.4)
    make(host, 0, kind="pass", slot=0, watch=True)
    make(host, 2, kind="pass", slot=0, watch=False)
    host.take_bots_choices({3: FIRST_LOOK})
    watching, looking = (host.view(seat)["prompt"]["race"] for seat in (0, 2))
    assert looking["cue"] - watching["cue"] == pytest.approx(GAP, abs=0.002)
    assert [hand["seat"] for hand in watching["hands"]] == [1, 3]
    for seat in (first_to_arrive, 2 - first_to_arrive):
        assert not host.over
        make(host, seat, kind="slap", seconds={0: 0.2, 2: 3.0}[seat])
    landed = dict(pile(host.hand.table))
    assert [landed[seat] for seat in PEOPLE] == pytest.approx([0.6, 0.4, 3.4 + GAP])
    assert [host.view(seat)["outcome"]["headline"] for seat in PEOPLE] == ["Cai loses", "Cai loses", "You lose"]

    replay = sound_replay(host.replay().to_json().encode())
    assert [(time.seat, time.seconds) for time in replay.measured] == [(0, 0.2), (1, 0.4), (2, 3.0 + GAP)]
    assert [person.seat for person in replay.people] == PEOPLE


def test_a_bot_that_stands_in_has_its_time_drawn_and_its_moves_noted(host):
    move = len(host.progress.moves)
    make(host, 0, kind="pass", slot=0)
    make(host, 2, kind="pass", slot=0)
    host.take_bots_choices({1: HAND_DOWN, 3: FIRST_LOOK})
    make(host, 0, kind="slap", seconds=0.2)
    host.take_bots_choices({2: FIRST_LOOK + 1})  # Cai had chosen, and is gone only for the slap.
    replay = host.replay()
    assert [time.seat for time in replay.measured] == [0] and replay.moves[-1][2] == FIRST_LOOK
    assert [person.missed for person in replay.people] == [[], [move], []]


def test_a_host_taken_up_at_any_point_tells_every_seat_the_same(game):
    host, rng = dealt(game, 3), random.Random(0)
    bots = greedy_seats(host, range(4))
    for _ in range(2):
        while not host.over:
            seat = rng.choice(host.awaited)
            action = bots.choose(host.position)[seat]
            if seat not in PEOPLE:
                host.take_bots_choices({seat: action})
            elif host.view(seat)["prompt"]["kind"] == "slap":
                make(host, seat, kind="slap", seconds=rng.random(), false_starts=seat)
            else:
                host.act(seat, host.move_for(seat, action))
            if host.over or host.racing or rng.random() < 0.1:
                again = taken_up(host)
                assert again.steps == host.steps and again.progress == host.progress
                assert [again.view(seat) for seat in PEOPLE] == [host.view(seat) for seat in PEOPLE]
        assert again.replay() == host.replay()
        host = again
        host.deal(NAMES, PEOPLE)
    assert sum(host.progress.scores) >= 2


def test_friends_keep_the_seats_that_they_chose_and_the_highest_card_deals():
    dealers = set()
    for seed in range(12):
        cut = dealt("1234", seed).steps[0][0]["table"]
        assert cut["dealer"] == max(range(4), key=lambda seat: cut["seats"][seat]["shown"])
        dealers.add(cut["dealer"])
    assert len(dealers) > 2
