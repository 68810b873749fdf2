"""Our games behind `pyspiel.convert_to_turn_based`, which most of OpenSpiel's algorithms need for 1-2-3 Pass.

That wrapper is written in C++ and does not give out the state inside it. Its history does list every action in the
order of the seats, so the state inside can be made again.
"""

import functools
from collections.abc import Callable
from typing import Any

import pyspiel

from baraha.errors import BarahaError, quoted
from baraha.openspiel.games import SpielGame
from baraha.openspiel.states import SeatState, State, View

_WRAPPER = "turn_based_simultaneous_game"


def our_game(game: Any) -> SpielGame:
    """One of our games, from itself or from its turn-based form."""
    inner = game
    if isinstance(game, pyspiel.Game) and game.get_type().short_name == _WRAPPER:
        inner = _load(tuple(game.get_parameters()["game"].items()))
    if not isinstance(inner, SpielGame):
        expected = "what pyspiel.load_game gives for one of our games, such as baraha_1234, or its turn-based form"
        raise BarahaError(f"expected {expected}, not {quoted(game)}")
    return inner


@functools.lru_cache(16)
def _load(parameters: tuple[tuple[str, Any], ...]) -> Any:
    named = dict(parameters)
    return pyspiel.load_game(named.pop("name"), named)


def our_state(state: Any) -> State:
    """The state itself, or the one inside a turn-based state, without the actions of a move that is not complete."""
    if isinstance(state, State):
        return state
    inner = our_game(state.get_game()).new_initial_state()
    chosen = []
    for action in state.history():
        if inner.is_chance_node():
            inner.apply_action(action)
            continue
        chosen.append(action)
        if len(chosen) == inner.num_players():
            inner.apply_actions(chosen)
            chosen = []
    return inner


def resample(state: Any, player: int, sampler: Callable[[], float] | None = None) -> Any:
    """Another state that the player cannot tell from this one, also for the turn-based form of a game.

    OpenSpiel's turn-based states have no `resample_from_infostate`, so give this to `ISMCTSBot.set_resampler`.

    Args:
        state: A state of one of our games, or of its turn-based form, at which some player is to act.
        player: The seat whose knowledge is kept.
        sampler: Gives uniform numbers from 0 to 1, as `random.Random(seed).random` does. By default they are unseeded.
    """
    sampler = sampler or pyspiel.UniformProbabilitySampler(0.0, 1.0)
    inner = our_state(state).resample_from_infostate(player, sampler)
    if isinstance(state, State):
        return inner
    resampled = state.get_game().new_initial_state()
    for action in inner.history():
        resampled.apply_action(action)
    # The seats that have chosen on this move keep their choices to themselves, so those are drawn afresh too.
    for seat in range(state.current_player()):
        legal = resampled.legal_actions()
        own_action = state.history()[len(resampled.history())]
        resampled.apply_action(own_action if seat == player else legal[int(sampler() * len(legal))])
    return resampled


class TurnBasedSeats:
    """Makes turn-based states that hold one seat's view and nothing else. It is for one thread at a time."""

    def __init__(self, game: SpielGame) -> None:
        # The wrapper asks the game inside it for an initial state. This one answers once with the seat's view.
        pending: list[tuple[int, View]] = []

        class OneSeatGame(SpielGame):
            ours = game.ours

            def new_initial_state(self) -> State:
                return SeatState(self, *pending.pop()) if pending else State(self)

        self._game, self._pending = game, pending
        self._inner = OneSeatGame(game.get_parameters())
        self._wrapper = pyspiel.convert_to_turn_based(self._inner)

    def state(self, seat: int, view: View) -> Any:
        self._pending.append((seat, view))
        state = self._wrapper.new_initial_state()
        for _ in range(seat):
            state.apply_action(0)  # The wrapper only keeps these until the last seat has chosen.
        return state

    def __reduce__(self) -> tuple[Any, ...]:
        return TurnBasedSeats, (self._game,)
