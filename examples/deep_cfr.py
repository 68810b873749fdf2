"""Deep CFR with external sampling (Brown et al. 2019), as an `Algorithm` of your own that branches on a batch.

Run this file to train it on `1234-small` and print its exact exploitability. Or, from this folder:

    baraha train 1234-small --algo deep_cfr:DeepCFR --steps 3e5 --out runs/deep-cfr

It runs on the CPU, for games of turns at two seats that are small enough to traverse. Unlike the paper, it has one
network for both seats, since observations are told from the seat's own side, and it trains its networks on from one
iteration to the next.
"""

import tempfile

import numpy as np
import torch
from torch import nn

import baraha
from baraha_training import Algorithm, Update, train


class Network(nn.Module):
    """From observations int8 [B, D] to a number for each action [B, A]: regrets, or the logits of a policy."""

    def __init__(self, tables, width):
        super().__init__()
        self.register_buffer("high", torch.tensor(tables.single_observation_space.high).clamp(min=1).float())
        self.layers = nn.Sequential(
            nn.Linear(tables.observation_size, width),
            nn.LayerNorm(width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
            nn.Linear(width, tables.num_actions),
        )

    def forward(self, observations, masks):
        return self.layers(observations / self.high.sqrt())


class Reservoir(nn.Module):
    """A uniform sample of all the rows that were ever added. It is a module so that checkpoints hold it."""

    def __init__(self, tables, capacity):
        super().__init__()
        self.register_buffer("observations", torch.zeros(capacity, tables.observation_size, dtype=torch.int8))
        self.register_buffer("masks", torch.zeros(capacity, tables.num_actions, dtype=torch.bool))
        self.register_buffer("targets", torch.zeros(capacity, tables.num_actions, dtype=torch.float16))
        self.register_buffer("iterations", torch.zeros(capacity))
        self.register_buffer("seen", torch.tensor(0))

    def add(self, observations, masks, targets, iteration):
        capacity = len(self.iterations)
        numbers = self.seen + torch.arange(len(targets))
        slots = torch.where(numbers < capacity, numbers, (torch.rand(len(numbers)) * (numbers + 1)).long())
        kept = slots < capacity
        slots = slots[kept]
        self.observations[slots] = observations[kept]
        self.masks[slots] = masks[kept]
        self.targets[slots] = targets[kept].half()
        self.iterations[slots] = iteration
        self.seen += len(targets)

    def sample(self, size):
        """Observations, masks, targets, and weights in proportion to each row's iteration, as in linear CFR."""
        rows = torch.randint(min(int(self.seen), len(self.iterations)), (size,))
        weights = self.iterations[rows] / self.iterations[rows].mean()
        return self.observations[rows], self.masks[rows], self.targets[rows].float(), weights


def regret_matching(regrets, masks):
    """Probabilities [B, A] in proportion to the positive regrets. Where none is positive, the best legal action."""
    positive = regrets.clamp(min=0) * masks
    total = positive.sum(1, keepdim=True)
    best = nn.functional.one_hot(regrets.masked_fill(~masks, -torch.inf).argmax(1), masks.shape[1])
    return torch.where(total > 0, positive / total, best)


class DeepCFR(Algorithm):
    class Settings(Algorithm.Settings):
        traversals: int = 256  # deals in each iteration
        gradient_steps: int = 60  # for each network in each iteration
        minibatch: int = 256
        memory: int = 100_000  # rows in each reservoir
        width: int = 64
        learning_rate: float = 0.005

    def __init__(self, task, settings):
        super().__init__(task, settings)
        if task.game.simultaneous or set(task.players) != {2}:
            raise baraha.BarahaError("DeepCFR is for games of turns at two seats")
        self.tables = baraha.batch(task.game, settings.traversals, 2, autoreset=False, **task.options)
        self.regrets = Network(self.tables, settings.width)
        self.policy = Network(self.tables, settings.width)  # the average strategy, which becomes the bot
        self.regret_memory = Reservoir(self.tables, settings.memory)
        self.strategy_memory = Reservoir(self.tables, settings.memory)
        self.parts = nn.ModuleList([self.regrets, self.policy, self.regret_memory, self.strategy_memory])
        self.optimizer = torch.optim.Adam(self.parts.parameters())

    def update(self, number, progress):
        """One iteration of CFR: traverse some deals, and fit both networks to their memories."""
        self.steps_played = 0
        self.tables.reset(seed=int(torch.randint(2**62, ())))  # The run seeds torch, so this resumes exactly.
        traversers = np.arange(self.tables.num_tables) % 2
        self.traverse(self.tables, traversers, iteration=number + 1)

        self.optimizer.param_groups[0]["lr"] = self.settings.learning_rate * (1 - 0.9 * progress)
        for _ in range(self.settings.gradient_steps):
            observations, masks, regrets, weights = self.regret_memory.sample(self.settings.minibatch)
            errors = (self.regrets(observations, masks) - regrets) * masks
            regret_loss = (weights * errors.square().sum(1)).mean()

            observations, masks, strategy, weights = self.strategy_memory.sample(self.settings.minibatch)
            logits = self.policy(observations, masks).masked_fill(~masks, -1e9)
            policy_loss = (weights * nn.functional.cross_entropy(logits, strategy, reduction="none")).mean()

            self.optimizer.zero_grad()
            (regret_loss + policy_loss).backward()
            self.optimizer.step()
        return Update(self.steps_played, {"regret_loss": regret_loss.item(), "policy_loss": policy_loss.item()})

    @torch.no_grad()
    def traverse(self, tables, traversers, iteration):
        """The value [T] of each table to its traverser, who tries every action while the others sample one.

        Each call takes all the tables one level down their trees, as one batch.
        """
        step = tables.current()
        values = torch.from_numpy(step.reward[np.arange(tables.num_tables), traversers])
        playing = np.flatnonzero(~step.done)
        if not len(playing):
            return values
        observations = torch.from_numpy(step.observation[playing, 0])
        masks = torch.from_numpy(step.action_mask[playing, 0]).bool()
        is_traverser = torch.from_numpy(step.seat[playing, 0] == traversers[playing])
        strategy = regret_matching(self.regrets(observations, masks), masks)

        # Make a copy of a table for each action that is followed from it.
        sampled = nn.functional.one_hot(torch.multinomial(strategy, 1)[:, 0], tables.num_actions).bool()
        parents, actions = torch.where(is_traverser[:, None], masks, sampled).numpy().nonzero()
        children = tables.take(playing[parents])
        children.step(actions[:, None])
        self.steps_played += len(actions)  # A budget in steps counts every action in every branch.
        action_values = torch.zeros_like(strategy)
        action_values[parents, actions] = self.traverse(children, traversers[playing[parents]], iteration)
        values[playing] = (torch.where(is_traverser[:, None], strategy, sampled) * action_values).sum(1)

        has_choice = masks.sum(1) > 1
        own, others = has_choice & is_traverser, has_choice & ~is_traverser
        regrets = action_values - values[playing, None]
        self.regret_memory.add(observations[own], masks[own], regrets[own], iteration)
        self.strategy_memory.add(observations[others], masks[others], strategy[others], iteration)
        return values

    def state_dict(self):
        return {"parts": self.parts.state_dict(), "optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, state):
        self.parts.load_state_dict(state["parts"])
        self.optimizer.load_state_dict(state["optimizer"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run = train("1234-small", folder, algo=DeepCFR, steps=300_000, threads=1, device="cpu", curve_points=0)
        exact = baraha.exploitability("1234-small", run.bot)
    print(f"Exploitability on 1234-small: {exact.exploitability:.4f}")
    raise SystemExit("It should be below 0.05" if exact.exploitability >= 0.05 else 0)
