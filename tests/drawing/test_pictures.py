"""The "rgb_array" render mode."""

import dataclasses
import itertools
import subprocess
import sys

import numpy as np
import pytest

import baraha
from baraha.drawing import scene
from baraha.drawing.cards import card_face
from baraha.drawing.paint import GOLD, RED
from baraha.games import find_game

SIZES = [("1234", players) for players in range(2, 6)] + [("123pass", players) for players in range(3, 14)]
SEVENS = {"deck": "7s 5s 7c 7h 5h 5d 7d 6d 6s 5c 6c 6h", "dealer": 2}


def table(game, players=4, **reset):
    env = baraha.env(game, players, render_mode="rgb_array")
    env.reset(**{"seed": 0, **reset})
    return env


def find(frame, picture):
    """The centre of the place where the middle of a card shows whole, or None."""
    margin = picture.width // 8
    patch = np.array(picture)[margin:-margin, margin:-margin, :3]
    height, width, _ = patch.shape
    ys, xs = np.nonzero((frame[:-height, :-width] == patch[0, 0]).all(axis=2))
    for y, x in itertools.product(range(height), range(width)):
        fits = (frame[ys + y, xs + x] == patch[y, x]).all(axis=1)
        ys, xs = ys[fits], xs[fits]
        if len(ys) <= 1:
            break
    whole = len(ys) and np.array_equal(frame[ys[0] : ys[0] + height, xs[0] : xs[0] + width], patch)
    return (xs[0] + width / 2, ys[0] + height / 2) if whole else None


def pixels_of(frame, colour):
    return (frame == colour).all(axis=2).sum()


@pytest.mark.parametrize(("game", "players"), SIZES)
def test_seats_keep_clear_of_each_other_and_of_the_edge(game, players, monkeypatch):
    covered, draw_seat, put = np.zeros((players, 640, 960), bool), scene.Scene.seat, scene.Scene.put

    def seat(self, number, *rest):
        def noting_put(picture, at):
            left, top, right, bottom = picture.getbbox() or (0, 0, 0, 0)
            x, y = round(at[0] - picture.width / 2), round(at[1] - picture.height / 2)
            assert 20 < x + left <= x + right < 940 and 20 < y + top <= y + bottom < 620
            covered[number, y + top : y + bottom, x + left : x + right] = True
            put(self, picture, at)

        self.put = noting_put
        draw_seat(self, number, *rest)

    monkeypatch.setattr(scene.Scene, "seat", seat)
    table(game, players).render()
    assert covered.any(axis=(1, 2)).all()
    assert covered.sum(axis=0).max() == 1


def test_every_move_of_a_hand_changes_the_picture_but_not_its_shape(game):
    env, bot = baraha.parallel_env(game, 3, render_mode="rgb_array"), baraha.load_bot("greedy", game, 3, seed=0)
    observations, _ = env.reset(seed=1)
    frames = [env.render()]
    while env.agents:
        observations, *_ = env.step({agent: bot.act(observations[agent]) for agent in env.agents})
        frames.append(env.render())
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((640, 960, 3), "uint8")}
    assert len({frame.tobytes() for frame in frames}) == len(frames) > 2


@pytest.mark.parametrize(("game", "side"), [("1234", 1), ("123pass", -1)])
def test_seat_0_is_at_the_bottom_and_seat_1_on_the_games_own_side(game, side):
    env = table(game)
    frame = env.render()
    last_cards = [next(event.cards[-1] for event in env.history(agent) if event.private) for agent in env.agents]
    (_, y0), (x1, _), (_, y2), (x3, _) = (find(frame, card_face(card, 54)) for card in last_cards)
    assert y0 > 480 and y2 < 160
    assert side * (x1 - 480) > 150 and side * (x3 - 480) < -150


def test_no_two_cards_look_alike():
    assert len({card_face(card, 27).tobytes() for card in range(52)}) == 52


def test_an_unseen_card_is_shaded_and_the_race_shows_its_loser():
    env, six_of_clubs = table("123pass", 3, options=SEVENS), 20
    assert find(env.render(), card_face(six_of_clubs, 54, shaded=True)) is None
    assert pixels_of(env.render(), GOLD) == 0
    for action in (0, 2, 7):
        env.step(action)
    before = env.render()
    assert find(before, card_face(six_of_clubs, 54, shaded=True)) is not None
    assert pixels_of(before, GOLD) > 1000
    for action in (8, 0, 0):
        env.step(action)
    middle = np.s_[195:445, 355:605]
    assert pixels_of(before[middle], RED) == 0
    assert pixels_of(env.render()[middle], RED) > 1000


def test_an_offender_is_marked(game):
    env = table(game)
    before = pixels_of(env.render(), RED)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(env.last()[0]["action_mask"].argmin())
    assert pixels_of(env.render(), RED) > before + 1000


def test_a_frame_is_the_callers_own(game):
    env = table(game)
    frame = env.render()
    kept = frame.copy()
    frame[:] = 0
    np.testing.assert_array_equal(env.render(), kept)


def test_a_game_without_a_picture_shows_its_words(game):
    plain = dataclasses.replace(find_game(game), picture=None)
    first, second = table(plain).render(), table(plain, seed=1).render()
    assert first.shape == (640, 960, 3)
    assert (first != second).any()


def test_a_picture_needs_a_deal(game):
    with pytest.raises(baraha.BarahaError, match="reset"):
        baraha.env(game, render_mode="rgb_array").render()


def test_drawing_is_imported_only_for_a_picture():
    code = "import sys, baraha; baraha.env('1234'); baraha.env('123pass'); sys.exit('baraha.drawing' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
