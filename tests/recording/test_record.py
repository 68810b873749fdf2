"""`baraha.record` and `baraha record`: the rows are what was played, and the file is whole or not there."""

import errno
import itertools
import json
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import baraha
from baraha import BarahaError
from baraha.recording import parquet
from baraha.recording import record as recording
from runs import run_command


@pytest.fixture
def out(tmp_path):
    return tmp_path / "hands.parquet"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(recording, "_DECISIONS_IN_A_BLOCK", 200)


def read(path):
    """The columns as NumPy arrays, and the metadata."""
    table = pq.read_table(path)
    columns = {name: np.array(table[name].to_pylist()) for name in table.column_names}
    return columns, json.loads(table.schema.metadata[b"baraha"])


class Lowest:
    def act(self, observation):
        return int(observation["action_mask"].argmax())


def test_the_rows_replay_in_a_batch_with_the_same_seed(game, out, small_blocks):
    result = baraha.record(game, ["greedy", "random"], out, 3, hands=20, seed=5, state=True)
    rows, _ = read(out)
    assert (result.path, result.hands, result.decisions, result.seed) == (out, 20, len(rows["hand"]), 5)
    assert np.array_equal(np.lexsort((rows["seat"], rows["step"], rows["hand"])), np.arange(result.decisions))

    tables = baraha.batch(game, 20, 3, seed=5, autoreset=False)
    step, number = tables.reset(), 0
    while not step.done.all():
        now, playing = rows["step"] == number, ~step.done
        at_once = step.seat.shape[1]
        assert np.array_equal(rows["hand"][now], np.flatnonzero(playing).repeat(at_once))
        for name in ("observation", "action_mask", "seat"):
            assert np.array_equal(rows[name][now], np.concatenate(getattr(step, name)[playing]))
        assert np.array_equal(rows["state"][now], tables.state()[playing].repeat(at_once, axis=0))
        actions = np.zeros_like(step.seat)
        actions[playing] = rows["action"][now].reshape(-1, at_once)
        step, number = tables.step(actions), number + 1
    assert rows["step"].max() == number - 1

    assert np.array_equal(rows["outcome"], step.reward[rows["hand"], rows["seat"]])
    last_rows = {key: index for index, key in enumerate(zip(rows["hand"], rows["seat"], strict=True))}
    assert np.flatnonzero(rows["done"]).tolist() == sorted(last_rows.values())
    assert np.array_equal(rows["reward"], rows["outcome"] * rows["done"])
    assert np.array_equal(rows["bot"] == "greedy", rows["seat"] == rows["hand"] % 3)


def test_a_row_has_the_probability_of_its_action_if_the_bot_has_one(out):
    baraha.record("1234", ["champion", "random", Lowest()], out, 3, hands=12)
    rows, _ = read(out)
    for name in ("champion", "random"):
        own = rows["bot"] == name
        policy = baraha.load_bot(name, "1234", 3).probabilities(rows["observation"][own], rows["action_mask"][own])
        expected = policy[np.arange(own.sum()), rows["action"][own]]
        np.testing.assert_allclose(rows["probability"][own].astype(float), expected, atol=1e-5)
        assert expected.min() < 0.5
    assert set(rows["probability"][rows["bot"] == "Lowest"]) == {None}


class Tiring:
    """A bot with memory, whose probabilities depend on how often it has acted in this hand."""

    def __init__(self):
        self.rng = np.random.default_rng()

    def reset(self):
        self.moves = 0

    def probabilities(self, observations, masks):
        weights = masks * np.arange(1, masks.shape[1] + 1) ** (1 / (1 + self.moves))
        return weights / weights.sum(axis=1, keepdims=True)

    def act(self, observation):
        (policy,) = self.probabilities(None, observation["action_mask"][None])
        self.moves += 1
        observation["observation"][:] = 0  # A careless bot does not spoil the file.
        return int(self.rng.choice(len(policy), p=policy))


def test_a_bot_with_memory_gives_the_probabilities_that_it_had_before_it_moved(out):
    baraha.record("123pass", Tiring(), out, 3, hands=4, max_passes=5)
    rows, _ = read(out)
    weights = rows["action_mask"] * np.arange(1, 10) ** (1 / (1 + rows["step"][:, None]))
    expected = weights[np.arange(len(weights)), rows["action"]] / weights.sum(axis=1)
    np.testing.assert_allclose(rows["probability"], expected, rtol=1e-5)
    assert rows["observation"].any(axis=1).all()


