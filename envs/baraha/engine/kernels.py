"""The compiled loops that play any game's rules over an array of tables.

The functions here are templates. They read a game's rules and sizes through the placeholders below, and `kernels_for`
binds those to one game. A function marked `@rule` is called from compiled code, and the others from Python.

Beside the tables' records there are two arrays:

- `turns` int64 [T, 4] says how far each table's move has come. Its columns are named below.
- `moves` int64 [T, N, K] holds the K actions of each of a hand's moves. If hands are not recorded then N is 1, and each
  move overwrites the one before.

A set of seats or of actions is the bits of an integer.
"""

import functools
import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import clear, count_bits, flat_rows, has_bit, lowest_bit, nth_bit, without_lowest, write_bits
from baraha.engine.chance import STRIDE, below, noise_at, uniform
from baraha.engine.compiling import Snapshots, placeholder, rule
from baraha.engine.game import Game
from baraha.engine.table import ANY_DEALER, ActionSet, Table, allows, draw_card, open_hand, stock_size, widen
from baraha.engine.worker_pool import CALLER, NO_PART, hand_in, highest_result, post, read_job, take_part

# The columns of `turns`.
ANSWERED = 0  # the set of seats that have chosen in this move
UNCHECKED = 1  # 1 if one of their actions may be illegal
MOVES_MADE = 2
BOT_STREAM = 3  # the random stream of the bots' choices
TURN_COLUMNS = (ANSWERED, UNCHECKED, MOVES_MADE, BOT_STREAM)

# How `play_compiled` treats a bot. A number above RANDOM is that of one of the game's baselines.
ASK_ALWAYS = -2  # Python makes all of its decisions.
ASK_IF_FREE = -1  # Python makes those that have more than one legal action.
RANDOM = 0

# Results of `answer` and `answer_once`.
NO_FAULT = -1
ILLEGAL = -1
NO_ROOM = -2

# The tasks of `step`. A check returns how far from the end the first faulty action is, or 0 if there is none.
SAMPLE = 0  # Write a uniform legal action for each seat to move.
CHECK = 1  # Check that the actions are legal.
CHECK_RANGE = 2  # Check only that they exist.
SHOW = 3  # Write the step's arrays, without moving.
MOVE = 4  # Play actions that have been checked, and write the step's arrays.
MOVE_OR_FORFEIT = 5  # The same, but an illegal action forfeits its hand.

# A game's rules and sizes, as the kernels read them.
deal_cards: Callable[[Table], None] = placeholder()
legal_actions: Callable[[Table, int], ActionSet] = placeholder()
play: Callable[[Table, Array], None] = placeholder()
reward_of: Callable[[Table, int], float] = placeholder()
observe: Callable[[Table, int, Array], None] = placeholder()
reveal: Callable[[Table, Array], None] = placeholder()
determinize: Callable[[Table, int, Array], None] = placeholder()
take_back: Callable[[Table], int] = placeholder()
weigh_baseline: Callable[[int, Array, Array, Array], None] = placeholder()
HAS_BASELINES: bool = placeholder()
SIMULTANEOUS: bool = placeholder()
NUM_ACTIONS: int = placeholder()
LOW_ACTIONS: int = placeholder()  # how many actions are in the first word of an ActionSet
HIGH_ACTIONS: int = placeholder()  # and how many in the second
OBSERVATION_SIZE: int = placeholder()
FORFEIT_REWARD: float = placeholder()


def _bindings(game: Game) -> dict[Any, Any]:
    """The value of each placeholder in this game."""
    baselines = tuple(baseline.weigh for baseline in game.yardsticks.values())
    num_actions = int(game.num_actions)
    return {
        deal_cards: game.rules.deal,
        legal_actions: game.rules.legal,
        play: game.rules.play,
        reward_of: game.rules.reward,
        observe: game.rules.observe,
        reveal: game.rules.reveal,
        determinize: game.search and game.search.determinize,
        take_back: game.search and game.search.take_back,
        weigh_baseline: _weigh_by_number(baselines),
        HAS_BASELINES: bool(baselines),
        SIMULTANEOUS: bool(game.simultaneous),
        NUM_ACTIONS: num_actions,
        LOW_ACTIONS: min(num_actions, 64),
        HIGH_ACTIONS: max(num_actions - 64, 0),
        OBSERVATION_SIZE: int(game.observation.size),
        FORFEIT_REWARD: float(game.forfeit_reward),
    }


