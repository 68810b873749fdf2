"""A run's folder: stopping, resuming, and all that can go wrong with a save."""

import errno
import json
import os
import shutil
import signal
from contextlib import contextmanager
from importlib.metadata import version

import numpy as np
import pytest
import torch

import baraha
import baraha_training
from baraha.errors import BarahaError
from baraha_training.run import folder as run_folder
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe
from baraha_training.run.train import Interrupted
from runs import TINY, tiny_recipe, train

VARIED = {"opponents": {"self": 1, "past": 2, "greedy": 1, "random": 1, "mixed": 1}, "pool_size": 20}


@contextmanager
def after(updates, action):
    """Do something once, after that many updates."""
    update = Learner.update

    def update_and_act(learner):
        metrics = update(learner)
        if learner.progress.updates == updates:
            action()
        return metrics

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "update", update_and_act)
        yield


def updates_of(folder):
    return run_folder.load_checkpoint(folder).progress.updates


def assert_same_state(folder, other):
    first, second = run_folder.load_checkpoint(folder), run_folder.load_checkpoint(other)
    assert first.progress.decisions == second.progress.decisions
    for name in (name for name in first.state if name.endswith("optimizer")):
        assert first.state[name].pop("param_groups") == second.state[name].pop("param_groups")
    torch.testing.assert_close(first.state, second.state, rtol=0, atol=0)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"}


@pytest.fixture(scope="module")
def straight(tmp_path_factory):
    return train(tiny_recipe(), tmp_path_factory.mktemp("straight")).folder


@pytest.mark.parametrize(
    ("game", "players", "steps", "number", "algo", "more"),
    [
        ("1234", "2-5", 2000, signal.SIGINT, "ppo", {}),
        ("123pass", "3,5", 5000, signal.SIGTERM, "ppo", {"averaging": 0.9}),
        ("1234", "2-3", 2500, signal.SIGINT, "league", {"exploiters": 3, "exploiter_budget": 0.9}),
        ("1234", "2-3", 2000, signal.SIGINT, "rnad", {"critic": "state"}),
        ("1234", "2-3", 2000, signal.SIGINT, "nfsp", {"replay": 500, "reservoir": 50}),
    ],
)
def test_a_signal_saves_and_the_run_resumes_exactly(game, players, steps, number, algo, more, tmp_path):
    recipe = tiny_recipe(game, {**VARIED, "network": "auto", **more}, algo=algo, players=players, steps=steps)
    handler = signal.getsignal(number)
    whole = train(recipe, tmp_path / "whole")
    with after(2, lambda: signal.raise_signal(number)), pytest.raises(Interrupted) as stop:
        train(recipe, tmp_path / "parts")
    stopped = stop.value.run
    assert (stop.value.signal, updates_of(stopped.folder)) == (number, 2)
    assert "--resume" in str(stopped)
    assert signal.getsignal(number) == handler
    assert baraha.load_bot(tmp_path / "parts/bot.onnx", game, 3).info.made["decisions"] == stopped.decisions
    assert len(run_folder.load_checkpoint(tmp_path / "parts").state["opponents"]["pool"]) == 2

    resumed = train(Recipe(game=game), tmp_path / "parts", resume=True)
    assert updates_of(resumed.folder) == updates_of(whole.folder) >= 4
    assert_same_state(tmp_path / "whole", tmp_path / "parts")


def test_another_seed_gives_other_weights(straight, tmp_path):
    train(tiny_recipe(seed=1), tmp_path)
    first, second = (run_folder.load_checkpoint(each).state["network"] for each in (straight, tmp_path))
    assert not any(torch.equal(first[name], second[name]) for name in first)


