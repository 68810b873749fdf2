"""A batch's redealt tables fit what one seat sees, and hold nothing else of the true ones."""

import numpy as np
import pytest

import baraha
from baraha import BarahaError

TABLES = [
    ("1234", 2, {}),
    ("1234", 5, {}),
    ("1234-small", 2, {}),
    ("123pass", 3, {"max_passes": 2}),
    ("123pass", 4, {"attention": False}),
    ("123pass", 13, {}),
    ("123pass", 6, {"max_passes": 300}),
]


def seat_argument(batch, seats):
    return seats if batch.sample().shape[1] > 1 else None


def all_cards(batch):
    """[T, cards]: how often each card, or in 1-2-3 Pass each rank, is in a hand or face up."""
    state = batch.split_state(batch.state())
    if "face_up" in state:
        return state["hands"].sum(axis=1) + state["face_up"]
    return (state["hands"][..., None] == np.arange(1, batch.num_players + 1)).sum(axis=(1, 2))


@pytest.mark.parametrize(("name", "players", "options"), TABLES)
def test_the_seat_sees_the_same_at_a_table_that_has_each_card_once(name, players, options):
    batch = baraha.batch(name, 64, players, seed=1, **options)
    step = batch.reset()
    rows, seats = np.arange(64), np.arange(64) % players
    places = seats if name == "123pass" else 0
    for number in range(200 if "max_passes" in options else 60):
        worlds = batch.redealt(number, seat=seat_argument(batch, seats))
        shown = worlds.current()
        for field in ("observation", "action_mask", "seat"):
            assert np.array_equal(getattr(shown, field)[rows, places], getattr(step, field)[rows, places])
        assert not shown.done.any() and not shown.reward.any()
        if name == "123pass":
            assert (all_cards(worlds) == 4).all()
            state = worlds.split_state(worlds.state())
            hands, unseen = state["hands"][:, :players], state["unseen"][:, :players]
            has_set = (hands == hands[..., :1]).all(axis=2) & ~unseen.any(axis=2)
            assert np.array_equal(state["complete"][:, :players], has_set)
        else:
            assert all_cards(worlds).max() == 1
            assert np.array_equal(all_cards(worlds).sum(axis=1), all_cards(batch).sum(axis=1))
        step = batch.step(batch.sample())


def alike_to_seat_0(game):
    """Two batches under other seeds, in which seat 0 is to move with the same cards and all else differs."""
    rng = np.random.default_rng(0)
    size, known = (52, [*range(2, 15, 3), 15]) if game == "1234" else (12, [1, 4, 7, 10])
    dealer = 2 if game == "1234" else 1
    hidden = np.setdiff1d(range(size), known)
    decks = np.array([rng.permutation(size) for _ in range(16)])
    other_decks = decks.copy()
    other_decks[:, hidden] = rng.permuted(decks[:, hidden], axis=1)
    batches = [baraha.batch(game, 16, 3, seed=seed) for seed in (1, 2)]
    for batch, deck in zip(batches, (decks, other_decks), strict=True):
        batch.reset(decks=deck, dealers=[dealer] * 16)
    return batches


def test_nothing_of_the_true_cards_or_the_seed_reaches_a_redealt_table(game):
    first, second = alike_to_seat_0(game)
    assert np.array_equal(first.current().observation[:, 0], second.current().observation[:, 0])
    assert (first.state() != second.state()).any(axis=1).mean() > 0.9

    worlds = [batch.redealt(7, seat=0) for batch in (first, second)]
    assert worlds[0]._tables.records.tobytes() == worlds[1]._tables.records.tobytes()
    for _ in range(80):  # The stock, the race, later deals and `sample` all agree.
        steps = [batch.step(batch.sample()) for batch in worlds]
        assert all(np.array_equal(*arrays) for arrays in zip(*steps, strict=True))


def test_the_true_seed_does_not_bring_the_true_cards_back(game):
    batch = baraha.batch(game, 100, 4, seed=3)
    batch.reset()
    worlds = batch.redealt(3, seat=seat_argument(batch, 0))
    assert (worlds.state() != batch.state()).any(axis=1).mean() > 0.9
    assert (worlds.reset().observation != batch.reset().observation).any()


def test_the_draws_follow_the_seed_and_differ_among_copies(game):
    batch = baraha.batch(game, 1, 5, seed=0)
    batch.reset()
    copies, seat = batch.take([0] * 50), seat_argument(batch, 1)
    first, again, other, unseeded = (copies.redealt(seed, seat=seat).state() for seed in (0, 0, 1, None))
    assert np.array_equal(first, again)
    assert len(np.unique(np.concatenate([first, other, unseeded]), axis=0)) > 140


def test_1234_deals_the_hidden_cards_uniformly():
    batch = baraha.batch("1234", 1, 3, seed=0)
    mover = batch.reset().seat[0, 0]
    worlds = batch.take([0] * 20_000).redealt(0)
    state = worlds.split_state(worlds.state())
    hidden = state["hands"][0, mover] + state["face_up"][0] == 0
    others = np.delete(state["hands"][:, :3], mover, axis=1)
    assert np.abs(others.mean(axis=0)[:, hidden] - 5 / 46).max() < 0.01


def test_123pass_puts_the_card_just_passed_in_the_next_hand():
    batch = baraha.batch("123pass", 500, 5, seed=0)
    batch.reset()
    step = batch.step(batch.sample())
    passed = batch.split_observation(step.observation[:, 4])["recent_passes"][:, 0]
    worlds = batch.redealt(0, seat=4)
    next_hand = worlds.split_state(worlds.state())["hands"][:, 0]
    assert (next_hand == passed[:, None]).any(axis=1)[~step.done].all()


def test_123pass_keeps_a_limit_that_is_too_high_for_an_observation():
    batch = baraha.batch("123pass", 8, 13, seed=0, autoreset=False)
    batch.reset()
    worlds = batch.redealt(0, seat=0)
    for _ in range(4):
        step = worlds.step(np.where(worlds.current().action_mask[..., 8], 8, 7))
    assert worlds.split_observation(step.observation[~step.done, 0])["passes_left"].max() == 130 - 4


@pytest.mark.parametrize(
    ("name", "seat", "cause"),
    [
        ("123pass", None, "name whose view"),
        ("123pass", 4, "from 0 to 3"),
        ("123pass", -1, "from 0 to 3"),
        ("123pass", True, "from 0 to 3"),
        ("123pass", [0, 1], "each of the 30"),
        ("123pass", "player_0", "must be integers"),
        ("1234", 0, "only for the seat to move"),
    ],
)
def test_a_bad_seat_is_refused(name, seat, cause):
    batch = baraha.batch(name, 30, 4, seed=0)
    batch.reset()
    with pytest.raises(BarahaError, match=cause):
        batch.redealt(0, seat=seat)


def test_a_finished_hand_is_refused():
    batch = baraha.batch("1234", 8, seed=0, autoreset=False)
    step = batch.reset()
    while not step.done.any():
        step = batch.step(batch.sample())
    with pytest.raises(BarahaError, match=f"table {step.done.argmax()} is over"):
        batch.redealt()
    assert batch.take(~step.done).redealt().num_tables == (~step.done).sum()
