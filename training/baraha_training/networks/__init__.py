"""The networks that algorithms train, by name."""

from baraha.engine.checks import one_of
from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_training.networks.flat import FlatNetwork
from baraha_training.networks.network import Network
from baraha_training.networks.plays import PlaysNetwork
from baraha_training.networks.rhythm import RhythmNetwork
from baraha_training.networks.slots import SlotsNetwork

# `auto` never gets past `flat`, which fits every game. Those after it end stronger, but only in long runs.
_NETWORKS: dict[str, type[Network]] = {
    "slots": SlotsNetwork,
    "flat": FlatNetwork,
    "plays": PlaysNetwork,
    "rhythm": RhythmNetwork,
}


def choose_network(name: str, game: Game) -> str:
    """Check a network's name. `auto` is the first whose fields the game's observation has."""
    name = name.strip().lower()
    fitting = [each for each, network in _NETWORKS.items() if set(network.needs) <= set(game.observation.fields)]
    if one_of("network", name, ["auto", *_NETWORKS]) == "auto":
        return fitting[0]
    if name not in fitting:
        raise BarahaError(f"network {name!r} does not fit {game.name}; use {' or '.join(fitting)}")
    return name


def make_network(name: str, game: Game, width: int) -> Network:
    return _NETWORKS[choose_network(name, game)](game, width)
