"""The compiled loops that play any game's rules over an array of tables. `Tables` is their only caller.

Beside the records there are two arrays. `turns[row]` says how far the table's move has come, and `moves[row, n]` holds
the actions of move n. Where hands are not recorded there is room for one move, which each overwrites.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import clear, count_bits, flat_rows, has_bit, lowest_bit, nth_bit, without_lowest, write_bits
from baraha.engine.chance import STRIDE, below, noise_at, uniform
from baraha.engine.compiling import Blank, Snapshots, rule
from baraha.engine.game import Game
from baraha.engine.table import ANY_DEALER, ActionSet, Table, allows, draw_card, open_hand, stock_size, widen
from baraha.engine.threads import CALLER, NO_PART, hand_in, highest_result, post, read_job, take_part

# The columns of `turns`: the set of seats that have chosen, whether any of their actions is unchecked, the number of
# moves made, and the stream of the bots' chance.
TURN_COLUMNS = ANSWERED, DOUBTED, MADE, STREAM = range(4)
# How a bot's decisions are made: all in Python; the forced ones here; or all here, by baseline number 0 or more.
ASK_ALWAYS, ASK_IF_FREE, RANDOM = -2, -1, 0
NO_FAULT = ILLEGAL = -1
NO_ROOM = -2
# The tasks of `step`. A check gives how far from the end the first action at fault is, and 0 if there is none.
SAMPLE, CHECK, CHECK_RANGE, SHOW, MOVE, MOVE_OR_FORFEIT = range(6)

# Each game fills these in.
_BLANKS: list[Any] = [Blank() for _ in range(15)]
deal_cards, legal_actions, play, reward_of, observe, reveal, determinize, take_back, weigh = _BLANKS[:9]
SIMULTANEOUS, NUM_ACTIONS, LOW_ACTIONS, HIGH_ACTIONS, OBSERVATION_SIZE, HAS_BASELINES = _BLANKS[9:]


class Kernels:
    """The functions of this module, each compiled for one game when it is first used."""

    def __init__(self, snapshots: Snapshots) -> None:
        self.snapshots = snapshots

    def __getattr__(self, name: str) -> Any:
        if name not in globals() or name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, self.snapshots.kernel(globals()[name]))
        return getattr(self, name)

    @functools.cache  # noqa: B019 (they last as long as the process)
    def compiled(self, function: Callable[..., Any]) -> Any:
        """A kernel of another module that calls the rules here."""
        return self.snapshots.kernel(function)


_by_digest: dict[str, Kernels] = {}


def kernels_for(game: Game, replaced: Mapping[Any, Any] | None = None) -> Kernels:
    """For the game's rules as they are now, with `replaced[rule]` in place of those rules."""
    actions, baselines = game.num_actions, tuple(each.weigh for each in game.yardsticks.values())
    rules = (*game.rules, game.determinize, game.take_back, _by_number(baselines))
    sizes = (actions, min(actions, 64), max(actions - 64, 0), game.observation.size)
    filled = (*rules, bool(game.simultaneous), *map(int, sizes), bool(baselines))
    snapshots = Snapshots(dict(zip(_BLANKS, filled, strict=True)) | dict(replaced or {}))
    digest = snapshots.of((filled, *(replaced or {}).values())).digest
    return _by_digest.setdefault(digest, Kernels(snapshots))


@rule
def _weigh_evenly(number: int, observation: Array, mask: Array, weights: Array) -> None:
    """Weights that are all 0 are all alike."""


@functools.cache
def _by_number(baselines: tuple[Callable[..., None], ...]) -> Callable[..., None]:
    """One rule for all of a game's baselines, which are numbered from 1."""
    if not baselines:
        return _weigh_evenly
    first, others = baselines[0], _by_number(baselines[1:])

    @rule
    def weigh_by_number(number: int, observation: Array, mask: Array, weights: Array) -> None:
        if number == 1:
            first(observation, mask, weights)
        else:
            others(number - 1, observation, mask, weights)

    return weigh_by_number


# One table


