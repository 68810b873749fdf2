"""Tiny training runs, real decisions and the command line, for the tests of training, bots and commands."""

import numpy as np
import pytest

import baraha
import baraha_training
from baraha_app.cli import main
from baraha_training.networks.running import evaluate
from baraha_training.run.recipe import Recipe

TINY = {"network": "flat", "width": 16, "batch": 256, "minibatch": 128}


def tiny_recipe(game="1234", settings=None, **keys):
    keys = {"steps": 1500, "threads": 1, "curve_points": 0, **keys}
    return Recipe(game=game, settings=TINY | (settings or {}), **keys)


def train(recipe, folder, **more):
    return baraha_training.train(out=folder, **recipe.model_dump(exclude_unset=True), **more)


def decisions(game, num_players=4, tables=16, steps=8, **options):
    """Observations [B, D] and masks [B, A] from random play."""
    batch = baraha.batch(game, tables, num_players, seed=11, **options)
    seen = [batch.reset(), *(batch.step(batch.sample()) for _ in range(steps - 1))]
    observations = np.concatenate([step.observation[:, 0] for step in seen])
    return observations, np.concatenate([step.action_mask[:, 0] for step in seen])


def run_command(line, *more):
    """The exit status."""
    with pytest.raises(SystemExit) as stopped:
        main([*line.split(), *map(str, more)])
    return stopped.value.code


def outputs(policy, observations, masks):
    """The probabilities and values of a torch policy that has no memory."""
    return evaluate(policy, observations, masks, np.zeros((len(masks), 0), np.float32))[:2]
