"""Nothing that a seat is told changes with the cards it cannot see, or with the others' gaze and pending choices."""

import random

import numpy as np
import pytest

import baraha
from referee import players
from referee.pass_123 import HAND_DOWN, WATCH, Round
from referee.thai_1234 import DROP, Hand, cards_played
from referee.views import legal, view


def relabelling(hidden, rng):
    """A map of all cards that shuffles the hidden ones among themselves."""
    hidden = sorted(hidden)
    return {card: card for card in range(52)} | dict(zip(hidden, rng.sample(hidden, len(hidden)), strict=True))


def play_1234(num_players, deck, dealer, rng):
    """The referee and its actions at some moment of a hand. A showdown reveals hands, so it stops short of one."""
    styles, actions = rng.choices(players.STYLES_1234, k=num_players), []
    hand = Hand(num_players, deck, dealer)
    while not hand.over:
        actions.append(styles[hand.mover](hand, rng))
        hand.step(actions[-1])
    actions = actions[: rng.randrange(len(actions) + bool(hand.stock))]
    hand = Hand(num_players, deck, dealer)
    for action in actions:
        hand.step(action)
    return hand, actions


def same_turns(hand, actions, deck):
    """The actions that make this hand's turns with another deck, or None if someone who dropped could then play."""
    other, translated = Hand(hand.num_players, deck, hand.dealer), []
    for action in actions:
        if action < DROP:
            slots = sorted(other.hands[other.mover])
            subset = sum(2 ** slots.index(card) for card in hand.turns[len(other.turns)].cards)
            action = subset - 1 if action <= 30 else subset + 30
            assert cards_played(slots, action) == hand.turns[len(other.turns)].cards
        if action not in other.legal(other.mover):
            return None
        other.step(action)
        translated.append(action)
    return translated


def views_along(env, deck, dealer, actions, seat):
    env.reset(seed=0, options={"deck": deck, "dealer": dealer})
    views = [view(env, f"player_{seat}")]
    for action in actions:
        env.step(action)
        views.append(view(env, f"player_{seat}"))
    return views


def prompts_along(env, deck, dealer, actions, seat):
    """What the text environment asks a seat along the same hand. Its first reply is refused, to see the reason too."""
    agent, text = f"player_{seat}", baraha.text_env(env.metadata["name"], len(env.possible_agents))
    for table in (env, text):
        table.reset(seed=0, options={"deck": deck, "dealer": dealer})
    prompts = []
    for action in actions:
        if len(legal(env.observe(env.agent_selection))) > 1:
            assert text.agent_selection == env.agent_selection
            if env.agent_selection == agent:
                if not prompts:
                    text.step("[hand down]")
                prompts.append((text.observe(agent), text.infos[agent]))
            text.step(env.describe_action(action))
        env.step(action)
    return prompts


@pytest.mark.parametrize("num_players", range(2, 6))
def test_1234_hides_other_hands_dropped_cards_and_the_stock(num_players):
    rng = random.Random(num_players)
    env = baraha.env("1234", num_players=num_players, on_illegal="raise")
    compared = with_drops = 0
    while compared < 30 or with_drops < 5:
        deck, dealer, seat = players.deck_1234(rng), rng.randrange(num_players), rng.randrange(num_players)
        hand, actions = play_1234(num_players, deck, dealer, rng)
        hidden = hand.stock + [card for other in range(num_players) if other != seat for card in hand.hands[other]]
        relabel = relabelling(hidden, rng)
        other_deck = [relabel[card] for card in deck]
        other_actions = same_turns(hand, actions, other_deck)
        if other_actions is not None:
            expected = views_along(env, deck, dealer, actions, seat)
            assert views_along(env, other_deck, dealer, other_actions, seat) == expected
            if compared % 4 == 0:
                expected = prompts_along(env, deck, dealer, actions, seat)
                assert prompts_along(env, other_deck, dealer, other_actions, seat) == expected
            compared += 1
            with_drops += DROP in actions


def two_rounds_alike_to(seat, num_players, dealer, rng):
    """Two decks, and actions for each, that differ only in cards this seat never sees and in the others' gaze."""
    deck = players.deck_123pass(num_players, dealer, rng)
    round_, beats = Round(num_players, deck, dealer), []
    known = set(round_.seen[seat])
    for _ in range(rng.randint(1, 6)):
        if round_.completers():
            break
        actions = [players.uniform_pass(round_, each, rng) for each in range(num_players)]
        beats.append((actions, [round_.slots(each)[action % 4] for each, action in enumerate(actions)]))
        round_.step(actions)
        known |= set(round_.seen[seat])

    relabel = relabelling(set(deck) - known, rng)
    other_deck = [relabel[card] for card in deck]
    other, actions, other_actions = Round(num_players, other_deck, dealer), [], []
    for beat, going in beats:
        if other.completers():
            break
        other_beat = [
            other.slots(each).index(relabel[card]) + rng.choice([0, WATCH]) for each, card in enumerate(going)
        ]
        other_beat[seat] = beat[seat]
        other.step(other_beat)
        actions += beat
        other_actions += other_beat
    return (deck, actions), (other_deck, other_actions)


