import copy

import pytest

from app.people import all_that_is_told, first_table_where, make, play_out, seated
from baraha.games.pass_123.race import pile
from baraha_app.hosts.host import RefusedError

GAP = 0.25  # between the medians at the usual speed


def a_bot_has_four(match):
    return match.view()["prompt"] and match.view()["prompt"]["kind"] == "pass" and match.hand.table.completers


def person_has_four(match):
    return not match.host.over and match.hand.table.completers >> match.seat & 1


def raced(watch=True, false_starts=0, **slap):
    """The finished round, and how long after the pile's start the person landed."""
    match = first_table_where(a_bot_has_four, "123pass")
    make(match, kind="pass", slot=0, watch=watch, false_starts=false_starts)
    make(match, kind="slap", **slap)
    landed = dict(pile(match.hand.table))
    return match, landed[match.seat] - min(landed.values())


def test_nothing_tells_the_race_from_another_beat_before_the_person_has_passed():
    match = first_table_where(a_bot_has_four, "123pass")
    racing = all_that_is_told(match)
    match.hand.tables.records["completers"] = 0
    assert all_that_is_told(match) == racing


def test_the_pile_starts_at_any_moment_of_the_shout_and_is_shown_late_to_someone_looking():
    start = first_table_where(a_bot_has_four, "123pass")
    bots_choices = start._bots.choose(start.host.position)
    cues = []
    for seed in range(30):
        races = []
        for watch in (True, False):
            match = copy.deepcopy(start)
            match.host.settings.seed = seed  # The cards are dealt already, so this changes only the moment.
            match.host.progress.chosen |= bots_choices
            assert make(match, kind="pass", slot=0, watch=watch) == []
            races.append(match.view()["prompt"]["race"])
        watching, looking = races
        assert looking["cue"] - watching["cue"] == pytest.approx(GAP, abs=0.002)
        assert looking["cue"] == looking["hands"][0]["at"] < start.view()["table"]["shout"]
        cues.append(watching["cue"])
    assert 0.5 <= min(cues) < 0.6 and max(cues) > 1.2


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


def test_false_starts_stand_when_the_time_is_drawn_and_a_total_sent_twice_counts_once():
    drawn = raced(seconds=None)[1]
    match = first_table_where(a_bot_has_four, "123pass")
    make(match, kind="pass", slot=0, watch=True, false_starts=2)
    make(match, kind="slap", seconds=None, false_starts=2)
    assert match.replay().measured[0].seconds == pytest.approx(drawn + 0.6, abs=0.006)
    assert "2 false starts" in match.view()["outcome"]["timing"]


def test_a_quick_hand_is_safe_and_a_slow_one_loses():
    quick, slow = raced(seconds=0.12)[0], raced(seconds=1e300)[0]
    assert quick.view()["outcome"]["well"] and quick.scores[0] == 0
    assert slow.view()["outcome"]["headline"] == "You lose" and slow.scores == [1, 0, 0, 0]
    assert [row["seat"] for row in slow.view()["outcome"]["rows"]] == [seat for seat, _ in pile(slow.hand.table)]


def test_the_hands_that_the_person_saw_land_are_those_of_the_result():
    match = first_table_where(a_bot_has_four, "123pass", players=8)
    make(match, kind="pass", slot=0)
    seen = [hand["seat"] for hand in match.view()["prompt"]["race"]["hands"]]
    with pytest.raises(RefusedError, match="race is on"):
        make(match, kind="pass", slot=0, watch=True)
    make(match, kind="slap", seconds=0.4)
    assert [row["seat"] for row in match.view()["outcome"]["rows"] if row["seat"] != match.seat] == seen


def test_nobody_starts_the_pile_without_four_of_a_kind_even_when_a_bot_is_about_to():
    for match in (seated("123pass"), first_table_where(a_bot_has_four, "123pass")):
        with pytest.raises(RefusedError, match="no pile yet"):
            make(match, kind="slap", seconds=0.2)


def test_a_lone_four_of_a_kind_is_safe_however_slow():
    def alone(match):
        return person_has_four(match) and match.hand.table.completers == 1

    match = first_table_where(alone, "123pass", players=3, bots=["random"])
    assert match.view()["prompt"]["race"] == {"complete": True, "cue": 0, "hands": [], "patience": 4}
    make(match, kind="slap", seconds=3.9)
    assert match.view()["outcome"]["well"]


def test_watching_hides_the_arriving_card_until_the_next_look():
    match = seated("123pass", 13)
    (step,) = make(match, kind="pass", slot=0, watch=True)
    assert step["table"]["hand"][3] is None
    hidden = match.hand.faces[match.hand.table.hands[0, 3]]
    (step,) = make(match, kind="pass", slot=0)
    assert hidden in step["table"]["hand"]


@pytest.mark.parametrize("table", [{"speed": "untimed"}, {"can_time": False}])
def test_untimed_play_draws_the_time_like_a_bots(table):
    match = play_out(seated("123pass", **table))
    assert match.replay().measured == [] and match.view()["outcome"]["rows"]


def test_sharper_bots_land_sooner():
    def quickest(speed):
        return pile(play_out(seated("123pass", speed=speed, can_time=False)).hand.table)[0][1]

    assert quickest("sharp") < quickest("steady") < quickest("relaxed")


def test_at_the_pass_limit_everyone_is_charged_a_loss():
    match = play_out(seated("123pass", 13, options={"max_passes": 1}))
    assert match.view()["outcome"]["headline"] == "Everyone loses"
    assert match.scores == [1] * 13


def test_without_attention_nobody_may_watch():
    with pytest.raises(RefusedError, match="everyone looks"):
        make(seated("123pass", options={"attention": False}), kind="pass", slot=0, watch=True)