# While one thread copies a rule, another would be given the original, with its placeholders unbound.
_taking_snapshots = threading.Lock()


class Kernels:
    """One game's kernels: `kernels.deal` is this module's `deal`, compiled for that game when it is first used."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots

    def __getattr__(self, name: str) -> Any:
        if name not in globals() or name.startswith("_"):
            raise AttributeError(name)
        compiled = self.compiled(globals()[name])
        setattr(self, name, compiled)  # From now on it is an ordinary attribute, which is quicker.
        return compiled

    @functools.cache  # noqa: B019 (they last as long as the process)
    def compiled(self, function: Callable[..., Any]) -> Any:
        """A function of any module that reads the placeholders, compiled for this game."""
        with _taking_snapshots:
            return self._snapshots.kernel(function)


_kernels_by_digest: dict[str, Kernels] = {}


def kernels_for(game: Game, replaced: Mapping[Any, Any] | None = None) -> Kernels:
    """The kernels for the game's rules as they are now, with `replaced[rule]` in place of each of those rules."""
    bindings = _bindings(game) | dict(replaced or {})
    snapshots = Snapshots(bindings)
    digest = snapshots.of(tuple(bindings.values())).digest
    return _kernels_by_digest.setdefault(digest, Kernels(snapshots))


@rule
def _weigh_evenly(number: int, observation: Array, mask: Array, weights: Array) -> None:
    """Leave the weights at 0, which makes all legal actions equally likely."""


@functools.cache
def _weigh_by_number(baselines: tuple[Callable[..., None], ...]) -> Callable[..., None]:
    """One rule that calls baseline `number`, counted from 1. Compiled code cannot index a tuple of functions."""
    if not baselines:
        return _weigh_evenly
    first = baselines[0]
    others = _weigh_by_number(baselines[1:])

    @rule
    def weigh_by_number(number: int, observation: Array, mask: Array, weights: Array) -> None:
        if number == 1:
            first(observation, mask, weights)
        else:
            others(number - 1, observation, mask, weights)

    return weigh_by_number


# One table. `turn` is its row of `turns`.


@rule
def waiting(table: Table, turn: Array) -> int:
    """The set of seats that have yet to choose in this move. It is empty once the hand is over."""
    if table.over:
        return 0
    movers = (1 << table.players) - 1 if SIMULTANEOUS else 1 << table.turn
    return movers & ~turn[ANSWERED]


@rule
def is_legal(table: Table, seat: int, action: int) -> bool:
    return 0 <= action < NUM_ACTIONS and allows(legal_actions(table, seat), action)


@rule
def payoff(table: Table, seat: int) -> float:
    """A seat's reward for a finished hand, which may have been forfeited."""
    if table.offenders:
        return FORFEIT_REWARD if has_bit(table.offenders, seat) else 0.0
    return reward_of(table, seat)


@rule
def write_observation(table: Table, seat: int, observation: Array) -> None:
    for index in range(OBSERVATION_SIZE):
        observation[index] = 0
    observe(table, seat, observation)


@rule
def show(table: Table, seat: int, observation: Array, mask: Array) -> ActionSet:
    """Write a seat's observation and mask, and return its legal actions."""
    write_observation(table, seat, observation)
    legal = legal_actions(table, seat)
    write_bits(mask, 0, legal[0], LOW_ACTIONS)
    write_bits(mask, 64, legal[1], HIGH_ACTIONS)
    return legal


@rule
def move(table: Table, actions: Array, unchecked: bool) -> None:
    """Make a move, unless the hand is over. If the actions are `unchecked`, an illegal one forfeits the hand."""
    if unchecked and not table.over:
        for place in range(table.players if SIMULTANEOUS else 1):
            seat = place if SIMULTANEOUS else widen(table.turn)
            if not is_legal(table, seat, actions[place]):
                table.offenders |= 1 << seat
        table.over = table.offenders != 0
    if not table.over:
        play(table, actions)


