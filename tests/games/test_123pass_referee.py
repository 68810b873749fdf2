"""The engine agrees with the referee on every mask, reward, observation and state of 1-2-3 Pass.

Reaction times hardly vary here, so that gaze decides the race and chance only settles it among equals.
"""

import random
from collections import Counter

import numpy as np
import pytest

import baraha
from baraha.games.pass_123.observation import OBSERVATION, STATE
from referee import players
from referee.fields import named, observation_123pass, state_123pass
from referee.pass_123 import WATCH, Round, stacked_deck
from referee.views import legal


def check_rewards(round_, rewards):
    loser = rewards.index(min(rewards))
    if round_.raced:
        assert loser in round_.possible_losers()
    assert rewards == pytest.approx(round_.rewards(loser))


def beat(round_, styles, rng):
    return [style(round_, seat, rng) for seat, style in enumerate(styles)]


def oddities(round_):
    return {
        "pass limit": round_.at_limit,
        "race on the deal": round_.passes == 0,
        "race after passes": round_.raced and round_.passes > 2,
        "several completers": len(round_.completers()) > 1,
        "only completers": len(round_.completers()) == round_.num_players,
        "gaze decides": round_.raced and len(round_.possible_losers()) == 1,
    }


@pytest.mark.parametrize("num_players", range(3, 14))
def test_masks_and_rewards_of_fixed_deals(num_players):
    rng, number = random.Random(num_players), 400
    options = {"max_passes": 12}
    dealers = [rng.randrange(num_players) for _ in range(number)]
    decks = [players.deck_123pass(num_players, dealer, rng) for dealer in dealers]
    styles = [rng.choices(players.STYLES_123PASS, k=num_players) for _ in range(number)]
    rounds = {table: Round(num_players, decks[table], dealers[table], **options) for table in range(number)}
    tables = baraha.batch("123pass", num_tables=number, num_players=num_players, seed=0, reaction_sigma=1e-4, **options)
    step, reached = tables.reset(decks=decks, dealers=dealers), Counter()
    while rounds:
        actions = tables.sample()
        assert (step.seat == np.arange(num_players)).all()
        for table, round_ in rounds.items():
            masks = step.action_mask[table].tolist()
            assert [[action for action in range(9) if mask[action]] for mask in masks] == [
                round_.legal(seat) for seat in range(num_players)
            ]
            actions[table] = chosen = beat(round_, styles[table], rng)
            round_.step(chosen)
        step = tables.step(actions)
        assert step.done[list(rounds)].tolist() == [round_.over for round_ in rounds.values()]
        assert not step.reward[~step.done].any()
        for table in [table for table, round_ in rounds.items() if round_.over]:
            check_rewards(rounds[table], step.reward[table].tolist())
            reached.update(oddities(rounds.pop(table)))
    assert min(reached.values()) >= 1, f"these rounds are too tame to be a check: {reached}"


def as_dealt(state, num_players, options):
    """The referee of a round that the engine shuffled. The state leaves out suits, so any will do."""
    suits = {rank: [0, 1, 2, 3] for rank in range(1, num_players + 1)}
    ranks = STATE.split(state)["hands"][:num_players].tolist()
    hands = [[4 * (rank - 1) + suits[rank].pop() for rank in hand] for hand in ranks]
    return Round(num_players, stacked_deck(hands), 0, **options)


@pytest.mark.parametrize(
    ("num_players", "options"),
    [(num_players, {}) for num_players in range(3, 14)] + [(4, {"attention": False}), (5, {"max_passes": 6})],
    ids=str,
)
def test_observations_and_states_of_shuffled_deals_one_after_another(num_players, options):
    rng = random.Random(num_players)
    tables = baraha.batch("123pass", 2, num_players, seed=1, final_observation=True, reaction_sigma=0, **options)
    step = tables.reset()
    rounds = [as_dealt(state, num_players, options) for state in tables.state()]
    for _ in range(140):
        actions = []
        for table, (round_, state) in enumerate(zip(rounds, tables.state(), strict=True)):
            assert named(STATE, state) == state_123pass(round_)
            for seat in rng.sample(range(num_players), 3):
                assert named(OBSERVATION, step.observation[table, seat]) == observation_123pass(round_, seat)
                assert np.flatnonzero(step.action_mask[table, seat]).tolist() == round_.legal(seat)
            actions.append(beat(round_, [players.glances if table else players.uniform_pass] * num_players, rng))
            round_.step(actions[-1])
        step = tables.step(actions)
        for table, round_ in enumerate(rounds):
            assert step.done[table] == round_.over
            check_rewards(round_, step.reward[table].tolist())
            if round_.over:
                for seat, final in enumerate(step.final_observation[table]):
                    assert named(OBSERVATION, final) == observation_123pass(round_, seat)
                rounds[table] = as_dealt(tables.state()[table], num_players, options)


