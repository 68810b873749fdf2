"""A host runs a match of one game for a person: it reads their moves, and tells what they may see.

The terminal and the browser only show what a host tells them, so neither holds a rule.
"""

from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_app.hosts.host import Host
from baraha_app.hosts.pass_123.host import HostPass
from baraha_app.hosts.thai_1234.host import Host1234

HOSTS: dict[str, type[Host]] = {"1234-v0": Host1234, "123pass-v0": HostPass}


def host_for(game: Game) -> type[Host]:
    if game.id not in HOSTS:
        names = " and ".join(host.game.name for host in HOSTS.values())
        raise BarahaError(f"there is no table for people to play {game.name} at; there are tables for {names}")
    return HOSTS[game.id]