@rule
def choose(table: Table, turn: Array, moves: Array, seat: int, action: int, unchecked: bool) -> bool:
    """Note a seat's action, and make the move if no other seat has yet to choose. Returns whether it was made."""
    actions = moves[turn[MOVES_MADE] if len(moves) > 1 else 0]
    actions[seat if SIMULTANEOUS else 0] = action
    turn[ANSWERED] |= 1 << seat
    turn[UNCHECKED] |= unchecked
    if waiting(table, turn):
        return False
    move(table, actions, turn[UNCHECKED] != 0)
    turn[ANSWERED] = turn[UNCHECKED] = 0
    turn[MOVES_MADE] += table.offenders == 0  # A forfeited move is not part of the hand's record.
    return True


@rule
def has_room(turn: Array, moves: Array) -> bool:
    """Whether the table's record of moves can take one more."""
    return len(moves) == 1 or turn[MOVES_MADE] < len(moves)


@rule
def decision_noise(turn: Array, seat: int) -> Any:
    """The random bits from which a bot draws this decision. They depend on no other table and no earlier draw."""
    return noise_at(np.uint64(turn[BOT_STREAM]), 16 * turn[MOVES_MADE] + seat + 1)


@rule
def _begin_turns(table: Table, turn: Array) -> None:
    turn[ANSWERED] = turn[UNCHECKED] = turn[MOVES_MADE] = 0
    turn[BOT_STREAM] = noise_at(table.key, 1 << 32)


# Choosing among a set of actions


@rule
def _lowest_action(actions: ActionSet) -> int:
    low, high = actions
    return lowest_bit(low) if low else 64 + lowest_bit(high)


@rule
def _without_lowest_action(actions: ActionSet) -> ActionSet:
    low, high = actions
    return without_lowest(low), high if low else without_lowest(high)


@rule
def random_action(actions: ActionSet, noise: Any) -> int:
    """A uniform choice. It selects values rather than branches, since the processor cannot predict a random one."""
    low, high = actions
    num_low = count_bits(low)
    index = below(noise, num_low + count_bits(high))
    word = low if index < num_low else high
    index_in_word = index - (0 if index < num_low else num_low)
    return nth_bit(word, index_in_word) + (0 if index < num_low else 64)


@rule
def _weighted_action(legal: ActionSet, weights: Array, deterministic: bool, noise: Any) -> int:
    """A legal action, drawn in proportion to its weight. If none has any, they are all equally likely."""
    total = 0.0
    heaviest = _lowest_action(legal)
    remaining = legal
    while remaining[0] | remaining[1]:
        action = _lowest_action(remaining)
        remaining = _without_lowest_action(remaining)
        total += weights[action]
        heaviest = action if weights[action] > weights[heaviest] else heaviest
    if deterministic or total == weights[heaviest] > 0:
        return heaviest
    if total == 0:
        return random_action(legal, noise)

    target = total * uniform(noise)
    remaining = legal
    while remaining[0] | remaining[1]:
        action = _lowest_action(remaining)
        remaining = _without_lowest_action(remaining)
        target -= weights[action]
        if target < 0:
            return action
    return heaviest  # Only rounding leads here.


# Dealing


def deal(tables: Array, turns: Array, rows: Array, dealers: Array, stacked: bool, dealt: Array) -> None:
    """Deal the hand that each chosen table's key names, and copy it to `dealt` unless that is empty."""
    for index in range(len(rows)):
        row = rows[index]
        table = tables[row]
        open_hand(table, dealers[index], stacked)
        deal_cards(table)
        _begin_turns(table, turns[row])
        if len(dealt):
            dealt[row] = table


def determinize_each(
    tables: Array, turns: Array, legal: Array, seats: Array, observations: Array, sources: Array, scratch: Array
) -> bool:
    """Fill each blank table at random, so that `seats[row]` is to move with `observations[sources[row]]`.

    `legal` [T, K, 2] gets the movers' action sets, as `step` keeps them. Returns whether every table does fit.
    """
    misfit = 0
    for row in range(len(tables)):
        table, seat, wanted = tables[row], seats[row], observations[sources[row]]
        open_hand(table, 0, False)
        table.turn = seat
        determinize(table, seat, wanted)
        _begin_turns(table, turns[row])

        write_observation(table, seat, scratch)
        for index in range(OBSERVATION_SIZE):
            misfit |= scratch[index] ^ wanted[index]
        misfit |= not has_bit(waiting(table, turns[row]), seat)
        for place in range(table.players if SIMULTANEOUS else 1):
            low, high = legal_actions(table, place if SIMULTANEOUS else seat)
            legal[row, place, 0] = low
            legal[row, place, 1] = high
    return misfit == 0


