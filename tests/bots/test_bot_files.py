"""Bot files that are built here by hand, sound and unsound."""

import copy
import pickle
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import baraha
from baraha.bots import bot_file
from baraha.errors import BarahaError
from baraha.games import find_game
from runs import decisions

SIZE, ACTIONS = find_game("123pass").observation.size, 9
METADATA = {"format": "1", "game": '"123pass-v0"', "players": "[4]", "options": "{}", "made": '{"algo": "by hand"}'}
RISING = np.arange(1, ACTIONS + 1, dtype=np.float32)


def model(weights=RISING, leak=0.0, last=("Div", "raw", "total"), size=SIZE, batch="B", value="value", **metadata):
    """Plays each legal action in proportion to its weight, plus `leak` for every action."""
    nodes = [
        helper.make_node("Cast", ["action_mask"], ["legal"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["legal", "weights"], ["weighted"]),
        helper.make_node("Add", ["weighted", "leak"], ["raw"]),
        helper.make_node("ReduceSum", ["raw", "axes"], ["total"]),
        helper.make_node(last[0], last[1:], ["probabilities"]),
        helper.make_node("Squeeze", ["total", "axes"], [value]),
    ]
    declare = helper.make_tensor_value_info
    inputs = [("observation", size), ("action_mask", ACTIONS)]
    constants = {"weights": weights, "leak": np.float32(leak), "axes": np.array([1], np.int64)}
    graph = helper.make_graph(
        nodes,
        "bot",
        [declare(name, TensorProto.INT8, [batch, width]) for name, width in inputs],
        [declare("probabilities", TensorProto.FLOAT, None), declare(value, TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(array), name) for name, array in constants.items()],
    )
    made = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(made, {f"baraha.{key}": text for key, text in (METADATA | metadata).items() if text})
    return made


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content, num_players=4, **keywords):
        (tmp_path / "bot.onnx").write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
        return baraha.load_bot("bot.onnx", "123pass", num_players, **keywords)

    return load


@pytest.fixture
def openings():
    """The same free choice, many times."""
    observations, masks = decisions("123pass", steps=1)
    return observations[:1].repeat(4000, axis=0), masks[:1].repeat(4000, axis=0)


def test_it_samples_its_probabilities_by_the_seed(load, openings):
    first, again, other = (load(model(), seed=seed).act_batch(*openings) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert np.bincount(first) / len(first) == pytest.approx(RISING[:8] / 36, abs=0.02)
    assert set(load(model(), deterministic=True).act_batch(*openings)) == {7}


def test_copies_play_on_alike_when_the_file_is_gone(load, openings, tmp_path):
    bot = load(model(), seed=0)
    (tmp_path / "bot.onnx").unlink()
    copies = [copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))]
    expected = bot.act_batch(*openings)
    assert all(np.array_equal(each.act_batch(*openings), expected) for each in copies)


