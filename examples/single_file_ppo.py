"""PPO in one file, in CleanRL's manner: your own network, loop and loss, with `collect` playing the hands.

python examples/single_file_ppo.py --steps 1000000 --out runs/single-file.onnx
"""

import argparse
import tempfile
from pathlib import Path

import torch
from torch import Tensor, nn

import baraha
from baraha_training import collect, export_policy

GAME, PLAYERS = "1234", 2
BATCH, MINIBATCH, EPOCHS = 8192, 512, 2
LEARNING_RATE, MAX_GRADIENT_NORM = 2e-3, 0.5
GAE_LAMBDA, CLIP, ENTROPY_WEIGHT, VALUE_WEIGHT = 0.8, 0.2, 0.03, 1.0


class Agent(nn.Module):
    def __init__(self, observation_size: int, num_actions: int) -> None:
        super().__init__()
        self.body = nn.Sequential(nn.Linear(observation_size, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor = nn.Linear(128, num_actions)
        self.critic = nn.Linear(128, 1)

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """From int8 observations [B, D] and masks [B, A] to masked logits [B, A] and values [B]."""
        hidden = self.body(observation.float().log1p())  # Most entries are 0 or 1, and a few are counts.
        return self.actor(hidden).masked_fill(mask == 0, -1e9), self.critic(hidden)[:, 0]


def learn(steps: int, seed: int) -> Agent:
    torch.manual_seed(seed)
    tables = baraha.batch(GAME, 1, PLAYERS)
    agent = Agent(tables.observation_size, tables.num_actions)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-5)

    updates = max(1, steps // BATCH)
    for update in range(updates):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - update / updates)

        # The agent holds every seat. Each row is one decision, with the return of the seat that made it.
        experience = collect(GAME, agent, BATCH, players=PLAYERS, gae_lambda=GAE_LAMBDA, seed=seed * updates + update)

        for _ in range(EPOCHS):
            for batch in experience.minibatches(MINIBATCH):
                logits, value = agent(batch.observation, batch.mask)
                policy = torch.distributions.Categorical(logits=logits, validate_args=False)
                log_ratio = policy.log_prob(batch.action) - batch.log_probability
                ratio = log_ratio.exp()

                advantage = batch.target - batch.value
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                policy_loss = -torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
                value_loss = (value - batch.target).square().mean()
                entropy = policy.entropy().mean()
                loss = policy_loss + VALUE_WEIGHT * value_loss - ENTROPY_WEIGHT * entropy

                optimizer.zero_grad()
                loss.backward()
                nn.utils.clip_grad_norm_(agent.parameters(), MAX_GRADIENT_NORM)
                optimizer.step()

        if update % 10 == 0:
            approx_kl = (ratio - 1 - log_ratio).mean()
            print(f"update {update}: entropy {entropy:.3f}, value loss {value_loss:.3f}, approx KL {approx_kl:.4f}")
    return agent


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=500_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="where to keep the bot file")
    arguments = parser.parse_args()
    if arguments.out and arguments.out.exists():
        parser.error(f"{arguments.out} already exists")

    with tempfile.TemporaryDirectory() as folder:
        agent = learn(arguments.steps, arguments.seed)
        bot = export_policy(agent, arguments.out or Path(folder, "single-file.onnx"), GAME, PLAYERS)
        print(baraha.evaluate(GAME, [bot, "greedy"], PLAYERS, hands=10_000))