@rule
def waiting(table: Table, turn: Array) -> int:
    """The set of seats that have yet to choose in this move. It is empty once the hand is over."""
    movers = 0 if table.over else (1 << table.players) - 1 if SIMULTANEOUS else 1 << table.turn
    return movers & ~turn[ANSWERED]


@rule
def is_legal(table: Table, seat: int, action: int) -> bool:
    return 0 <= action < NUM_ACTIONS and allows(legal_actions(table, seat), action)


@rule
def payoff(table: Table, seat: int) -> float:
    if table.offenders:
        return -1.0 if has_bit(table.offenders, seat) else 0.0
    return reward_of(table, seat)


@rule
def write_observation(table: Table, seat: int, observation: Array) -> None:
    for index in range(OBSERVATION_SIZE):
        observation[index] = 0
    observe(table, seat, observation)


@rule
def show(table: Table, seat: int, observation: Array, mask: Array) -> ActionSet:
    write_observation(table, seat, observation)
    actions = legal_actions(table, seat)
    write_bits(mask, 0, actions[0], LOW_ACTIONS)
    write_bits(mask, 64, actions[1], HIGH_ACTIONS)
    return actions


@rule
def move(table: Table, actions: Array, forgiving: bool) -> None:
    """Make a move, or end the hand if it is `forgiving` and an action is illegal. Every move is made here."""
    if forgiving:
        for place in range(table.players if SIMULTANEOUS else 1):
            seat = place if SIMULTANEOUS else widen(table.turn)
            if not is_legal(table, seat, actions[place]):
                table.offenders |= 1 << seat
        table.over = table.offenders != 0
    if not table.over:
        play(table, actions)


@rule
def choose(table: Table, turn: Array, moves: Array, seat: int, action: int, forgiving: bool) -> bool:
    """Note a seat's action, and make the move if no other seat has yet to choose. Returns whether it was made."""
    turn[DOUBTED] |= forgiving
    actions = moves[turn[MADE] if len(moves) > 1 else 0]
    actions[seat if SIMULTANEOUS else 0] = action
    turn[ANSWERED] |= 1 << seat
    if waiting(table, turn):
        return False
    move(table, actions, turn[DOUBTED] != 0)
    turn[ANSWERED] = turn[DOUBTED] = 0
    turn[MADE] += table.offenders == 0
    return True


@rule
def has_room(turn: Array, moves: Array) -> bool:
    return len(moves) == 1 or turn[MADE] < len(moves)


@rule
def decision_noise(turn: Array, seat: int) -> Any:
    """The random bits from which a bot draws this decision. They depend on no other table and no earlier draw."""
    return noise_at(np.uint64(turn[STREAM]), 16 * turn[MADE] + seat + 1)


# Choosing among a set of actions


@rule
def _lowest(actions: ActionSet) -> int:
    return lowest_bit(actions[0]) if actions[0] else 64 + lowest_bit(actions[1])


@rule
def _rest(actions: ActionSet) -> ActionSet:
    return without_lowest(actions[0]), actions[1] if actions[0] else without_lowest(actions[1])


@rule
def random_action(actions: ActionSet, noise: Any) -> int:
    low, high = actions
    in_low = count_bits(low)
    chosen = below(noise, in_low + count_bits(high))
    skipped = 0 if chosen < in_low else in_low
    return nth_bit(low if chosen < in_low else high, chosen - skipped) + (0 if chosen < in_low else 64)


@rule
def _weighted_action(legal: ActionSet, weights: Array, deterministic: bool, noise: Any) -> int:
    """One of the legal actions, by weight. If none has any, they are all alike."""
    total, chosen, left = 0.0, _lowest(legal), legal
    while left[0] | left[1]:
        action, left = _lowest(left), _rest(left)
        total += weights[action]
        chosen = action if weights[action] > weights[chosen] else chosen
    if deterministic or total == weights[chosen] > 0:
        return chosen
    if total == 0:
        return random_action(legal, noise)
    target, left = total * uniform(noise), legal
    while left[0] | left[1]:
        action, left = _lowest(left), _rest(left)
        target -= weights[action]
        if target < 0:
            return action
    return chosen


