"""Joining the processes that `torchrun` started, on one machine or several."""

import itertools
import os
import socket

from torch import distributed

from baraha.errors import BarahaError
from baraha_training.parallel.ranks import Ranks

_calls = itertools.count()  # A script may train several times, and each group needs its own keys in the store.


def join() -> Ranks:
    """Meet the other ranks through torchrun's store."""
    try:
        store, rank, size = next(distributed.rendezvous("env://"))
        address = _own_address()
    except (RuntimeError, ValueError, OSError) as error:
        raise BarahaError(f"cannot join torchrun's processes: {str(error).splitlines()[0]}") from error
    prefix = f"baraha/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/{next(_calls)}"
    ranks = Ranks()
    ranks.connect(distributed.PrefixStore(prefix, store), rank, size, address)
    return ranks


def _own_address() -> str | None:
    """The address by which this machine reaches the first, unless the user has named an interface for gloo.

    Left to itself, gloo looks up this machine's name, which often gives a loopback address that no other can reach.
    """
    if "GLOO_SOCKET_IFNAME" in os.environ:
        return None
    if os.environ["LOCAL_WORLD_SIZE"] == os.environ["WORLD_SIZE"]:
        return "127.0.0.1"
    with socket.create_connection((os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))) as connection:
        return str(connection.getsockname()[0])