@pytest.mark.parametrize("num_players", [3, 5, 13])
def test_123pass_hides_unseen_cards_gaze_and_pending_choices(num_players):
    rng = random.Random(num_players)
    env = baraha.env("123pass", num_players=num_players, on_illegal="raise")
    for compared in range(240 // num_players):
        dealer, seat = rng.randrange(num_players), rng.randrange(num_players)
        (deck, actions), (other_deck, other_actions) = two_rounds_alike_to(seat, num_players, dealer, rng)
        assert views_along(env, other_deck, dealer, other_actions, seat) == views_along(
            env, deck, dealer, actions, seat
        )
        if compared % 4 == 0:
            expected = prompts_along(env, deck, dealer, actions, seat)
            assert prompts_along(env, other_deck, dealer, other_actions, seat) == expected


def batch_after(game, num_players, dealer, deck, actions, seed):
    """A batch of one table, at which these actions have been played."""
    table = baraha.batch(game, 1, num_players, seed=seed)
    step = table.reset(decks=[deck], dealers=[dealer])
    for move in np.reshape(np.array(actions, int), (-1, *step.seat.shape)):
        step = table.step(move)
    return table, step


def future_of(tables):
    """Every card, and all that random play then shows: the stock, the race and later deals."""
    shown = [tables.state()]
    for _ in range(25):
        shown += [*tables.step(tables.sample())[:5], tables.state()]
    return b"".join(array.tobytes() for array in shown)


def assert_redealt_alike(first, second, seat):
    """Returns whether the true cards differ, which is when a leak would show."""
    worlds = [table.take([0] * 4).redealt(seed=1, seat=seat) for table in (first, second)]
    assert future_of(worlds[0]) == future_of(worlds[1])
    return not np.array_equal(first.state(), second.state())


@pytest.mark.parametrize("num_players", [2, 5])
def test_1234_redeals_a_batch_alike_wherever_the_mover_sees_the_same(num_players):
    rng, differed, with_drops = random.Random(num_players), 0, 0
    while differed < 25 or (num_players > 2 and with_drops < 5):
        deck, dealer = players.deck_1234(rng), rng.randrange(num_players)
        hand, actions = play_1234(num_players, deck, dealer, rng)
        if hand.over:
            continue
        others = [card for seat in range(num_players) if seat != hand.mover for card in hand.hands[seat]]
        relabel = relabelling(hand.stock + others, rng)
        other_deck = [relabel[card] for card in deck]
        if (other_actions := same_turns(hand, actions, other_deck)) is not None:
            first, _ = batch_after("1234", num_players, dealer, deck, actions, seed=1)
            second, _ = batch_after("1234", num_players, dealer, other_deck, other_actions, seed=2)
            differed += assert_redealt_alike(first, second, None)
            with_drops += DROP in actions


@pytest.mark.parametrize("num_players", [3, 13])
def test_123pass_redeals_a_batch_alike_wherever_the_seat_sees_the_same(num_players):
    rng, differed, before_a_race = random.Random(num_players), 0, 0
    while differed < 25 or (num_players == 3 and before_a_race < 3):
        dealer, seat = rng.randrange(num_players), rng.randrange(num_players)
        rounds = two_rounds_alike_to(seat, num_players, dealer, rng)
        (first, step), (second, other_step) = (
            batch_after("123pass", num_players, dealer, *round_, seed) for seed, round_ in enumerate(rounds)
        )
        differed += assert_redealt_alike(first, second, seat)
        # Somebody has a set in just one of the two, and the redealt tables must not tell which.
        before_a_race += step.action_mask[..., HAND_DOWN].any() != other_step.action_mask[..., HAND_DOWN].any()


def test_123pass_hides_a_hand_that_is_already_down_on_this_beat():
    env = baraha.env("123pass", num_players=3)
    views = []
    for hands in (["Ac Ad Ah As", "2c 2d 3c 3d", "2h 2s 3h 3s"], ["Ac Ad Ah 2c", "As 2d 3c 3d", "2h 2s 3h 3s"]):
        deck = [hand.split()[place] for place in range(4) for hand in hands]
        env.reset(seed=0, options={"deck": deck, "dealer": 2})
        env.step(action := max(legal(env.observe("player_0"))))
        views.append((action, env.agent_selection, view(env, "player_2")))
    assert [action for action, *_ in views] == [HAND_DOWN, WATCH + 3]
    assert views[0][1:] == views[1][1:]


def test_123pass_prompts_hide_that_another_seat_had_no_choice():
    env = baraha.text_env("123pass", num_players=3)
    told = []
    for hands in (["Ac Ad Ah As", "2c 2d 3c 3d", "2h 2s 3h 3s"], ["Ac Ad Ah 2c", "As 2d 3c 3d", "2h 2s 3h 3s"]):
        deck = [hand.split()[place] for place in range(4) for hand in hands]
        env.reset(seed=0, options={"deck": deck, "dealer": 2})
        told.append((env.agent_selection, env.observe("player_2"), env.infos["player_2"]))
    assert [selected for selected, *_ in told] == ["player_1", "player_0"]
    assert told[0][1:] == told[1][1:]


def test_the_state_does_change_with_hidden_cards(game):
    env = baraha.env(game, num_players=4)
    deck = list(range(52 if game == "1234" else 16))
    states = []
    for order in (deck, [deck[6], *deck[1:6], deck[0], *deck[7:]]):
        env.reset(options={"deck": order, "dealer": 0})
        states.append(env.state().tolist())
    assert states[0] != states[1]
