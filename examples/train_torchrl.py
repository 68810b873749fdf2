"""Train TorchRL's PPO against three random bots at 1234, on the native vector environment."""

import gymnasium
import torch
from scoring import report
from tensordict import TensorDict
from tensordict.nn import TensorDictModule, TensorDictSequential
from torchrl.collectors import Collector
from torchrl.data import Binary
from torchrl.envs import GymWrapper, default_info_dict_reader
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

TABLES = 256

# TorchRL deals finished tables again itself, and takes the mask from the infos.
tables = gymnasium.make_vec(
    "baraha:baraha/1234-v0", TABLES, opponents="random", on_illegal="raise", autoreset_mode="Disabled"
)
high, actions = torch.tensor(tables.single_observation_space.high), int(tables.single_action_space.n)
env = GymWrapper(tables, categorical_action_encoding=True)
mask_spec = Binary(shape=(TABLES, actions), dtype=torch.int8)
env.set_info_dict_reader(default_info_dict_reader(["action_mask"], spec={"action_mask": mask_spec}))
env.set_seed(0)
torch.manual_seed(0)


class ScaledMLP(MLP):
    def __init__(self, outputs):
        super().__init__(len(high), outputs, num_cells=[128, 128], activation_class=torch.nn.ReLU)

    def forward(self, observation):
        return super().forward(observation / high)


actor = ProbabilisticActor(
    TensorDictSequential(
        TensorDictModule(ScaledMLP(actions), in_keys=["observation"], out_keys=["logits"]),
        TensorDictModule(lambda mask: mask.bool(), in_keys=["action_mask"], out_keys=["mask"]),
    ),
    in_keys=["logits", "mask"],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = ValueOperator(ScaledMLP(1), in_keys=["observation"])
advantage = GAE(gamma=1.0, lmbda=0.8, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), 2e-3)

frames = TABLES * 32
collector = Collector(
    env, actor, frames_per_batch=frames, total_frames=30 * frames, auto_register_policy_transforms=False
)
for experience in collector:
    with torch.no_grad():
        experience = advantage(experience).reshape(-1)
    for _ in range(2):
        for rows in torch.randperm(len(experience)).split(1024):
            losses = ppo(experience[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()


@torch.no_grad()
def act_batch(observations, masks):
    seen = TensorDict({"observation": observations, "action_mask": masks}, [len(masks)])
    return actor.get_dist(seen).mode.numpy()


report("TorchRL's PPO", act_batch)
