"""From a network to a bot file."""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch

import baraha
from baraha.errors import BarahaError
from baraha_training import export_policy
from baraha_training.bot_files import load_weights
from baraha_training.run.learner import Learner
from runs import decisions, outputs, tiny_recipe, train


def opinionated(game, network, **keys):
    """A new network is nearly uniform, which would hide a faulty export."""
    learning = Learner(tiny_recipe(game, {"network": network, "width": 32, "precision": "float32"}, **keys), "cpu")
    generator = torch.Generator().manual_seed(0)
    for weights in learning.algorithm.policy.parameters():
        weights.data.normal_(0, 0.3, generator=generator)
    return learning


@pytest.mark.parametrize(
    ("game", "network", "players"),
    [
        ("1234", "plays", 2),
        ("1234", "flat", 5),
        ("123pass", "sets", 13),
        ("123pass", "rhythm", 4),
        ("123pass", "flat", 3),
    ],
)
def test_one_file_plays_as_the_network_does_at_any_batch_size(game, network, players, tmp_path):
    learning, path = opinionated(game, network), tmp_path / "bot.onnx"
    learning.export(path)
    assert list(tmp_path.iterdir()) == [path]
    for folder in (tmp_path, Path(baraha.__file__).parents[2], sys.prefix, "site-packages", ".py"):
        assert str(folder).encode() not in path.read_bytes()

    observations, masks = decisions(game, players, tables=40, steps=25)
    expected, expected_values = outputs(learning.algorithm.policy, observations, masks)
    assert abs(expected - masks / masks.sum(axis=1, keepdims=True)).max() > 0.2
    session = onnxruntime.InferenceSession(path)
    for rows in (1, 2, 3, 1000):
        chances, values = session.run(None, {"observation": observations[:rows], "action_mask": masks[:rows]})
        assert (chances.dtype, chances.shape, values.shape) == (np.float32, masks[:rows].shape, (rows,))
        assert abs(chances - expected[:rows]).max() <= 1e-4
        assert np.allclose(values, expected_values[:rows], atol=1e-3)
        assert not chances[masks[:rows] == 0].any()
    assert baraha.load_bot(path, game).act_batch(observations[:0], masks[:0]).shape == (0,)

    blank = Learner(learning.recipe, "cpu").algorithm.policy
    load_weights(blank, path)
    torch.testing.assert_close(blank.state_dict(), learning.algorithm.policy.state_dict(), rtol=0, atol=0)


def test_the_file_says_how_it_was_made(tmp_path):
    recipe = tiny_recipe("123pass", players="5,3,5", seed=7, options={"attention": False})
    Learner(recipe, "cpu").export(tmp_path / "bot.onnx")
    info = baraha.load_bot(tmp_path / "bot.onnx", "123pass", 3).info
    assert (info.game, info.players) == ("123pass-v0", [3, 5])
    assert (info.options["attention"], info.options["max_passes"]) == (False, None)
    assert (info.made["algo"], info.made["seed"], info.made["settings"]["width"]) == ("ppo", 7, 16)


def test_a_checkpoint_exports_without_its_opponents_and_names_no_folder(tmp_path):
    rival = tmp_path / "rival.onnx"
    Learner(tiny_recipe(), "cpu").export(rival)
    train(tiny_recipe(settings={"opponents": {str(rival): 1, "past": 1}}, steps=1), tmp_path / "run")
    rival.unlink()
    export_policy(tmp_path / "run", tmp_path / "again.onnx")
    assert (tmp_path / "again.onnx").read_bytes() == (tmp_path / "run/bot.onnx").read_bytes()
    opponents = baraha.load_bot(tmp_path / "again.onnx", "1234").info.made["settings"]["opponents"]
    assert opponents == {"rival.onnx": 1, "past": 1}


class OnlyForSmallBatches(torch.nn.Module):
    """Tracing keeps just the branch that it took."""

    def forward(self, observation, mask):
        logits = mask.float().cumsum(1)
        return logits if len(mask) < 10 else -logits, observation.float().sum(1)


def test_a_file_that_differs_from_its_policy_is_not_written(tmp_path):
    learning = Learner(tiny_recipe(), "cpu")
    learning.algorithm.policy = OnlyForSmallBatches()
    with pytest.raises(BarahaError, match=r"differs from the policy|cannot be exported"):
        learning.export(tmp_path / "bot.onnx")
    assert not list(tmp_path.iterdir())
