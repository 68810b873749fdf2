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
    is_used = gradients[0].new_tensor([weight.grad is not None for weight in weights])
    mean = ranks.sum(torch.cat([*(gradient.flatten() for gradient in gradients), is_used])) / ranks.size
    *parts, is_used = mean.split([*(weight.numel() for weight in weights), len(weights)])
    for index, (weight, part) in enumerate(zip(weights, parts, strict=True)):
        # A weight that no process used keeps no gradient, so that the optimizer leaves it alone.
        if weight.grad is not None or is_used[index]:
            weight.grad = part.view_as(weight)


def mean_metrics(logged: Sequence[Mapping[str, Tensor]], ranks: Ranks) -> dict[str, float]:
    """The mean of each metric over the minibatches that logged it, and then over the processes."""
    names = list(dict.fromkeys(name for metrics in logged for name in metrics))
    means = [
        torch.stack([torch.as_tensor(metrics[name]).detach().float() for metrics in logged if name in metrics]).mean()
        for name in names
    ]
    # They come back from a GPU in one trip.
    values = torch.stack([mean.to(means[0].device) for mean in means]).tolist() if means else []
    return ranks.mean_by_name(dict(zip(names, values, strict=True)))
