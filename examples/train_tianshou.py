"""Train Tianshou's DQN against three random bots at 1234. Its DQN obeys action masks; its PPO does not."""

import gymnasium
import numpy as np
import torch
from scoring import report
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Batch, Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import baraha

TABLES = 16


class WithMask(gymnasium.ObservationWrapper):
    """Tianshou reads the mask from the observation. The values are scaled to lie from 0 to 1."""

    def observation(self, observation):
        return with_mask(observation, self.env.action_masks())


def with_mask(observation, mask):
    return {"obs": observation / high, "mask": mask.astype(bool)}


def make_env():
    return WithMask(baraha.gym_env("1234", opponents="random", on_illegal="raise"))


env = make_env()
high = env.observation_space.high.astype(np.float32)
envs = DummyVectorEnv([make_env] * TABLES)
np.random.seed(0)
torch.manual_seed(0)

network = Net(state_shape=len(high), action_shape=int(env.action_space.n), hidden_sizes=[128, 128])
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.1)
dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=5e-4), n_step_return_horizon=3, target_update_freq=100)
collector = Collector(dqn, envs, VectorReplayBuffer(50_000, TABLES), exploration_noise=True)
envs.reset(seed=0)
dqn.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=30_000,
        collection_step_num_env_steps=320,
        update_step_num_gradient_steps_per_sample=0.025,
        batch_size=256,
        show_progress=False,
        verbose=False,
    )
)

with torch.no_grad():
    report("Tianshou's DQN", lambda *seen: policy(Batch(obs=with_mask(*seen), info={})).act)
