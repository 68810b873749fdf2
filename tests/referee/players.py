"""Ways to play that between them reach the rare endings, which uniform play almost never does."""

from referee import pass_123, thai_1234
from referee.cards import rank


def uniform(hand, rng):
    return rng.choice(hand.legal(hand.mover))


def never_draws(hand, rng):
    """Runs out of cards."""
    return thai_1234.DRAW if hand.drawing else uniform(hand, rng)


def keeps_the_count_low(hand, rng):
    """Stays in and eats the stock, so reaches showdowns."""
    legal = hand.legal(hand.mover)
    if hand.drawing or legal == [thai_1234.DROP]:
        return max(legal)

    def cost(action):
        cards = thai_1234.cards_played(hand.hands[hand.mover], action)
        return (thai_1234.total(cards) - hand.count if action <= 30 else 0) - len(cards) + rng.random()

    return min(legal, key=cost)


def greedy_1234(hand, rng):
    return thai_1234.greedy(hand)


STYLES_1234 = [uniform, never_draws, keeps_the_count_low, keeps_the_count_low, greedy_1234]


def deck_1234(rng):
    """A shuffled deck. One in three comes in runs of one suit, which makes for pass plays and long hands."""
    deck = rng.sample(range(52), 52)
    if rng.random() < 1 / 3:
        suits = rng.sample(range(4), 4)
        deck.sort(key=lambda card: suits[card % 4])
    return deck


def uniform_pass(round_, seat, rng):
    return rng.choice(round_.legal(seat))


def collects(round_, seat, rng):
    """Looks, and so completes sets."""
    return rng.choice(pass_123.greedy(round_, seat)) if round_.seen[seat] else 0


def glances(round_, seat, rng):
    """Collects, but watches the table for about one pass in three."""
    action = collects(round_, seat, rng)
    watches = round_.attention and action != pass_123.HAND_DOWN and rng.random() < 1 / 3
    return action + pass_123.WATCH * watches


STYLES_123PASS = [uniform_pass, collects, collects, glances, glances]


def deck_123pass(num_players, dealer, rng):
    """A deck of any ranks. One in two deals hands that are at most a few swaps from four of a kind each."""
    ranks = rng.sample(range(1, 14), num_players)
    deck = [card for card in range(52) if rank(card) in ranks]
    if rng.random() < 1 / 2:
        return rng.sample(deck, len(deck))
    for _ in range(rng.randint(0, 3 * num_players)):
        first, second = rng.sample(range(len(deck)), 2)
        deck[first], deck[second] = deck[second], deck[first]
    return pass_123.stacked_deck([deck[4 * seat : 4 * seat + 4] for seat in range(num_players)], dealer)
