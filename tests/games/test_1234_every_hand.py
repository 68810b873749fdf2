"""The engine reads plays from tables, so check every combination of ranks and of suits against the referee."""

import random
from collections import Counter
from itertools import combinations_with_replacement, product

import baraha
from referee.cards import rank
from referee.thai_1234 import DROP, plays, stacked_deck


def test_the_opening_plays_of_every_five_ranks_and_every_five_suits():
    rng = random.Random(0)
    by_rank = [Counter(ranks) for ranks in combinations_with_replacement(range(13), 5) if len(set(ranks)) > 1]
    hands = [[4 * each + suit for each in held for suit in rng.sample(range(4), held[each])] for held in by_rank]
    hands += [[8 * slot + suit for slot, suit in enumerate(suits)] for suits in product(range(4), repeat=5)]
    decks, expected = [], []
    for hand in hands:
        turned_up, *others = rng.sample([card for card in range(52) if card not in hand], 6)
        decks.append(stacked_deck([hand, others], turned_up, dealer=1))
        expected.append(plays(tuple(hand), rank(turned_up)) or [DROP])
    step = baraha.batch("1234", num_tables=len(decks), num_players=2).reset(decks=decks, dealers=[1] * len(decks))
    for hand, mask, legal in zip(hands, step.action_mask[:, 0], expected, strict=True):
        assert mask.nonzero()[0].tolist() == legal, hand
