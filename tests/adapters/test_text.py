"""Actions from text, and what a history costs."""

import pytest

import baraha
from baraha import BarahaError
from baraha.cards import parse_cards
from baraha.games import find_game

DEALT = parse_cards("Ac 3c 2h 3d 4h 3h 6h 3s Qs 5c 10c")  # The opener faces 10 with Ac 2h 4h 6h Qs.


@pytest.fixture
def opening():
    env = baraha.env("1234", 2)
    env.reset(options={"deck": DEALT + [card for card in range(52) if card not in DEALT], "dealer": 1})
    return env


@pytest.mark.parametrize("name", ["1234", "123pass", "1234-small"])
def test_parsing_is_the_inverse_of_describing(name):
    env = baraha.env(name)
    for seed in range(3):
        env.reset(seed=seed)
        while not (seen := env.last())[2]:
            observation, legal = seen[0], seen[0]["action_mask"].nonzero()[0]
            for action in legal:
                text = env.describe_action(action, observation)
                assert env.parse_action(f' "{text.upper()}."\n', observation["observation"]) == action
            env.step(legal[(seed + len(env.history("player_0"))) % len(legal)])


@pytest.mark.parametrize(
    ("text", "action"),
    [
        ("Qs", 15),
        ("q", 15),
        ("A♣, q♠", 16),
        ("ac", 31),
        ("pass 6 4 2", 44),
        ("Raise to 12 with 2H 4h 6h", 13),
        ("2", 1),
    ],
)
def test_typed_cards(text, action, opening):
    assert opening.parse_action(text) == action


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2 4 6", "say which"),
        ("Kd", "do not hold Kd"),
        ("raise to 13 with Qs", "not an action"),
        ("", "not an action"),
        (3, "text"),
    ],
)
def test_a_text_that_names_no_one_action(text, cause, opening):
    with pytest.raises(BarahaError, match=cause):
        opening.parse_action(text)


def test_typed_cards_and_gaze_in_123pass():
    env = baraha.gym_env("123pass", 3, seat=0)
    env.reset(options={"deck": "7s 5s 7c 7h 5h 5d 7d 6d 6s 5c 6c 6h", "dealer": 2})
    assert [env.parse_action(text) for text in ("5", "pass 7S", "7 w", "pass the 5 and watch the table")] == [
        0,
        1,
        5,
        4,
    ]
    env.step(4)
    assert env.parse_action("? look") == 3


def test_the_rules_are_those_of_the_table():
    assert "Ac Ad 2c 2d 3c 3d 4c 4d" in baraha.env("1234-tiny").describe_rules()
    assert "watch" in baraha.env("123pass").describe_rules()
    assert "watch" not in baraha.batch("123pass", 1, attention=False).describe_rules()


def test_a_history_puts_each_move_into_words_once(monkeypatch):
    words, told = type(find_game("123pass").words), []
    tell = words.move_events
    monkeypatch.setattr(words, "move_events", lambda *args: told.append(1) or tell(*args))
    env = baraha.env("123pass", 5)
    env.reset(seed=0)
    while not env.last()[2]:
        env.history(env.agent_selection).clear()
        env.step(7)
    assert [event.kind for event in env.history("player_0")].count("shout") == len(told) == 50
