"""`redealt`: the copy fits all that the seat knows, is a legal hand, and gives nothing else away."""

import dataclasses
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import baraha
from baraha.cards import parse_cards
from baraha.games import find_game


def stacked(top):
    cards = parse_cards(top)
    return [*cards, *(card for card in range(52) if card not in cards)]


def dealt_round(*hands):
    """A 1-2-3 Pass deck that gives these hands to seats 0, 1, ... when the last seat deals."""
    return {
        "deck": [card for cards in zip(*map(str.split, hands), strict=True) for card in cards],
        "dealer": len(hands) - 1,
    }


def play(env, steps, seed, bots=("random",), **options):
    """Make up to so many steps, with each seat played by one of the bots, stopping at the end of the hand."""
    chance, name = np.random.default_rng(seed), env.metadata["name"]
    players = [baraha.load_bot(bot, name, env.max_num_agents, seed=seed, **options) for bot in bots]
    by_agent = {agent: players[chance.integers(len(players))] for agent in env.agents}
    for _ in range(steps):
        observation, _, over, _, _ = env.last()
        if over:
            break
        env.step(by_agent[env.agent_selection].act(observation))
    return env


def record(env):
    """All that can be learned of a hand."""
    return [env.history(agent) for agent in env.possible_agents], env.state().tolist(), env._hand.deck(), env._chosen


def assert_fits(env, agent, seed):
    before = env.state()
    copy = env.redealt(agent, seed)
    assert copy.history(agent) == env.history(agent)
    for key, values in env.observe(agent).items():
        np.testing.assert_array_equal(copy.observe(agent)[key], values)
    for name in ("agent_selection", "rewards", "terminations", "infos"):
        assert getattr(copy, name) == getattr(env, name)
    np.testing.assert_array_equal(env.state(), before)
    assert sorted(copy._hand.deck()) == sorted(env._hand.deck())
    replay = copy.copy()._hand
    replay.rewind()
    for actions in copy._hand.moves:
        assert all(map(replay.is_legal, replay.seats_to_move, actions))
        assert len(actions) == len(replay.seats_to_move)
        replay.move(actions)
    assert all(replay.is_legal(seat, action) for seat, action in enumerate(copy._chosen))
    return copy


SEEDS = st.integers(0, 2**32)
PROPERTY = settings(max_examples=120, deadline=None, derandomize=True, database=None)


@PROPERTY
@given(st.integers(2, 5), st.integers(0, 70), SEEDS, st.sampled_from([("random",), ("greedy",)]))
def test_a_1234_copy_fits_what_the_seat_knows(players, steps, seed, bots):
    env = baraha.env("1234", players)
    env.reset(seed=seed)
    assert_fits(play(env, steps, seed, bots), f"player_{seed % players}", seed)


@PROPERTY
@given(st.sampled_from([3, 3, 4, 5, 13]), st.integers(0, 90), SEEDS, st.booleans(), st.sampled_from([1, 2, 5, 30]))
def test_a_123pass_copy_fits_what_the_seat_knows(players, steps, seed, attention, max_passes):
    env = baraha.env("123pass", players, attention=attention, max_passes=max_passes)
    env.reset(seed=seed)
    play(env, steps, seed, ("greedy", "random", "watcher")[: 2 + attention], attention=attention)
    assert_fits(env, f"player_{seed % players}", seed)


@pytest.mark.parametrize("seed", range(6))
def test_finished_hands_fit_every_seat(game, seed):
    env = baraha.env(game, 3 + seed % 3)
    env.reset(seed=seed)
    play(env, 1000, seed, ("greedy",))
    assert all(env.terminations.values())
    for agent in env.possible_agents:
        assert_fits(env, agent, seed)


@pytest.mark.parametrize("seed", range(8))
def test_hands_that_a_seat_cannot_tell_apart_give_the_same_copy(game, seed):
    env = baraha.env(game, 4)
    env.reset(seed=seed)
    play(env, 3 + 2 * seed, seed)
    twin = env.redealt("player_1", seed=100)
    assert record(twin) != record(env)
    first, second = env.redealt("player_1", seed=7), twin.redealt("player_1", seed=7)
    assert record(first) == record(second)
    # Neither the reaction times nor the next deal come from the original.
    assert record(play(first, 1000, 0, ("greedy",))) == record(play(second, 1000, 0, ("greedy",)))
    first.reset()
    second.reset()
    assert record(first) == record(second)


def test_a_finished_race_does_not_give_the_next_deal_away():
    env = baraha.env("123pass", 3)
    env.reset(seed=0, options=dealt_round("5c 5d 5h 5s", "6c 6d 6h 7s", "7c 7d 7h 6s"))
    copy = play(env, 3, 0).redealt("player_1", seed=0)
    env.reset()
    copy.reset()
    assert copy._hand.deck() != env._hand.deck()


