import copy

import pytest

from app.people import first_table_where, make, play_out, seated
from baraha.games.pass_123.race import pile
from baraha_app.hosts.host import RefusedError

GAP = 0.25  # between the medians at the usual speed


def a_bot_has_four(host):
    return host.view()["prompt"] and host.view()["prompt"]["kind"] == "pass" and host.match.hand.table.completers


def person_has_four(host):
    return not host.match.over and host.match.hand.table.completers >> host.person & 1


def raced(watch=True, false_starts=0, **slap):
    """The finished round, and how long after the pile's start the person landed."""
    host = first_table_where(a_bot_has_four, "123pass")
    make(host, kind="pass", slot=0, watch=watch, false_starts=false_starts)
    make(host, kind="slap", **slap)
    landed = dict(pile(host.match.hand.table))
    return host, landed[host.person] - min(landed.values())


def test_nothing_tells_the_race_from_another_beat_before_the_person_has_passed():
    host = first_table_where(a_bot_has_four, "123pass")
    racing = host.view(), host.hint()
    host.match.hand.tables.records["completers"] = 0
    assert (host.view(), host.hint()) == racing


def test_the_pile_starts_at_any_moment_of_the_shout_and_is_shown_late_to_someone_looking():
    start = first_table_where(a_bot_has_four, "123pass")
    cues = []
    for seed in range(60):
        races = []
        for watch in (True, False):
            host = copy.deepcopy(start)
            host._chance.seed(seed)
            assert make(host, kind="pass", slot=0, watch=watch) == []
            races.append(host.view()["prompt"]["race"])
        watching, looking = races
        assert looking["cue"] - watching["cue"] == pytest.approx(GAP, abs=0.002)
        assert looking["cue"] == looking["hands"][0]["at"] < start.view()["table"]["shout"]
        cues.append(watching["cue"])
    assert min(cues) < 0.3 and max(cues) > 1.1


@pytest.mark.parametrize(
    ("race", "time"),
    [
        ({"seconds": 0.25}, 0.25),
        ({"seconds": 0.25, "watch": False}, 0.25 + GAP),
        ({"seconds": 0.25, "false_starts": 2}, 0.85),
        ({"seconds": 0.0}, 0.3),  # A guess is a false start, and so no quicker than an honest slap.
    ],
)
def test_the_measured_time_enters_the_race(race, time):
    assert raced(**race)[1] == pytest.approx(time, abs=1e-3)


def test_a_quick_hand_is_safe_and_a_slow_one_loses():
    quick, slow = raced(seconds=0.12)[0], raced(seconds=1e300)[0]
    assert quick.view()["outcome"]["well"] and quick.match.scores[0] == 0
    assert slow.view()["outcome"]["headline"] == "You lose" and slow.match.scores == [1, 0, 0, 0]
    assert [row["seat"] for row in slow.view()["outcome"]["rows"]] == [seat for seat, _ in pile(slow.match.hand.table)]


def test_the_hands_that_the_person_saw_land_are_those_of_the_result():
    host = first_table_where(a_bot_has_four, "123pass", players=8)
    make(host, kind="pass", slot=0)
    seen = [hand["seat"] for hand in host.view()["prompt"]["race"]["hands"]]
    with pytest.raises(RefusedError, match="race is on"):
        make(host, kind="pass", slot=0, watch=True)
    make(host, kind="slap", seconds=0.4)
    assert [row["seat"] for row in host.view()["outcome"]["rows"] if row["seat"] != host.person] == seen


def test_nobody_starts_the_pile_without_four_of_a_kind_even_when_a_bot_is_about_to():
    for host in (seated("123pass"), first_table_where(a_bot_has_four, "123pass")):
        with pytest.raises(RefusedError, match="no pile yet"):
            make(host, kind="slap", seconds=0.2)


def test_a_lone_four_of_a_kind_is_safe_however_slow():
    def alone(host):
        return person_has_four(host) and host.match.hand.table.completers == 1

    host = first_table_where(alone, "123pass", players=3, bots=["random"])
    assert host.view()["prompt"]["race"] == {"complete": True, "cue": 0, "hands": [], "patience": 4}
    make(host, kind="slap", seconds=3.9)
    assert host.view()["outcome"]["well"]


def test_watching_hides_the_arriving_card_until_the_next_look():
    host = seated("123pass", 13)
    (step,) = make(host, kind="pass", slot=0, watch=True)
    assert step["table"]["hand"][3] is None
    hidden = host.match.hand.faces[host.match.hand.table.hands[0, 3]]
    (step,) = make(host, kind="pass", slot=0)
    assert hidden in step["table"]["hand"]


@pytest.mark.parametrize("table", [{"speed": "untimed"}, {"can_time": False}])
def test_untimed_play_draws_the_time_like_a_bots(table):
    host = play_out(seated("123pass", **table))
    assert host.replay().measured is None and host.view()["outcome"]["rows"]


def test_sharper_bots_land_sooner():
    def quickest(speed):
        return pile(play_out(seated("123pass", speed=speed, can_time=False)).match.hand.table)[0][1]

    assert quickest("sharp") < quickest("steady") < quickest("relaxed")


def test_at_the_pass_limit_everyone_is_charged_a_loss():
    host = play_out(seated("123pass", 13, options={"max_passes": 1}))
    assert host.view()["outcome"]["headline"] == "Everyone loses"
    assert host.match.scores == [1] * 13


def test_without_attention_nobody_may_watch():
    with pytest.raises(RefusedError, match="everyone looks"):
        make(seated("123pass", options={"attention": False}), kind="pass", slot=0, watch=True)
