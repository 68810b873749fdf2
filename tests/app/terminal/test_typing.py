"""`baraha play` and `baraha replay` with piped input."""

import io
import random

import pytest

from app.people import any_move, make, seated
from baraha.cards import card_names, parse_cards
from baraha.play.replay import read_replay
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
    """The lines that play out the first hand at seed 2, and the host at which they did."""
    host, chance, lines = seated(game, seed=2, can_time=False), random.Random(0), []
    while prompt := (view := host.view())["prompt"]:
        move = any_move(prompt, chance)
        if move["kind"] == "play":
            lines.append(f"{move['way']} {card_names(move['cards'])}")
        elif move["kind"] == "pass":
            hand, slot = view["table"]["hand"], move["slot"]
            unseen = f"?{hand[: slot + 1].count(None)}"
            lines.append((unseen if hand[slot] is None else card_names([hand[slot]])) + " w" * move["watch"])
        else:
            lines.append("")
        make(host, **move)
    return lines, host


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
    lines, host = script(game)
    typed = "\ufeff" + "\r\n".join(["help", "Rules", "h", "save", *map(str.upper, lines), "SAVE My Hand.json", ""])
    status, out, _ = run("play", game, "--bots", "greedy", "--seed", "2", typed=typed.encode())
    assert status == 0
    assert read_replay(tmp_path / "My Hand.json") == host.replay()
    for part in ("The aim", "The expert's best moves", "once it is over", host.view()["outcome"]["headline"], "Thanks"):
        assert part in out
    assert max(map(len, out.splitlines())) <= 80

    status, out, _ = run("replay", "My Hand.json", "--ascii")
    assert status == 0 and out.isascii() and max(map(len, out.splitlines())) <= 80
    assert f"Move {len(host.match.hand.moves)} of" in out and "* Human: the champion would" in out
    assert all(name in out.partition("Move 1 of")[0] for name in card_names(host.match.hand.deck()[:16]).split())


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
        (["replay", "missing.json"], "cannot read the replay"),
        (["serve", "--bots", "missing.onnx"], "no such file"),
    ],
)
def test_a_mistake_gets_one_line(run, args, cause):
    status, _, err = run(*args)
    assert status == 2 and cause in err and err.count("\n") == 1