def test_pending_choices_are_drawn_afresh_except_ones_own():
    env = baraha.env("123pass", 4)
    env.reset(seed=0)
    env.step(5)
    env.step(6)
    chosen = [env.redealt("player_1", seed)._chosen for seed in range(60)]
    assert {first for first, _ in chosen} == set(range(8))
    assert {own for _, own in chosen} == {6}


def test_unseen_cards_are_equally_likely_anywhere():
    env = baraha.env("1234", 2)
    env.reset(seed=0)
    known = {card for event in env.history("player_0") for card in event.cards}
    held = sum(env.split_state(env.redealt("player_0", seed).state())["hands"][1].astype(int) for seed in range(460))
    assert not held[list(known)].any()
    counts = np.delete(held, list(known))
    assert ((counts - 50) ** 2 / 50).sum() < 80  # The 99.9% point of chi-squared with 45 degrees of freedom.


def test_a_passed_card_is_equally_likely_at_each_seat_that_it_could_have_reached():
    env = baraha.parallel_env("123pass", 5)
    env.reset(seed=1)
    for _ in range(3):
        env.step(dict.fromkeys(env.agents, 0))
    (card,) = next(event.cards for event in env.history("player_0") if event.kind == "pass")
    holders = Counter(
        np.argwhere(env.redealt("player_0", seed)._hand.table.hands[:5] == card)[0, 0] for seed in range(300)
    )
    # Two later passes fill 2 of the 12 places within reach: one at seat 1, and one at seat 1 or 2.
    expected = {1: (3 - 3 / 7) / 10, 2: (4 - 4 / 7) / 10, 3: 4 / 10}
    assert {seat: count / 300 for seat, count in holders.items()} == pytest.approx(expected, abs=0.08)


def test_seats_that_dropped_at_a_low_count_have_no_play():
    # Seat 0 deals, so the cards go to seats 2, 0, 1. Seats 1 and 2 are stuck at 10.
    env = baraha.env("1234", 3)
    env.reset(options={"deck": stacked("7d Ac 7c 8h 2c 8c 9h 3c 9d 10c 4c 10d 10s 5c 8s 10h"), "dealer": 0})
    env.step(62)
    env.step(62)
    assert env.rewards["player_0"] == 1
    assert len({assert_fits(env, "player_0", seed).state().tobytes() for seed in range(10)}) == 10


def test_a_round_that_outlasts_its_last_pass_keeps_somebody_with_a_set():
    env = baraha.env("123pass", 3, max_passes=1)
    env.reset(options=dealt_round("7s 7h 7d 5c", "5s 5h 6d 6c", "7c 5d 6s 6h"))
    for action in (0, 2, 3):
        env.step(action)
    for seed in range(10):
        assert env.split_state(assert_fits(env, "player_1", seed).state())["complete"].any()


def test_twelve_sets_at_once_are_all_kept():
    ranks = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"]
    hands = [f"{rank}c {rank}d {rank}h {ranks[(seat + 1) % 13]}s" for seat, rank in enumerate(ranks)]
    env = baraha.env("123pass", 13)
    env.reset(seed=0, options=dealt_round(*hands))
    for action in [7, *[3] * 11, 0, 4, *[8] * 12]:
        env.step(action)
    assert all(env.terminations.values())
    assert_fits(env, "player_0", 0)


def test_a_long_round_without_gaze_never_completes_a_set_early():
    env = baraha.env("123pass", 3, attention=False, max_passes=400)
    env.reset(seed=0)
    chance = np.random.default_rng(0)
    while not env.terminations["player_0"]:
        for slots in chance.integers(4, size=(100, 3)):
            trial = env.copy()
            for slot in slots:
                trial.step(slot)
            if not trial.split_state(trial.state())["complete"].any():
                break
        env = trial
    assert env.history("player_0")[-1].kind == "limit"
    assert_fits(env, "player_0", 0)


def test_a_forfeit_is_kept(game):
    env = baraha.env(game)
    env.reset(seed=3)
    play(env, 5, 0)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(env.last()[0]["action_mask"].argmin())
    assert assert_fits(env, "player_0", 0).history("player_0")[-1].kind == "forfeit"


def test_a_copy_is_independent_and_can_be_pickled(game):
    env = baraha.env(game)
    env.reset(seed=0)
    before = record(play(env, 6, 0).copy())
    copy = env.redealt("player_2", seed=0)
    thawed = pickle.loads(pickle.dumps(copy))
    assert record(play(copy, 1000, 1)) == record(play(thawed, 1000, 1))
    assert record(env) == before


def test_mistakes_are_named(game):
    env = baraha.env(game)
    with pytest.raises(baraha.BarahaError, match="reset"):
        env.redealt("player_0")
    env.reset()
    with pytest.raises(baraha.BarahaError, match="unknown agent"):
        env.redealt(0)
    with pytest.raises(baraha.BarahaError, match="seed"):
        env.redealt("player_0", seed=-1)


def test_a_game_may_leave_redealing_out(game):
    env = baraha.env(dataclasses.replace(find_game(game), search=None))
    env.reset()
    with pytest.raises(baraha.BarahaError, match="cannot be redealt"):
        env.redealt("player_0")
