"""Action values from a network's outputs, and the epsilon-greedy policy over them, for DMC and NFSP."""

from torch import Tensor, nn

from baraha_training.networks.network import Network, masked, memory_size_of


def action_values(logits: Tensor, value: Tensor) -> Tensor:
    """Q [B, A], as in a duelling network: the value [B] is common to a position's actions, so all train it."""
    return value[:, None] + logits


class EpsilonGreedy(nn.Module):
    """The policy that takes the action of the highest value, or with probability `epsilon` any legal one.

    Actions whose values are within about `tie` share the choice. With a plain argmax, rounding would break ties, and a
    bot file would play differently from one runtime to the next.
    """

    def __init__(self, network: nn.Module, tie: float, epsilon: float = 0.0) -> None:
        super().__init__()
        self.network = network
        self.tie = tie
        self.epsilon = epsilon
        self.memory_size = memory_size_of(network)
        self.graph_is_fixed = isinstance(network, Network)

    def forward(self, observation: Tensor, mask: Tensor, *memory: Tensor) -> tuple[Tensor, ...]:
        """Logits [B, A] and the best action's value [B], and then the next memory if the network has one."""
        logits, value, *next_memory = self.network(observation, mask, *memory)
        values = action_values(logits, value)
        best = values.amax(1)
        logits = (values - best[:, None]) / self.tie
        if self.epsilon:
            uniform = mask / mask.sum(1, keepdim=True)
            logits = ((1 - self.epsilon) * logits.softmax(1) + self.epsilon * uniform).log()
        return masked(logits, mask), best, *next_memory

    def extra_repr(self) -> str:
        """Exported graphs are kept by their module's description, so it must give every constant."""
        return f"tie={self.tie}, epsilon={self.epsilon}"