def test_a_mixture_gives_the_probabilities_of_the_member_that_plays_the_hand(out):
    baraha.record("1234", baraha.mixture(["greedy", "random"]), out, 2, hands=200)
    rows, _ = read(out)
    choices = rows["action_mask"].sum(axis=1)
    is_greedy = rows["probability"] == 1
    assert np.allclose(rows["probability"][~is_greedy], 1 / choices[~is_greedy])
    members = {
        (*key,)
        for key in zip(*(column[choices > 1] for column in (rows["hand"], rows["seat"], is_greedy)), strict=True)
    }
    assert len(members) == len({key[:2] for key in members})
    assert 0.4 < np.mean([key[2] for key in members]) < 0.6


def test_a_solution_plays_its_equilibrium(out):
    deck = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}
    solution = baraha.solve("1234", 2, **deck)
    baraha.record("1234", solution.bot, out, 2, hands=600, **deck)
    rows, _ = read(out)
    assert rows["outcome"][rows["step"] == 0].mean() == pytest.approx(solution.value, abs=0.1)
    assert 0 < rows["probability"].min() < 0.9


@pytest.mark.parametrize(("game", "players"), [("1234", 2), ("123pass-small", 3)])
def test_hands_that_a_text_bot_forfeits_are_counted_and_left_out(game, players, out, capsys):
    calls = itertools.count()

    def sometimes_nonsense(prompt):
        return "[dance]" if next(calls) % 7 == 6 else prompt.partition("Your legal moves:\n")[2].splitlines()[0]

    result = baraha.record(game, [baraha.text_bot(sometimes_nonsense, retries=0), "greedy"], out, players, hands=12)
    rows, _ = read(out)
    assert 0 < result.forfeits == 12 - len(set(rows["hand"])) < 12
    assert rows["action_mask"][np.arange(result.decisions), rows["action"]].all() and rows["action"].min() >= 0
    assert f"left out: {result.forfeits} hands" in str(result)
    assert capsys.readouterr().err.count("'dance' is not an action") == 1

    silent = baraha.record(game, baraha.text_bot(lambda prompt: ""), out, players, hands=2, overwrite=True)
    assert (silent.forfeits, pq.read_table(out).num_rows) == (2, 0)


def test_the_metadata_says_how_the_file_was_made_and_where_each_field_is(out):
    baraha.record("1234-small", ["greedy", "greedy"], out, hands=3, seed=9)
    rows, about = read(out)
    assert (about["version"], about["game"], about["players"], about["seed"], about["hands"]) == (1, "1234-v0", 2, 9, 3)
    assert about["options"] == {"ranks": [1, 2, 3], "suits": 3, "hand_size": 3}
    assert about["bots"] == [{"name": "greedy", "identity": "greedy"}] * 2
    assert "state" not in rows and "state_fields" not in about
    fields = baraha.env("1234-small").split_observation(rows["observation"])
    assert list(about["observation_fields"]) == list(fields)
    for name, field in about["observation_fields"].items():
        assert np.array_equal(rows["observation"][:, field["positions"]], fields[name])


def test_different_bots_of_one_name_are_told_apart(out):
    baraha.record("1234", [Lowest(), Lowest()], out, 2, hands=4)
    assert set(read(out)[0]["bot"]) == {"Lowest #1", "Lowest #2"}


def test_the_rows_follow_the_seed_and_not_the_workers(tmp_path, small_blocks):
    def table(name, **keywords):
        baraha.record("1234", ["random", "greedy"], tmp_path / name, 2, hands=200, **keywords)
        return pq.read_table(tmp_path / name)

    alone = table("alone")
    assert table("threads", threads=3).equals(alone)
    assert table("workers", workers=2, threads=2).equals(alone)
    assert not table("other seed", seed=1).equals(alone)


def test_workers_wait_for_a_writer_that_falls_behind(out, small_blocks, monkeypatch):
    begun, play_block = [], recording.play_block
    monkeypatch.setattr(recording, "play_block", lambda *job: begun.append(job) or play_block(*job))

    def slow_writer(path, schema, names, blocks, overwrite):
        for written, _ in enumerate(blocks):
            time.sleep(0.005)
            assert len(begun) <= written + 5

    monkeypatch.setattr(parquet, "write_dataset", slow_writer)
    baraha.record("1234", "random", out, 2, hands=1000, threads=2)
    assert len(begun) > 20


