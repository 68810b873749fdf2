"""The networks that algorithms train: the built-in ones by name, and a user's own by its class."""

from torch import nn

from baraha.engine.game import Game
from baraha.engine.importing import import_object, names_an_object
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, quoted
from baraha_training.networks.flat import FlatNetwork
from baraha_training.networks.network import Network
from baraha_training.networks.own import OwnNetwork
from baraha_training.networks.plays import OddsNetwork, PlaysNetwork
from baraha_training.networks.recurrent import RecurrentNetwork
from baraha_training.networks.rhythm import RhythmNetwork
from baraha_training.networks.sets import SetsNetwork
from baraha_training.networks.slots import SlotsNetwork

# The best for a game is the first that fits it. `slots` and `rhythm` are for the runs that were stored with them.
_NETWORKS: dict[str, type[Network]] = {
    "odds": OddsNetwork,
    "plays": PlaysNetwork,
    "sets": SetsNetwork,
    "slots": SlotsNetwork,
    "flat": FlatNetwork,
    "rhythm": RhythmNetwork,
}
# What `recurrent` adds its memory to. Stored runs expect these, and `sets` would gain nothing, since the memory reads
# the ranks' names.
_RECURRENT_BASES = ("odds", "plays", "slots", "flat")
AUTO, RECURRENT = "auto", "recurrent"
NETWORK_NAMES = (*_NETWORKS, RECURRENT)
_FEW_CARDS = 13


def networks_for(game: Game) -> list[str]:
    """Those whose fields the game's observation has, best first."""
    return [name for name, network in _NETWORKS.items() if set(network.needs) <= set(game.observation.fields)]


def has_few_cards(setup: Setup) -> bool:
    """Whether the deck is so short that an equilibrium is within training's reach."""
    return len(setup.faces) <= _FEW_CARDS


def default_network(setup: Setup) -> str:
    """What "auto" stands for. The odds that `odds` is told are those of the full deck, so a short one gets `plays`."""
    best = networks_for(setup.game)[0]
    return "plays" if best == "odds" and has_few_cards(setup) else best


def make_network(network: str | type[nn.Module], game: Game, width: int) -> Network:
    """From a built-in name, a user's class, or its `module:attribute`."""
    if isinstance(network, str) and not names_an_object(network):
        return _built_in(network, game, width)
    kind = import_object(network) if isinstance(network, str) else network
    if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
        raise BarahaError(f"a network of your own must be a subclass of torch.nn.Module, and {quoted(network)} is not")
    return OwnNetwork(kind, game, width)


def _built_in(name: str, game: Game, width: int) -> Network:
    fitting = networks_for(game)
    if name == RECURRENT:
        base = next(fit for fit in fitting if fit in _RECURRENT_BASES)
        return RecurrentNetwork(game, width, _built_in(base, game, width))
    if name not in fitting:
        fault = f"does not fit {game.name}" if name in _NETWORKS else "is unknown"
        raise BarahaError(f"network {quoted(name)} {fault}; use {', '.join(fitting)}, {RECURRENT} or module:attribute")
    return _NETWORKS[name](game, width)
