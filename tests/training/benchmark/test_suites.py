import pytest

from baraha_app.cli import main
from baraha_training.benchmark.suite import read_suite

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
    assert read(tmp_path, SUITE).jobs()[0].recipe["settings"] == {"width": 16, "epochs": 4, "clip": 0.1}


def test_a_yardstick_that_cannot_play_is_no_reference(tmp_path):
    references = read(tmp_path, SUITE).tasks["duel"].reference_bots()
    assert references[:2] == ["random", "greedy"]
    assert "watcher" not in references


def test_a_suite_reads_alike_from_windows_and_in_other_letter_case(tmp_path):
    other = SUITE.replace("steps", "Steps").replace("game", "GAME").replace("width", "Width").replace("\n", "\r\n\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        assert read(tmp_path, other.encode(encoding)).jobs()[0].key == read(tmp_path, SUITE).jobs()[0].key


def test_a_run_is_known_by_what_decides_it(tmp_path):
    def keys(content):
        return {job.key for job in read(tmp_path, content).jobs()}

    assert keys(SUITE.replace("mine", '"../renamed"')) == keys(SUITE) < keys(SUITE.replace("seeds = 2", "seeds = 3"))
    assert not keys(SUITE.replace("width = 16", "width = 8")) & keys(SUITE)


def test_the_shipped_suites():
    quick, standard = read_suite("quick"), read_suite("Standard")
    assert list(quick.algorithms) == list(standard.algorithms) == ["ppo", "sb3", "mmd", "dmc"]
    assert [(task.game, task.players) for task in standard.tasks.values()] == [("1234", 2), ("1234", 4), ("123pass", 5)]
    assert (len(standard.jobs()), standard.cpu_seconds) == (60, 60)
