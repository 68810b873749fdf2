"""A match of 1-2-3 Pass: round after round, with a tally of losses."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from baraha.cards import RANK_NAMES
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.games.pass_123 import GAME
from baraha.games.pass_123.observation import OBSERVATION
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.race import passes_made, pile
from baraha.games.pass_123.table import FIRST_LOOK, FIRST_WATCH, HAND_DOWN, HAND_SIZE
from baraha.games.pass_123.text import seen_cards
from baraha.play.replay import Decision
from baraha_app.games.pass_123 import narration
from baraha_app.games.pass_123.guide import GUIDE
from baraha_app.games.pass_123.moves import MOVES, Pass, Slap
from baraha_app.games.pass_123.timing import FALSE_START, SPEEDS, Race, open_race, shout_length
from baraha_app.hosts.host import Host, Move, RefusedError, View


class HostPass(Host):
    game = GAME
    guide = GUIDE
    moves = MOVES
    speeds = SPEEDS
    usual_speed = "steady"

    @classmethod
    def describe(cls, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        if action == HAND_DOWN:
            return "slap the table"
        ranks, slot = observation[OBSERVATION.positions["hand_rank"]], action % HAND_SIZE
        seen = int(ranks.sum())
        if slot < seen:
            card = f"the {RANK_NAMES[faces[4 * int(ranks[slot].argmax())] // 4]}"
        else:
            card = "the unseen card" if seen == HAND_SIZE - 1 else f"unseen card {slot - seen + 1}"
        return f"pass {card} and {'watch the table' if action >= FIRST_WATCH else 'look at the cards'}"

    @staticmethod
    def rewards(players: int) -> tuple[float, float]:
        return -1, 1 / (players - 1)

    @staticmethod
    def still(
        hand: Hand, events: Sequence[Event], decisions: Sequence[Decision], names: Sequence[str], you: int | None
    ) -> View:
        table, racing = hand.table, any(decision.action == HAND_DOWN for decision in decisions)
        held = [[hand.faces[card] for card in table.hands[seat]] for seat in range(len(names))]
        notes = {seat: narration.intent(action, held[seat], racing) for seat, _, _, action in decisions}
        lines = ["Somebody has seen four of a kind, so this beat is the race."] * racing
        if lands := [vars(event) for event in events if event.kind == "land"]:
            ending = narration.outcome(pile(table), lands, names, "")
            notes = {row["seat"]: narration.landing(place, row["note"]) for place, row in enumerate(ending["rows"])}
            lines = [ending["reason"]]
        elif not (hand.waiting or hand.offenders):
            lines = [narration.outcome_at_limit(passes_made(table))["reason"]]
        seats = [
            {
                "cards": cards,
                "unseen": [card is None for card in seen_cards(table, seat, hand.faces)],
                "note": notes.get(seat, ""),
            }
            for seat, cards in enumerate(held)
        ]
        facts = {"Passes": passes_made(table)}
        return {"facts": facts, "cards": [], "seats": seats, "lines": [{"text": each} for each in lines], "movers": []}

    @property
    def _options(self) -> PassOptions:
        return cast(PassOptions, self.setup.options)

    @property
    def _passes(self) -> int:
        return passes_made(self.match.hand.table)

    def _deal(self) -> None:
        self._race: Race | None = None
        self._false_starts = 0
        self._watching = False  # on the latest pass
        self._timing = "Your time was drawn like a bot's."
        self._show(self.match.deal())

    def _act(self, move: Move) -> None:
        if isinstance(move, Slap):
            self._slap(move)
        elif isinstance(move, Pass):
            self._pass(move)

    def _pass(self, move: Pass) -> None:
        action = (FIRST_WATCH if move.watch else FIRST_LOOK) + move.slot
        if self._race:
            raise RefusedError("The race is on. Slap the table!")
        if not self.match.hand.is_legal(self.person, action):
            raise RefusedError("At this table everyone looks at their cards.")
        actions = self.match.choose(action)
        self._false_starts += move.false_starts
        self._watching = move.watch
        if HAND_DOWN not in actions:
            unseen = [Event("unseen", self.person, "")] * move.watch
            self._show(self.match.move(actions) + unseen)
        elif self.timed:
            self._open_race(actions)
        else:
            self._show(self.match.move(actions))

    def _slap(self, move: Slap) -> None:
        if not self._race:
            raise RefusedError("There is no pile yet, and you need four of a kind to start one.")
        seconds = None
        if self.timed and move.seconds is not None:
            seconds, self._timing = self._race.time_of(move.seconds, self._false_starts + move.false_starts)
        actions, self._race = self._race.actions, None
        self._show(self.match.move(actions, seconds))

    def _prepare_turn(self) -> None:
        if not self._race and self.match.hand.is_legal(self.person, HAND_DOWN):
            self._open_race(self.match.choose(HAND_DOWN))

    def _open_race(self, actions: Sequence[int]) -> None:
        self._race = open_race(self.match.hand, self._options, self.person, actions, self._chance.random())

    def _move_for(self, action: int) -> Move:
        return Slap() if action == HAND_DOWN else Pass(slot=action % HAND_SIZE, watch=action >= FIRST_WATCH)

    def _table(self) -> View:
        hand = self.match.hand
        return {
            "hand": seen_cards(hand.table, self.person, hand.faces),
            "passes": self._passes,
            "limit": self._options.max_passes,
            "dealer": hand.dealer,
            "timed": self.timed,
            "watching": self._watching,
            "may_watch": self._options.attention,
            "shout": shout_length(self._options),
            "false_start": FALSE_START,
        }

    def _prompt(self) -> View:
        if not self._race:
            untimed = " This round is untimed, so there is no hurry." * (not self.timed and not self._passes)
            return {"kind": "pass", "text": f"Pick a card to pass to your left.{untimed}"}
        text = "Four of a kind! Slap the table!" if self._race.complete else "A hand is down! Slap the table!"
        return {"kind": "slap", "text": text, "race": self._race.view() if self.timed else None}

    def _tell(self, event: Event) -> str:
        return narration.sentence(event, self.names, self._passes)

    def _tell_outcome(self) -> View:
        if lands := self._events("land"):
            return narration.outcome(pile(self.match.hand.table), lands, self.names, self._timing)
        return narration.outcome_at_limit(self._passes)
