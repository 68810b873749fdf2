"""The engine agrees with the referee on every mask, turn, reward, observation and state of 1234."""

import random
from collections import Counter

import numpy as np
import pytest

import baraha
from baraha.games.thai_1234.observation import OBSERVATION, STATE
from referee import players
from referee.fields import named, observation_1234, state_1234
from referee.thai_1234 import DRAW, WAIT, Hand, stacked_deck
from referee.views import legal

pytestmark = pytest.mark.parametrize("num_players", range(2, 6))


def oddities(hand):
    return {
        "showdown": not hand.stock,
        "tie": len(hand.winners) > 1,
        "empty hand wins": any(not hand.hands[seat] for seat in hand.winners),
        "empty hand drops": any(not hand.hands[seat] and seat not in hand.still_in for seat in range(hand.num_players)),
        "five cards played": any(len(turn.cards) == 5 for turn in hand.turns),
        "two pairs pass": any(len(turn.cards) == 4 and turn.kind == "pass" for turn in hand.turns),
    }


def test_masks_turns_and_rewards_of_fixed_deals(num_players):
    rng, number = random.Random(num_players), 1000
    decks = [players.deck_1234(rng) for _ in range(number)]
    dealers = [rng.randrange(num_players) for _ in range(number)]
    styles = [rng.choices(players.STYLES_1234, k=num_players) for _ in range(number)]
    hands = {table: Hand(num_players, decks[table], dealers[table]) for table in range(number)}
    tables = baraha.batch("1234", num_tables=number, num_players=num_players, seed=0)
    step, reached = tables.reset(decks=decks, dealers=dealers), Counter()
    while hands:
        actions = tables.sample()
        for table, hand in hands.items():
            assert step.seat[table, 0] == hand.mover
            assert step.action_mask[table, 0].nonzero()[0].tolist() == hand.legal(hand.mover)
            actions[table] = action = styles[table][hand.mover](hand, rng)
            hand.step(action)
        step = tables.step(actions)
        assert step.done[list(hands)].tolist() == [hand.over for hand in hands.values()]
        np.testing.assert_allclose(step.reward[list(hands)], [hand.rewards() for hand in hands.values()], atol=1e-6)
        for table in [table for table, hand in hands.items() if hand.over]:
            reached.update(oddities(hands.pop(table)))
    assert min(reached.values()) >= 3, f"these hands are too tame to be a check: {reached}"


def as_dealt(state, num_players):
    """The referee of a hand that the engine shuffled. The order of its stock is not yet known."""
    fields = STATE.split(state)
    hands = [np.flatnonzero(cards).tolist() for cards in fields["hands"][:num_players]]
    dealer = (int(fields["to_move"].argmax()) - 1) % num_players
    return Hand(num_players, stacked_deck(hands, int(fields["face_up"].argmax()), dealer=dealer), dealer)


def put_on_top_of_the_stock(hand, held_after_the_draw):
    drawn = [card for card in held_after_the_draw if card not in hand.hands[hand.mover]]
    for card in drawn:
        hand.stock.remove(card)
    hand.stock[:0] = drawn


def test_observations_and_states_of_shuffled_deals_one_after_another(num_players):
    rng = random.Random(num_players)
    tables = baraha.batch("1234", num_tables=8, num_players=num_players, seed=1, final_observation=True)
    step, states = tables.reset(), tables.state()
    hands = [as_dealt(state, num_players) for state in states]
    for _ in range(200):
        for table, hand in enumerate(hands):
            assert named(STATE, states[table]) == state_1234(hand)
            assert named(OBSERVATION, step.observation[table, 0]) == observation_1234(hand, hand.mover)
            assert np.flatnonzero(step.action_mask[table]).tolist() == hand.legal(hand.mover)
        actions = [
            rng.choice(players.STYLES_1234[2:] if table else [players.uniform])(hand, rng)
            for table, hand in enumerate(hands)
        ]
        step, states = tables.step(np.array(actions)[:, None]), tables.state()
        for table, (hand, action) in enumerate(zip(hands, actions, strict=True)):
            if action >= DRAW and step.done[table]:
                final = OBSERVATION.split(step.final_observation[table, hand.mover])
                put_on_top_of_the_stock(hand, 4 * final["hand_rank"].nonzero()[1] + final["hand_suit"].nonzero()[1])
            elif action >= DRAW:
                put_on_top_of_the_stock(hand, np.flatnonzero(STATE.split(states[table])["hands"][hand.mover]).tolist())
            hand.step(action)
            assert step.done[table] == hand.over
            assert step.reward[table].tolist() == pytest.approx(hand.rewards())
            if hand.over:
                for seat, final in enumerate(step.final_observation[table]):
                    assert named(OBSERVATION, final) == observation_1234(hand, seat)
                hands[table] = as_dealt(states[table], num_players)


