"""Where networks run: choosing a device, and refusing what cannot fit in memory."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch
from torch import nn

from baraha.engine.game import Game
from baraha.errors import BarahaError, WrongTypeError, quoted

_OWN_GROUPS, _CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def choose_device(device: str | torch.device, local_rank: int | None = None) -> torch.device:
    """`auto` is a CUDA GPU where there is one, and otherwise the CPU. Under torchrun each rank takes its own GPU."""
    if not isinstance(device, str | torch.device):
        raise WrongTypeError(f"device must be a name such as 'cpu' or 'cuda', not {quoted(device)}")
    name = str(device).strip().lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda" and local_rank is not None and torch.cuda.is_available():
        name = f"cuda:{local_rank % torch.cuda.device_count()}"
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except Exception as error:  # Each of torch's back ends fails in its own way.
        raise BarahaError(f"cannot use device {name!r} ({str(error).splitlines()[0][:100]}); try cpu or auto") from None
    return probe.device


def usable_memory() -> int:
    """The machine's memory in bytes, or the limit of a container or a cluster's job if that is less."""
    limits = [psutil.virtual_memory().total]
    for path in _memory_limit_files():
        with contextlib.suppress(OSError, ValueError):  # A group with no limit has no such file, or says "max".
            limits.append(int(path.read_text(encoding="ascii")))
    return min(limits)


def _memory_limit_files() -> Iterator[Path]:
    """On Linux, those of this process's control groups and of every group above them."""
    lines = _OWN_GROUPS.read_text(encoding="utf-8").splitlines() if _OWN_GROUPS.exists() else []
    for line in lines:
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for folder in (group, *group.parents):
            if not controllers:  # Version 2 has a single tree.
                yield _CONTROL_GROUPS / folder / "memory.max"
            elif "memory" in controllers.split(","):
                yield _CONTROL_GROUPS / "memory" / folder / "memory.limit_in_bytes"


def check_memory(size: int, what: str, advice: str) -> None:
    """Refuse what cannot fit, before any of it is taken."""
    if size > (usable := usable_memory()):
        raise BarahaError(f"{what} would take {size / 1e9:,.1f} GB, and there are {usable / 1e9:,.1f}; {advice}")


def check_update_memory(game: Game, network: nn.Module, batch: int, minibatch: int) -> None:
    """Refuse an update whose experience, and whose activations for a minibatch, cannot fit."""
    experience_row = game.observation.size + 5 * game.num_actions + 48
    units = sum(layer.out_features for layer in network.modules() if isinstance(layer, nn.Linear))
    size = 2 * experience_row * batch + 16 * units * min(batch, minibatch)
    check_memory(size, "an update", "lower batch, minibatch or width")
