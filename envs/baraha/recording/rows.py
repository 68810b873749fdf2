"""Playing a block of hands, and keeping each decision as a row."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np

from baraha.arena.duplicate import lineup_of
from baraha.bots.bot import Bot, PolicyBot
from baraha.bots.context import BotFaultError
from baraha.bots.sampling import has_choice
from baraha.bots.seating import BotPlayer, Player, Seating, TableContext, is_legal
from baraha.engine.chance import table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError


@dataclass(frozen=True)
class Rows:
    """N decisions of whole hands, in order of hand, step and seat. These are the columns of the file."""

    hand: np.ndarray  # int64 [N], the hand's number
    seat: np.ndarray  # int8 [N]
    step: np.ndarray  # int32 [N], how many moves the hand had made; seats that act at once share it
    bot: np.ndarray  # int8 [N], the index of the bot in the line-up
    observation: np.ndarray  # int8 [N, D]
    action_mask: np.ndarray  # int8 [N, A]
    action: np.ndarray  # int64 [N]
    probability: np.ndarray  # float32 [N], with which the bot took that action; NaN if it gives no probabilities
    reward: np.ndarray  # float32 [N], what the seat was paid after this decision: 0 until its last
    done: np.ndarray  # bool [N], this is the seat's last decision of the hand
    outcome: np.ndarray  # float32 [N], the seat's reward for the whole hand
    state: np.ndarray  # int8 [N, S], the full-information view; [N, 0] if it was not asked for

    def __len__(self) -> int:
        return len(self.hand)

    def columns(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Block(NamedTuple):
    """Some hands that were played together."""

    hands: range
    rows: Rows
    forfeits: list[str]  # why, for each hand that was forfeited. Those hands have no rows.


class _Choices(NamedTuple):
    """What is known of B decisions as they are made. The fields are those of `Rows`, but `row` is the table."""

    row: np.ndarray
    seat: np.ndarray
    step: np.ndarray
    observation: np.ndarray
    action_mask: np.ndarray
    action: np.ndarray
    probability: np.ndarray
    state: np.ndarray


class _Recorder(Player):
    """Lets a bot decide as it would anywhere else, and notes all of its seats' decisions, forced ones included."""

    sees_forced_moves = True

    def __init__(self, bot: Bot, tables: Tables, context: TableContext, with_state: bool) -> None:
        self.name = bot.name
        self.choices: list[_Choices] = []
        self._bot = bot
        self._player = BotPlayer(bot, tables, context)
        self._tables = tables
        self._context = context
        self._with_state = with_state

    def decide(self, decisions: Decisions) -> np.ndarray:
        count = len(decisions.row)
        actions = decisions.mask.argmax(axis=1)
        probabilities = np.full(count, 1 if self._bot.has_probabilities else np.nan, np.float32)
        asked = np.arange(count) if self._bot.sees_forced_moves else np.flatnonzero(has_choice(decisions.mask))
        if len(asked):
            # The bot gets copies of the arrays, so it cannot change what is recorded.
            actions[asked], probabilities[asked] = self._ask(decisions.only(asked))

        steps = self._tables.moves_made[decisions.row]
        states = self._tables.states(decisions.row) if self._with_state else np.zeros((count, 0), np.int8)
        row, seat, observation, mask, _ = decisions
        self.choices.append(_Choices(row, seat, steps, observation, mask, actions, probabilities, states))
        return actions

    def forget(self, rows: np.ndarray) -> None:
        self._player.forget(rows)

    def max_states(self) -> int | None:
        return self._player.max_states()

    def _ask(self, decisions: Decisions) -> tuple[np.ndarray, np.ndarray]:
        """The bot's actions [B], and the probability [B] with which it took each."""
        policy = None
        # A policy's step gives its probabilities. Any other bot is asked first, since its step moves its state on.
        if self._bot.has_probabilities and not isinstance(self._bot, PolicyBot):
            own_copy = decisions._replace(observation=decisions.observation.copy())
            policy = self._bot.distribution(own_copy, self._player.states_for(decisions), self._context)
        choice = self._player.step(decisions)
        if policy is None:
            policy = choice.probabilities
        if policy is None or not is_legal(choice.actions, decisions.mask).all():  # `Seating` refuses illegal actions.
            return choice.actions, np.full(len(choice.actions), np.nan, np.float32)

        probabilities = policy[np.arange(len(policy)), choice.actions]
        if not probabilities.all():
            fault = probabilities.argmin()
            raise BotFaultError(
                f"bot {self.name!r} took action {choice.actions[fault]}, to which its probabilities give 0; they must "
                "be those with which it acts",
                [int(decisions.row[fault])],
            )
        return choice.actions, probabilities


def play_block(
    setup: Setup, seed: int, with_state: bool, bots: Sequence[Bot], hands: range, stop: threading.Event | None = None
) -> Block:
    """Play the numbered hands to their ends. Hand h is the first deal of table h in a batch with this seed.

    An illegal action is an error. But a text bot that uses up its tries only forfeits the hand, as in the arena.
    """
    numbers = np.arange(hands.start, hands.stop)
    tables = Tables([setup], [len(hands)], recorded=any(bot.reads_history for bot in bots))
    tables.deal(table_keys(seed, numbers))
    context = TableContext(tables, stop=stop, may_give_up=True)
    recorders = [_Recorder(bot, tables, context, with_state) for bot in bots]
    seating = Seating(tables, recorders, lineup_of(len(bots), setup.players), context)
    seating.turn(tables.rows, numbers % setup.players)
    try:
        seating.play_whole_hands()
    except BotFaultError as fault:
        raise BarahaError(f"{fault} (seed {seed}, hand {hands[min(fault.rows, default=0)]})") from fault.__cause__

    forfeits = {row: reason for (row, _), reason in context.forfeits.items()}
    parts = [choices for recorder in recorders for choices in recorder.choices]
    return Block(hands, _as_rows(parts, seating, numbers, left_out=list(forfeits)), list(forfeits.values()))


def _as_rows(parts: Sequence[_Choices], seating: Seating, hand_numbers: np.ndarray, left_out: Sequence[int]) -> Rows:
    """Put the choices of finished hands in order, but for the tables `left_out`, and add what each seat was paid."""
    unordered = _Choices(*(np.concatenate(column) for column in zip(*parts, strict=True)))
    order = np.lexsort((unordered.seat, unordered.step, unordered.row))
    order = order[~np.isin(unordered.row[order], left_out)]
    choices = _Choices(*(column[order] for column in unordered))
    seats = (choices.row, choices.seat)

    last_step = np.zeros(seating.holders.shape, np.int64)
    np.maximum.at(last_step, seats, choices.step)
    done = choices.step == last_step[seats]
    outcome = seating.tables.rewards()[seats]
    return Rows(
        hand=hand_numbers[choices.row],
        seat=choices.seat.astype(np.int8),
        step=choices.step.astype(np.int32),
        bot=seating.holders[seats],
        observation=choices.observation,
        action_mask=choices.action_mask,
        action=choices.action,
        probability=choices.probability,
        reward=np.where(done, outcome, np.float32(0)),
        done=done,
        outcome=outcome,
        state=choices.state,
    )
