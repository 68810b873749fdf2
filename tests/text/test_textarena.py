"""Whole games through TextArena's own loop and wrappers."""

import copy
import random
import re
import socket
from pathlib import Path

import pytest
import textarena

import baraha
import baraha.textarena
from baraha import BarahaError

IDS = {"1234": "Baraha1234-v0", "123pass": "Baraha123Pass-v0"}
SHORT = {"1234": {}, "123pass": {"max_passes": 4}}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("a game opened a connection"))


def as_text(observation):
    """A raw environment gives a list of messages."""
    return observation if isinstance(observation, str) else "\n".join(message for _, message, _ in observation)


def first_offered(observation):
    return re.search(r"\[(.*)\]", as_text(observation).rpartition("Your legal moves:")[2])[1]


def play(env, players, seed, reply=first_offered):
    env.reset(num_players=players, seed=seed)
    asked, done = [], False
    while not done:
        player, observation = env.get_observation()
        asked.append((player, as_text(observation)))
        done, _ = env.step(action=reply(observation))
    return asked, *env.close()


@pytest.mark.parametrize("ending", ["", "-train", "-raw"])
def test_a_game_is_the_hand_of_text_env_and_no_reply_reaches_another_player(game, ending):
    before = random.getstate()
    env = textarena.make(IDS[game] + ending, **SHORT[game])
    asked, rewards, info = play(env, 3, 5, lambda observation: f"<think>secret</think> {first_offered(observation)}")
    assert random.getstate() == before

    table = baraha.text_env(game, 3, **SHORT[game])
    table.reset(seed=5)
    told = dict.fromkeys(range(3), "")
    for turn, (player, observation) in enumerate(asked):
        agent = table.agent_selection
        assert agent == f"player_{player}"
        told[player] = told[player] + "\n" + observation if ending == "-raw" else observation
        assert all(line in told[player] for line in table.observe(agent).splitlines() if line != "So far:")
        hidden = [event for other in table.agents if other != agent for event in table.history(other) if event.private]
        assert not any(event.text in observation for event in hidden)
        own_replies = sum(earlier == player for earlier, _ in asked[:turn])
        assert told[player].count("secret") == (0 if ending == "-train" else own_replies)
        table.step(table.infos[agent]["legal_moves"][0])
    assert all(table.terminations.values())
    assert list(rewards.values()) == list(table.rewards.values())
    assert sum(entry["turn_count"] for entry in info.values()) == len(asked)
    assert all(entry["reason"] and not entry["invalid_move"] for entry in info.values())


@pytest.mark.parametrize("ending", ["", "-train"])
def test_a_bad_reply_is_told_why_and_then_forfeits(ending):
    asked, rewards, info = play(textarena.make("Baraha1234-v0" + ending, retries=1), 2, 1, lambda _: "I fold")
    (offender, first), (again, second) = asked
    assert again == offender and "refused" not in first and "'I fold' is not an action" in second
    assert rewards == {offender: -1, 1 - offender: 0}
    assert info[offender]["invalid_move"] and not info[1 - offender]["invalid_move"]
    assert "forfeits" in info[offender]["reason"]


def test_a_second_game_shows_nothing_of_the_first_and_a_copy_plays_alike():
    env = textarena.make("Baraha1234-v0")
    play(env, 2, 0)
    assert play(env, 2, 1) == play(textarena.make("Baraha1234-v0"), 2, 1)
    with pytest.raises(BarahaError, match="reset"):
        env.step("[drop]")
    env.reset(num_players=2, seed=1)
    move, twin = first_offered(env.get_observation()[1]), copy.deepcopy(env)
    assert (env.step(move), env.get_observation()) == (twin.step(move), twin.get_observation())


def test_its_other_wrappers(monkeypatch, capsys):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    wrappers = textarena.wrappers
    env = wrappers.GameBoardObservationWrapper(textarena.make("Baraha123Pass-v0-raw", max_passes=1))
    env = wrappers.SimpleRenderWrapper(wrappers.ClipCharactersActionWrapper(env, 100))
    _, rewards, info = play(env, 3, 0, lambda observation: "Hmm. " * 50 + f"[{first_offered(observation)}]")
    assert len(rewards) == 3 and not any(entry["invalid_move"] for entry in info.values())
    assert "passes made" in capsys.readouterr().out


def test_a_game_of_ones_own(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(baraha.games, "_registered", dict(baraha.games._registered))
    baraha.textarena.register("OurKuhn-v0", "kuhn_poker:GAME")
    asked, rewards, _ = play(textarena.make("OurKuhn-v0"), 2, 0)
    assert len(asked) == 2 and sum(rewards.values()) == 0 != rewards[0]
    with pytest.raises(BarahaError, match="already has"):
        baraha.textarena.register("OurKuhn-v0", "1234")