# Kernels


def deal(tables: Array, turns: Array, rows: Array, dealers: Array, stacked: bool, dealt: Array) -> None:
    """Deal the hand that each chosen table's key names, and copy it to `dealt` unless that is empty."""
    for index in range(len(rows)):
        table, turn = tables[rows[index]], turns[rows[index]]
        open_hand(table, dealers[index], stacked)
        deal_cards(table)
        turn[ANSWERED] = turn[DOUBTED] = turn[MADE] = 0
        turn[STREAM] = noise_at(table.key, 1 << 32)
        if len(dealt):
            dealt[rows[index]] = table


def deal_to_fit(tables: Array, turns: Array, observations: Array, sources: Array) -> None:
    """Fill each table so that seat 0 is to move with the observation `sources[row]`."""
    for row in range(len(tables)):
        open_hand(tables[row], 0, False)
        determinize(tables[row], observations[sources[row]])
        turns[row, ANSWERED] = turns[row, DOUBTED] = turns[row, MADE] = 0
        turns[row, STREAM] = noise_at(tables[row].key, 1 << 32)


def take_back_each(tables: Array, actions: Array) -> None:
    for row in range(len(tables)):
        actions[row] = take_back(tables[row])


def look(tables: Array, rows: Array, seats: Array, observation: Array, mask: Array) -> None:
    for index in range(len(rows)):
        show(tables[rows[index]], seats[index], observation[index], mask[index])


def look_once(tables: Array, seat: int, observation: Array, mask: Array) -> None:
    show(tables[0], seat, observation, mask)


def list_waiting(tables: Array, turns: Array, holders: Array, bot: int, first: int, last: int, found: Array) -> int:
    """Write the row, seat and noise of each decision that waits on the bot, and return how many there are."""
    count = 0
    for row in range(first, last):
        left = waiting(tables[row], turns[row])
        while left:
            seat, left = lowest_bit(left), without_lowest(left)
            if holders[row, seat] == bot:
                found[0, count], found[1, count], found[2, count] = row, seat, decision_noise(turns[row], seat)
                count += 1
    return count


def answer(
    tables: Array, turns: Array, moves: Array, rows: Array, seats: Array, actions: Array, forgiving: bool
) -> int:
    """Give some seats' actions. Unless `forgiving`, return the index of an illegal one and do nothing.

    A table that is over ignores its actions.
    """
    for index in range(0 if forgiving else len(rows)):
        if not (tables[rows[index]].over or is_legal(tables[rows[index]], seats[index], actions[index])):
            return index
    for index in range(len(rows)):
        row, seat = rows[index], seats[index]
        if has_bit(waiting(tables[row], turns[row]), seat):
            choose(tables[row], turns[row], moves[row], seat, actions[index], forgiving)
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
    ways: Array,
    first: int,
    last: int,
    observation: Array,
    mask: Array,
    weights: Array,
) -> bool:
    """Make every decision that needs no Python. `ways[bot]` is how it decides, and whether it is deterministic.

    The last three arrays are scratch. Returns False if a table's record of moves ran out of room.
    """
    finished = True
    for row in range(first, last):
        table, turn = tables[row], turns[row]
        left = waiting(table, turn)
        while left:
            seat, left = lowest_bit(left), without_lowest(left)
            way, deterministic = ways[holders[row, seat], 0], ways[holders[row, seat], 1] != 0
            if way == ASK_ALWAYS:
                continue
            legal = legal_actions(table, seat)
            action = _lowest(legal)
            if count_bits(legal[0]) + count_bits(legal[1]) > 1:
                if way == ASK_IF_FREE:
                    continue
                if HAS_BASELINES and way != RANDOM:
                    show(table, seat, observation, mask)
                    for index in range(NUM_ACTIONS):
                        weights[index] = np.float32(0)
                    weigh(way, observation, mask, weights)
                    action = _weighted_action(legal, weights, deterministic, decision_noise(turn, seat))
                elif not deterministic:
                    action = random_action(legal, decision_noise(turn, seat))
            if not has_room(turn, moves[row]):
                finished = False
            elif choose(table, turn, moves[row], seat, action, False):
                left = waiting(table, turn)
    return finished


