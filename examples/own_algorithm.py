"""An algorithm of your own: REINFORCE with a learned baseline. From this folder:

    baraha train 1234 --algo own_algorithm:Reinforce --set entropy=0.02 --out runs/reinforce

In a benchmark suite, it is an entry with `algo = "own_algorithm:Reinforce"`.
"""

from baraha_training import SelfPlay, SelfPlaySettings


class ReinforceSettings(SelfPlaySettings):
    """Each field can be given with --set or in a suite, and is checked against its type."""

    entropy: float = 0.01


class Reinforce(SelfPlay):
    """SelfPlay plays the hands and takes the gradient steps. Checkpoints, logs and export come with it."""

    Settings = ReinforceSettings

    def loss(self, batch, progress):
        """`batch` holds decisions of the present policy, and `progress` goes from 0 to 1 over the budget."""
        logits, value = self.network(batch.observation, batch.mask)
        log_policy = logits.log_softmax(1)
        taken = log_policy.gather(1, batch.action[:, None])[:, 0]

        # `outcome` is what the seat that made the decision was paid for the hand.
        gain = (taken * (batch.outcome - batch.value)).mean()
        entropy = -(logits.softmax(1) * log_policy).sum(1).mean()
        value_error = (value - batch.outcome).square().mean()

        loss = -gain - self.settings.entropy * (1 - progress) * entropy + 0.25 * value_error
        return loss, {"entropy": entropy, "value_error": value_error}
