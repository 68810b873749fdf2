"""A user's own MaskablePPO model as a bot file."""

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import baraha
from baraha_app.cli import main
from baraha_training.sb3 import ScaledFeatures, export_bot, vec_env
from runs import run_command


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["export", *map(str, arguments)])
    return stop.value.code, capsys.readouterr()


def opinionated(env, policy="MlpPolicy", **policy_kwargs):
    model = MaskablePPO(policy, env, n_steps=32, batch_size=32, policy_kwargs=policy_kwargs, seed=0)
    torch.nn.init.normal_(model.policy.action_net.weight, std=0.3)
    return model


def assert_plays_alike(model, bot, game, as_input=lambda observations, masks: observations):
    tables = baraha.batch(game, 1000, seed=7)
    tables.reset()
    step = [tables.step(tables.sample()) for _ in range(4)][-1]
    observations, masks = step.observation[:, 0], step.action_mask[:, 0]
    seen = model.policy.obs_to_tensor(as_input(observations, masks))[0]
    expected = model.policy.get_distribution(seen, masks).distribution.probs.detach().numpy()
    probabilities = bot.probabilities(observations, masks)
    assert np.abs(probabilities - expected).max() < 1e-4
    assert not probabilities[masks == 0].any()


@pytest.mark.parametrize(
    ("game", "policy_kwargs"),
    [("1234", {}), ("123pass", {"features_extractor_class": ScaledFeatures, "share_features_extractor": False})],
)
def test_a_zip_becomes_a_bot_that_plays_as_the_model_does(game, policy_kwargs, tmp_path, capsys):
    model = opinionated(vec_env(game, 2), **policy_kwargs)
    model.save(tmp_path / "model.zip")
    assert command(capsys, tmp_path / "model.zip", "--out", tmp_path / "bot.onnx", "--players", "3-5")[0] == 0
    bot = baraha.load_bot(tmp_path / "bot.onnx", game)
    assert bot.info.players == [3, 4, 5]
    assert_plays_alike(model, bot, game)


def test_a_model_may_see_pettingzoo_s_dict(tmp_path):
    env = baraha.gym_env("1234")
    env.observation_space = baraha.env("1234").observation_space("player_0")
    model = opinionated(env, "MultiInputPolicy")
    export_bot(model, tmp_path / "bot.onnx")
    bot = baraha.load_bot(tmp_path / "bot.onnx", "1234")
    assert_plays_alike(model, bot, "1234", lambda seen, masks: {"observation": seen, "action_mask": masks})


def test_a_model_that_needs_vec_normalize_is_refused(tmp_path):
    with pytest.raises(baraha.BarahaError, match="VecNormalize"):
        export_bot(opinionated(VecNormalize(vec_env("1234", 2))), tmp_path / "bot.onnx")


def test_mistakes_get_one_line_and_lose_nothing(tmp_path, capsys):
    model, out = tmp_path / "model.zip", tmp_path / "bot.onnx"
    opinionated(vec_env("1234", 2)).save(model)
    opinionated(gymnasium.make("CartPole-v1")).save(tmp_path / "pole.zip")
    PPO("MlpPolicy", baraha.gym_env("1234")).save(tmp_path / "unmasked.zip")
    saved = model.read_bytes()
    (tmp_path / "cut.zip").write_bytes(saved[:5000])
    for arguments, cause in [
        ((tmp_path / "pole.zip", "--out", out), "observations of shape (4,)"),
        ((tmp_path / "unmasked.zip", "--out", out), "as a MaskablePPO model"),
        ((tmp_path / "cut.zip", "--out", out), "cut off"),
        ((tmp_path / "absent.zip", "--out", out), "absent.zip"),
        ((model, "--out", out, "--game", "123pass"), "123pass has"),
        ((model, "--out", out, "--players", "9"), "from 2 to 5"),
        ((model, "--out", model), "already exists"),
        ((model, "--out", model, "--overwrite"), "would be lost"),
        ((model, "--out", tmp_path), "is a folder"),
    ]:
        status, printed = command(capsys, *arguments)
        assert (status, len(printed.err.splitlines())) == (2, 1)
        assert cause in printed.err
    assert model.read_bytes() == saved
    assert not out.exists()


def test_the_help_warns_of_pickle(capsys):
    assert "runs pickle" in " ".join(command(capsys, "--help")[1].out.split())


@pytest.mark.parametrize("make", [baraha.gym_env, lambda *args, **keys: vec_env(*args, num_envs=2, **keys)])
def test_the_table_that_a_model_trained_at_is_recorded(make, tmp_path):
    export_bot(opinionated(make("123pass", num_players=7, attention=False)), tmp_path / "bot.onnx")
    info = baraha.load_bot(tmp_path / "bot.onnx", "123pass", num_players=7, attention=False).info
    assert (info.players, info.options["attention"]) == ([7], False)


def briefly_trained(env, policy="MlpPolicy", **keywords):
    return MaskablePPO(policy, env, n_steps=4, batch_size=16, n_epochs=1, seed=0, **keywords).learn(16)


def test_a_zip_of_a_model_that_trained_on_normalised_observations_is_refused(tmp_path, capsys):
    briefly_trained(VecNormalize(vec_env("1234", 4, seed=0))).save(tmp_path / "model.zip")
    assert run_command("export --out", tmp_path / "bot.onnx", tmp_path / "model.zip") == 2
    assert "changed observations" in capsys.readouterr().err
    assert not (tmp_path / "bot.onnx").exists()


def test_normalised_rewards_alone_do_no_harm(tmp_path):
    export_bot(briefly_trained(VecNormalize(vec_env("1234", 4, 3, seed=0), norm_obs=False)), tmp_path / "bot.onnx")
    assert baraha.load_bot(tmp_path / "bot.onnx", "1234", 3).info.players == [3]


def test_a_policy_whose_distribution_is_not_that_of_its_layers_is_refused(tmp_path):
    class Sharp(MaskableActorCriticPolicy):
        def _get_action_dist_from_latent(self, latent):
            return self.action_dist.proba_distribution(action_logits=100 * self.action_net(latent))

    with pytest.raises(baraha.BarahaError, match="differs from the policy"):
        export_bot(briefly_trained(vec_env("1234", 4, seed=0), Sharp), tmp_path / "bot.onnx")


def test_scaled_features_leave_unbounded_values_as_they_are():
    with pytest.warns(UserWarning, match="no upper bound"):
        features = ScaledFeatures(gymnasium.spaces.Box(np.float32([0, -np.inf]), np.float32([4, np.inf])))
    assert features(torch.tensor([[2.0, 3.0]])).tolist() == [[0.5, 3.0]]


@pytest.mark.parametrize("name", ["opponents", "seat", "attention", "render_mode"])
def test_a_setter_that_would_change_nothing_is_refused(name):
    with pytest.raises(baraha.BarahaError, match=name):
        vec_env("123pass", 2).set_attr(name, "random")
