"""Behaviour cloning: record a teacher, fit a network to its moves, and judge both exactly. Needs the extra `data`."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import torch
from torch import nn

import baraha
from baraha_training import export_policy

GAME = "1234-small"
TEACHER = "champion"
HANDS = 60_000
GRADIENT_STEPS = 3000


def read_choices(path):
    """The teacher's observations [N, D], masks [N, A] and actions [N], where it had more than one legal action."""
    table = pq.read_table(path, columns=["observation", "action_mask", "action"], filters=[("bot", "==", TEACHER)])
    observations = torch.tensor(np.stack(table["observation"].to_numpy()))
    masks = torch.tensor(np.stack(table["action_mask"].to_numpy())).bool()
    actions = torch.tensor(table["action"].to_numpy())
    has_choice = masks.sum(1) > 1
    return observations[has_choice], masks[has_choice], actions[has_choice]


def clone(observations, masks, actions):
    """A network from observations to logits, fitted by cross-entropy over the legal actions."""
    network = nn.Sequential(
        nn.Linear(observations.shape[1], 128),
        nn.LayerNorm(128),
        nn.ReLU(),
        nn.Linear(128, 128),
        nn.ReLU(),
        nn.Linear(128, masks.shape[1]),
    )
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, max_lr=0.005, total_steps=GRADIENT_STEPS)
    for _ in range(GRADIENT_STEPS):
        rows = torch.randint(len(actions), (256,))
        logits = network(observations[rows].float()).masked_fill(~masks[rows], -1e9)
        loss = nn.functional.cross_entropy(logits, actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    return network


if __name__ == "__main__":
    torch.manual_seed(0)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        # A best response steers into positions that good play avoids, so the teacher must be seen to answer bad moves.
        opponent = baraha.mixture([TEACHER, "random"])
        recording = baraha.record(GAME, [TEACHER, opponent], Path(folder, "hands.parquet"), hands=HANDS, seed=0)
        print(recording)

        student = export_policy(clone(*read_choices(recording.path)), Path(folder, "clone.onnx"), GAME)
        for name, bot in (("teacher", TEACHER), ("clone", student)):
            print(f"Exploitability of the {name}: {baraha.exploitability(GAME, bot).exploitability:.4f}")
