"""The networks that algorithms train, by name."""

from baraha.arguments import one_of
from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_training.networks.flat import FlatNetwork
from baraha_training.networks.network import Network
from baraha_training.networks.plays import OddsNetwork, PlaysNetwork
from baraha_training.networks.recurrent import RecurrentNetwork
from baraha_training.networks.rhythm import RhythmNetwork
from baraha_training.networks.slots import SlotsNetwork

# The best for a game is the first that fits it. `rhythm` is only for the runs that were stored with it.
_NETWORKS: dict[str, type[Network]] = {
    "odds": OddsNetwork,
    "plays": PlaysNetwork,
    "slots": SlotsNetwork,
    "flat": FlatNetwork,
    "rhythm": RhythmNetwork,
}
AUTO, RECURRENT = "auto", "recurrent"


def networks_for(game: Game) -> list[str]:
    """Those whose fields the game's observation has, best first."""
    return [name for name, network in _NETWORKS.items() if set(network.needs) <= set(game.observation.fields)]


def make_network(name: str, game: Game, width: int) -> Network:
    name, fitting = one_of("network", name.strip().lower(), [AUTO, *_NETWORKS, RECURRENT]), networks_for(game)
    if name == RECURRENT:
        return RecurrentNetwork(game, width, make_network(fitting[0], game, width))
    if name == AUTO:  # Stored runs say this, so it keeps its meaning.
        name = "slots" if "slots" in fitting else "flat"
    if name not in fitting:
        raise BarahaError(f"network {name!r} does not fit {game.name}; use {', '.join(fitting)} or {RECURRENT}")
    return _NETWORKS[name](game, width)