def take_back_each(tables: Array, actions: Array) -> None:
    for row in range(len(tables)):
        actions[row] = take_back(tables[row])


def finish_shuffle(tables: Array) -> None:
    """Draw every card that is left, so that `deck` holds the whole order."""
    for row in range(len(tables)):
        while stock_size(tables[row]):
            draw_card(tables[row])


# Reading


def look(tables: Array, rows: Array, seats: Array, observations: Array, masks: Array) -> None:
    for index in range(len(rows)):
        show(tables[rows[index]], seats[index], observations[index], masks[index])


def look_once(tables: Array, seat: int, observation: Array, mask: Array) -> None:
    """`look` for one seat of table 0."""
    show(tables[0], seat, observation, mask)


def pay(tables: Array, rewards: Array) -> None:
    """Write the rewards [T, seats] of the finished tables."""
    for row in range(len(tables)):
        if tables[row].over:
            for seat in range(tables[row].players):
                rewards[row, seat] = payoff(tables[row], seat)


def write_states(tables: Array, rows: Array, states: Array) -> None:
    for index in range(len(rows)):
        clear(states[index])
        reveal(tables[rows[index]], states[index])


# Seat by seat. `holders[row, seat]` is the number of the bot that holds a seat.


def list_waiting(tables: Array, turns: Array, holders: Array, bot: int, first: int, last: int, found: Array) -> int:
    """Write the row, seat and noise of each decision that waits on the bot into `found` [3, B], and count them."""
    count = 0
    for row in range(first, last):
        seats = waiting(tables[row], turns[row])
        while seats:
            seat = lowest_bit(seats)
            seats = without_lowest(seats)
            if holders[row, seat] == bot:
                found[0, count] = row
                found[1, count] = seat
                found[2, count] = decision_noise(turns[row], seat)
                count += 1
    return count


def answer(
    tables: Array, turns: Array, moves: Array, rows: Array, seats: Array, actions: Array, forfeit_illegal: bool
) -> int:
    """Give some seats' actions. A table that is over ignores its own.

    Returns NO_FAULT. But unless `forfeit_illegal`, an illegal action stops every table, and its index is returned.
    """
    if not forfeit_illegal:
        for index in range(len(rows)):
            table = tables[rows[index]]
            if not (table.over or is_legal(table, seats[index], actions[index])):
                return index
    for index in range(len(rows)):
        row, seat = rows[index], seats[index]
        if has_bit(waiting(tables[row], turns[row]), seat):
            choose(tables[row], turns[row], moves[row], seat, actions[index], forfeit_illegal)
    return NO_FAULT


def answer_once(tables: Array, turns: Array, moves: Array, seat: int, action: int) -> int:
    """`answer` for one seat of table 0. Returns the set of seats that must choose next, ILLEGAL or NO_ROOM."""
    if not is_legal(tables[0], seat, action):
        return ILLEGAL
    if not has_room(turns[0], moves[0]):
        return NO_ROOM
    choose(tables[0], turns[0], moves[0], seat, action, False)
    return waiting(tables[0], turns[0])


def play_compiled(
    tables: Array,
    turns: Array,
    moves: Array,
    holders: Array,
    methods: Array,
    first: int,
    last: int,
    observation: Array,
    mask: Array,
    weights: Array,
) -> bool:
    """Make every decision that needs no Python, at the tables from `first` up to `last`.

    `methods[bot]` is a pair: ASK_ALWAYS, ASK_IF_FREE, RANDOM or a baseline's number; and whether the bot is
    deterministic. The last three arrays are scratch. Returns False if a table's record of moves ran out of room.
    """
    had_room = True
    for row in range(first, last):
        table, turn = tables[row], turns[row]
        seats = waiting(table, turn)
        while seats:
            seat = lowest_bit(seats)
            seats = without_lowest(seats)
            method = methods[holders[row, seat], 0]
            deterministic = methods[holders[row, seat], 1] != 0
            if method == ASK_ALWAYS:
                continue

            legal = legal_actions(table, seat)
            action = _lowest_action(legal)
            if count_bits(legal[0]) + count_bits(legal[1]) > 1:
                if method == ASK_IF_FREE:
                    continue
                if HAS_BASELINES and method != RANDOM:
                    show(table, seat, observation, mask)
                    for index in range(NUM_ACTIONS):
                        weights[index] = np.float32(0)
                    weigh_baseline(method, observation, mask, weights)
                    action = _weighted_action(legal, weights, deterministic, decision_noise(turn, seat))
                elif not deterministic:
                    action = random_action(legal, decision_noise(turn, seat))

            if not has_room(turn, moves[row]):
                had_room = False
            elif choose(table, turn, moves[row], seat, action, False):
                seats = waiting(table, turn)
    return had_room


