import pytest

from baraha import BarahaError
from baraha_app.cli import main
from baraha_training import PPO, run_benchmark
from baraha_training.benchmark.entrants import enter
from baraha_training.benchmark.suite import read_suite
from baraha_training.benchmark.tasks import prepare_task
from benchmarks import entrants_of, jobs_of

SUITE = """
steps = 1000
seeds = 2

[algorithms.mine]
algo = "ppo"
settings = { width = 16, epochs = 2, clip = 0.3 }
tasks.duel = { epochs = 4 }

[tasks.duel]
game = "123pass"
players = 3
options = { attention = false }
settings = { epochs = 3, clip = 0.1 }
"""


def read(tmp_path, content):
    path = tmp_path / "suite.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_suite(str(path))


def settings_of(suite):
    return entrants_of(suite)[0].settings


def fingerprints(suite):
    return {job.fingerprint for job in jobs_of(suite)}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("seeds", "sedes", "unknown key 'sedes'"),
        ("algo =", "alg =", "algorithm 'mine': unknown key 'alg'"),
        ("players", "seats", "task 'duel': unknown key 'seats'"),
        ("width", "girth", "algorithm 'mine' on task 'duel': the settings of ppo: unknown key 'girth'"),
        ('"ppo"', '"dqn"', "algorithm 'mine' on task 'duel': unknown algorithm 'dqn'"),
        ('"123pass"', '"poker"', "task 'duel': unknown game 'poker'"),
        ("players = 3", "players = 2", "task 'duel': num_players"),
        ("attention", "gaze", "task 'duel': unknown keyword 'gaze'"),
        ("players = 3", 'references = ["nobody"]', "task 'duel': unknown bot 'nobody'"),
        ("players = 3", 'curve_against = "none"', "task 'duel': unknown bot 'none'"),
        ("tasks.duel = ", "tasks.dual = ", "algorithm 'mine' has settings for 'dual'"),
        ("steps = 1000", "steps = 0", "steps = 0"),
        ("steps = 1000", "cpu_seconds = 0", "cpu_seconds = 0"),
        ("steps = 1000", "", "give one budget"),
        ("seeds = 2", "cpu_seconds = 1", "give one budget"),
        ("seeds = 2", "seeds = 0", "seeds = 0"),
        ("seeds = 2", "seeds = 1_000_000_000_000", "a count from 1 to 100"),
        ("seeds = 2", "seeds = [3, 3]", "only once"),
        ("seeds = 2", "version = 2", "version = 2"),
        ("algorithms.mine", 'algorithms."a\\u001bb"', "printable"),
        ("[tasks.duel]", "[tasks.duel", "as TOML"),
    ],
)
def test_a_bad_suite_is_refused_by_entry_before_anything_starts(old, new, cause, tmp_path, capsys):
    (tmp_path / "suite.toml").write_text(SUITE.replace(old, new))
    with pytest.raises(SystemExit) as stopped:
        main(["benchmark", str(tmp_path / "suite.toml"), "--out", str(tmp_path / "out")])
    [complaint] = capsys.readouterr().err.splitlines()
    assert stopped.value.code == 2
    assert cause in complaint
    assert not (tmp_path / "out").exists()


def test_the_more_particular_setting_wins(tmp_path):
    assert [settings_of(read(tmp_path, SUITE))[name] for name in ("width", "epochs", "clip")] == [16, 4, 0.1]
    mine = read_suite(tmp_path / "suite.toml", "ppo", settings={"Clip": 0.4, "width": 8})
    assert [settings_of(mine)[name] for name in ("width", "epochs", "clip")] == [8, 3, 0.4]


def test_a_yardstick_that_cannot_play_is_no_reference(tmp_path):
    references = entrants_of(read(tmp_path, SUITE))[0].task.terms.references
    assert references[:2] == ["random", "greedy"]
    assert "watcher" not in references


def test_a_suite_reads_alike_from_windows_and_in_other_letter_case(tmp_path):
    other = SUITE.replace("steps", "Steps").replace("game", "GAME").replace("width", "Width").replace("\n", "\r\n\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert fingerprints(read(tmp_path, other.encode(encoding))) == fingerprints(read(tmp_path, SUITE))


def test_a_run_is_known_by_what_decides_it(tmp_path):
    def keys(content):
        return fingerprints(read(tmp_path, content))

    assert keys(SUITE.replace("mine", '"../renamed"')) == keys(SUITE) < keys(SUITE.replace("seeds = 2", "seeds = 3"))
    assert not keys(SUITE.replace("width = 16", "width = 8")) & keys(SUITE)
    assert keys(SUITE.replace("width = 16", "width = 16, pool_size = 10")) == keys(SUITE)  # That is its default.


def test_the_shipped_suites():
    quick, standard = read_suite("quick"), read_suite("Standard")
    assert list(quick.algorithms) == list(standard.algorithms) == ["ppo", "sb3", "mmd", "dmc"]
    assert [(task.game, task.players) for task in standard.tasks.values()] == [("1234", 2), ("1234", 4), ("123pass", 5)]
    assert (len(jobs_of(standard)), len(jobs_of(quick)), standard.cpu_seconds) == (60, 24, 60)


def test_a_stored_suite_that_says_trace_means_gae_lambda(tmp_path):
    old, new = (SUITE.replace("epochs = 4", f"{name} = 0.5") for name in ("Trace", "gae_lambda"))
    assert fingerprints(read(tmp_path, old)) == fingerprints(read(tmp_path, new)) != fingerprints(read(tmp_path, SUITE))


def test_like_gives_the_network_and_optimiser_of_one_of_the_suites_algorithms():
    class Mine(PPO):
        pass

    suite = read_suite("ladder", Mine, like="MMD", settings={"width": 8})
    settings = enter(suite, "Mine", prepare_task(suite, "two-seats"), own=True).settings
    taken = [settings[name] for name in ("network", "optimizer", "learning_rate", "minibatch", "width", "value_weight")]
    assert taken == ["flat", "adam", 2e-3, 1024, 8, PPO.Settings().value_weight]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"settings": {"width": 8}}, "for the algorithms that you name"),
        ({"like": "mine"}, "for the algorithms that you name"),
        ({"algorithms": "ppo", "like": "theirs"}, "has no algorithm 'theirs'"),
        ({"algorithms": "ppo", "settings": "width=8"}, "settings"),
        ({"algorithms": "ppo", "settings": {"trace": 0.5}}, "trace"),
        ({"algorithms": []}, "at least one"),
        ({"algorithms": 3}, "a list of names or classes"),
        ({"tasks": []}, "tasks is empty"),
        ({"tasks": {"duel": {"steps": 5}}}, "a list of the suite's tasks' names"),
        ({"seeds": 0}, "a count from 1"),
        ({"seeds": True}, "give a number"),
        ({"seeds": range(10**12)}, "the limit is 100"),
        ({"seeds": [1000], "tuning": True}, "both tuned on and reported"),
        ({"tuning": "no"}, "True or False"),
        ({"baselines": 1}, "True or False"),
        ({"baselines": "missing.json"}, "missing.json"),
        ({"device": "abacus"}, "cannot use device"),
        ({"ray": True}, "ray is an address"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_refused_before_anything_starts(arguments, cause, tmp_path):
    (tmp_path / "suite.toml").write_text(SUITE)
    with pytest.raises(BarahaError, match=cause):
        run_benchmark(tmp_path / "suite.toml", tmp_path / "out", **arguments)
    assert not (tmp_path / "out").exists()