def test_every_seats_view_through_the_aec_environment(num_players):
    rng = random.Random(num_players)
    env = baraha.env("1234", num_players=num_players, on_illegal="raise")
    for _ in range(20):
        deck, dealer = players.deck_1234(rng), rng.randrange(num_players)
        styles, hand = rng.choices(players.STYLES_1234, k=num_players), Hand(num_players, deck, dealer)
        env.reset(options={"deck": deck, "dealer": dealer})
        while True:
            for seat, agent in enumerate(env.possible_agents):
                seen = env.observe(agent)
                assert env.observation_space(agent).contains(seen)
                assert named(OBSERVATION, seen["observation"]) == observation_1234(hand, seat)
                assert legal(seen) == hand.legal(seat)
                assert env.terminations[agent] is hand.over
            assert env.state_space.contains(env.state())
            assert named(STATE, env.state()) == state_1234(hand)
            assert list(env.rewards.values()) == pytest.approx(hand.rewards())
            if hand.over:
                break
            assert env.agent_selection == f"player_{hand.mover}"
            env.step(action := styles[hand.mover](hand, rng))
            hand.step(action)


@pytest.mark.parametrize("waiting_seats_act", [True, False])
def test_the_parallel_environment(num_players, waiting_seats_act):
    rng = random.Random(num_players)
    env = baraha.parallel_env("1234", num_players=num_players, on_illegal="raise")
    for _ in range(15):
        deck, dealer = players.deck_1234(rng), rng.randrange(num_players)
        hand = Hand(num_players, deck, dealer)
        env.reset(options={"deck": deck, "dealer": dealer})
        while env.agents:
            action = players.keeps_the_count_low(hand, rng)
            waits = dict.fromkeys(env.agents, WAIT) if waiting_seats_act else {}
            observations, rewards, terminations, _, _ = env.step(waits | {f"player_{hand.mover}": action})
            hand.step(action)
            assert [legal(seen) for seen in observations.values()] == [hand.legal(seat) for seat in range(num_players)]
            assert list(rewards.values()) == pytest.approx(hand.rewards())
            assert list(terminations.values()) == [hand.over] * num_players


def test_a_history_holds_every_turn_and_the_seats_own_cards(num_players):
    rng = random.Random(num_players)
    env = baraha.env("1234", num_players=num_players)
    for _ in range(10):
        deck = players.deck_1234(rng)
        hand = Hand(num_players, deck, 0)
        env.reset(options={"deck": deck, "dealer": 0})
        while not hand.over:
            env.step(action := players.keeps_the_count_low(hand, rng))
            hand.step(action)
        for seat, agent in enumerate(env.possible_agents):
            events = env.history(agent)
            turns = [
                (event.seat, event.kind, event.cards) for event in events if event.kind in ("raise", "pass", "drop")
            ]
            assert turns == [(turn.seat, turn.kind, turn.cards) for turn in hand.turns]
            draws = [event.number for event in events if event.kind == "draw"]
            assert draws == [turn.drawn for turn in hand.turns if turn.kind != "drop"]
            got = [card for event in events if event.kind in ("dealt", "drawn") for card in event.cards]
            played = [card for turn in hand.turns if turn.seat == seat for card in turn.cards]
            assert sorted(got) == sorted(played + hand.hands[seat])
            assert [event.seat for event in events if event.kind == "show"] == ([] if hand.stock else hand.still_in)
            assert [event.seat for event in events if event.kind == "win"] == hand.winners
