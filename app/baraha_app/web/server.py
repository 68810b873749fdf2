"""Starting the server."""

import contextlib
import os
import socket
import sys
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from starlette.types import ASGIApp

from baraha.arguments import seed_or_random
from baraha.display import note
from baraha.errors import BarahaError
from baraha_app.games import PLAYABLE
from baraha_app.hosts.host import Host, Settings
from baraha_app.hosts.solo import SoloMatch
from baraha_app.web.guard import MAX_BODY
from baraha_app.web.invitations import in_url, network_addresses
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app
from baraha_app.web.store import Store, usual_folder

# The page opens at the same address whether or not the network is let in, since a browser's cookie is tied to it.
_OWN_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
_PING_SECONDS = 10  # A phone that has gone silent for two of these has dropped out.


def run_server(address: str, port: int, own_bots: Sequence[str], seed: int | None, data: Path | None) -> None:
    """Serve until Ctrl-C. The address is printed once a first move will be answered promptly."""
    seed_or_random(seed)
    if not address.strip():  # A socket would take that for every address.
        raise BarahaError("--host is empty; give 127.0.0.1 for this computer alone, or 0.0.0.0 for your network")
    menu = Menu(own_bots)
    with contextlib.closing(Store(data or usual_folder())) as store, _listen(address, port) as listener:
        port = listener.getsockname()[1]
        note("Laying the tables. The first time, this compiles the games.")
        for playable in PLAYABLE:
            _rehearse(playable.host)
        note(f"Matches are kept in {store.path}")
        for shared in network_addresses(address):
            note(f"Anyone on your network can play at http://{in_url(shared)}:{port}/")
        own = in_url(_OWN_ADDRESS.get(address, address))
        print(f"Play at http://{own}:{port}/ (Ctrl-C stops the server)", flush=True)
        # While a review is worked out, each of the tables' many short steps may wait this long for Python's lock.
        sys.setswitchinterval(0.0005)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(server_config(make_app(menu, store, address, seed))).run([listener])


def server_config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_level="warning",
        lifespan="off",
        timeout_graceful_shutdown=2,
        ws="websockets-sansio",
        ws_max_size=MAX_BODY,
        ws_ping_interval=_PING_SECONDS,
        ws_ping_timeout=_PING_SECONDS,
        ws_per_message_deflate=False,
    )


def _rehearse(host: type[Host]) -> None:
    """Play a hand aside. Code is compiled on first use, and nobody should wait for that in mid-hand."""
    match = SoloMatch(host, Settings(players=host.game.default_players, seed=0, can_time=False), ["casual"])
    match.deal()
    match.hint()
    while not match.host.over:
        _, mask = match.host.hand.observe(match.seat)
        match.act(match.host.move_for(match.seat, int(mask.argmax())))
    match.host.replay()


def _listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise BarahaError(f"cannot listen on {address} port {port}: {cause}; try another --port or --host") from None
    # A reply's headers and body are written apart, and Nagle's algorithm would hold the body back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
