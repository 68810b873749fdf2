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
    """True on CPUs that multiply bfloat16 themselves: Intel's since Sapphire Rapids, and AMD's since Zen 4."""
    checks = (getattr(torch.cpu, f"_is_{unit}_supported", lambda: False) for unit in ("amx_tile", "avx512_bf16"))
    return device.type == "cpu" and any(check() for check in checks)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
