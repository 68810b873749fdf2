"""The environment of prompts and replies."""

import pickle
import random
import re
from pathlib import Path

import pytest
from pettingzoo.test import api_test, seed_test

import baraha
from baraha import BarahaError
from referee.views import legal


def offered(prompt):
    return re.findall(r"^\[(.*)\]$", prompt, re.M)


@pytest.mark.filterwarnings("ignore::UserWarning")  # It advises arrays and Box spaces.
def test_pettingzoo_accepts_it(game):
    api_test(baraha.text_env(game), num_cycles=10)
    seed_test(lambda: baraha.text_env(game), num_cycles=10)


@pytest.mark.parametrize(
    ("name", "players", "options"),
    [("1234", 2, {}), ("1234", 5, {}), ("1234-tiny", 2, {}), ("123pass", 3, {}), ("123pass", 4, {"attention": False})],
)
def test_it_plays_the_hands_of_env_and_asks_only_where_there_is_a_choice(name, players, options):
    text, arrays = baraha.text_env(name, players, **options), baraha.env(name, players, **options)
    bot = baraha.load_bot("greedy", name, players, seed=0, **options)
    for seed in range(4):
        text.reset(seed=seed)
        arrays.reset(seed=seed)
        while not arrays.terminations["player_0"]:
            agent, observation = arrays.agent_selection, arrays.last()[0]
            action = bot.act(observation)
            if len(legal(observation)) > 1:
                prompt, reward, terminated, _, info = text.last()
                assert (text.agent_selection, reward, terminated) == (agent, 0, False)
                assert offered(prompt) == info["legal_moves"] == list(map(arrays.describe_action, legal(observation)))
                assert "\n".join(map(str, arrays.history(agent))) in prompt and f"You are {agent}." in prompt
                assert "Seat +" not in prompt
                assert text.observe_arrays(agent)["observation"].tolist() == observation["observation"].tolist()
                text.step(f"Let me think. My move is [{arrays.describe_action(action)}]")
            arrays.step(action)
        if len(text.infos[text.agent_selection]["legal_moves"]) == 1:  # a hand with no choice in it
            text.step("")
        paid = {}
        for agent in text.agent_iter():
            prompt, paid[agent], terminated, _, _ = text.last()
            assert terminated and not offered(prompt)
            text.step(None)
        assert paid == arrays.rewards


def test_each_seat_has_one_name_in_the_events_and_in_the_situation():
    env = baraha.text_env("1234", 3)
    env.reset(options={"deck": range(52), "dealer": 0})
    env.step("[raise to 7 with 3s 4h]")
    assert env.observe("player_2").partition("Now:\n")[2].splitlines()[2:5] == [
        "player_2: 5 in hand, has not played",
        "player_0: 5 in hand, has not played",
        "player_1: 3 in hand, raised to 7 with 3 4; to draw",
    ]
    assert not offered(env.observe("player_2")) and not env.infos["player_2"]["legal_moves"]


def test_the_prompt_has_the_ranks_of_a_fixed_deck():
    env = baraha.text_env("123pass", 3)
    env.reset(options={"deck": "7s 5s 7c 7h 5h 5d 7d 6d 6s 5c 6c 6h", "dealer": 2})
    assert "ranks in play are 5 6 7" in env.observe("player_0") and "A 2 3" not in env.observe("player_0")


@pytest.mark.parametrize("retries", [0, 2])
def test_a_bad_reply_gets_the_reason_and_another_try_and_then_forfeits(game, retries):
    env = baraha.text_env(game, 3, retries=retries)
    env.reset(seed=1)
    agent, first = env.agent_selection, env.last()[0]
    others = {other: env.observe(other) for other in env.agents if other != agent}
    illegal = "[drop]" if game == "1234" else "[hand down]"
    for reply, reason in [("I fold\n\x1b[2J", "is not an action"), (illegal, "not one of the legal moves")][:retries]:
        env.step(reply)
        prompt, _, terminated, _, info = env.last()
        assert env.agent_selection == agent and not terminated
        assert reason in info["refusal"] and info["refusal"] in prompt and "\x1b" not in prompt
        assert offered(prompt) == offered(first)
        assert {other: env.observe(other) for other in others} == others
    env.step("")
    assert all(env.terminations.values())
    assert env.rewards == {agent: -1} | dict.fromkeys(others, 0)
    assert [other for other in env.agents if env.infos[other]["illegal_action"]] == [agent]
    assert "is not an action" in env.infos[agent]["refusal"]


def test_each_move_has_its_own_tries():
    env = baraha.text_env("123pass", 3, retries=1)
    env.reset(seed=0)
    for _ in range(6):
        env.step("nonsense")
        env.step(env.infos[env.agent_selection]["legal_moves"][-1])
        assert "refused" not in env.last()[0]
    assert not any(env.terminations.values())


def test_a_hand_with_no_choice_takes_one_reply_that_cannot_forfeit():
    env = baraha.text_env("123pass", 3, retries=0)
    env.reset(seed=0, options={"deck": "Ac 2c 3c Ad 2d 3d Ah 2h 3h As 2s 3s", "dealer": 2})
    assert not any(env.terminations.values()) and env.infos["player_0"]["legal_moves"] == ["hand down"]
    env.step("nonsense")
    assert sorted(env.rewards.values()) == [-1, 0.5, 0.5]


def test_a_copy_goes_on_as_the_original_does_with_its_tries(game):
    env = baraha.text_env(game)
    env.reset(seed=1)
    env.step("nonsense")
    endings = []
    for table in (env.copy(), pickle.loads(pickle.dumps(env)), env):
        rng, prompts = random.Random(0), []
        for _ in table.agent_iter(8):
            prompt, _, terminated, _, info = table.last()
            prompts.append(prompt)
            table.step(None if terminated else rng.choice(info["legal_moves"]))
        endings.append(prompts)
    assert endings[0] == endings[1] == endings[2] and "2 more tries" in endings[0][0]


def test_a_game_of_ones_own(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(baraha.games, "_registered", dict(baraha.games._registered))
    env = baraha.text_env("kuhn_poker:GAME")
    env.reset(seed=0)
    bettor = env.agent_selection
    assert offered(env.last()[0]) == ["check", "bet"]
    env.step("My card is weak, so I will bluff.\n\\boxed{Bet}")
    env.step("I fold.")
    assert env.rewards[bettor] > 0 and not any(info["illegal_action"] for info in env.infos.values())


def test_mistakes_are_named_and_use_no_try():
    env = baraha.text_env("1234", retries=0)
    for call in (env.last, lambda: env.step("drop")):
        with pytest.raises(BarahaError, match="reset"):
            call()
    env.reset(seed=1)
    for action in (3, None, b"drop"):
        with pytest.raises(BarahaError, match="reply in text"):
            env.step(action)
    assert not any(env.terminations.values())
    with pytest.raises(BarahaError, match="unknown agent"):
        env.observe("player_9")
    for keywords in ({"retries": -1}, {"retries": 101}, {"retries": "2"}, {"on_illegal": "raise"}):
        with pytest.raises(BarahaError, match=next(iter(keywords))):
            baraha.text_env("1234", **keywords)