@pytest.mark.parametrize("num_players", [3, 6, 13])
def test_every_seats_view_through_the_aec_environment(num_players):
    rng = random.Random(num_players)
    env = baraha.env("123pass", num_players=num_players, max_passes=8, reaction_sigma=0, on_illegal="raise")
    for _ in range(15):
        dealer = rng.randrange(num_players)
        deck, styles = (
            players.deck_123pass(num_players, dealer, rng),
            rng.choices(players.STYLES_123PASS, k=num_players),
        )
        round_ = Round(num_players, deck, dealer, max_passes=8)
        env.reset(options={"deck": deck, "dealer": dealer})
        while True:
            for seat, agent in enumerate(env.possible_agents):
                seen = env.observe(agent)
                assert env.observation_space(agent).contains(seen)
                assert named(OBSERVATION, seen["observation"]) == observation_123pass(round_, seat)
                assert legal(seen) == round_.legal(seat)
                assert env.terminations[agent] is round_.over
            assert env.state_space.contains(env.state())
            assert named(STATE, env.state()) == state_123pass(round_)
            check_rewards(round_, list(env.rewards.values()))
            if round_.over:
                break
            actions = beat(round_, styles, rng)
            for seat, action in enumerate(actions):
                assert env.agent_selection == f"player_{seat}"
                env.step(action)
            round_.step(actions)


def test_counters_saturate_in_a_very_long_round():
    deck = list(range(12))  # every seat has a card of each rank, and keeps them
    round_ = Round(3, deck, 0, max_passes=300)
    env = baraha.parallel_env("123pass", num_players=3, max_passes=300)
    env.reset(options={"deck": deck, "dealer": 0})
    extremes = Counter()
    while env.agents:
        # Seat 0 lets unseen cards grow old. The others look, and pass what last arrived.
        arrivals = [
            round_.slots(seat).index(round_.memory[seat][-1].arrived) if round_.passes else 0 for seat in (1, 2)
        ]
        actions = [WATCH + (0 if round_.passes < 2 else 3), *arrivals]
        observations, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
        round_.step(actions)
        if round_.passes % 25 in (0, 1, 2, 3):
            for seat, seen in enumerate(observations.values()):
                assert named(OBSERVATION, seen["observation"]) == observation_123pass(round_, seat)
                extremes.update(
                    name for name, value in OBSERVATION.split(seen["observation"]).items() if value.max() == 127
                )
    assert set(extremes) >= {
        "passes",
        "passes_left",
        "unseen_age",
        "passed_age",
        "passed",
        "received",
        "looks",
        "echoes",
    }


def test_a_history_holds_every_pass_and_sighting_that_the_seat_knows_of():
    rng = random.Random(0)
    env = baraha.parallel_env("123pass", num_players=4, max_passes=10)
    for _ in range(20):
        deck = players.deck_123pass(4, 0, rng)
        round_ = Round(4, deck, 0, max_passes=10)
        env.reset(options={"deck": deck, "dealer": 0})
        while env.agents:
            actions = beat(round_, [players.glances, players.uniform_pass] * 2, rng)
            _, rewards, *_ = env.step(dict(zip(env.agents, actions, strict=True)))
            round_.step(actions)
        for agent, memory in zip(env.possible_agents, round_.memory, strict=True):
            events = env.history(agent)
            passed = [() if each.passed is None else (each.passed,) for each in memory]
            assert [event.cards for event in events if event.kind == "pass"] == passed
            sightings = [(number, each.arrived) for number, each in enumerate(memory, start=1) if each.arrival_seen]
            assert [(event.number, *event.cards) for event in events if event.kind == "see"] == sightings
            losers = [f"player_{event.seat}" for event in events if event.kind == "lose"]
            assert losers == ([min(rewards, key=rewards.get)] if round_.raced else [])