def test_scoring_leaves_the_learning_alone_and_is_recorded(straight, tmp_path):
    train(tiny_recipe(curve_points=2, curve_hands=100), tmp_path)
    assert_same_state(straight, tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert [point["decisions"] for point in record["progress"]["curve"]][::2] == [0, record["progress"]["decisions"]]
    assert (record["version"], record["recipe"]["seed"], record["versions"]["torch"]) == (3, 0, version("torch"))
    assert "learning_rate" in record["recipe"]["settings"]
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"against_greedy/share" in max((tmp_path / "tensorboard").iterdir()).read_bytes()


def test_a_second_signal_stops_at_once_and_leaves_the_last_save(tmp_path):
    with after(1, lambda: [signal.raise_signal(signal.SIGINT) for _ in "12"]), pytest.raises(KeyboardInterrupt):
        train(tiny_recipe(), tmp_path)
    assert run_folder.load_checkpoint(tmp_path).progress.updates == 0


class Killed(BaseException):
    pass


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [
        (Killed(), Killed, None),
        (OSError(errno.ENOSPC, "No space left on device"), BarahaError, "No space left.*previous one is whole"),
    ],
    ids=["killed", "full disk"],
)
def test_a_save_cut_short_leaves_the_one_before(fault, raised, message, straight, tmp_path, monkeypatch, capsys):
    def cut_short(descriptor):
        os.ftruncate(descriptor, 1000)
        raise fault

    with monkeypatch.context() as patch, pytest.raises(raised, match=message):
        patch.setattr("baraha_training.run.keeping.SECONDS_BETWEEN_SAVES", -1)
        with after(3, lambda: patch.setattr(os, "fsync", cut_short)):
            train(tiny_recipe(), tmp_path)
    assert run_folder.load_checkpoint(tmp_path).progress.updates == 2

    train(tiny_recipe(), tmp_path, resume=True, verbose=True)
    assert "cut short; resuming from the previous checkpoint" in capsys.readouterr().err
    assert not run_folder.save_was_cut_short(tmp_path)
    assert_same_state(straight, tmp_path)


@pytest.mark.parametrize(
    ("recipe", "resume", "cause"),
    [
        (tiny_recipe(), False, "already holds a run; add --resume"),
        (tiny_recipe("123pass"), True, "a run of 1234, not of 123pass"),
        (tiny_recipe(seed=5), True, "seed = 0; it cannot resume with 5"),
        (tiny_recipe(players=3), True, r"players = \[4\]"),
        (tiny_recipe(algo="dmc"), True, "algo = ppo"),
        (tiny_recipe(settings={"width": 32}), True, "width = 16"),
    ],
)
def test_a_run_is_not_written_over(recipe, resume, cause, straight):
    before = contents(straight)
    with pytest.raises(BarahaError, match=cause):
        train(recipe, straight, resume=resume)
    assert contents(straight) == before


def test_two_runs_cannot_share_a_folder(straight, tmp_path):
    def intrude():
        with pytest.raises(BarahaError, match="another run is using"):
            train(tiny_recipe(), tmp_path, resume=True)
        refused.append(True)

    refused = []
    with after(1, intrude):
        train(tiny_recipe(), tmp_path)
    assert refused
    assert_same_state(straight, tmp_path)


def test_resuming_starts_in_an_empty_folder_and_goes_on_only_with_a_larger_budget(tmp_path, capsys):
    first = train(tiny_recipe(steps=1), tmp_path, resume=True, verbose=True)
    assert "holds no run yet" in capsys.readouterr().err
    assert train(Recipe(game="1234"), tmp_path, resume=True, verbose=True).decisions == first.decisions
    assert "budget is spent" in capsys.readouterr().err
    assert train(Recipe(game="1234-v0", steps=600), tmp_path, resume=True).decisions >= 600


def test_resuming_takes_the_same_recipe_in_other_words(tmp_path):
    train(tiny_recipe("123pass", steps=1), tmp_path)
    same = Recipe(game="123PASS", algo="PPO", options={"attention": True, "max_passes": 40})
    assert updates_of(train(same, tmp_path, resume=True).folder) == 1
    with pytest.raises(BarahaError, match="attention = True; it cannot resume with False"):
        train(Recipe(game="123pass", options={"attention": False}), tmp_path, resume=True)


