"""A match: one person and some bots play hand after hand, and a score is kept."""

import copy
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from baraha.arena.replay import FORMAT_VERSION, Measured, Replay, make_move, stored_options
from baraha.bots.bot import Bot
from baraha.cards import card_names
from baraha.engine.chance import derive_seed
from baraha.engine.game import Event
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.errors import BarahaError

_JSON_SAFE = 2**53  # Larger integers do not survive every JSON reader.


class Match:
    """`bots[seat]` is None for the person's seat. Only events that the person knows of come out."""

    def __init__(self, setup: Setup, bots: Sequence[Bot | None], seed: int) -> None:
        self.setup = setup
        self.person = bots.index(None)
        self.hand = Hand(setup)
        self.hands_dealt = 0
        self.scores = [0.0] * setup.players  # each seat's wins or losses, as the game's `share` counts them
        self._bots: list[Any] = [copy.deepcopy(bot) if hasattr(bot, "reset") else bot for bot in bots]
        self._seed = seed
        self._measured: Measured | None = None

    @property
    def over(self) -> bool:
        """Whether the hand has ended."""
        return not self.hand.movers

    @property
    def persons_turn(self) -> bool:
        return bool(self.hand.movers >> self.person & 1)

    def deal(self, dealer: int | None = None) -> list[Event]:
        self.hands_dealt += 1
        self.hand.deal(self._hand_seed(), dealer=dealer)
        self._measured = None
        for bot in self._bots:
            if hasattr(bot, "reset"):
                bot.reset()
        return self._known(self.setup.game.words.deal_events(self.hand.table, self.hand.faces))

    def choose(self, persons_action: int | None = None) -> list[int]:
        """The actions of the seats to move. Nothing is played yet."""
        seats = self.hand.seats_to_move
        chosen = {} if persons_action is None else {self.person: persons_action}
        for seat in seats:
            if seat not in chosen:
                alike = [other for other in seats if self._bots[other] is self._bots[seat]]
                chosen.update(zip(alike, self._ask(self._bots[seat], alike), strict=True))
        return [chosen[seat] for seat in seats]

    def move(self, actions: Sequence[int], seconds: float | None = None) -> list[Event]:
        """Play what `choose` gave. In a race, `seconds` is the person's measured time."""
        if seconds is not None:
            self._measured = Measured(seat=self.person, seconds=seconds)
        events = make_move(self.hand, actions, self._measured)
        if self.over:
            shares = self.setup.game.share.of(np.array([self.hand.rewards()]))[0]
            self.scores = [score + float(share) for score, share in zip(self.scores, shares, strict=True)]
        return self._known(events)

    def replay(self, names: Sequence[str]) -> Replay:
        """The finished hand. It holds every card, so an unfinished one is refused."""
        if not self.over:
            raise BarahaError("a hand can be saved once it is over")
        return Replay(
            version=FORMAT_VERSION,
            game=self.setup.game.id,
            options=stored_options(self.setup),
            names=list(names),
            seed=self._hand_seed(),
            dealer=int(self.hand.table.dealer),
            deck=card_names(self.hand.deck()),
            moves=[list(actions) for actions in self.hand.moves],
            measured=self._measured,
            rewards=[round(reward, 4) for reward in self.hand.rewards()],
        )

    def _hand_seed(self) -> int:
        # Derived one way, so that a saved hand tells nothing of the next.
        return derive_seed(self._seed, "match", self.hands_dealt) % _JSON_SAFE

    def _ask(self, bot: Bot, seats: Sequence[int]) -> list[int]:
        observations, masks = map(np.array, zip(*map(self.hand.observe, seats), strict=True))
        actions = bot.act_batch(observations, masks).tolist()
        for seat, action, mask in zip(seats, actions, masks, strict=True):
            if not (0 <= action < len(mask) and mask[action]):
                raise BarahaError(f"bot {bot.name!r} chose action {action}, which seat {seat} may not take")
        return actions

    def _known(self, events: Iterable[Event]) -> list[Event]:
        return [event for event in events if not event.private or event.seat == self.person]