def weigh_each(number: int, observations: Array, masks: Array, probabilities: Array) -> None:
    """Write the probabilities [B, A] of baseline `number` into an array of zeros."""
    for row in range(len(masks)):
        mask, weights = masks[row], probabilities[row]
        weigh_baseline(number, observations[row], mask, weights)
        total = np.float32(0)
        for action in range(len(mask)):
            if mask[action]:
                total += weights[action]
        if total == 0:  # None of its choices is legal, as after the end of a hand.
            for action in range(len(mask)):
                weights[action] = 1
                total += np.float32(mask[action] != 0)
        for action in range(len(mask)):
            weights[action] = weights[action] / total if mask[action] else 0


# All tables at once. `legal` keeps the ActionSet of each seat to move, so that sampling and checking need no rule.


@rule
def _action_set_at(legal: Array, index: int) -> ActionSet:
    return legal[np.uint64(2 * index)], legal[np.uint64(2 * index + 1)]  # An unsigned index needs no wrap-around.


@rule
def _sample(legal: Array, actions: Array, stream: int, position: int) -> None:
    """Write a uniform choice from each action set, with the stream's bits from `position` on."""
    for index in range(len(actions)):
        noise = noise_at(np.uint64(stream), position + index)
        actions[index] = random_action(_action_set_at(legal, index), noise)


@rule
def _first_fault(legal: Array, actions: Array, range_only: bool) -> int:
    """The index of the first faulty action, or else their number. With no early exit, many are checked at once."""
    first = len(actions)
    for index in range(len(actions)):
        action = actions[index]
        allowed = allows(_action_set_at(legal, index), action)
        accepted = (action >= 0) & (action < NUM_ACTIONS) & (range_only | allowed)
        first = min(first, len(actions) if accepted else index)
    return first


def step(board: Array, thread: int, *job: Any) -> int:
    """Do one of the tasks above at every table, as the kernel of a `WorkerPool`.

    The calling thread posts the job and returns when all parts are done. A worker does its part of each job that comes.
    This is one long function because each level of helpers would compile the whole game again.
    """
    if thread == CALLER:
        post(board, job)
    while True:
        part = take_part(board, thread)
        if part == NO_PART:
            return highest_result(board)

        posted = read_job(board[part], job)
        task, autoreset, stream, position = posted[:4]
        tables, legal, actions, observation, mask, seats, reward, done, final = posted[4:]
        first = len(tables) * part // len(board)
        last = len(tables) * (part + 1) // len(board)
        part_legal = flat_rows(legal, first, last)
        part_actions = flat_rows(actions, first, last)
        actions_before = first * actions.shape[1]

        result = 0
        if task == SAMPLE:
            _sample(part_legal, part_actions, stream, position + actions_before)
        elif task <= CHECK_RANGE:
            fault = _first_fault(part_legal, part_actions, task == CHECK_RANGE)
            if fault < len(part_actions):
                result = actions.size - actions_before - fault
        else:
            clear(flat_rows(reward, first, last))
            if len(final):
                clear(flat_rows(final, first, last))
            for row in range(np.uint64(first), np.uint64(last)):
                table = tables[row]
                if task != SHOW:
                    move(table, actions[row], task == MOVE_OR_FORFEIT)

                done[row] = table.over
                if table.over:
                    for seat in range(table.players):
                        reward[row, seat] = payoff(table, seat)
                        if len(final):
                            write_observation(table, seat, final[row, seat])
                    if autoreset:
                        table.key += STRIDE
                        open_hand(table, ANY_DEALER, False)
                        deal_cards(table)

                for place in range(table.players if SIMULTANEOUS else 1):
                    seat = place if SIMULTANEOUS else widen(table.turn)
                    seats[row, place] = seat
                    low, high = show(table, seat, observation[row, place], mask[row, place])
                    legal[row, place, 0] = low
                    legal[row, place, 1] = high
        hand_in(board, part, result)