def test_resuming_refuses_another_opponent_under_the_same_name(straight, tmp_path):
    def run(folder, opponent, steps):
        keys = {"threads": 1, "curve_points": 0, "settings": TINY | {"opponents": opponent}}
        return baraha_training.train("1234", tmp_path / folder, steps=steps, resume=True, **keys)

    run("object", baraha.load_bot("greedy", "1234"), 1)
    with pytest.raises(BarahaError, match=r"greedy.*it is now.*random"):
        run("object", baraha.load_bot("random", "1234"), 600)
    assert run("object", baraha.load_bot("greedy", "1234"), 600).decisions >= 600

    rival = shutil.copy(straight / "bot.onnx", tmp_path / "rival.onnx")
    shutil.copy(run("file", rival, 1).bot, rival)
    with pytest.raises(BarahaError, match=r"rival.onnx as .*give the same bot"):
        run("file", rival, 600)


def test_the_bot_of_a_resumed_run_keeps_up_with_its_checkpoint_even_if_it_is_killed(tmp_path, monkeypatch):
    def kill():
        raise Killed

    train(tiny_recipe(steps=1), tmp_path)
    monkeypatch.setattr("baraha_training.run.keeping.SECONDS_BETWEEN_SAVES", -1)
    with after(3, kill), pytest.raises(Killed):
        train(tiny_recipe(), tmp_path, resume=True)
    saved = run_folder.load_checkpoint(tmp_path).progress
    assert (saved.updates, baraha.load_bot(tmp_path / "bot.onnx", "1234").info.made["decisions"]) == (
        2,
        saved.decisions,
    )


def test_a_state_that_could_not_be_read_again_is_converted_or_refused_at_the_start(tmp_path):
    class Adaptive(baraha_training.PPO):
        class Settings(baraha_training.PPO.Settings):
            schedule: str = "1/sqrt"

        coefficient = np.clip(0.3, 0, 1)

        def state_dict(self):
            return super().state_dict() | {"coefficient": self.coefficient}

    keys = {"algo": Adaptive, "steps": 1, "threads": 1, "curve_points": 0, "settings": TINY}
    run = baraha_training.train("1234", tmp_path / "scalar", **keys)
    assert run_folder.load_checkpoint(run.folder).state["coefficient"] == 0.3
    assert baraha.load_bot(run.bot, "1234").info.made["settings"]["schedule"] == "1/sqrt"
    Adaptive.coefficient = np.zeros(3)
    with pytest.raises(BarahaError, match=r"could never be resumed, since it needs numpy"):
        baraha_training.train("1234", tmp_path / "array", **keys)


def test_a_new_run_replaces_no_picture_of_the_user_s(tmp_path):
    (tmp_path / "curve.png").write_text("mine")
    with pytest.raises(BarahaError, match="would replace"):
        train(tiny_recipe(), tmp_path)
    assert (tmp_path / "curve.png").read_text() == "mine"


class RunsWhenUnpickled:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 4}, "version 4.*upgrade"),
        ({"recipe": None}, "damaged"),
        ({"progress": {"laps": 1}}, "damaged"),
        ({"state": RunsWhenUnpickled()}, "damaged"),
        ({"state": {}}, "does not fit ppo"),
    ],
)
def test_a_checkpoint_that_cannot_be_read_is_named(change, cause, straight, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.save(torch.load(straight / "checkpoint.pt") | change, "checkpoint.pt")
    with pytest.raises(BarahaError, match=cause):
        train(Recipe(game="1234"), tmp_path, resume=True)
    assert not (tmp_path / "unpickled").exists()


def test_weights_that_have_diverged_are_never_saved(tmp_path, monkeypatch):
    step = torch.optim.Adam.step

    def spoil(optimizer):
        step(optimizer)
        optimizer.param_groups[0]["params"][0].data.fill_(torch.nan)

    monkeypatch.setattr(torch.optim.Adam, "step", spoil)
    with pytest.raises(BarahaError, match=r"diverged.*learning_rate"):
        train(tiny_recipe(steps=1), tmp_path)
    assert all(each.isfinite().all() for each in run_folder.load_checkpoint(tmp_path).state["network"].values())
