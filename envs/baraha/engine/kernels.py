"""The compiled loops that play any game's rules over an array of tables."""

import functools
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import ndarray as Array

from baraha.engine.bits import clear, count_bits, has_bit, lowest_bit, nth_bit, without_lowest, write_bits
from baraha.engine.chance import below
from baraha.engine.compiling import Compiler, kernel, rule
from baraha.engine.game import Game
from baraha.engine.table import ActionSet, Table, allows, draw_card, open_hand, stock_size

NO_FAULT = -1


class Kernels(SimpleNamespace):
    """A game's kernels and helpers by name. Copies and pickles refer to the game, since machine code cannot travel."""

    def __reduce__(self) -> tuple[Any, ...]:
        return kernels_for, (self.game,)


@rule
def random_action(actions: ActionSet, noise: Any) -> int:
    low, high = actions
    in_low = count_bits(low)
    chosen = below(noise, in_low + count_bits(high))
    return nth_bit(low if chosen < in_low else high, chosen if chosen < in_low else chosen - in_low) + (
        0 if chosen < in_low else 64
    )


@functools.cache
def kernels_for(game: Game) -> Kernels:
    deal_cards, legal_actions, play, reward_of, observe, reveal = game.rules
    simultaneous, num_actions, observation_size = game.simultaneous, game.num_actions, game.observation.size
    low_actions, high_actions = min(num_actions, 64), max(num_actions - 64, 0)
    compiler = Compiler(kernels_for, game.rules, simultaneous, num_actions, observation_size)

    @compiler.helper
    def movers(table: Table) -> int:
        """The set of seats that must act."""
        return 0 if table.over else (1 << table.players) - 1 if simultaneous else 1 << table.turn

    @compiler.helper
    def payoff(table: Table, seat: int) -> float:
        if table.offenders:
            return -1.0 if has_bit(table.offenders, seat) else 0.0
        return reward_of(table, seat)

    @compiler.helper
    def write_observation(table: Table, seat: int, observation: Array) -> None:
        for index in range(observation_size):
            observation[index] = 0
        observe(table, seat, observation)

    @compiler.helper
    def show(table: Table, seat: int, observation: Array, mask: Array) -> ActionSet:
        write_observation(table, seat, observation)
        actions = legal_actions(table, seat)
        write_bits(mask, 0, actions[0], low_actions)
        write_bits(mask, 64, actions[1], high_actions)
        return actions

    @compiler.helper
    def play_or_forfeit(table: Table, actions: Array, forgiving: bool) -> None:
        """Make a move. Unless `forgiving`, its actions are known to be legal."""
        if forgiving:
            for place in range(table.players if simultaneous else 1):
                seat = place if simultaneous else table.turn + 0
                if not allows(legal_actions(table, seat), actions[place]):
                    table.offenders |= 1 << seat
                    table.over = True
        if not table.over:
            play(table, actions)

    @compiler.kernel
    def deal(tables: Array, rows: Array, dealers: Array, stacked: bool) -> None:
        """Deal the hand that each chosen table's key names."""
        for index in range(len(rows)):
            table = tables[rows[index]]
            open_hand(table, dealers[index], stacked)
            deal_cards(table)

    @compiler.kernel
    def look(tables: Array, row: int, seat: int, observation: Array, mask: Array) -> None:
        show(tables[row], seat, observation, mask)

    @compiler.kernel
    def look_at_each(tables: Array, rows: Array, seats: Array, observation: Array, mask: Array) -> None:
        for index in range(len(rows)):
            show(tables[rows[index]], seats[index], observation[index], mask[index])

    @compiler.kernel
    def is_legal(tables: Array, row: int, seat: int, action: int) -> bool:
        return allows(legal_actions(tables[row], seat), action)

    @compiler.kernel
    def move(tables: Array, row: int, actions: Array) -> int:
        """Make one table's move, whose actions are legal, and return the set of seats to act next."""
        play(tables[row], actions)
        return movers(tables[row])

    @compiler.kernel
    def find_movers(tables: Array, rows: Array, waiting: Array) -> None:
        for index in range(len(rows)):
            waiting[rows[index]] = movers(tables[rows[index]])

    @compiler.kernel
    def answer(
        tables: Array, rows: Array, seats: Array, actions: Array, forgiving: bool, waiting: Array, chosen: Array
    ) -> int:
        """Note some seats' actions, and move each table that waits for nobody. On a fault, return it and do nothing."""
        for index in range(len(rows)):
            action = actions[index]
            if not 0 <= action < num_actions:
                return index
            if not (forgiving or allows(legal_actions(tables[rows[index]], seats[index]), action)):
                return index
        for index in range(len(rows)):
            row, seat = rows[index], seats[index]
            if has_bit(waiting[row], seat):
                chosen[row, seat if simultaneous else 0] = actions[index]
                waiting[row] &= ~(1 << seat)
                if waiting[row] == 0:
                    play_or_forfeit(tables[row], chosen[row], forgiving)
                    waiting[row] = movers(tables[row])
        return NO_FAULT

    @compiler.kernel
    def pay(tables: Array, reward: Array) -> None:
        """Write the rewards of the finished tables."""
        for row in range(len(tables)):
            if tables[row].over:
                for seat in range(tables[row].players):
                    reward[row, seat] = payoff(tables[row], seat)

    @compiler.kernel
    def write_states(tables: Array, states: Array) -> None:
        for row in range(len(tables)):
            clear(states[row])
            reveal(tables[row], states[row])

    helpers = (movers, payoff, write_observation, show, play_or_forfeit)
    kernels = (deal, look, look_at_each, is_legal, move, find_movers, answer, pay, write_states)
    return Kernels(game=game, **{function.__name__: function for function in (*helpers, *kernels)})


@kernel
def list_waiting(waiting: Array, held: Array, rows: Array, seats: Array) -> int:
    """List the seats that are in both `waiting` and `held`, table by table, and return how many."""
    found = 0
    for row in range(len(waiting)):
        left = waiting[row] & held[row]
        while left:
            rows[found], seats[found] = row, lowest_bit(left)
            left = without_lowest(left)
            found += 1
    return found


@kernel
def finish_shuffle(tables: Array) -> None:
    """Draw every card that is left, so that `deck` holds the whole order."""
    for row in range(len(tables)):
        while stock_size(tables[row]):
            draw_card(tables[row])


def states_of(game: Game, tables: Array) -> Array:
    states = np.empty((len(tables), game.state.size), np.int8)
    kernels_for(game).write_states(tables, states)
    return states
