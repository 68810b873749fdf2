import csv
import json

import pytest
from PIL import Image

from baraha.display import short_names, to_csv
from baraha_app.cli import main


@pytest.fixture
def arena(capsys):
    def run(line, *more):
        with pytest.raises(SystemExit) as stopped:
            main(["arena", *line.split(), *map(str, more)])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_the_json_has_its_fixed_keys_and_follows_the_seed(arena, game):
    line = f"{game} greedy random --players 5 --hands 101 --json --seed"
    status, printed, _ = arena(line, 3)
    results, share = json.loads(printed), {"1234": "win_share", "123pass": "loss_share"}[game]
    assert status == 0
    assert [results[key] for key in ("version", "game", "players", "hands", "seed")] == [1, f"{game}-v0", 5, 105, 3]
    assert ("limit_share" in results) == (game == "123pass")
    assert [(bot["name"], bot["seats"]) for bot in results["bots"]] == [("greedy", 1), ("random", 4)]
    for bot in results["bots"]:
        assert bot["share_interval"][0] <= bot[share] <= bot["share_interval"][1]
        assert bot["reward_interval"][0] <= bot["reward"] <= bot["reward_interval"][1]
    assert arena(line, 3)[1] == printed
    assert json.loads(arena(line, 4)[1])["bots"] != results["bots"]


def test_one_deal_gives_finite_intervals(arena):
    printed = arena("1234 greedy random --hands 1 --json")[1]
    results = json.loads(printed, parse_constant=pytest.fail)
    assert results["bots"][0]["share_interval"] == [0, 1]


def test_the_table_and_the_files_tell_the_same(arena, tmp_path):
    status, printed, _ = arena("123pass greedy random random --hands 200 --cross-play --out", tmp_path)
    results = json.loads((tmp_path / "arena.json").read_text())
    with (tmp_path / "arena.csv").open(newline="") as file:
        rows = {(row["bot"], row["other"], row["measure"]): float(row["value"]) for row in csv.DictReader(file)}
    cell = results["cross_play"][0][2]
    assert status == 0
    assert rows["greedy", "random #2", "reward"] == cell["reward"]
    assert rows["greedy", "random #2", "limit_share"] == cell["limit_share"]
    assert rows["greedy", "", "rating"] == results["bots"][0]["rating"]
    assert rows["greedy", "random #1", "reward_difference"] == results["differences"][0]["reward"]
    assert f"{cell['reward']:+.3f}" in printed
    assert f"{results['bots'][0]['loss_share']:.1%}" in printed
    colours = [colour for count, colour in Image.open(tmp_path / "cross_play.png").getcolors(10**6) if count > 5000]
    assert any(red > blue + 50 for red, _, blue, _ in colours)
    assert any(blue > red + 10 for red, _, blue, _ in colours)


def test_earlier_results_are_not_written_over(arena, tmp_path):
    (tmp_path / "arena.csv").write_text("mine")
    status, printed, complaint = arena("1234 greedy --out", tmp_path)
    assert (status, printed, (tmp_path / "arena.csv").read_text()) == (2, "", "mine")
    assert "already exists" in complaint


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1234 greedy greedy greedy --players 2", "takes 1 to 2 bots"),
        ("1234 greedy nobody", "unknown bot 'nobody'"),
        ("1234 greedy --hands 0", "hands must be from 1"),
        ("1234 greedy --seed -1", "seed must be"),
        ("1234 greedy --cross-play", "2 to 30 bots"),
        ("1234 greedy random --cross-play --hands 3000000", "limited to 10,000,000 hands"),
    ],
)
def test_a_mistake_gets_one_line(arena, line, cause):
    status, printed, complaint = arena(line)
    assert (status, printed, complaint.count("\n")) == (2, "", 1)
    assert cause in complaint


def test_formulas_stay_text_and_numbers_stay_numbers():
    written = to_csv(["name"], [["=1+1", " @x", "-a", 'b,"c"', "d\re", -0.5]])
    assert list(csv.reader(written.splitlines()))[1] == ["'=1+1", "' @x", "'-a", 'b,"c"', r"d\re", "-0.5"]


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["runs/a/bot.onnx", "bots/b.onnx", "bot.onnx", "greedy"], ["a", "b", "bot", "greedy"]),
        (["old/a.onnx", "new/a.onnx"], ["old/a.onnx", "new/a.onnx"]),
    ],
)
def test_paths_are_shortened_only_while_they_stay_distinct(names, short):
    assert short_names(names) == short
