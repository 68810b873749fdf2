"""Starting the server."""

import contextlib
import socket
import sys
from collections.abc import Sequence

import uvicorn

from baraha.arguments import seed_or_random
from baraha.errors import BarahaError
from baraha_app.games import PLAYABLE
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app

_EVERY_ADDRESS = ("0.0.0.0", "::")


def run_server(address: str, port: int, own_bots: Sequence[str], seed: int | None) -> None:
    """Serve until Ctrl-C. The address is printed once a first move will be answered promptly."""
    seed_or_random(seed)
    app = make_app(Menu(own_bots), address, seed)
    with _listen(address, port) as listener:
        print("Laying the tables. The first time, this compiles the games.", file=sys.stderr)
        for playable in PLAYABLE:
            playable.host.rehearse()
        if address in _EVERY_ADDRESS:
            print("Anyone who can reach this machine can play, at its own address.", file=sys.stderr)
        shown = "localhost" if address in _EVERY_ADDRESS else f"[{address}]" if ":" in address else address
        print(f"Play at http://{shown}:{listener.getsockname()[1]}/ (Ctrl-C stops the server)", flush=True)
        config = uvicorn.Config(app, log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=2)
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])


def _listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (while attempting")[0].rstrip(".")
        raise BarahaError(f"cannot listen on {address} port {port}: {cause}; try another --port or --host") from None
    # A reply's headers and body are written apart, and Nagle's algorithm would hold the body back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
