"""A `Game` of ours as an OpenSpiel game. All that this needs to know comes from the `Game` itself."""

import dataclasses
import re
import typing
from collections.abc import Mapping
from typing import Any, ClassVar

import pyspiel

from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, quoted
from baraha.games import find_game, make_setup
from baraha.openspiel.moves import Moves
from baraha.openspiel.observers import make_observer
from baraha.openspiel.states import State

_CARDS = 52


class SpielGame(pyspiel.Game):
    """OpenSpiel makes a game by calling its class with the parameters, so `register` makes a subclass for each."""

    ours: ClassVar[Game]

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        form = self.ours.extensive_form
        assert form is not None
        self.setup = _setup_of(self.ours, params or {})
        stored = {name: _serialisable(value) for name, value in (params or {}).items()}
        if _setup_of(self.ours, stored).options != self.setup.options:
            raise BarahaError(f"OpenSpiel cannot store a text that holds a comma, as in {quoted(params)}")
        self.moves = Moves(self.setup)
        info = pyspiel.GameInfo(
            num_distinct_actions=self.ours.num_actions,
            max_chance_outcomes=_CARDS,
            num_players=self.setup.players,
            min_utility=float(form.reward_range[0]),
            max_utility=float(form.reward_range[1]),
            utility_sum=0.0 if form.zero_sum else None,
            max_game_length=form.most_moves(self.setup.players, self.setup.options),
        )
        super().__init__(_game_type(self.ours), info, stored)

    def new_initial_state(self) -> State:
        return State(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(self.setup.faces) + 1  # each card, and a race

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        if isinstance(iig_obs_type, dict):  # OpenSpiel leaves the type out when it wants the default.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise BarahaError(f"an observer has no parameters, and was given {quoted(params)}")
        return make_observer(self.setup, iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_game, (_short_name(self.ours), self.get_parameters())


def register(game: str | Game) -> str:
    """Add a game of your own to OpenSpiel. The built-in games are there already.

    Args:
        game: A `Game` that has an `extensive_form`, or its name.

    Returns:
        The name by which `pyspiel.load_game` finds it, such as "baraha_kuhn".
    """
    ours = find_game(game)
    if ours.extensive_form is None:
        raise BarahaError(f"OpenSpiel needs to know more of {ours.name}; give its Game an `extensive_form`")
    pyspiel.register_game(_game_type(ours), type(SpielGame.__name__, (SpielGame,), {"ours": ours}))
    return _short_name(ours)


def load_game(name: str, parameters: Mapping[str, Any]) -> SpielGame:
    """Pickles name this function, so that opening one imports this package, which registers the games."""
    return pyspiel.load_game(name, dict(parameters))


def _short_name(game: Game) -> str:
    return f"baraha_{game.name}" + (f"_v{game.version}" if game.version else "")


def _setup_of(game: Game, parameters: Mapping[str, Any]) -> Setup:
    defaults = _default_parameters(game)
    options = {name: value for name, value in parameters.items() if value != defaults.get(name)}
    return make_setup(game, options.pop("players", None), options)


def _default_parameters(game: Game) -> dict[str, Any]:
    """OpenSpiel has no None, so 0 or an empty text stands for it: either leaves the option at its default."""
    parameters: dict[str, Any] = {"players": game.default_players}
    for field in dataclasses.fields(game.options):
        if isinstance(field.default, bool | int | float | str):
            parameters[field.name] = field.default
        else:
            parameters[field.name] = 0 if int in typing.get_args(field.type) else ""
    return parameters


def _serialisable(value: Any) -> Any:
    """OpenSpiel stores a game as `name(key=value,...)`, with no quoting, so a text must be one that it reads back."""
    if not isinstance(value, str):
        return value
    text = " ".join(re.split(r"[,\s]+", value)).strip()
    # A lone rank, such as "5", would come back as a number. The space keeps it a text.
    return f"{text} " if re.fullmatch(r"[-+.\d]+", text) else text


def _game_type(game: Game) -> Any:
    assert game.extensive_form is not None
    kinds = pyspiel.GameType
    return pyspiel.GameType(
        short_name=_short_name(game),
        long_name=f"Baraha {game.title}",
        dynamics=kinds.Dynamics.SIMULTANEOUS if game.simultaneous else kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.ZERO_SUM if game.extensive_form.zero_sum else kinds.Utility.GENERAL_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=game.max_players,
        min_num_players=game.min_players,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        provides_factored_observation_string=True,
        parameter_specification=_default_parameters(game),
    )
