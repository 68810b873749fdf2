"""Bots made of a function from prompt to reply."""

import asyncio
import re
import threading
from pathlib import Path

import pytest

import baraha
from baraha import BarahaError
from referee.views import legal

SHORT = {"1234": {}, "123pass": {"max_passes": 4}}


def offered(prompt):
    return re.findall(r"^\[(.*)\]$", prompt, re.M)


def last_move(prompt):
    return f"I will take the last one.\n\\boxed{{{offered(prompt)[-1]}}}"


class Last:
    def act(self, observation):
        return legal(observation)[-1]


def scores(result):
    return [(bot.reward, bot.forfeits) for bot in result.bots]


def test_it_is_asked_the_prompts_of_text_env_retries_included(game):
    asked = []

    def ask(prompt):
        asked.append(prompt)
        return "I fold" if len(asked) % 3 == 0 else last_move(prompt)

    bot = baraha.load_bot(baraha.text_bot(ask), game, 3, **SHORT[game])
    env = baraha.text_env(game, 3, **SHORT[game])
    env.reset(seed=2)
    shown = []
    while not env.terminations["player_0"]:
        agent = env.agent_selection
        arrays = env.observe_arrays(agent)
        action = bot.act(arrays, env.history(agent))
        assert action == legal(arrays)[-1]
        if len(asked) - len(shown) == 2:
            shown.append(env.observe(agent))
            env.step("I fold")
        shown.append(env.observe(agent))
        env.step(env.describe_action(action, arrays))
    assert asked == shown and any("refused" in prompt for prompt in asked)


def test_in_the_arena_it_plays_its_replies_from_its_own_seat_and_forced_moves_cost_no_call(game):
    asked = []
    bot = baraha.text_bot(lambda prompt: asked.append(prompt) or last_move(prompt))
    arena = {"num_players": 3, "hands": 12, **SHORT[game]}
    assert scores(baraha.evaluate(game, [bot, "greedy"], **arena)) == scores(
        baraha.evaluate(game, [Last(), "greedy"], **arena)
    )
    assert all(len(offered(prompt)) > 1 for prompt in asked)
    seats = {(*re.findall(r"You are (\w+)\.", prompt), *re.findall(r"(player_.) is dealt", prompt)) for prompt in asked}
    assert seats == {(f"player_{seat}",) * 2 for seat in range(3)}


def test_plain_and_async_functions_are_called_on_many_threads_at_once():
    threads, passes = 4, 1
    together, waiting = threading.Barrier(threads), []

    def plain(prompt):
        together.wait(timeout=60)
        return last_move(prompt)

    async def awaited(prompt):
        waiting.append(prompt)
        async with asyncio.timeout(60):
            while len(waiting) < threads:
                await asyncio.sleep(0.001)
        return last_move(prompt)

    arena = {"num_players": 4, "hands": threads, "max_passes": passes}
    expected = scores(baraha.evaluate("123pass", [Last(), "greedy"], **arena))
    for ask in (plain, awaited, lambda prompt: awaited(prompt)):
        result = baraha.evaluate("123pass", [baraha.text_bot(ask), "greedy"], threads=threads, **arena)
        assert scores(result) == expected and result.bots[0].calls == threads * passes


@pytest.mark.parametrize("retries", [0, 2])
def test_it_forfeits_after_its_tries(retries):
    asked = []
    bot = baraha.text_bot(lambda prompt: asked.append(prompt) or "I fold", retries=retries)
    result = baraha.evaluate("123pass", [bot, "greedy"], 3, hands=6)
    assert scores(result)[0] == (-1, 6)
    assert len(asked) == result.bots[0].calls == 6 * (1 + retries)
    assert result.bots[0].retries == 6 * retries
    assert sum("'I fold' is not an action" in prompt for prompt in asked) == 6 * retries


def test_its_forfeits_do_not_excuse_another_bots_illegal_action():
    class Illegal:
        def act(self, observation):
            return 8

    with pytest.raises(BarahaError, match="'Illegal' played illegally"):
        baraha.evaluate("123pass", [baraha.text_bot(lambda prompt: "I fold"), Illegal(), "greedy"], 3, hands=3)


def failing(prompt):
    raise TimeoutError("the service is down")


async def failing_later(prompt):
    raise TimeoutError("the service is down")


@pytest.mark.parametrize(
    ("ask", "cause"), [(failing, "service is down"), (failing_later, "service is down"), (lambda _: None, "string")]
)
def test_a_fault_of_the_function_stops_the_play_and_is_no_forfeit(ask, cause):
    with pytest.raises(BarahaError, match=cause):
        baraha.evaluate("1234", [baraha.text_bot(ask), "greedy"], 2, hands=4, on_illegal="forfeit")


def test_one_spec_plays_any_table_and_a_game_of_ones_own(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples")
    monkeypatch.setattr(baraha.games, "_registered", dict(baraha.games._registered))
    bot = baraha.text_bot(last_move)
    for game in ("kuhn_poker:GAME", "1234-tiny"):
        result = baraha.evaluate(game, [bot, "random"], hands=8)
        assert scores(result) == scores(baraha.evaluate(game, [Last(), "random"], hands=8))
        assert result.bots[0].name == "last_move"


@pytest.mark.parametrize("keywords", [{"ask": "gpt"}, {"name": ""}, {"name": 3}, {"retries": -1}, {"retries": 1.5}])
def test_bad_arguments_are_named(keywords):
    with pytest.raises(BarahaError, match=next(iter(keywords))):
        baraha.text_bot(**{"ask": last_move} | keywords)
