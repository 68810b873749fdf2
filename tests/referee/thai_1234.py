"""One hand of 1234."""

from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache

from referee.cards import rank, suit

NUM_ACTIONS = 68
DROP = 62
DRAW = 63
WAIT = 67


def total(cards):
    return sum(rank(card) for card in cards)


def is_raise(cards, count):
    return total(cards) - count in (1, 2, 3, 4)


@cache
def is_pass_play(cards):
    ranks = sorted(rank(card) for card in cards)
    if len(cards) == 1:
        return ranks == [1]
    if len(cards) == 3:
        pair_and_picture = ranks[0] == ranks[1] <= 10 < ranks[2]
        one_suit = len({suit(card) for card in cards}) == 1
        one_rank = len(set(ranks)) == 1
        return pair_and_picture or one_suit or one_rank
    if len(cards) == 4:
        return list(Counter(ranks).values()) == [2, 2] and max(ranks) <= 10
    return False


def subset(hand, number):
    return tuple(card for slot, card in enumerate(sorted(hand)) if number & 2**slot)


def cards_played(hand, action):
    return subset(hand, action + 1 if action <= 30 else action - 30)


@lru_cache(maxsize=4096)
def plays(hand, count):
    """Every raise and pass play, as ascending action numbers."""
    subsets = {number: subset(hand, number) for number in range(1, 2 ** len(hand))}
    raises = [number - 1 for number, cards in subsets.items() if is_raise(cards, count)]
    passes = [number + 30 for number, cards in subsets.items() if is_pass_play(cards)]
    return raises + passes


@dataclass
class Turn:
    seat: int
    kind: str  # "raise", "pass" or "drop"
    faced: int  # the count before it
    cards: tuple = ()
    drawn: int = 0


class Hand:
    def __init__(self, num_players, deck, dealer, hand_size=5):
        self.num_players = num_players
        self.hand_size = hand_size
        self.dealer = dealer
        self.stock = [int(card) for card in deck]
        self.hands = [[] for _ in range(num_players)]
        for dealt in range(hand_size * num_players):
            self.hands[(dealer - 1 + dealt) % num_players].append(self.stock.pop(0))
        self.turned_up = self.stock.pop(0)
        self.count = rank(self.turned_up)
        self.still_in = list(range(num_players))
        self.mover = (dealer + 1) % num_players
        self.drawing = False
        self.turns = []
        self.winners = None

    @property
    def over(self):
        return self.winners is not None

    def legal(self, seat):
        if self.over or seat != self.mover:
            return [WAIT]
        hand = self.hands[seat]
        if self.drawing:
            room = min(self.hand_size - len(hand), len(self.stock))
            return [DRAW + number for number in range(4) if number <= room]
        return plays(tuple(hand), self.count) or [DROP]

    def step(self, action):
        """Make the mover's action, which has to be legal."""
        if action == DROP:
            self._drop()
        elif self.drawing:
            self._draw(action - DRAW)
        else:
            self._play(action)

    def rewards(self):
        n = self.num_players
        if not self.over:
            return [0.0] * n
        shares = [1 / len(self.winners) if seat in self.winners else 0 for seat in range(n)]
        return [(n * share - 1) / (n - 1) for share in shares]

    def _play(self, action):
        cards = cards_played(self.hands[self.mover], action)
        for card in cards:
            self.hands[self.mover].remove(card)
        if action <= 30:
            self.turns.append(Turn(self.mover, "raise", self.count, cards))
            self.count = total(cards)
        else:
            self.turns.append(Turn(self.mover, "pass", self.count, cards))
        self.drawing = True

    def _draw(self, number):
        for _ in range(number):
            self.hands[self.mover].append(self.stock.pop(0))
        self.turns[-1].drawn = number
        self.drawing = False
        if self.stock:
            self._next_player()
        else:
            best = {seat: max(map(rank, self.hands[seat]), default=0) for seat in self.still_in}
            self.winners = [seat for seat in best if best[seat] == max(best.values())]

    def _drop(self):
        self.turns.append(Turn(self.mover, "drop", self.count))
        self.still_in.remove(self.mover)
        if len(self.still_in) == 1:
            self.winners = list(self.still_in)
        else:
            self._next_player()

    def _next_player(self):
        self.mover = (self.mover + 1) % self.num_players
        while self.mover not in self.still_in:
            self.mover = (self.mover + 1) % self.num_players


def greedy(hand):
    """The action of the greedy yardstick."""
    legal = hand.legal(hand.mover)
    if hand.drawing or legal == [DROP]:
        return max(legal)

    def score(action):
        cards = cards_played(hand.hands[hand.mover], action)
        rise = total(cards) - hand.count if action <= 30 else 0
        aces = sum(rank(card) == 1 for card in cards)
        return 3 * rise - total(cards) - 12 * aces - 20 * (len(cards) > 3)

    return max(legal, key=lambda action: (score(action), -action))


def stacked_deck(hands, turned_up, stock=(), dealer=0):
    """A deck that deals these hands, by seat, and then these cards. The cards not named follow in ascending order."""
    n = len(hands)
    dealt = [hands[(dealer - 1 + place) % n][place // n] for place in range(5 * n)]
    named = [*dealt, turned_up, *stock]
    assert len(set(named)) == len(named), "a card is named twice"
    return named + [card for card in range(52) if card not in named]
