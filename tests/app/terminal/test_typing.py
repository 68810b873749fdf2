"""`baraha play` and `baraha replay` with piped input."""

import io
import random

import pytest

from app.people import any_move, make, seated
from baraha.cards import card_names, parse_cards
from baraha.play.replay import read_replay, write_replay
from baraha_app.cli import main
from baraha_app.hosts.host import RefusedError
from baraha_app.terminal.keyboard import words_of
from baraha_app.terminal.table import typed_cards

HAND = parse_cards("Ac 7h 7s 10d Kc")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(*args, typed=b""):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(typed), encoding="utf-8"))
        with pytest.raises(SystemExit) as exit:
            main(list(args))
        return exit.value.code, *capsys.readouterr()

    return run


def script(game):
    """The lines that play out the first hand at seed 2, and the match at which they did."""
    match, rng, lines = seated(game, seed=2, can_time=False), random.Random(0), []
    while prompt := (view := match.view())["prompt"]:
        move = any_move(prompt, rng)
        if move["kind"] == "play":
            lines.append(f"{move['way']} {card_names(move['cards'])}")
        elif move["kind"] == "pass":
            hand, slot = view["table"]["hand"], move["slot"]
            unseen = f"?{hand[: slot + 1].count(None)}"
            lines.append((unseen if hand[slot] is None else card_names([hand[slot]])) + " w" * move["watch"])
        else:
            lines.append("")
        make(match, **move)
    return lines, match


@pytest.mark.parametrize(
    ("typed", "cards"),
    [
        ("a k", "Ac Kc"),
        ("10,A", "Ac 10d"),
        (" T ,7S", "7s 10d"),
        ("7 7", "7h 7s"),
        ("7 7♥", "7h 7s"),
    ],
)
def test_cards_are_typed_in_any_case_and_without_needless_suits(typed, cards):
    assert typed_cards(words_of(typed), HAND) == parse_cards(cards)


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("7", "Which 7. Add the suit: 7♥ or 7♠"),
        ("7 7 7", "that many"),
        ("7s 7s", "twice"),
        ("7d", "do not hold 7♦"),
        ("q", "hold no Q"),
        ("seven", "not a card"),
    ],
)
def test_typed_cards_that_are_unclear_or_not_held_are_refused(typed, reason):
    with pytest.raises(RefusedError, match=reason):
        typed_cards(words_of(typed), HAND)


def test_piped_input_plays_a_hand_untimed_whatever_its_case_and_line_ends(run, game, tmp_path):
    lines, match = script(game)
    typed = "\ufeff" + "\r\n".join(["help", "Rules", "h", "save", *map(str.upper, lines), "SAVE My Hand.json", ""])
    status, out, _ = run("play", game, "--bots", "greedy", "--seed", "2", typed=typed.encode())
    assert status == 0
    assert read_replay(tmp_path / "My Hand.json") == match.replay()
    for part in ("The aim", "advised", "once it is over", match.view()["outcome"]["headline"], "Thanks"):
        assert part in out
    assert max(map(len, out.splitlines())) <= 80

    status, out, _ = run("replay", "My Hand.json", "--ascii")
    assert status == 0 and out.isascii() and max(map(len, out.splitlines())) <= 80
    assert f"Move {len(match.hand.moves)} of" in out and "* Human: the champion would" in out
    assert all(name in out.partition("Move 1 of")[0] for name in card_names(match.hand.deck()[:16]).split())


def test_save_never_replaces_a_hand_and_takes_the_next_free_name(run, tmp_path):
    lines, match = script("1234")
    (tmp_path / "hands").mkdir()
    (tmp_path / "hands" / "baraha-1234-1.json").write_text("mine")
    (tmp_path / "hands" / "baraha-1234-2.json").symlink_to(tmp_path / "nowhere")
    typed = "\n".join([*lines, "save hands/baraha-1234-1.json", ""]).encode()
    status, out, _ = run("play", "1234", "--bots", "greedy", "--seed", "2", "--save", "hands", typed=typed)
    assert status == 0 and "already exists" in out and (tmp_path / "hands" / "baraha-1234-1.json").read_text() == "mine"
    assert read_replay(tmp_path / "hands" / "baraha-1234-3.json") == match.replay()


def test_html_replaces_a_file_only_when_asked_and_never_the_replay_itself(run, tmp_path):
    write_replay(script("123pass")[1].replay(), tmp_path / "hand.json")
    (tmp_path / "page.html").write_text("mine")
    assert run("replay", "hand.json", "--html", "page.html")[0] == 2
    assert run("replay", "hand.json", "--html", "page.html", "--overwrite", "--player", "Zed")[0] == 2
    assert (tmp_path / "page.html").read_text() == "mine"
    assert "the replay itself" in run("replay", "hand.json", "--html", "./hand.json", "--overwrite")[2]
    assert run("replay", "hand.json", "--html", "page.html", "--overwrite", "--player", "greedy 2")[0] == 0
    assert '"you": 2' in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_an_option_in_any_spelling_holds_beside_a_speed(run, tmp_path):
    options = ["--option", "Looking-Median=2", "--option", "MAX_PASSES=1", "--speed", " Relaxed", "--hands", "1e0"]
    typed = "\n".join("A23456789") + "\n"
    assert (
        run("play", "123pass", "--bots", "greedy", "--seed", "2", "--save", ".", *options, typed=typed.encode())[0] == 0
    )
    saved = read_replay(tmp_path / "baraha-123pass-1.json").options
    assert (saved["looking_median"], saved["watching_median"], saved["max_passes"]) == (2, 0.7, 1)


def test_noise_is_answered_and_the_game_goes_on(run, game):
    status, out, _ = run("play", game, "--seed", "2", typed=b"\xff\xfe\n[/bold]\n\x1b[2J\n?9\n" + b"7 " * 9000)
    assert status == 0 and "'[/bold]' is not a card" in out and "\x1b" not in out


def test_several_bots_follow_one_flag_and_the_table_grows_to_hold_them(run):
    _, out, _ = run("play", "123pass", "--bots", "greedy", "random", "watcher", "random", typed=b"quit\n")
    assert "You: 0, Greedy: 0, Random 1: 0, Watcher: 0, Random 2: 0" in out


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["play", "whist"], "unknown game"),
        (["play", "1234", "--players", "6"], "2 to 5"),
        (["play", "1234", "--bots", "nobody"], "unknown bot"),
        (["play", "123pass", "--speed", "warp"], "'relaxed'"),
        (["play", "1234", "--pace", "nan"], "--pace"),
        (["play", "1234", "--speed", "sharp"], "no race"),
        (["play", "1234", "--hands", "0"], "--hands"),
        (["replay", "missing.json"], "cannot read the replay"),
        (["replay", "hand.json", "--overwrite"], "--html"),
        (["replay", "hand.json", "--html", "page.html", "--all"], "cannot go with --html"),
        (["serve", "--host", "", "--data", "kept"], "--host is empty"),
        (["serve", "--bots", "missing.onnx", "--data", "kept"], "no such file"),
    ],
)
def test_a_mistake_gets_one_line(run, args, cause):
    status, _, err = run(*args)
    assert status == 2 and cause in err and err.count("\n") == 1
