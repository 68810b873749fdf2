"""One round of 1-2-3 Pass."""

from collections import Counter
from dataclasses import dataclass

from referee.cards import rank

NUM_ACTIONS = 9
WATCH = 4
HAND_DOWN = 8


@dataclass
class Pass:
    """One seat's part in one pass."""

    passed: int | None  # None if the seat had not seen it
    arrived: int
    watched: bool
    arrival_seen: bool = False  # then or since


class Round:
    def __init__(self, num_players, deck, dealer, attention=True, max_passes=None):
        self.num_players = num_players
        self.dealer = dealer
        self.attention = attention
        self.max_passes = 10 * num_players if max_passes is None else max_passes
        self.ranks = sorted({rank(int(card)) for card in deck})
        self.seen = [[] for _ in range(num_players)]
        self.unseen = [[] for _ in range(num_players)]  # oldest first
        for dealt, card in enumerate(deck):
            self.seen[(dealer + 1 + dealt) % num_players].append(int(card))
        self.passes = 0
        self.memory = [[] for _ in range(num_players)]
        self.watching = [False] * num_players  # on the latest beat
        self.raced = False
        self.at_limit = False

    @property
    def over(self):
        return self.at_limit or self.raced

    def slots(self, seat):
        return sorted(self.seen[seat]) + self.unseen[seat]

    def age(self, seat, card):
        """How many passes ago a card last arrived at a seat: 1 for the latest."""
        return next(age for age, each in enumerate(reversed(self.memory[seat]), start=1) if each.arrived == card)

    def has_set(self, seat):
        return len(self.seen[seat]) == 4 and len(set(map(rank, self.seen[seat]))) == 1

    def completers(self):
        return [seat for seat in range(self.num_players) if self.has_set(seat)]

    def legal(self, seat):
        if self.over:
            return [0]
        if self.has_set(seat):
            return [HAND_DOWN]
        return list(range(8 if self.attention else 4))

    def step(self, actions):
        """Make every seat's action, which has to be legal."""
        self.watching = watching = [WATCH <= action < HAND_DOWN for action in actions]
        if self.completers():
            self.raced = True
            return
        going = [self.slots(seat)[action % 4] for seat, action in enumerate(actions)]
        for seat in range(self.num_players):
            card, arriving = going[seat], going[seat - 1]
            known = card in self.seen[seat]
            (self.seen if known else self.unseen)[seat].remove(card)
            self.unseen[seat].append(arriving)
            self.memory[seat].append(Pass(card if known else None, arriving, watching[seat]))
            if not watching[seat]:
                for unseen in self.unseen[seat]:
                    self.memory[seat][-self.age(seat, unseen)].arrival_seen = True
                self.seen[seat] += self.unseen[seat]
                self.unseen[seat] = []
        self.passes += 1
        self.at_limit = self.passes == self.max_passes and not self.completers()

    def landings(self, reaction_times):
        """When each hand reaches the pile, given each seat's reaction time."""
        completers = self.completers()
        pile = min(reaction_times[seat] for seat in completers)
        return [time if seat in completers else pile + time for seat, time in enumerate(reaction_times)]

    def medians(self, watching_median=0.3, looking_median=0.5):
        return [watching_median if watching else looking_median for watching in self.watching]

    def possible_losers(self, **medians):
        """The seats that can lose when reaction times hardly vary: those whose median landing is the latest."""
        landings = self.landings(self.medians(**medians))
        return [seat for seat, landing in enumerate(landings) if landing == max(landings)]

    def rewards(self, loser=None):
        n = self.num_players
        if not self.over:
            return [0.0] * n
        if self.at_limit:
            return [-1.0] * n
        return [-1.0 if seat == loser else 1 / (n - 1) for seat in range(n)]


def rarest_slots(seen):
    """The slots whose cards are of the rarest ranks among the seen ones."""
    held = Counter(map(rank, seen))
    return [slot for slot, card in enumerate(sorted(seen)) if held[rank(card)] == min(held.values())]


def greedy(round_, seat):
    """The actions that the greedy yardstick chooses among, uniformly. It always looks, so it has no unseen card."""
    if round_.legal(seat) == [HAND_DOWN]:
        return [HAND_DOWN]
    return rarest_slots(round_.seen[seat])


def watcher(round_, seat):
    """The actions that the watcher yardstick chooses among, uniformly."""
    if round_.legal(seat) == [HAND_DOWN]:
        return [HAND_DOWN]
    if round_.unseen[seat]:
        return [WATCH + len(round_.seen[seat])]
    return [WATCH + slot for slot in rarest_slots(round_.seen[seat])]


def stacked_deck(hands, dealer=0):
    """A deck that deals these hands, by seat."""
    n = len(hands)
    return [hands[(dealer + 1 + place) % n][place // n] for place in range(4 * n)]