def weigh_each(number: int, observations: Array, masks: Array, probabilities: Array) -> None:
    """A baseline's probabilities, written into zeros."""
    for row in range(len(masks)):
        mask, weights = masks[row], probabilities[row]
        weigh(number, observations[row], mask, weights)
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


def pay(tables: Array, reward: Array) -> None:
    """Write the rewards of the finished tables."""
    for row in range(len(tables)):
        if tables[row].over:
            for seat in range(tables[row].players):
                reward[row, seat] = payoff(tables[row], seat)


def write_states(tables: Array, rows: Array, states: Array) -> None:
    for index in range(len(rows)):
        clear(states[index])
        reveal(tables[rows[index]], states[index])


def finish_shuffle(tables: Array) -> None:
    """Draw every card that is left, so that `deck` holds the whole order."""
    for row in range(len(tables)):
        while stock_size(tables[row]):
            draw_card(tables[row])


@rule
def _sample(legal: Array, actions: Array, stream: int, position: int) -> None:
    """A uniform choice from each action set, which is two entries of `legal`."""
    for index in range(len(actions)):
        noise = noise_at(np.uint64(stream), position + index)
        actions[index] = random_action((legal[np.uint64(2 * index)], legal[np.uint64(2 * index + 1)]), noise)


@rule
def _first_fault(legal: Array, actions: Array, range_only: bool) -> int:
    """The index of the first action at fault, or else their number. With no early exit, many are checked at once."""
    first = len(actions)
    for index in range(len(actions)):
        action = actions[index]
        allowed = allows((legal[np.uint64(2 * index)], legal[np.uint64(2 * index + 1)]), action)
        sound = (action >= 0) & (action < NUM_ACTIONS) & (range_only | allowed)
        first = min(first, len(actions) if sound else index)
    return first


def step(board: Array, thread: int, *job: Any) -> int:
    """All tables at once, for a `Crew`: as the caller, see a job done; as a worker, do a part of each that comes.

    This is one long function because each level of helpers would compile the whole game again.
    """
    if thread == CALLER:
        post(board, job)
    while True:
        part = take_part(board, thread)
        if part == NO_PART:
            return highest_result(board)
        task, stream, sampled, tables, legal, actions, observation, mask, seats, reward, done, final = read_job(
            board[part], job
        )
        first, last = len(tables) * part // len(board), len(tables) * (part + 1) // len(board)
        our_legal, our_actions = flat_rows(legal, first, last), flat_rows(actions, first, last)
        before, result = first * actions.shape[1], 0
        if task == SAMPLE:
            _sample(our_legal, our_actions, stream, sampled + before)
        elif task <= CHECK_RANGE:
            fault = _first_fault(our_legal, our_actions, task == CHECK_RANGE)
            result = actions.size - before - fault if fault < len(our_actions) else 0
        else:  # Move unless only showing, pay and deal again where a hand ends, and show who is next.
            clear(flat_rows(reward, first, last))
            if len(final):
                clear(flat_rows(final, first, last))
            for row in range(np.uint64(first), np.uint64(last)):  # An index that cannot be negative is quicker.
                table = tables[row]
                if task != SHOW:
                    move(table, actions[row], task == MOVE_OR_FORFEIT)
                done[row] = table.over
                if table.over:
                    for seat in range(table.players):
                        reward[row, seat] = payoff(table, seat)
                        if len(final):
                            write_observation(table, seat, final[row, seat])
                    table.key += STRIDE
                    open_hand(table, ANY_DEALER, False)
                    deal_cards(table)
                for place in range(table.players if SIMULTANEOUS else 1):
                    seat = place if SIMULTANEOUS else widen(table.turn)
                    seats[row, place] = seat
                    legal[row, place, 0], legal[row, place, 1] = show(
                        table, seat, observation[row, place], mask[row, place]
                    )
        hand_in(board, part, result)
