"""Trial hands, which show what a user's object does where its code cannot be read.

An exact answer is computed from `probabilities`, while the object plays by `act`. These checks keep the two together.
"""

from collections.abc import Iterator

import numpy as np

from baraha.bots.bot import State
from baraha.bots.context import Context
from baraha.bots.sampling import sample
from baraha.bots.seating import TableContext
from baraha.bots.user_bot import UserBot
from baraha.engine.chance import scramble, table_keys
from baraha.engine.tables import Decisions, Tables

_HANDS = 100
# An honest object fails one comparison with a probability below exp(-this), by Freedman's inequality.
_SURPRISE = 20


class _Trial:
    """Hands at one table. In every other hand one seat plays at random, as a best response may seem to."""

    def __init__(self, bot: UserBot) -> None:
        self._bot = bot
        self._tables = Tables([bot.setup], [1], recorded=True)
        self.context: Context = TableContext(self._tables)

    def hands(self) -> Iterator[int]:
        for hand in range(_HANDS):
            self._tables.deal(table_keys(0, self._tables.rows, hand))
            yield hand

    def states(self, stream: int) -> State:
        """A state for each seat at the start of a hand. Each `stream` gives them other randomness."""
        players = self._bot.setup.players
        return self._bot.initial_state(scramble(np.arange(stream * players, (stream + 1) * players, dtype=np.uint64)))

    def turns(self, hand: int) -> Iterator[Decisions]:
        """The object's decisions in this hand. The caller must `answer` each."""
        players = self._bot.setup.players
        holders = np.zeros((1, players), np.int8)
        holders[0, hand // 2 % players] = hand % 2
        while not self._tables.over[0]:
            if len((at_random := self._tables.ask(holders, 1)).row):
                uniform = at_random.mask / at_random.mask.sum(axis=1, keepdims=True)
                self.answer(at_random, sample(uniform.astype(np.float32), at_random.noise))
            if len((decisions := self._tables.ask(holders, 0)).row):
                yield decisions

    def probabilities(self, decisions: Decisions, state: State) -> np.ndarray:
        return self._bot.distribution(decisions, self._bot.fork_state(state), self.context)  # Asking may change a copy.

    def answer(self, decisions: Decisions, actions: np.ndarray) -> None:
        self._tables.answer(decisions.row, decisions.seat, actions, True)


def acts_by_its_probabilities(bot: UserBot) -> bool:
    """Whether its actions can have been drawn from its probabilities.

    They cannot if one has no probability, or if some action, or the likeliest one, is taken far too often or too
    seldom. The usual cause is an `act` that takes the likeliest action of a policy that `probabilities` reports whole.
    """
    trial, said, taken = _Trial(bot), [], []
    for hand in trial.hands():
        states = trial.states(hand)
        for decisions in trial.turns(hand):
            said.append(trial.probabilities(decisions, states[decisions.seat]))
            taken.append(bot.step(decisions, states[decisions.seat], trial.context).actions)
            trial.answer(decisions, taken[-1])
        bot.release_state(states)

    probabilities, actions = np.concatenate(said).astype(float), np.concatenate(taken)
    if not probabilities[np.arange(len(actions)), actions].all():
        return False
    # [decision, event]: each action, and then the likeliest.
    expected = np.column_stack([probabilities, probabilities.max(axis=1)])
    happened = np.column_stack([np.eye(probabilities.shape[1])[actions], actions == probabilities.argmax(axis=1)])
    excess, variance = abs((happened - expected).sum(axis=0)), (expected * (1 - expected)).sum(axis=0).clip(min=0)
    return bool((excess**2 <= 2 * _SURPRISE * (variance + excess / 3)).all())


def remembers_own_actions(bot: UserBot) -> bool:
    """Whether a shadow, which sees all that a seat does but chooses for itself, ever comes to play differently."""
    trial = _Trial(bot)
    for hand in trial.hands():
        players, shadows = trial.states(2 * hand), trial.states(2 * hand + 1)
        for decisions in trial.turns(hand):
            own, shadow = players[decisions.seat], shadows[decisions.seat]
            if not np.allclose(trial.probabilities(decisions, own), trial.probabilities(decisions, shadow), atol=1e-6):
                return True
            bot.step(decisions, shadow, trial.context)
            trial.answer(decisions, bot.step(decisions, own, trial.context).actions)
        bot.release_state(np.concatenate([players, shadows]))
    return False
