"""Averaging a network's weights late in a run.

In self-play a policy tends to oscillate around a mixed equilibrium, and its mean is closer than any one iterate.
"""

from torch import nn
from torch.optim.swa_utils import AveragedModel


class WeightAverage(AveragedModel):
    """`module` has the network's own weights until the last `share` of the budget, and from then on their mean."""

    def __init__(self, network: nn.Module, share: float) -> None:
        super().__init__(network)
        self.share = share

    def follow(self, network: nn.Module, progress: float) -> None:
        """Take in the weights after an update that began at `progress`."""
        if progress < 1 - self.share:
            self.get_buffer("n_averaged").zero_()
        self.update_parameters(network)
