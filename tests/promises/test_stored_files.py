"""Files that a release wrote still open, and mean what they meant.

stored/ has a folder for each version of each format. Never rewrite one: a new version gets a new folder beside it.
"""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

import baraha
import baraha_training
from baraha.arena import journal, replays
from baraha.arena import results as arena
from baraha.bots import bot_file, tabular
from baraha.exact import results as exact
from baraha.play import replay
from baraha.play.replay import read_replay
from baraha.recording import parquet
from baraha_app.web import store as kept_matches
from baraha_training.benchmark import entrants, reading, store, suite
from baraha_training.benchmark.fingerprints import Source
from baraha_training.exploit import results as exploit
from baraha_training.run import folder as run_folder
from baraha_training.run import migrations, recipe
from baraha_training.run.migrations import with_current_names
from benchmarks import working_here
from runs import TINY, run_command

STORED = Path(__file__).with_name("stored")
RUNS = sorted(path.parent for path in STORED.glob("run-*/*/run.json"))


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_csv(path):
    def value(cell):
        try:
            return float(cell)
        except ValueError:
            return cell

    with path.open(encoding="utf-8-sig", newline="") as file:
        return [{heading: value(cell) for heading, cell in row.items()} for row in csv.DictReader(file)]


def leaves(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, part in parts for place, leaf in leaves(part, f"{path}/{key}").items()}


def assert_holds(new, old):
    """Every value is where it was. New keys may have come beside them."""
    new, old = leaves(new), leaves(old)
    assert old
    for place, leaf in old.items():
        expected = pytest.approx(leaf, rel=1e-4, abs=1e-6) if isinstance(leaf, float) else leaf
        assert new.get(place, "missing") == expected, place


def assert_same_kinds(new, old):
    assert {(at, type(leaf)) for at, leaf in leaves(old).items()} <= {(at, type(x)) for at, x in leaves(new).items()}


def probabilities(path, game):
    """For the positions that the *.probabilities.json files were made from."""
    tables = baraha.batch(game, 8, 4, seed=0)
    step = tables.reset()
    for _ in range(4):
        step = tables.step(step.action_mask.argmax(axis=2))
    bot = baraha.load_bot(path, game)
    if hasattr(bot, "reset"):  # A bot with memory takes one row at a time. Asking leaves its memory empty.
        bot.reset()
    return np.concatenate([bot.probabilities(step.observation[row, :1], step.action_mask[row, :1]) for row in range(8)])


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("bot-file", bot_file.FORMAT_VERSION),
        ("solution", tabular.FORMAT_VERSION),
        ("exact", exact.RESULTS_VERSION),
        ("run", run_folder.FORMAT_VERSION),
        ("recipe", recipe.FORMAT_VERSION),
        ("suite", suite.FORMAT_VERSION),
        ("dataset", parquet.FORMAT_VERSION),
        ("replay", replay.FORMAT_VERSION),
        ("matches", kept_matches.FORMAT_VERSION),  # tests/app/web/test_kept_matches.py opens it.
        ("arena", arena.RESULTS_VERSION),
        ("kept-hands", max(journal.FORMAT_VERSION, replays.TRANSCRIPT_VERSION)),
        ("exploit", exploit.RESULTS_VERSION),
        ("benchmark", max(store.FORMAT_VERSION, reading.RESULTS_VERSION)),
    ],
)
def test_every_version_of_a_format_has_an_example(name, version):
    assert {path.name for path in STORED.glob(f"{name}-*")} == {f"{name}-{each + 1}" for each in range(version)}


def test_a_bot_file_plays_as_it_did(game):
    path = STORED / "bot-file-1" / f"{game}.onnx"
    np.testing.assert_allclose(probabilities(path, game), read_json(path.with_suffix(".probabilities.json")), atol=1e-4)
    bot = baraha.load_bot(path, game)
    assert (bot.info.game, bot.info.made["algo"]) == (f"{game}-v0", "ppo")
    assert bot.info.players == {"1234": [2, 3, 4, 5], "123pass": [3, 4]}[game]
    assert bot.info.options.get("max_passes") == {"1234": None, "123pass": 12}[game]


def along_a_hand(path):
    """What a bot with memory gives on each of the first beats."""
    env, bot, given = baraha.parallel_env("123pass", 4), baraha.load_bot(path, "123pass", 4), []
    seen, _ = env.reset(seed=0)
    bot.reset()
    for _ in range(4):
        mine = seen["player_0"]
        given.append(bot.probabilities(mine["observation"][None], mine["action_mask"][None])[0].tolist())
        bot.act(mine)
        seen, *_ = env.step(dict.fromkeys(env.agents, 0))
    return given


def test_a_bot_file_with_memory_plays_as_it_did():
    path = STORED / "bot-file-2" / "123pass.onnx"
    np.testing.assert_allclose(along_a_hand(path), read_json(path.with_suffix(".probabilities.json")), atol=1e-5)


