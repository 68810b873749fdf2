"""Lending a run the state that torch and NumPy keep for the whole process, and giving the caller's back."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

# There is one of each global generator, so runs on several threads take turns with them.
_GLOBAL_STATE = threading.RLock()


@contextmanager
def global_state(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the global generators, and make float32 the default, for a while."""
    gpus = [device] if device.type == "cuda" else []
    with _GLOBAL_STATE, torch.random.fork_rng(gpus):
        numpy_state, dtype = np.random.get_state(), torch.get_default_dtype()
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every GPU too.
        for gpu in gpus:
            torch.cuda.default_generators[gpu.index].manual_seed(seed)
        np.random.seed(seed % 2**32)
        torch.set_default_dtype(torch.float32)
        try:
            yield
        finally:
            torch.set_default_dtype(dtype)
            np.random.set_state(numpy_state)


def default_dtype_is_float32() -> bool:
    """Whether the caller's own is, so that code that draws nothing at random can do without `global_state`."""
    with _GLOBAL_STATE:  # While another run holds it, the default is that run's.
        return torch.get_default_dtype() == torch.float32


@contextmanager
def thread_state(threads: int) -> Iterator[None]:
    """Give torch this many threads and turn gradients on, on this thread, for a while."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def without_subnormals() -> Iterator[None]:
    """Round the tiniest numbers to 0 on this thread, for a while.

    The momentum of an idle unit decays into them, and on Intel's processors they make training 2.7 times slower.
    """
    was_flushing = not (torch.tensor(torch.finfo().tiny) / 2).item()  # Torch has no way to ask.
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
