"""A match of 1234: high card takes the first deal, and after that each winner deals."""

import random
from collections.abc import Sequence

import numpy as np

from baraha.cards import rank_of
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event
from baraha.games.thai_1234 import GAME
from baraha.games.thai_1234.observation import OBSERVATION, hand_of
from baraha.games.thai_1234.plays import DROP
from baraha_app.games.thai_1234 import narration
from baraha_app.games.thai_1234.frames import frame
from baraha_app.games.thai_1234.guide import GUIDE
from baraha_app.games.thai_1234.high_card import draw_for_high_card, last_cards
from baraha_app.games.thai_1234.moves import MOVES, action_for, most_drawn, move_for
from baraha_app.games.thai_1234.refusals import needed
from baraha_app.hosts.host import Host, Move, View
from baraha_app.hosts.phrases import shown

_AT = OBSERVATION.positions


class Host1234(Host):
    game = GAME
    guide = GUIDE
    moves = MOVES
    judges_moves = True

    describe = staticmethod(narration.describe)
    outcome = staticmethod(narration.outcome)
    frame = staticmethod(frame)

    @staticmethod
    def reward_range(players: int) -> tuple[float, float]:
        return -1 / (players - 1), 1

    @staticmethod
    def result(reward: float) -> str:
        return "won" if reward == 1 else "shared" if reward >= 0 else "lost"

    # Who sits where, and who deals

    @classmethod
    def seat_order(cls, players: int, seed: int) -> list[int]:
        return list(last_cards(_first_draw(players, seed)))

    def _draw_for_deal(self) -> list[dict[int, int]]:
        """The rounds of drawing for high card before this hand, by seat. After a sole winner there are none."""
        players, seed = self.setup.players, self.settings.seed
        if self.progress.number > 1:
            winners = self._last_winners()
            rng = random.Random(derive_seed(seed, "host", self.progress.number))
            return draw_for_high_card(winners, rng) if len(winners) > 1 else []
        rounds = _first_draw(players, seed)
        if not self.settings.drew_for_seats:
            return rounds
        order = self.seat_order(players, seed)
        return [{order.index(entrant): card for entrant, card in drawn.items()} for drawn in rounds]

    def _last_winners(self) -> list[int]:
        rewards = self.progress.last_rewards
        return [seat for seat, reward in enumerate(rewards) if reward == max(rewards)]

    def _choose_dealer(self) -> int:
        highest_first = list(last_cards(self._draw_for_deal())) or self._last_winners()
        return highest_first[0]

    # What lies on the table

    def _begin_hand(self) -> None:
        self._badges = [""] * self.setup.players
        self._shown: dict[int, Sequence[int]] = {}
        self._plays: list[Sequence[int]] = []
        is_practice = self.progress.deck is not None
        if not is_practice and (rounds := self._draw_for_deal()):
            self._show_draw_for_deal(rounds)

    def _show_draw_for_deal(self, rounds: list[dict[int, int]]) -> None:
        events = [
            Event("cut_again" if again else "cut", seat, "", (card,))
            for again, drawn in enumerate(rounds)
            for seat, card in drawn.items()
        ]
        events.append(Event("high_card", self.hand.dealer, ""))
        held = last_cards(rounds)
        undealt = {
            "hand": [],
            "count": None,
            "stock": len(self.setup.faces),
            "plays": [],
            "dealer": self.hand.dealer,
            "turn": None,
            "seats": [
                {"size": 0, "still_in": True, "badge": "", "shown": [held[seat]] if seat in held else []}
                for seat in range(self.setup.players)
            ],
        }
        for seat in self.progress.people:
            self._add_step(seat, events, undealt)

    def _follow(self, events: Sequence[Event]) -> None:
        for event in events:
            if event.kind in narration.PLAYS:
                self._plays.append(event.cards)
            if event.seat is not None:
                self._badges[event.seat] = narration.badge(event) or self._badges[event.seat]
                if event.kind == "show":
                    self._shown[event.seat] = event.cards

    def _table(self, seat: int) -> View:
        observation, _ = self.hand.observe(seat)
        count = int(observation[_AT["count"]])
        sizes = observation[_AT["hand_size"]].tolist()
        still_in = observation[_AT["still_in"]].tolist()
        seats = []
        for other in range(self.setup.players):
            row = (other - seat) % self.setup.players  # An observation lists the seats from its own on.
            seats.append(
                {
                    "size": sizes[row],
                    "still_in": still_in[row] == 1,
                    "badge": self._badges[other],
                    "shown": self._shown.get(other, []),
                }
            )
        return {
            "hand": hand_of(observation),
            "count": count,
            "needed": needed(count),
            "stock": int(observation[_AT["stock"]]),
            "plays": self._plays[-2:],
            "dealer": self.hand.dealer,
            "turn": next(iter(self.hand.seats_to_move), None),
            "seats": seats,
        }

    def _sentence(self, event: Event, names: Sequence[str]) -> str:
        return narration.sentence(event, names)

    # A person's turn

    def _prompt(self, seat: int) -> View:
        observation, mask = self.hand.observe(seat)
        count = int(observation[_AT["count"]])
        cards = hand_of(observation)
        most = most_drawn(mask)
        if most is not None:
            return {"kind": "draw", "text": "How many cards will you draw?", "most": most}
        if mask[DROP]:
            return {"kind": "drop", "text": f"You cannot make {needed(count)} and have no pass play, so you must drop."}
        plays = [move_for(action, cards).model_dump() for action in np.flatnonzero(mask).tolist()]
        for play in plays:
            raises = play["way"] == "raise"
            play["label"] = f"Raise to {sum(map(rank_of, play['cards']))}" if raises else f"Pass at {count}"
        if all(play["way"] == "pass" for play in plays):
            text = f"You cannot make {needed(count)}, but you can pass, as with {shown(plays[0]['cards'])}."
        else:
            text = f"Pick cards that add up to {needed(count)}, or a pass play."
        return {"kind": "play", "text": text, "plays": plays, "values": [rank_of(card) for card in cards]}

    def _take_move(self, seat: int, move: Move) -> None:
        observation, mask = self.hand.observe(seat)
        self.progress.chosen[seat] = action_for(move, hand_of(observation), int(observation[_AT["count"]]), mask)

    def move_for(self, seat: int, action: int) -> Move:
        observation, _ = self.hand.observe(seat)
        return move_for(action, hand_of(observation))


def _first_draw(players: int, seed: int) -> list[dict[int, int]]:
    return draw_for_high_card(range(players), random.Random(derive_seed(seed, "host")))