@pytest.mark.parametrize("run", RUNS, ids=lambda run: f"{run.parent.name}/{run.name}")
def test_a_run_exports_its_own_bot_and_resumes(run, tmp_path):
    before = read_json(run / "run.json")
    game, learned = before["recipe"]["game"], before["progress"]["decisions"]
    its_own = read_json(run.with_suffix(".probabilities.json"))
    assert run_command("export --out", tmp_path / "bot.onnx", run) == 0
    np.testing.assert_allclose(probabilities(tmp_path / "bot.onnx", game), its_own, atol=1e-3)

    copy = shutil.copytree(run, tmp_path / "run")
    assert run_command(f"train {game} --resume --steps {learned + 1} --out", copy) == 0
    after = read_json(copy / "run.json")
    assert after["progress"]["updates"] == before["progress"]["updates"] + 1
    settings = {{"trace": "gae_lambda"}.get(name, name): value for name, value in before["recipe"]["settings"].items()}
    assert_holds(after["recipe"], before["recipe"] | {"steps": learned + 1, "settings": settings})
    for added in ("averaging", "exploration"):  # Settings that a run did not have are off.
        assert after["recipe"]["settings"].get(added, 0) == settings.get(added, 0)
    if before["version"] == 1:  # Settings added since are off.
        settings = after["recipe"]["settings"]
        assert (settings.get("floor", 0), settings.get("optimizer", "adam")) == (0, "adam")
    assert after["progress"]["curve"][: len(before["progress"]["curve"])] == before["progress"]["curve"]
    # With one decision of the budget left, the learning rate is nearly 0, so the weights must be those it had.
    np.testing.assert_allclose(probabilities(copy / "bot.onnx", game), its_own, atol=0.02)


def test_a_run_against_champion_goes_on_against_the_one_that_it_had(tmp_path):
    keys = {"settings": TINY | {"opponents": {"Champion": 1, "champion@4": 2}}, "curve_against": "champion"}
    keys |= {"threads": 1, "curve_points": 1, "curve_hands": 100}
    baraha_training.train("123pass", tmp_path, steps=1, **keys)
    run_folder.save_checkpoint(tmp_path, replace(run_folder.load_checkpoint(tmp_path), version=1, opponents={}))

    for steps in (2000, 4000):  # The second time, the run is in today's format.
        assert baraha_training.train("123pass", tmp_path, steps=steps, resume=True, **keys).decisions >= steps
        met = read_json(tmp_path / "run.json")["opponents"]
        assert met == {"champion-1": baraha.load_bot("champion-1", "123pass").identity}


@pytest.mark.parametrize(
    ("stored", "meant"),
    [
        ("expert@3", "champion-2+search@3"),
        ("champion + search:8", "champion-2 + search:8"),
        ('mixture:[["champion", 1], ["champion-1", 1]]', 'mixture:[["champion-2", 1], ["champion-1", 1]]'),
        ("champion.onnx", "champion.onnx"),
        ("my champion", "my champion"),
    ],
)
def test_only_the_champion_s_name_is_numbered_in_a_stored_spec(stored, meant):
    assert migrations.with_champion({"opponents": {stored: 1}}, "champion-2") == {"opponents": {meant: 1}}


def test_a_recipe_asks_for_what_it_did():
    read = recipe.make_recipe(STORED / "recipe-1" / "recipe.toml").model_dump(mode="json")
    ran = read_json(STORED / "run-1" / "ppo-flat" / "run.json")["recipe"]
    assert (read["players"], read["settings"]["opponents"]) == ([3, 4], {"self": 2, "past": 1, "greedy": 1})
    assert_holds(read, ran | {"settings": {name: ran["settings"][name] for name in read["settings"]}})


@pytest.mark.parametrize("path", sorted(STORED.glob("exact-*/*.json")), ids=lambda path: "/".join(path.parts[-2:]))
def test_an_exact_result_has_the_same_figures_under_the_same_names(path):
    stored = read_json(path)
    table = {"num_players": stored["players"], **stored["options"]}
    if "bot" in stored:
        result = baraha.exploitability(stored["game"], stored["bot"], **table).to_dict()
        assert_holds(result, stored | {"version": exact.RESULTS_VERSION})
    else:  # A solver may stop anywhere within its tolerance.
        result = baraha.solve(stored["game"], **table).to_dict()
        assert_same_kinds(result, stored)
        assert result["value"] == pytest.approx(stored["value"], abs=0.002)


