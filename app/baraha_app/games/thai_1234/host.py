"""A match of 1234: high card takes the first deal, and after that each winner deals."""

from collections.abc import Sequence

import numpy as np

from baraha.cards import rank_of
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.thai_1234 import GAME
from baraha.games.thai_1234.observation import OBSERVATION, STATE, hand_of
from baraha.games.thai_1234.plays import DROP
from baraha.play.replay import Decision, Replay
from baraha_app.games.thai_1234 import narration
from baraha_app.games.thai_1234.guide import GUIDE
from baraha_app.games.thai_1234.high_card import draw_for_high_card, last_cards
from baraha_app.games.thai_1234.moves import MOVES, action_for, most_drawn, move_for
from baraha_app.games.thai_1234.refusals import needed
from baraha_app.hosts.host import Host, Move, RefusedError, Request, View
from baraha_app.hosts.opponents import Entrant
from baraha_app.hosts.phrases import shown

_AT = OBSERVATION.positions


class Host1234(Host):
    game = GAME
    guide = GUIDE
    moves = MOVES
    judges_moves = True

    @staticmethod
    def rewards(players: int) -> tuple[float, float]:
        return -1 / (players - 1), 1

    @staticmethod
    def still(
        hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
    ) -> View:
        state, history = STATE.split(hand.tables.states()[0]), hand.history()
        badges = {event.seat: badge for event in history if (badge := narration.badge(event))}
        badges |= {event.seat: "Wins" for event in history if event.kind == "win"}
        shown = {you, *(event.seat for event in events if event.kind == "show")}
        seats = [
            {
                "cards": np.flatnonzero(state["hands"][seat]).tolist(),
                "secret": you is not None and seat not in shown,
                "note": badges.get(seat, ""),
                "out": not state["still_in"][seat],
            }
            for seat in range(len(names))
        ]
        lines = [
            {"text": text, "secret": event.private and you not in (None, event.seat)}
            for event in events
            if (text := narration.sentence(event, names))
        ]
        played = [event.cards for event in history if event.kind in ("turn_up", "raise", "pass")][-1]
        facts = {"Count": int(state["count"]), "Stock": int(state["stock"])}
        return {"facts": facts, "cards": played, "seats": seats, "lines": lines, "movers": hand.seats_to_move}

    def deal(self) -> list[View]:
        if winners := self._winners():
            self._draw_for_deal = draw_for_high_card(winners, self._chance) if len(winners) > 1 else []
            self._dealer = next(iter(last_cards(self._draw_for_deal)), winners[0])
        return super().deal()

    def _take_seats(self, entrants: list[Entrant]) -> list[Entrant]:
        rounds = draw_for_high_card(range(len(entrants)), self._chance)
        order = list(last_cards(rounds))
        self._draw_for_deal = [{order.index(who): card for who, card in drawn.items()} for drawn in rounds]
        self._dealer = 0
        return [entrants[who] for who in order]

    def _deal(self) -> None:
        self._clear()
        dealt = self.match.deal(self._dealer)
        if self._draw_for_deal:
            self._show_draw_for_deal()
        self._show(dealt)

    def _clear(self) -> None:
        """What lies on the table besides the seats' own cards."""
        self._badges = [""] * self.setup.players
        self._shown: dict[int, Sequence[int]] = {}
        self._plays: list[Sequence[int]] = []
        self._hand: list[int] = []

    def _show_draw_for_deal(self) -> None:
        events = [
            Event("cut_again" if again else "cut", seat, "", (card,))
            for again, drawn in enumerate(self._draw_for_deal)
            for seat, card in drawn.items()
        ]
        held = last_cards(self._draw_for_deal)
        seats = [
            {"size": 0, "still_in": True, "badge": "", "shown": [held[seat]] if seat in held else []}
            for seat in range(self.setup.players)
        ]
        undealt = {"hand": [], "count": None, "stock": len(self.setup.faces), "turn": None, "seats": seats}
        self._show([*events, Event("high_card", self._dealer, "")], self._table() | undealt)

    def _act(self, move: Move) -> None:
        _, mask = self.match.hand.observe(self.person)
        self._show(self.match.move([action_for(move, self._hand, self._count, mask)]))

    def _show(self, events: Sequence[Event], table: View | None = None) -> None:
        for event in events:
            if event.kind in ("turn_up", "raise", "pass"):
                self._plays.append(event.cards)
            if event.seat is not None:
                self._badges[event.seat] = narration.badge(event) or self._badges[event.seat]
                if event.kind == "show":
                    self._shown[event.seat] = event.cards
        if any(event.seat == self.person for event in events):
            self._hand = hand_of(self.match.hand.observe(self.person)[0])
        super()._show(events, table)

    @property
    def _count(self) -> int:
        return int(self.match.hand.observe(self.person)[0][_AT["count"]])

    def _move_for(self, action: int) -> Move:
        return move_for(action, self._hand)

    def _table(self) -> View:
        seen, _ = self.match.hand.observe(self.person)
        sizes, still_in = seen[_AT["hand_size"]].tolist(), seen[_AT["still_in"]].tolist()
        rows = [(seat - self.person) % self.setup.players for seat in range(self.setup.players)]
        return {
            "hand": self._hand,
            "count": self._count,
            "needed": needed(self._count),
            "stock": int(seen[_AT["stock"]]),
            "plays": self._plays[-2:],
            "dealer": self.match.hand.dealer,
            "turn": next(iter(self.match.hand.seats_to_move), None),
            "seats": [
                {"size": sizes[row], "still_in": still_in[row] == 1, "badge": badge, "shown": self._shown.get(seat, [])}
                for seat, (row, badge) in enumerate(zip(rows, self._badges, strict=True))
            ],
        }

    def _prompt(self) -> View:
        _, mask = self.match.hand.observe(self.person)
        count = self._count
        if (most := most_drawn(mask)) is not None:
            return {"kind": "draw", "text": "How many cards will you draw?", "most": most}
        if mask[DROP]:
            return {"kind": "drop", "text": f"You cannot make {needed(count)} and have no pass play, so you must drop."}
        plays = [self._move_for(action).model_dump() for action in np.flatnonzero(mask).tolist()]
        for play in plays:
            raises = play["way"] == "raise"
            play["label"] = f"Raise to {sum(map(rank_of, play['cards']))}" if raises else f"Pass at {count}"
        text = f"Pick cards that add up to {needed(count)}, or a pass play."
        if all(play["way"] == "pass" for play in plays):
            text = f"You cannot make {needed(count)}, but you can pass, as with {shown(plays[0]['cards'])}."
        return {"kind": "play", "text": text, "plays": plays, "values": [rank_of(card) for card in self._hand]}

    def _tell(self, event: Event) -> str:
        return narration.sentence(event, self.names)

    def _tell_outcome(self) -> View:
        return narration.outcome(self._winners(), self._events("show"), self._count, self.names)

    def _winners(self) -> list[int]:
        return [event["seat"] for event in self._events("win")]


class Practice1234(Host1234):
    """A saved hand from one of a seat's decisions on. The cards that it had not seen are dealt afresh for each try."""

    _practice = True

    def __init__(self, request: Request, replay: Replay, seat: int, moves_made: int) -> None:
        self._seat, self._position = seat, replay.dealt()
        for _ in zip(range(moves_made), replay.play(self._position), strict=False):
            pass
        if self._position.seats_to_move != [seat]:
            raise RefusedError("That move was not yours to make.")
        super().__init__(request)

    def _take_seats(self, entrants: list[Entrant]) -> list[Entrant]:
        return [*entrants[1 : self._seat + 1], entrants[0], *entrants[self._seat + 1 :]]

    def _deal(self) -> None:
        self._clear()
        hand = self._position.redealt(self._seat, np.random.default_rng(self._chance.getrandbits(64)))
        self._show(self.match.deal(hand.dealer, hand.deck()))
        for actions in hand.moves:
            self._show(self.match.move(actions))
        self._steps = []
