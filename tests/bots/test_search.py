"""The `search` bot, and the tables that it deals to fit."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from baraha.arena.duplicate import play_duplicate
from baraha.bots import search
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from runs import decisions

NO_TABLE = "no such table"


def determinized(game, players, **options):
    """Real decisions with a choice, and a table for each."""
    observations, masks = decisions(game, players, tables=12, steps=40, **options)
    free = masks.sum(axis=1) > 1
    observations, masks, rows = observations[free], masks[free], np.arange(free.sum())
    tables = search.determinized(Setup(find_game(game), players, options), observations, rows, rows.astype(np.uint64))
    seen = tables.look(rows, np.zeros_like(rows))
    assert np.array_equal(seen[0], observations)
    assert np.array_equal(seen[1], masks)
    return tables.records


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_a_determinized_1234_table_gives_the_observation_and_has_every_card_once(players):
    for table in determinized("1234", players):
        sets = [table["face_up"], *table["hands"][:players]]
        cards = [card for members in sets for card in range(52) if members >> card & 1]
        assert sorted([*cards, *table["deck"][table["drawn"] :]]) == list(range(52))


@pytest.mark.parametrize(("players", "options"), [(3, {}), (5, {"attention": False}), (13, {"max_passes": 500})])
def test_a_determinized_123pass_table_gives_the_observation_and_has_every_card_once(players, options):
    hands = determinized("123pass", players, **options)["hands"][:, :players]
    assert (np.sort(hands.reshape(len(hands), -1)) == np.arange(4 * players)).all()


def test_the_hidden_cards_vary_and_choices_follow_the_seed(game):
    observations, masks = decisions(game, steps=2)
    first, again, other = (baraha.load_bot("search:8", game, seed=seed) for seed in (0, 0, 1))
    tables = search.determinized(first.setup, observations, np.zeros(20, np.int64), np.arange(20, dtype=np.uint64))
    assert len({hands.tobytes() for hands in tables.records["hands"]}) == 20
    actions = first.act_batch(observations, masks)
    assert np.array_equal(actions, again.act_batch(observations, masks))
    assert not np.array_equal(actions, other.act_batch(observations, masks))
    first.seed(0)
    assert np.array_equal(actions, first.act_batch(observations, masks))


def test_it_finds_the_sure_win_that_greedy_misses():
    # One card is left in the stock, and greedy draws it, for a showdown of jack and king that it loses half the time.
    # The opponent's one card can neither raise 30 nor pass, so drawing nothing wins.
    layout = find_game("1234").observation
    observation, at = np.zeros(layout.size, np.int8), layout.positions
    two_of_clubs, jack, king = 4, 40, 51
    observation[np.delete(at["face_up"], [two_of_clubs, jack, king])] = 1
    observation[[at["hand_rank"][0, 1], at["hand_suit"][0, 0], at["to_move"][0], at["phase"][1], at["stock"]]] = 1
    observation[[*at["seated"][:2], *at["still_in"][:2], *at["hand_size"][:2]]] = 1
    observation[at["count"]] = 30
    draw_none, draw_one = 63, 64
    seen = {"observation": observation, "action_mask": np.isin(np.arange(68), [draw_none, draw_one])}
    assert baraha.load_bot("greedy", "1234", 2).act(seen) == draw_one
    assert {baraha.load_bot("search:40", "1234", 2, seed=seed).act(seen) for seed in range(5)} == {draw_none}


def test_with_no_passes_left_it_knows_that_the_race_is_on_and_watches():
    tables, bot = (
        baraha.batch("123pass", 2000, 3, seed=0, max_passes=1),
        baraha.load_bot("search", "123pass", 3, seed=0, max_passes=1),
    )
    tables.reset()
    step = tables.step(tables.sample())
    observations, masks = step.observation[:, 0], step.action_mask[:, 0]
    racing = (observations[:, find_game("123pass").observation.at.passes_left] == 0) & (masks.sum(axis=1) > 1)
    assert racing.sum() >= 10
    assert (bot.act_batch(observations[racing], masks[racing]) >= 4).all()


def test_it_beats_the_yardstick_that_it_plays_out_with():
    setup = Setup(find_game("1234"), 2)
    paid = play_duplicate(setup, [make_bot("search:200", setup, 0), make_bot("greedy", setup, 0)], 500, 0)
    by_deal = paid[:, :, 0].mean(axis=1)
    assert by_deal.mean() > 2 * by_deal.std() / len(by_deal) ** 0.5


def test_it_refuses_another_size_of_table_than_its_own_or_a_wider_mask(game):
    observations, masks = decisions(game, 4, steps=1)
    for players, mask in ((3, masks), (5, masks), (4, np.ones_like(masks))):
        with pytest.raises(BarahaError, match=NO_TABLE):
            baraha.load_bot("search:8", game, players).act_batch(observations, mask)


@pytest.mark.parametrize(
    ("field", "places", "value"),
    [("still_in", [0], 0), ("still_in", [1, 2, 3], 0), ("still_in", [0, 1, 2, 3], 0), ("hand_size", [0], 2)],
)
def test_it_refuses_a_1234_hand_that_cannot_be(field, places, value):
    observations, masks = decisions("1234", steps=1)
    observations[:, find_game("1234").observation.positions[field][places]] = value
    with pytest.raises(BarahaError, match=NO_TABLE):
        baraha.load_bot("search:8", "1234").act_batch(observations, masks)


@pytest.mark.parametrize("name", ["1234", "123pass"])
def test_a_spoilt_observation_gets_a_legal_action_or_a_refusal(name):
    observations, masks = decisions(name, steps=20)
    bot, values = baraha.load_bot("search:8", name, seed=0), st.sampled_from([0, 0, 1, 1, 2, 5, 13, 64, 127, -1])

    @settings(max_examples=150, deadline=None, derandomize=True)
    @given(st.integers(0, len(masks) - 1), st.dictionaries(st.integers(0, observations.shape[1] - 1), values))
    def check(row, changes):
        observation = observations[row].copy()
        observation[list(changes)] = list(changes.values())
        with contextlib.suppress(BarahaError) if changes else contextlib.nullcontext():
            assert masks[row, bot.act({"observation": observation, "action_mask": masks[row]})]

    check()
