"""A study from Python: objects in place of specs, callbacks, threads, and what an algorithm can ask for."""

import json

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from torch import nn

import baraha
from baraha import BarahaError
from baraha_training import PPO, export_policy, run_benchmark, train
from baraha_training.run import folder as run_folder
from baraha_training.run.learner import Learner
from learners import Counter
from runs import TINY, decisions, run_command, tiny_recipe

SMALL = {"players": 2, "steps": 1000, "threads": 1, "curve_points": 0, "settings": TINY}
CURVED = SMALL | {"curve_points": 4, "curve_hands": 100}


class Capitals(PPO):
    class Settings(PPO.Settings):
        K: int = 1
        k: int = 2
        Beta: float = 0.5


def weights_of(run):
    return run_folder.load_checkpoint(run.folder).state["network"]


def test_a_callback_gets_each_point_and_can_stop_the_run(tmp_path):
    points = []
    run = train("1234", tmp_path, **CURVED, callback=lambda point: points.append(point) or len(points) < 2)
    assert (run.curve, run.finished) == (points, False)
    assert baraha.load_bot(run.bot, "1234", 2).info.made["decisions"] == points[1]["decisions"] < 1000
    assert train("1234", tmp_path, resume=True).finished


def test_a_run_s_files_agree_when_a_callback_raises_in_a_resumed_run(tmp_path):
    def prune(point):
        raise LookupError

    first = train("1234", tmp_path, **CURVED, callback=lambda point: not point["decisions"])
    with pytest.raises(LookupError):
        train("1234", tmp_path, resume=True, callback=prune)
    recorded = json.loads((tmp_path / "run.json").read_text())["progress"]["decisions"]
    assert baraha.load_bot(first.bot, "1234", 2).info.made["decisions"] == recorded > first.decisions
    assert run_folder.load_checkpoint(tmp_path).progress.decisions == recorded


def test_a_class_and_bot_objects_serve_as_specs(tmp_path):
    class Local(PPO):
        pass

    opponents = {Counter(): 1, baraha.mixture(["greedy", "random"]): 1}
    keys = SMALL | {"algo": Local, "settings": TINY | {"opponents": opponents, "gae_lambda": 0.5}}
    run = train("1234", tmp_path, **keys)
    assert run.recipe["settings"]["gae_lambda"] == 0.5
    assert train("1234", tmp_path, **keys | {"steps": 2000}, resume=True).decisions > run.decisions
    with pytest.raises(BarahaError, match="given from Python"):
        train("1234", tmp_path, algo=Local, resume=True)


def test_settings_keep_their_letter_case(tmp_path):
    run = train("1234", tmp_path, algo=Capitals, **SMALL | {"settings": TINY | {"K": 7, "beta": 0.1}})
    assert [run.recipe["settings"][name] for name in ("K", "k", "Beta")] == [7, 2, 0.1]
    assert train("1234", tmp_path, steps=1500, resume=True).decisions > run.decisions
    assert run_command("export --out", tmp_path / "again.onnx", tmp_path) == 0


def test_a_run_is_scored_at_other_sizes_and_logs_its_settings(tmp_path):
    run = train("1234", tmp_path, **CURVED, curve_players="3,5", curve_against="random")
    assert run.curve[0]["share"] == pytest.approx((run.curve[0]["share_3"] + run.curve[0]["share_5"]) / 2)
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    row = metadata.parse_session_start_info_plugin_data(
        logged.PluginTagToContent("hparams")[metadata.SESSION_START_INFO_TAG]
    )
    assert (row.hparams["width"].number_value, row.hparams["algo"].string_value) == (16, "ppo")
    assert logged.Scalars("against_random/share")[-1].value == pytest.approx(run.curve[-1]["share"])
    usual = ("approx_kl", "clip_fraction", "explained_variance", "entropy")
    assert {f"train/{name}" for name in usual} <= set(logged.Tags()["scalars"])


def test_experience_orders_each_seats_decisions_and_has_the_state_only_if_asked(game, tmp_path):
    batches = []

    class Curious(PPO):
        needs_state = whole_hands = True

        def loss(self, batch, progress):
            batches.append(batch)
            return super().loss(batch, progress)

    train(
        game,
        tmp_path,
        algo=Curious,
        **SMALL | {"players": 3, "steps": 1, "settings": TINY | {"batch": 5000, "minibatch": 1000}},
    )
    seen, env = set(), baraha.env(game, 3)
    for batch in batches:
        who, step = (batch.hand * 16 + batch.seat).tolist(), batch.step.tolist()
        assert not seen & set(who)
        seen |= set(who)
        assert all(step[at] == (step[at - 1] + 1 if at and who[at] == who[at - 1] else 0) for at in range(len(who)))
        own, whole = env.split_observation(batch.observation.numpy()), env.split_state(batch.state.numpy())
        assert np.array_equal(*(each["stock" if game == "1234" else "passes"] for each in (own, whole)))
    plain = Learner(tiny_recipe(game), "cpu").algorithm
    assert plain.collector.collect(plain.policy, 100, 1, 0).state is None


class Attending(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.head = nn.RMSNorm(8), nn.Linear(144, 10)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)

    def forward(self, observation, mask):
        outputs = self.head(self.layer(self.norm(observation.float().reshape(-1, 18, 8))).flatten(1))
        return outputs[:, :9], outputs[:, 9:]


@pytest.mark.parametrize("make", [lambda: nn.Linear(144, 9), Attending], ids=["logits alone", "attention"])
def test_any_module_is_exported(make, tmp_path):
    module, (observations, masks) = make().eval(), decisions("123pass", 5)
    bot = baraha.load_bot(export_policy(module, tmp_path / "bot.onnx", "123pass", 5), "123pass", 5)
    seen = torch.from_numpy(observations)
    logits, values = (
        module(seen, None) if isinstance(module, Attending) else (module(seen.float()), torch.zeros(len(seen)))
    )
    expected = logits.masked_fill(torch.from_numpy(masks) == 0, -1e9).softmax(1).detach()
    np.testing.assert_allclose(bot.probabilities(observations, masks), expected, atol=1e-4)
    np.testing.assert_allclose(bot.values(observations, masks), values.detach().flatten(), atol=1e-3)


def test_a_module_of_the_wrong_shape_is_refused(tmp_path):
    with pytest.raises(BarahaError, match=r"observations \[B, 222\] to logits \[B, 68\]"):
        export_policy(nn.Linear(144, 9), tmp_path / "bot.onnx", "1234")
    assert not list(tmp_path.iterdir())


def test_a_benchmark_takes_a_dict_and_a_class_that_only_this_process_has(tmp_path):
    class Local(PPO):
        pass

    small = {"steps": 300, "seeds": 2, "hands": 100, "cross_play_hands": 100, "curve_points": 1, "curve_hands": 100}
    suite = small | {"tasks": {"duel": {"game": "1234", "players": 2, "references": ["greedy"], "settings": TINY}}}
    with pytest.warns(UserWarning, match="fewer than 10 seeds"):
        result = run_benchmark(suite, tmp_path, algorithms={"mine": Local}, workers=1)
    assert (result.failures, result.to_dict()) == ([], json.loads((tmp_path / "results.json").read_text()))
    assert {row["algorithm"] for row in result.rows()} == {"mine"}
    assert "mine" in str(result)
