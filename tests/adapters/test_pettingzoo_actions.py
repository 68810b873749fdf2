"""Which actions the PettingZoo environments take, and what they do with the rest."""

import copy
import warnings

import numpy as np
import pytest

import baraha
from referee.cards import cards
from referee.thai_1234 import WAIT, stacked_deck
from referee.views import legal, snapshot

# Seat 0 opens, facing 10 with Ac 2h 4h 6h Qs.
HANDS = [cards("Ac 2h 4h 6h Qs"), cards("3c 3d 3h 3s 5c"), cards("7c 7d 7h 7s 5d")]
DEAL = {"deck": stacked_deck(HANDS, cards("10c")[0], dealer=2), "dealer": 2}
NOT_ACTIONS = [3.5, 3.0, "3", -1, 68, 2**64, None, True, [3], np.array([3, 3]), np.float32(3)]
both_ways = pytest.mark.parametrize("on_illegal", ["forfeit", "raise"])


def dealt(make, game="123pass", **options):
    env = make(game, num_players=3, **options)
    env.reset(seed=0, options=DEAL if game == "1234" else None)
    return env


@pytest.mark.parametrize("kind", [np.int8, np.uint8, np.int32, np.int64, np.uint64, np.array])
def test_all_integer_types_are_alike(kind):
    plain, typed, parallel = dealt(baraha.env), dealt(baraha.env), dealt(baraha.parallel_env)
    for _ in range(3):
        plain.step(3)
        typed.step(kind(3))
    parallel.step(dict.fromkeys(parallel.agents, kind(3)))
    assert snapshot(typed) == snapshot(plain)
    assert np.array_equal(parallel.state(), plain.state())


@both_ways
@pytest.mark.parametrize("action", NOT_ACTIONS, ids=repr)
def test_what_is_no_action_raises_and_changes_nothing(game, on_illegal, action):
    env, parallel = (dealt(make, game, on_illegal=on_illegal) for make in (baraha.env, baraha.parallel_env))
    before = snapshot(env)
    with pytest.raises(ValueError, match="action must be"):
        env.step(action)
    assert snapshot(env) == before
    with pytest.raises(ValueError, match="action must be"):
        parallel.step({agent: legal(env.observe(agent))[0] for agent in parallel.agents} | {"player_0": action})
    assert np.array_equal(parallel.state(), env.state())


def test_a_refusal_names_the_action_and_the_legal_ones_in_words():
    env = dealt(baraha.env, "1234", on_illegal="raise")
    before = snapshot(env)
    with pytest.raises(
        ValueError, match=r"62 \(drop\).*player_0.*15 \(raise to 12 with Qs\).*44 \(pass with 2h 4h 6h\)"
    ):
        env.step(62)
    assert snapshot(env) == before


def test_every_masked_action_can_be_put_in_words():
    env = dealt(baraha.env, "1234", on_illegal="raise")
    env.step(17)  # two of the five slots are now empty
    for action in set(range(68)) - set(legal(env.observe("player_0"))):
        with pytest.raises(ValueError, match=rf"action {action} \(\w"):
            env.step(action)


def test_a_refusal_keeps_the_choices_that_other_seats_have_made():
    env = dealt(baraha.env, on_illegal="raise")
    env.step(5)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match="hand down"):
        env.step(8)
    for each in (env, twin):
        each.step(1)
        each.step(2)
    assert snapshot(env) == snapshot(twin)


def test_a_refusal_in_parallel_moves_no_seat():
    env = dealt(baraha.parallel_env, on_illegal="raise")
    before = env.state()
    with pytest.raises(ValueError, match=r"hand down.*player_2"):
        env.step({"player_0": 0, "player_1": 0, "player_2": 8})
    assert np.array_equal(env.state(), before)
    assert env.agents == env.possible_agents


def test_by_default_a_masked_action_forfeits_the_hand(game):
    env = dealt(baraha.env, game, render_mode="ansi")
    with pytest.warns(UserWarning, match="forfeit"):
        env.step(8)
    assert "player_0 forfeits" in env.render()
    assert env.history("player_1")[-1].kind == "forfeit"
    assert env.rewards == {"player_0": -1, "player_1": 0, "player_2": 0}
    assert [info["illegal_action"] for info in env.infos.values()] == [True, False, False]
    assert all(env.terminations.values())
    assert [legal(env.observe(agent)) for agent in env.agents] == [[WAIT if game == "1234" else 0]] * 3
    env.reset()
    assert not any(info["illegal_action"] for info in env.infos.values())
    assert not any(env.terminations.values())


def test_it_warns_once(game):
    env = dealt(baraha.env, game)
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        for _ in range(3):
            env.step(int(env.observe(env.agent_selection)["action_mask"].argmin()))
            env.reset()
    assert len(warned) == 1


@pytest.mark.parametrize(
    ("game", "actions", "rewards"), [("123pass", [8, 0, 8], [-1, 0, -1]), ("1234", [15, 0, WAIT], [0, -1, 0])]
)
def test_in_parallel_every_offender_forfeits(game, actions, rewards):
    env = dealt(baraha.parallel_env, game)
    with pytest.warns(UserWarning, match="forfeit"):
        _, paid, terminations, _, infos = env.step(dict(zip(env.agents, actions, strict=True)))
    assert list(paid.values()) == rewards
    assert [info["illegal_action"] for info in infos.values()] == [reward < 0 for reward in rewards]
    assert all(terminations.values())
    assert env.agents == []


@pytest.mark.parametrize(
    ("actions", "cause"),
    [({"player_1": 0, "player_2": 0}, "player_0"), ({"player_0": 0, "dealer": 0}, "'dealer'"), ([0, 0, 0], "dict")],
)
def test_in_parallel_the_actions_must_name_the_movers(game, actions, cause):
    env = dealt(baraha.parallel_env, game)
    before = env.state()
    with pytest.raises(ValueError, match=cause):
        env.step(actions)
    assert np.array_equal(env.state(), before)
