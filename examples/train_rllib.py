"""Train RLlib's PPO against three random bots at 1234."""

import os
from pathlib import Path

# Keep Ray to this machine: on the loopback address, with no usage reports, and with a home folder for its results.
# Unless it finds a cluster's description there, Ray asks the clouds' metadata servers where it is running.
home = Path("runs/rllib-example").resolve()
home.mkdir(parents=True, exist_ok=True)
(home / "ray_bootstrap_config.yaml").write_text("{}")
os.environ.update(HOME=str(home), USERPROFILE=str(home))
os.environ.update(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0", RAY_USAGE_STATS_ENABLED="0")

# ruff: noqa: E402 (Ray reads these settings as it is imported.)
import gymnasium
import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from scoring import report
from torch import nn

import baraha

HIGH = baraha.gym_env("1234").observation_space.high.astype(np.float32)


def with_mask(observation, mask):
    """RLlib shows a module only the observation, so the mask rides at its end."""
    return np.concatenate([observation / HIGH, mask], axis=-1)


class Table(gymnasium.ObservationWrapper):
    def __init__(self, config=None):
        super().__init__(baraha.gym_env("1234", opponents="random", on_illegal="raise"))
        self.observation_space = gymnasium.spaces.Box(0, 1, (len(HIGH) + self.action_space.n,))

    def observation(self, observation):
        return with_mask(observation, self.env.action_masks())


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self):
        self.body = nn.Sequential(nn.Linear(len(HIGH), 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU())
        self.actor, self.critic = nn.Linear(128, self.action_space.n), nn.Linear(128, 1)

    def _forward(self, batch, **kwargs):
        observation, mask = batch[Columns.OBS].tensor_split([len(HIGH)], dim=-1)
        return {Columns.ACTION_DIST_INPUTS: self.actor(self.body(observation)).masked_fill(mask == 0, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(self.body(batch[Columns.OBS][..., : len(HIGH)])).squeeze(-1)


ray.init(address="local", num_cpus=1, include_dashboard=False)
ppo = (
    PPOConfig()
    .environment(Table, disable_env_checking=True)  # Its check plays without the mask.
    .env_runners(num_env_runners=0, num_envs_per_env_runner=32)
    .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
    .training(train_batch_size_per_learner=2048, minibatch_size=256, num_epochs=3, lr=1e-3, gamma=1.0, lambda_=0.8)
    .debugging(seed=0)
    .build_algo()
)
for _ in range(20):
    ppo.train()


@torch.no_grad()
def act_batch(observations, masks):
    seen = {Columns.OBS: torch.from_numpy(with_mask(observations, masks))}
    return ppo.get_module().forward_inference(seen)[Columns.ACTION_DIST_INPUTS].argmax(-1).numpy()


report("RLlib's PPO", act_batch)
ppo.stop()
