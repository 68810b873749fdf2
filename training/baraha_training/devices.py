"""Where networks run."""

import os

import torch

from baraha.errors import BarahaError


def choose_device(name: str) -> torch.device:
    """`auto` is a CUDA GPU where there is one, and otherwise the CPU."""
    name = name.strip().lower()
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).item()
    except Exception as error:  # Each of torch's back ends fails in its own way.
        raise BarahaError(f"cannot use device {name!r} ({str(error).splitlines()[0][:100]}); try cpu or auto") from None
    return torch.device(name)


def has_quick_bfloat16(device: torch.device) -> bool:
    """True on CPUs with matrix units (Intel AMX), where bfloat16 is more than twice as quick."""
    return device.type == "cpu" and getattr(torch.cpu, "_is_amx_tile_supported", lambda: False)()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
