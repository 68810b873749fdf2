"""The log that TensorBoard reads."""

from contextlib import closing
from types import SimpleNamespace

import pytest
import torch
from tensorboard import context
from tensorboard.backend.event_processing import data_provider, plugin_event_multiplexer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins import base_plugin
from tensorboard.plugins.hparams import api_pb2, backend_context, get_experiment, list_session_groups

from baraha import BarahaError
from baraha_training.run import log as scalar_log
from baraha_training.run.log import ScalarLog
from runs import tiny_recipe, train


def test_tensorboard_reads_it_and_drops_what_a_killed_run_logged_after_its_checkpoint(tmp_path):
    with closing(ScalarLog(tmp_path, first_step=1)) as killed:
        for step in (10, 20, 30):
            killed.add("train", {"loss": step / 4}, step)
    next(tmp_path.iterdir()).rename(tmp_path / "events.out.tfevents.1")  # It began in an earlier second.
    with closing(ScalarLog(tmp_path, first_step=11)) as resumed:
        resumed.add("train", {"loss": torch.tensor(0.5)}, 20)
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("train/loss")
    assert [(event.step, event.value) for event in events] == [(10, 2.5), (20, 0.5)]


def hyperparameter_table(folder):
    """The columns and rows that TensorBoard's own back end serves."""
    runs = plugin_event_multiplexer.EventMultiplexer().AddRunsFromDirectory(str(folder)).Reload()
    provider = data_provider.MultiplexerDataProvider(runs, str(folder))
    backend, request = backend_context.Context(base_plugin.TBContext(data_provider=provider)), context.RequestContext()
    experiment = get_experiment.Handler(request, backend, "", api_pb2.GetExperimentRequest()).run()
    query = api_pb2.ListSessionGroupsRequest(slice_size=10, allowed_statuses=api_pb2.Status.values())
    groups = list_session_groups.Handler(request, backend, "", query).run().session_groups
    return {info.name for info in experiment.hparam_infos}, {
        group.hparams["algo"].string_value: group for group in groups
    }


def test_the_hyperparameter_table_has_every_run_s_settings_and_scores_after_a_resume(tmp_path):
    keys = {"game": "1234-tiny", "curve_points": 1, "curve_hands": 100}
    train(tiny_recipe(algo="mmd", steps=200, **keys), tmp_path / "mmd")
    train(tiny_recipe(steps=200, **keys), tmp_path / "ppo")
    resumed = train(tiny_recipe(steps=900, **keys), tmp_path / "ppo", resume=True)

    columns, rows = hyperparameter_table(tmp_path)
    assert {"clip", "temperature", "width", "steps"} <= columns
    assert [rows[algo].hparams["steps"].number_value for algo in ("mmd", "ppo")] == [200, 900]
    scores = {metric.name.tag: metric.value for metric in rows["ppo"].metric_values}
    assert scores["exact/exploitability"] == pytest.approx(resumed.curve[-1]["exploitability"])
    assert scores["against_greedy/share"] == pytest.approx(resumed.curve[-1]["share"])


def test_a_full_disk_is_named_at_once(tmp_path, monkeypatch):
    with closing(ScalarLog(tmp_path, first_step=1)) as log:
        monkeypatch.setattr(scalar_log.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        with pytest.raises(BarahaError, match=r"cannot write in .*: No space left on device"):
            log.add("train", {"loss": 1}, 10)