def test_another_table_size_gets_a_warning(load):
    with pytest.warns(UserWarning, match="trained for 4 players, and here plays at 6"):
        assert load(model(), 6).info.made == {"algo": "by hand"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "cut off, or is not an ONNX"),
        (b"<html>Not found</html>", "cut off, or is not an ONNX"),
        (model(game='"1234-v0"'), "plays 1234-v0, not 123pass-v0"),
        (model(game='"123pass-v1"'), "plays 123pass-v1"),
        (model(format="3", made=None), "format is version 3.*upgrade"),
        (model(format=None), "without a bot file's metadata"),
        (model(players="4"), "metadata is damaged"),
        (model(made=None), "metadata is damaged"),
        (model(options="[" * 100_000), "metadata is damaged"),
        (model(players="[Infinity]"), "metadata is damaged"),
        (model(size=SIZE + 1), rf"observation int8 \[B, {SIZE}\]"),
        (model(value="worth"), "outputs must be probabilities and value"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_an_unsound_file_is_refused_with_its_cause(content, cause, load):
    with pytest.raises(BarahaError, match=f"bot.onnx: .*{cause}"):
        load(content)


def test_a_file_cut_off_anywhere_is_refused(load):
    whole = model().SerializeToString()
    for length in range(1, len(whole), 7):
        with pytest.raises(BarahaError, match=r"cut off|metadata"):
            load(whole[:length])


def test_a_file_past_the_limit_is_refused(load, monkeypatch):
    monkeypatch.setattr(bot_file, "MAX_BYTES", 100)
    with pytest.raises(BarahaError, match="the limit is"):
        load(model())


def test_an_sb3_zip_is_refused_and_not_unpickled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with zipfile.ZipFile("model.zip", "w") as archive:
        for name in ("data", "policy.pth"):
            archive.writestr(name, b"cos\nmkdir\n(S'unpickled'\ntR.")
    with pytest.raises(BarahaError, match=r"a zip.*baraha export"):
        baraha.load_bot("model.zip", "1234")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize("place", ["initializer", "constant"])
@pytest.mark.parametrize("absolute", [False, True])
def test_outside_data_is_refused_even_when_it_is_there(place, absolute, load, tmp_path):
    (tmp_path / "weights.bin").write_bytes(RISING.tobytes())
    made = model()
    weights = made.graph.initializer[0]
    onnx.external_data_helper.set_external_data(weights, str(tmp_path / "weights.bin") if absolute else "weights.bin")
    weights.ClearField("raw_data")
    if place == "constant":
        made.graph.node.insert(0, helper.make_node("Constant", [], ["weights"], value=weights))
        del made.graph.initializer[0]
    with pytest.raises(BarahaError, match="data in other files"):
        load(made)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (model(RISING * np.nan), "NaN"),
        (model(RISING * 0), "NaN"),
        (model(leak=1e-6), "weight on illegal actions"),
        (model(RISING - 2), "negative"),
        (model(last=("Identity", "raw")), "do not add up to 1"),
        (model(last=("Div", "total", "total")), r"shape \[4000, 1\]"),
        (model(batch=2), "failed on 4000 rows"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_unsound_probabilities_are_never_played(content, cause, load, openings):
    bot = load(content)
    for ask in (bot.act_batch, bot.probabilities):
        with pytest.raises(BarahaError, match=cause):
            ask(*openings)


def one_by_one(observations, masks):
    return [{"observation": row, "action_mask": mask} for row, mask in zip(observations, masks, strict=True)]


@pytest.mark.parametrize("deterministic", [False, True])
def test_single_moves_are_those_of_a_batch_in_copies_too(load, deterministic):
    observations, masks = decisions("123pass", steps=1)
    masks = masks | np.random.default_rng(0).integers(2, size=masks.shape, dtype=np.int8)
    seen = one_by_one(observations, masks)
    seen[1] = {key: array.tolist() for key, array in seen[1].items()}
    seen[2] = {key: array.astype(np.float32) for key, array in seen[2].items()}
    bot = load(model(), seed=0, deterministic=deterministic)
    bot.act(seen[0])
    copies = [copy.deepcopy(bot), pickle.loads(pickle.dumps(bot))]
    expected = bot.act_batch(observations, masks).tolist()
    assert all([each.act(one) for one in seen] == expected for each in copies)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (model(weights=RISING * np.nan), "NaN"),
        (model(leak=1.0), "weight on illegal actions"),
        (model(last=("Identity", "total")), "probabilities of shape"),
    ],
    ids=["nan", "illegal", "shape"],
)
def test_a_single_move_refuses_unsound_probabilities(content, cause, load, openings):
    with pytest.raises(BarahaError, match=cause):
        load(content).act(one_by_one(*openings)[0])


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("action_mask", np.zeros(ACTIONS, np.int8), "is empty"),
        ("action_mask", np.ones(1, np.int8), "takes observations"),
        ("observation", np.zeros((1, SIZE), np.int8), "takes observations"),
    ],
)
def test_a_single_move_refuses_unsound_input(key, value, cause, load, openings):
    bot, seen = load(model()), one_by_one(*openings)[0]
    bot.act(seen)
    with pytest.raises(BarahaError, match=cause):
        bot.act(seen | {key: value})


def test_threads_that_share_a_bot_each_get_their_own_moves(load):
    bot = load(model())

    def moves(only_legal):
        seen = {"observation": np.zeros(SIZE, np.int8), "action_mask": np.eye(ACTIONS, dtype=np.int8)[only_legal]}
        return {bot.act(seen) for _ in range(500)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(moves, range(4))) == [{0}, {1}, {2}, {3}]