def test_a_dataset_replays_and_a_new_one_has_its_columns_and_metadata(game, tmp_path):
    old = pq.read_table(STORED / "dataset-1" / f"{game}.parquet")
    about = json.loads(old.schema.metadata[b"baraha"])
    table = {"num_players": about["players"], "seed": about["seed"], **about["options"]}

    rows = {name: np.array(old[name].to_pylist()) for name in old.column_names}
    tables = baraha.batch(about["game"], about["hands"], autoreset=False, **table)
    step = tables.reset()
    for number in range(rows["step"].max() + 1):
        now, playing = rows["step"] == number, ~step.done
        assert np.array_equal(rows["observation"][now], np.concatenate(step.observation[playing]))
        actions = np.zeros_like(step.seat)
        actions[playing] = rows["action"][now].reshape(playing.sum(), -1)
        step = tables.step(actions)
    assert np.array_equal(rows["outcome"], step.reward[rows["hand"], rows["seat"]])

    bots = [bot["name"] for bot in about["bots"]]
    new = pq.read_schema(baraha.record(game, bots, tmp_path / "new", hands=about["hands"], state=True, **table).path)
    assert all(new.field(field.name).type == field.type for field in old.schema)
    assert_same_kinds(json.loads(new.metadata[b"baraha"]), about)


def test_a_solution_is_the_equilibrium_that_it_was():
    judged = baraha.exploitability(
        "1234", STORED / "solution-1" / "six-cards.npz", 2, ranks="A 2 3", suits=2, hand_size=2
    )
    assert judged.exploitability < 0.001


