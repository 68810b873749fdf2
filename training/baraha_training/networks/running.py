"""Running any torch policy: one of our networks, or a user's module in any form that `export_policy` accepts."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from baraha.bots.network import Output
from baraha_training.networks.network import Network, masked, memory_size_of
from baraha_training.networks.recurrent import RecurrentNetwork


def run_policy(policy: nn.Module, observation: Tensor, mask: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
    """Masked logits [B, A] and values [B], and then the next memory [B, M] if the policy has one.

    The policy may take the observations alone, as float32. It may return the logits alone, and its values are then 0.
    """
    if isinstance(policy, Network):
        return policy(observation, mask, *memory)
    inputs = (observation, mask) if _takes_mask(type(policy).forward) else (observation.float(),)
    outputs = policy(*inputs, *memory)
    if isinstance(outputs, Tensor):
        outputs = outputs, torch.zeros_like(outputs[:, 0])
    logits, value, *next_memory = outputs
    return masked(logits.float(), mask), value.float().reshape(-1), *next_memory


@functools.cache
def _takes_mask(forward: Callable[..., Any]) -> bool:
    parameters = inspect.signature(forward).parameters.values()
    return len(parameters) > 2 or any(parameter.kind == parameter.VAR_POSITIONAL for parameter in parameters)


def evaluate(policy: nn.Module, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
    """A policy's probabilities, values and next memory for arrays on the host, with no gradient."""
    device = device_of(policy)
    arrays = [observations, masks, memory] if memory.shape[1] else [observations, masks]
    with torch.inference_mode():
        logits, value, *next_memory = run_policy(policy, *(to_device(torch.from_numpy(one), device) for one in arrays))
        probabilities = logits.softmax(1)
        if device.type == "cpu":
            return Output(probabilities.numpy(), value.numpy(), next_memory[0].numpy() if next_memory else memory)
        # Each trip to the host waits for the GPU, so all outputs make it together.
        joined = torch.cat([probabilities, value[:, None], *next_memory], 1).cpu().numpy()
    actions = masks.shape[1]
    return Output(joined[:, :actions].copy(), joined[:, actions].copy(), joined[:, actions + 1 :].copy())


def device_of(policy: nn.Module) -> torch.device:
    return next((weight.device for weight in policy.parameters()), torch.device("cpu"))


def to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """From the host. A copy from pinned memory need not wait for the GPU, and torch reuses its pinned buffers."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


@contextmanager
def playing(*policies: nn.Module) -> Iterator[None]:
    """Put policies in evaluation mode for a while, so that dropout and batch norm act as they will in the bot."""
    training = [module for policy in policies for module in policy.modules() if module.training]
    for module in training:
        module.training = False
    try:
        yield
    finally:
        for module in training:
            module.training = True


def over_hands(network: nn.Module, observation: Tensor, mask: Tensor, step: Tensor) -> tuple[Tensor, Tensor]:
    """A recurrent network's logits [N, A] and values [N], with each seat's memory starting from zeros.

    A seat's decisions of a hand must be together and in order, so that `step` counts 0, 1, 2, ... along them.
    """
    if isinstance(network, RecurrentNetwork):
        return network.over_hands(observation, mask, step)  # This runs its GRU in one call.
    sequence = (step == 0).cumsum(0) - 1
    memory = torch.zeros(len(step), memory_size_of(network), device=step.device)
    by_step = step.argsort(stable=True)
    all_logits, all_values = [], []
    for rows in by_step.split(step.bincount().tolist()):
        logits, value, next_memory = network(observation[rows], mask[rows], memory[sequence[rows]])
        memory = memory.index_copy(0, sequence[rows], next_memory)
        all_logits.append(logits)
        all_values.append(value)
    in_order = by_step.argsort()
    return torch.cat(all_logits)[in_order], torch.cat(all_values)[in_order]
