"""A match of 1-2-3 Pass: round after round, with a tally of losses.

A beat waits until every seat has chosen. A person who sees four of a kind answers it with a slap, timed from when they
saw their cards. If anybody has four, the beat is the race, and the table then waits for the other people's slaps.
"""

import random
from collections.abc import Mapping, Sequence
from typing import cast

from pydantic import Field

from baraha.engine.chance import derive_seed
from baraha.engine.game import Event
from baraha.games.pass_123 import GAME
from baraha.games.pass_123.options import PassOptions
from baraha.games.pass_123.race import passes_made
from baraha.games.pass_123.table import FIRST_LOOK, FIRST_WATCH, HAND_DOWN, HAND_SIZE
from baraha.games.pass_123.text import seen_cards
from baraha_app.games.pass_123 import narration
from baraha_app.games.pass_123.frames import frame
from baraha_app.games.pass_123.guide import GUIDE
from baraha_app.games.pass_123.moves import MOVES, Pass, Slap
from baraha_app.games.pass_123.timing import FALSE_START, SPEEDS, Heat, Race, shout_length
from baraha_app.hosts.host import Host, Move, Progress, RefusedError, View


class PassProgress(Progress):
    false_starts: dict[int, int] = Field(default_factory=dict)  # by seat, in this round
    # By seat, the seconds from the cue to the slap; None if they were not measured.
    reactions: dict[int, float | None] = Field(default_factory=dict)


class HostPass(Host):
    game = GAME
    guide = GUIDE
    moves = MOVES
    progress_type = PassProgress
    speeds = SPEEDS
    usual_speed = "steady"

    progress: PassProgress

    describe = staticmethod(narration.describe)
    outcome = staticmethod(narration.outcome)
    frame = staticmethod(frame)

    @staticmethod
    def reward_range(players: int) -> tuple[float, float]:
        return -1, 1 / (players - 1)

    @staticmethod
    def result(reward: float) -> str:
        return "safe" if reward > 0 else "lost"

    @property
    def _options(self) -> PassOptions:
        return cast(PassOptions, self.setup.options)

    # A beat

    @property
    def awaited(self) -> list[int]:
        yet_to_choose = super().awaited
        if yet_to_choose or not self.timed or HAND_DOWN not in self.progress.chosen.values():
            return yet_to_choose
        return [seat for seat in self.progress.people if seat not in self.progress.reactions]

    def _has_four(self, seat: int) -> bool:
        return self.hand.is_legal(seat, HAND_DOWN)

    def _prompt(self, seat: int) -> View:
        false_starts = self.progress.false_starts.get(seat, 0)
        if not (self.racing or self._has_four(seat)):
            text = "Pick a card to pass to your left."
            if not self.timed and not self.progress.moves:
                text += " This round is untimed, so there is no hurry."
            return {"kind": "pass", "text": text, "false_starts": false_starts}
        return {
            "kind": "slap",
            "text": "A hand is down! Slap the table!" if self.racing else "Four of a kind! Slap the table!",
            "race": self._heat(seat).view() if self.timed else None,
            "false_starts": false_starts,
        }

    def view(self, seat: int) -> View:
        action = self.progress.chosen.get(seat, HAND_DOWN)
        chosen = None if action == HAND_DOWN else {"slot": action % HAND_SIZE, "watch": action >= FIRST_WATCH}
        return super().view(seat) | {"chosen": chosen}

    def _take_move(self, seat: int, move: Move) -> None:
        assert isinstance(move, Pass | Slap)
        must_slap = self.racing or self._has_four(seat)
        if isinstance(move, Slap):
            if not must_slap:
                raise RefusedError("There is no pile yet, and you need four of a kind to start one.")
            self.progress.chosen.setdefault(seat, HAND_DOWN)
            self.progress.reactions[seat] = move.seconds if self.timed else None
        else:
            action = (FIRST_WATCH if move.watch else FIRST_LOOK) + move.slot
            if must_slap:
                raise RefusedError("The race is on. Slap the table!")
            if not self.hand.is_legal(seat, action):
                raise RefusedError("At this table everyone looks at their cards.")
            self.progress.chosen[seat] = action
        if self.timed and move.false_starts > self.progress.false_starts.get(seat, 0):
            self.progress.false_starts[seat] = move.false_starts

    def _take_bots_choice(self, seat: int, action: int) -> None:
        if seat in self.progress.people and (self.racing or action == HAND_DOWN):
            self.progress.reactions[seat] = None
        if seat not in self.progress.chosen:
            super()._take_bots_choice(seat, action)

    def move_for(self, seat: int, action: int) -> Move:
        return Slap() if action == HAND_DOWN else Pass(slot=action % HAND_SIZE, watch=action >= FIRST_WATCH)

    # The race

    def _race(self, actions: Sequence[int]) -> Race:
        moment = random.Random(derive_seed(self.settings.seed, "pile", self.progress.number)).random()
        return Race(self.hand, self._options, actions, self.progress.people, moment)

    def _heat(self, seat: int) -> Heat:
        seats = range(self.setup.players)
        if self.racing:
            race = self._race([self.progress.chosen[other] for other in seats])
            return race.followers_heat(seat, self._time_completers(race))
        # The others may not have chosen yet. A completer's heat does not depend on them, so any action will do.
        race = self._race([HAND_DOWN if self._has_four(other) else FIRST_LOOK for other in seats])
        return race.completers_heat(seat)

    def _time_completers(self, race: Race) -> dict[int, float]:
        people = [seat for seat in self.progress.people if seat in race.completers]
        return self._time({seat: race.completers_heat(seat) for seat in people})

    def _time(self, heats: Mapping[int, Heat]) -> dict[int, float]:
        """The times that replace drawn ones, by seat. How each adds up is noted for the outcome."""
        times = {}
        for seat, heat in heats.items():
            reaction = self.progress.reactions.get(seat)
            seconds, self._timing_notes[seat] = heat.time_of(reaction, self.progress.false_starts.get(seat, 0))
            if seconds is not None:
                times[seat] = seconds
        return times

    def _measured_times(self, actions: Sequence[int]) -> Mapping[int, float]:
        if HAND_DOWN not in actions:
            return {}
        race = self._race(actions)
        completers = self._time_completers(race)
        followers = [seat for seat in self.progress.people if seat not in race.completers]
        return completers | self._time({seat: race.followers_heat(seat, completers) for seat in followers})

    def _outcome_for(self, seat: int) -> View:
        return super()._outcome_for(seat) | {"timing": self._timing_notes.get(seat, "")}

    # What a seat is shown

    def _begin_hand(self) -> None:
        self._timing_notes: dict[int, str] = {}
        self._passes = 0

    def _follow(self, events: Sequence[Event]) -> None:
        self._passes = passes_made(self.hand.table)

    def _add_step(self, seat: int, events: Sequence[Event], table: View) -> None:
        if {"shout", "watch"} <= {event.kind for event in events}:
            events = [*events, Event("unseen", seat, "")]
        super()._add_step(seat, events, table)

    def _table(self, seat: int) -> View:
        return {
            "hand": seen_cards(self.hand.table, seat, self.hand.faces),
            "passes": self._passes,
            "limit": self._options.max_passes,
            "dealer": self.hand.dealer,
            "timed": self.timed,
            "may_watch": self._options.attention,
            "shout": shout_length(self._options),
            "false_start": FALSE_START,
        }

    def _sentence(self, event: Event, names: Sequence[str]) -> str:
        return narration.sentence(event, names, self._passes)