class Failing(Lowest):
    def __init__(self, error):
        self.error, self.calls = error, 0

    def act(self, observation):
        self.calls += 1
        if self.calls > 100:
            raise self.error
        return super().act(observation)


@pytest.mark.parametrize(("error", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (KeyError(), BarahaError)])
def test_a_stop_or_a_failure_leaves_the_old_file_and_nothing_else(out, error, raised):
    out.write_text("old")
    with pytest.raises(raised):
        baraha.record("1234", Failing(error), out, hands=100, overwrite=True)
    assert [path.read_text() for path in out.parent.iterdir()] == ["old"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_disk_that_fills_during_play_leaves_nothing(out, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda dir: Path("/dev/full").open("r+b"))  # noqa: SIM115
    with pytest.raises(BarahaError, match=r"cannot write .*No space left"):
        baraha.record("1234", "greedy", out, hands=2000, threads=2)
    assert not list(out.parent.iterdir())


def test_a_disk_that_fills_at_the_end_leaves_nothing(out, monkeypatch):
    def fill_up(source, target):
        target.write(source.read(100))
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(shutil, "copyfileobj", fill_up)
    with pytest.raises(BarahaError, match="No space left"):
        baraha.record("1234", "greedy", out, hands=5)
    assert not list(out.parent.iterdir())


def test_a_file_is_replaced_only_when_asked(out):
    out.write_text("old")
    bot = Failing(KeyError())
    with pytest.raises(BarahaError, match="already exists"):
        baraha.record("1234", bot, out, hands=1)
    assert (out.read_text(), bot.calls) == ("old", 0)
    baraha.record("1234", "greedy", out, hands=1, overwrite=True)
    assert set(read(out)[0]["hand"]) == {0}


def test_a_file_that_appears_meanwhile_is_kept_and_so_is_the_dataset(out):
    class Rival(Lowest):
        def act(self, observation):
            out.write_text("theirs")
            return super().act(observation)

    with pytest.raises(BarahaError, match="the dataset is in"):
        baraha.record("1234", Rival(), out, hands=2)
    (ours,) = set(out.parent.iterdir()) - {out}
    assert (out.read_text(), set(read(ours)[0]["hand"])) == ("theirs", {0, 1})


class Illegal:
    def act(self, observation):
        return 67


class Inconsistent(Lowest):
    def probabilities(self, observations, masks):
        return np.eye(68)[67 - masks[:, ::-1].argmax(axis=1)]


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"bots": {"greedy": 3, "random": 1}}, "one bot, or a list"),
        ({"bots": []}, "1 to 4 bots"),
        ({"bots": ["greedy"] * 5}, "1 to 4 bots"),
        ({"bots": Illegal()}, r"played illegally.*\(seed 0, hand 0\)"),
        ({"bots": Inconsistent()}, "probabilities give 0"),
        ({"hands": 0}, "hands must be from 1"),
        ({"hands": 2.5}, "hands must be an integer"),
        ({"state": "no"}, "True or False"),
        ({"workers": 0}, "workers must be"),
        ({"players": 2}, "unknown keyword"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_mistakes_are_refused_and_write_nothing(out, keywords, cause):
    with pytest.raises(BarahaError, match=cause):
        baraha.record("1234", **{"bots": "greedy", "out": out, "hands": 3} | keywords)
    assert not list(out.parent.iterdir())


def test_without_pyarrow_it_names_the_extra(out, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(BarahaError, match=r"\[data\]"):
        baraha.record("1234", "greedy", out)


def test_without_a_terminal_progress_comes_in_lines(out, small_blocks, monkeypatch, capsys):
    monkeypatch.setattr(recording, "_SECONDS_BETWEEN_LINES", 0)
    result = baraha.record("1234", "greedy", out, hands=50)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) > 2 and lines[-1] == f"50 of 50 hands, {result.decisions:,} decisions"


def test_the_command_writes_what_the_function_does(out, capsys):
    command = "record 123pass greedy random --players 3 --hands 1e1 --seed 2 --state --option max_passes=4 --out"
    assert run_command(command, out) == 0
    assert "hands: 10," in capsys.readouterr().out
    same = baraha.record(
        "123pass", ["greedy", "random"], out.with_name("same"), 3, hands=10, seed=2, state=True, max_passes=4
    )
    assert pq.read_table(out).equals(pq.read_table(same.path), check_metadata=True)
    assert run_command(command, out) == 2
    assert run_command(command, out, "--overwrite") == 0
