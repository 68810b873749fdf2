"""Optimizers, and one gradient step that several processes may share."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from baraha_training.algorithms.muon import Muon
from baraha_training.algorithms.settings import SelfPlaySettings
from baraha_training.parallel.ranks import Ranks


def make_optimizer(network: nn.Module, settings: SelfPlaySettings) -> Optimizer:
    if settings.optimizer == "adam":
        return torch.optim.Adam(network.parameters(), settings.learning_rate, eps=settings.adam_epsilon, fused=True)
    muon = Muon(network, settings.learning_rate, settings.muon_weight_decay, settings.muon_momentum)
    for group in muon.param_groups:
        group["eps"] = settings.adam_epsilon
    return muon


def gradient_step(optimizer: Optimizer, max_gradient_norm: float, ranks: Ranks) -> None:
    """Average the gradients over the processes, clip their norm, and move the weights."""
    weights = [weight for group in optimizer.param_groups for weight in group["params"] if weight.requires_grad]
    if ranks.size > 1:
        _average_gradients(weights, ranks)
    nn.utils.clip_grad_norm_(weights, max_gradient_norm, foreach=True)
    optimizer.step()


def _average_gradients(weights: Sequence[Tensor], ranks: Ranks) -> None:
    """They travel as one flat tensor, because a message costs far more than its length does."""
    gradients = [torch.zeros_like(weight) if weight.grad is None else weight.grad for weight in weights]
    mean = ranks.sum(torch.cat([gradient.flatten() for gradient in gradients])) / ranks.size
    for weight, part in zip(weights, mean.split([weight.numel() for weight in weights]), strict=True):
        weight.grad = part.view_as(weight)


def mean_metrics(logged: Sequence[Mapping[str, Tensor]]) -> dict[str, float]:
    """The mean of each metric over the minibatches that logged it. They come back from a GPU in one trip."""
    by_name: dict[str, list[Tensor]] = {}
    for metrics in logged:
        for name, value in metrics.items():
            by_name.setdefault(name, []).append(torch.as_tensor(value).detach().float())
    if not by_name:
        return {}
    means = [torch.stack(values).mean() for values in by_name.values()]
    return dict(zip(by_name, torch.stack([mean.to(means[0].device) for mean in means]).tolist(), strict=True))