@pytest.mark.parametrize(
    "path", sorted(STORED.glob("replay-*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_a_replay_tells_the_same_hand(path, capsys):
    saved = read_replay(path)
    hand = saved.dealt()
    list(saved.play(hand))
    events = [f"{event.kind} {event.seat} {list(event.cards)} {event.number}" for event in hand.history()]
    assert events == path.with_suffix(".events.txt").read_text(encoding="utf-8").splitlines()
    assert run_command("replay --all", path) == 0
    assert f"Move {len(saved.moves)} of {len(saved.moves)}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "arguments"), [("table", "1234 greedy random"), ("cross-play", "123pass greedy watcher --cross-play")]
)
def test_an_arena_gives_its_figures_under_the_same_names(name, arguments, tmp_path):
    """The deals are the same, and the bots' random moves are not, so the intervals need only overlap."""
    assert run_command(f"arena {arguments} --players 3 --hands 120 --seed 1 --out", tmp_path) == 0
    assert_same_kinds(read_json(tmp_path / "arena.json"), read_json(STORED / "arena-1" / name / "arena.json"))
    for new, old in zip(
        read_csv(tmp_path / "arena.csv"), read_csv(STORED / "arena-1" / name / "arena.csv"), strict=True
    ):
        assert [new[key] for key in ("bot", "other", "measure")] == [old[key] for key in ("bot", "other", "measure")]
        assert old["low"] == "" or (new["low"] <= old["high"] and old["low"] <= new["high"])


def test_a_language_models_arena_goes_on_from_its_kept_hands_without_a_call(tmp_path):
    def ask(prompt):
        pytest.fail("a finished hand was played again")

    old = STORED / "kept-hands-1"
    new = shutil.copytree(old, tmp_path / "arena", ignore=shutil.ignore_patterns("arena.*", "moves.csv"))
    bots = [baraha.text_bot(ask, name="model", retries=1), "greedy"]
    baraha.evaluate("1234-tiny", bots, hands=4, playouts=4, out=new, resume=True)
    assert_holds(read_json(new / "arena.json"), read_json(old / "arena.json"))
    for name in ("arena.csv", "moves.csv"):
        assert_holds(read_csv(new / name), read_csv(old / name))


def test_a_language_models_calls_are_kept_under_the_same_names(tmp_path):
    def calls(folder):
        lines = (folder / "replays" / "deal-00000-rotation-0.calls.jsonl").read_text(encoding="utf-8").splitlines()
        return [json.loads(line) for line in lines]

    old = calls(STORED / "kept-hands-1")
    answers = iter(call["answer"] for call in old)
    model = baraha.text_bot(lambda prompt: next(answers, ""), name="model", retries=1)
    baraha.evaluate("1234-tiny", [model, "greedy"], hands=2, out=tmp_path)
    assert_holds(calls(tmp_path), [{key: call[key] for key in call if key != "prompt"} for call in old])
    assert_same_kinds(calls(tmp_path), old)


def test_exploit_reports_under_the_same_names(capsys):
    small = "--steps 200 --hands 100 --threads 1 --set width=8 --set batch=256"
    assert run_command(f"exploit 1234 greedy --players 2 {small} --json") == 0
    new = json.loads(capsys.readouterr().out)
    for path in STORED.glob("exploit-*/exploit.json"):
        # What is learned depends on the machine, so only the kinds of the figures are compared, and not their order.
        old = {key: value for key, value in read_json(path).items() if key not in ("responders", "notes")}
        assert_same_kinds(new, old)
        assert_holds(new, {key: old[key] for key in ("game", "players", "bot", "seed", "budget", "hands")})
    assert new["responders"][0].keys() >= {"responder", "reward", "reward_interval", "hands", "chosen"}


@pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
@pytest.mark.parametrize("old", sorted(STORED.glob("benchmark-*")), ids=lambda path: path.name)
def test_a_benchmarks_results_stay_in_its_report_as_earlier_and_no_file_is_lost(old, tmp_path, monkeypatch):
    """They may not stand in for a run of other code, as today's is made to be, even where it still is the same."""
    monkeypatch.setattr(entrants, "source_of", lambda _: Source("changed since"))
    folder = shutil.copytree(old, tmp_path / "benchmark")
    with working_here() as pool:
        assert run_command("benchmark", STORED / "suite-1" / "suite.toml", "--out", folder) == 0
    before, now = read_json(old / "results.json"), read_json(folder / "results.json")
    assert len(pool.trained) == 2 and list(now["tasks"]["short"]["algorithms"]) == ["small", "small (earlier)"]
    earlier, as_it_was = now["tasks"]["short"]["algorithms"]["small (earlier)"], before["tasks"]["short"]["algorithms"]
    assert_holds(earlier, {key: as_it_was["small"][key] for key in ("seeds", "against", "decisions", "curve")})
    assert_holds(earlier["cross_play"]["small (earlier)"], as_it_was["small"]["cross_play"]["small"])
    assert_holds(now["runs"][2:], [run | {"algorithm": "small (earlier)", "recipe": {}} for run in before["runs"]])
    for path in [*old.glob("runs/*/*"), *old.glob("scores/*")]:
        assert (folder / path.relative_to(old)).read_bytes() == path.read_bytes()
    assert before["version"] == now["version"] or read_json(folder / "earlier" / "1" / "results.json") == before
    for run, stored in zip(now["runs"][2:], before["runs"], strict=True):
        stored["recipe"]["settings"] = with_current_names(stored["recipe"]["settings"])
        assert run["recipe"]["settings"] == stored["recipe"]["settings"]
    assert_same_kinds(now, before)
    for name in ("summary.csv", "matches.csv", "curves.csv"):
        assert read_csv(folder / name)[0].keys() >= read_csv(old / name)[0].keys()


@pytest.mark.filterwarnings("ignore:with fewer than 10 seeds")
def test_tuned_results_of_0_2_0_keep_their_figures_on_each_of_its_measures(tmp_path):
    suite_file, results = STORED / "suite-1" / "every-measure.toml", STORED / "benchmark-1" / "every-measure.json"
    with working_here():
        result = baraha_training.run_benchmark(suite_file, tmp_path, baselines=results, seeds=1, tuning=False)
    before, now = read_json(results), result.to_dict()

    earlier = {name: task["algorithms"]["small (earlier)"] for name, task in now["tasks"].items()}
    assert {name: one["release"] for name, one in earlier.items()} == dict.fromkeys(before["tasks"], "0.2.0")
    for name in ("exact", "duel"):
        stored = before["tasks"][name]["algorithms"]["small"]
        assert_holds(earlier[name], {key: stored[key] for key in ("seeds", "values", "curve")})
    for trial, stored in zip(now["tuning"], before["tuning"], strict=True):
        assert_holds(trial, {key: stored[key] for key in ("task", "value", "chosen")})
        assert trial["settings"] == ({"gae_lambda": stored["settings"]["trace"]} if stored["settings"] else {})

    # 0.2.0 ranked 1-2-3 Pass by gain, and stored all that the shortfall needs.
    responses = [match for match in before["matches"] if (match["kind"], match["opponent"]) == ("run", "response")]
    assert earlier["response"]["values"] == pytest.approx([match["gain"] - match["own_reward"] for match in responses])


def test_the_comparison_notices_a_changed_or_lost_value():
    old = {"bots": [{"name": "greedy", "reward": 0.25}]}
    assert_holds({"more": 1, **old}, old)
    for bot in ({"name": "greedy", "reward": 0.26}, {"name": "greedy", "mean_reward": 0.25}):
        with pytest.raises(AssertionError):
            assert_holds({"bots": [bot]}, old)


def test_a_saved_sb3_model_exports_and_trains_on(tmp_path):
    from sb3_contrib import MaskablePPO

    from baraha_training.sb3 import vec_env

    saved = STORED / "sb3-model-1" / "model.zip"
    assert run_command("export --out", tmp_path / "bot.onnx", saved) == 0
    its_own = read_json(saved.with_suffix(".probabilities.json"))
    np.testing.assert_allclose(probabilities(tmp_path / "bot.onnx", "1234"), its_own, atol=1e-4)
    model = MaskablePPO.load(saved, vec_env("1234", 8, seed=0))
    assert model.learn(128, reset_num_timesteps=False).num_timesteps == 512 + 128
