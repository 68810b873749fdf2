"""Bad input gets an error that names the cause, and changes nothing."""

import copy

import numpy as np
import pytest

import baraha
from referee.cards import cards, name
from referee.views import snapshot, step_values

DECK = list(range(52))
makers = pytest.mark.parametrize(
    "make", [baraha.env, baraha.parallel_env, baraha.batch], ids=lambda make: make.__name__
)


def assert_untouched(tables, twin):
    assert np.array_equal(tables.state(), twin.state())
    assert step_values(tables.step(tables.sample())) == step_values(twin.step(twin.sample()))
    assert step_values(tables.reset()) == step_values(twin.reset())


@makers
@pytest.mark.parametrize(
    ("game", "keywords", "cause"),
    [
        ("poker", {}, "unknown game 'poker'.*1234, 123pass"),
        ("1234-v9", {}, "1234-v9"),
        (1234, {}, "string"),
        ("1234", {"num_players": 1}, "num_players.*2 to 5, not 1"),
        ("1234", {"num_players": 6}, "num_players.*2 to 5, not 6"),
        ("123pass", {"num_players": 2}, "num_players.*3 to 13, not 2"),
        ("123pass", {"num_players": 14}, "num_players.*3 to 13, not 14"),
        ("1234", {"num_players": 3.5}, "num_players.*3.5"),
        ("1234", {"num_players": "4"}, "num_players.*'4'"),
        ("1234", {"players": 3}, "keyword 'players'"),
        ("1234", {"attention": False}, "keyword 'attention'"),
        ("1234", {"on_illegal": "ignore"}, "on_illegal.*'ignore'"),
        ("123pass", {"attention": "no"}, "attention"),
        ("123pass", {"max_passes": 0}, "max_passes"),
        ("123pass", {"max_passes": 2**16 + 5}, "max_passes"),
        ("123pass", {"ranks": [1, 2, 3]}, "ranks.*4"),
        ("123pass", {"ranks": [1, 2, 3, 3]}, "ranks.*different"),
        ("123pass", {"ranks": [1, 2, 3, 14]}, "ranks.*14"),
        ("123pass", {"watching_median": 0}, "watching_median"),
        ("123pass", {"looking_median": float("nan")}, "looking_median"),
        ("123pass", {"reaction_sigma": -0.1}, "reaction_sigma"),
    ],
)
def test_a_bad_game_or_keyword(make, game, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        make(game, **keywords)


@pytest.mark.parametrize(
    "keywords",
    [{"num_tables": 0}, {"num_tables": 2.0}, {"threads": 0}, {"seed": -1}, {"seed": "7"}, {"copy": "no"}],
    ids=str,
)
def test_a_bad_batch_keyword(keywords):
    with pytest.raises(ValueError, match=next(iter(keywords))):
        baraha.batch("1234", **keywords)


def test_an_unknown_render_mode():
    with pytest.raises(ValueError, match=r"render_mode.*'ansi'.*'svg'"):
        baraha.env("1234", render_mode="svg")


def test_an_unknown_agent():
    env = baraha.env("1234", num_players=3)
    env.reset()
    for method in (env.observe, env.history, env.action_space, env.observation_space):
        with pytest.raises(ValueError, match="player_3"):
            method("player_3")


def test_use_before_reset(game):
    env, parallel, tables = baraha.env(game, render_mode="ansi"), baraha.parallel_env(game), baraha.batch(game, 1)
    calls = [
        env.last,
        env.state,
        env.render,
        lambda: env.step(0),
        lambda: env.observe("player_0"),
        lambda: env.history("player_0"),
    ]
    for call in [*calls, lambda: parallel.step({}), tables.sample, tables.state, lambda: tables.step([[0]])]:
        with pytest.raises(ValueError, match="reset"):
            call()


bad_deals = pytest.mark.parametrize(
    ("game", "deck", "dealer", "cause"),
    [
        ("1234", [*DECK[:-1], 0], 0, "repeats Ac.*missing Ks"),
        ("1234", DECK[1:], 0, "missing Ac"),
        ("1234", [*DECK, 51], 0, "repeats Ks"),
        ("1234", [], 0, "missing"),
        ("1234", [*DECK[:-1], 52], 0, "52 is not a card"),
        ("1234", [*DECK[:-1], -1], 0, "-1 is not a card"),
        ("1234", [*DECK[:-1], 51.5], 0, "51.5 is not a card"),
        ("1234", [*map(name, DECK[:-1]), "Kx"], 0, "'Kx' is not a card"),
        ("1234", 7, 0, "list of cards"),
        ("1234", DECK, 3, "dealer.*0 to 2, not 3"),
        ("1234", DECK, -1, "dealer.*not -1"),
        ("1234", DECK, 0.5, "dealer.*0.5"),
        ("123pass", [*DECK[:11], *cards("Ks")], 0, "missing 3s.*Ks"),
        ("123pass", DECK[:16], 0, "should not hold 4c"),
        ("123pass", DECK[:8], 0, "missing 3c"),
    ],
)


@bad_deals
def test_a_bad_deal_leaves_an_environment_as_it_was(game, deck, dealer, cause):
    env = baraha.env(game, num_players=3)
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=cause):
        env.reset(seed=1, options={"deck": deck, "dealer": dealer})
    assert snapshot(env) == snapshot(twin)
    env.reset()
    twin.reset()
    assert snapshot(env) == snapshot(twin)


@bad_deals
def test_a_bad_deal_leaves_a_batch_as_it_was(game, deck, dealer, cause):
    tables = baraha.batch(game, num_tables=2, num_players=3, seed=0)
    tables.reset()
    twin = copy.deepcopy(tables)
    with pytest.raises(ValueError, match=rf"\[1\].*{cause}"):
        tables.reset(decks=[DECK if game == "1234" else DECK[:12], deck], dealers=[0, dealer])
    assert_untouched(tables, twin)


@pytest.mark.parametrize("deals", [{"decks": DECK}, {"decks": [DECK] * 3}, {"dealers": [0]}, {"dealers": 0}])
def test_fixed_deals_need_one_row_a_table(deals):
    with pytest.raises(ValueError, match=f"{next(iter(deals))}.*2 tables"):
        baraha.batch("1234", num_tables=2).reset(**deals)


def with_last(value, dtype=np.int64):
    def spoil(actions):
        actions = actions.astype(dtype)
        actions[-1, -1] = value
        return actions

    return spoil


@pytest.mark.parametrize("on_illegal", ["raise", "forfeit"])
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (with_last(-1), "not -1.*table 4"),
        (with_last(68), "not 68.*table 4"),
        (with_last(2**32), f"not {2**32}"),
        (with_last(2**64 - 1, np.uint64), f"not {2**64 - 1}"),
        (with_last(None, object), "integer"),
        (lambda actions: actions.astype(float), "integer.*float64"),
        (lambda actions: actions.astype(bool), "integer.*bool"),
        (lambda actions: actions.astype(str), "integer"),
        (lambda actions: actions[1:], r"shape \(5, "),
        (lambda actions: actions.T, r"shape \(5, "),
        (lambda actions: actions[..., None], r"shape \(5, "),
        (lambda actions: 0, r"shape \(5, "),
    ],
)
def test_a_bad_batch_of_actions_moves_no_table(game, on_illegal, spoil, cause):
    tables = baraha.batch(game, num_tables=5, num_players=3, seed=0, on_illegal=on_illegal)
    tables.reset()
    actions, twin = tables.sample(), copy.deepcopy(tables)
    with pytest.raises(ValueError, match=cause):
        tables.step(spoil(actions))
    assert_untouched(tables, twin)
