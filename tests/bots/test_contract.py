"""Each argument of `load_bot` and `mixture` is honoured for every kind of spec, and bots can be told apart."""

import asyncio
import dataclasses
import functools
import random
import shutil
import threading
import tracemalloc
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import baraha
from baraha import BarahaError
from baraha_checkpoints import shipped_bots
from learners import Counter, Lowest
from policies import OfObservation
from runs import decisions

TINY = "1234-tiny"
SIX_CARDS = {"num_players": 2, "ranks": "A 2 3", "suits": 2, "hand_size": 2}
RECURRENT = Path(__file__).parents[1] / "promises" / "stored" / "bot-file-2" / "123pass.onnx"


def exploitability(bot):
    return baraha.exploitability(TINY, bot).exploitability


class Likeliest(OfObservation):
    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[super().probabilities(observations, masks).argmax(axis=1)]


class Careless:
    def __init__(self):
        self.rng = random.Random()

    def act(self, observation):
        return int(self.rng.choice(np.flatnonzero(observation["action_mask"])))


# deterministic


@pytest.mark.parametrize("spec", ["champion", baraha.mixture(["champion", "random"])], ids=["file", "mixture"])
def test_a_loaded_bot_is_made_deterministic_as_its_spec_is(spec):
    sampling, by_spec = baraha.load_bot(spec, TINY), baraha.load_bot(spec, TINY, deterministic=True)
    reloaded = baraha.load_bot(sampling, TINY, deterministic=True)
    assert exploitability(reloaded) == exploitability(by_spec) != exploitability(sampling)
    assert baraha.load_bot(by_spec, TINY).identity == reloaded.identity != sampling.identity
    assert baraha.load_bot(by_spec, TINY, deterministic=False).identity == sampling.identity


def test_an_object_is_made_deterministic_or_refused():
    bot = baraha.load_bot(OfObservation(), TINY, deterministic=True)
    assert exploitability(bot) == pytest.approx(exploitability(Likeliest()))
    scores = [baraha.evaluate(TINY, [first, "greedy"], hands=60).bots[0].reward for first in (bot, Likeliest())]
    assert scores[0] == scores[1]
    with pytest.raises(BarahaError, match="cannot be made deterministic: it has no `probabilities`"):
        baraha.load_bot(Lowest(), TINY, deterministic=True)


@pytest.mark.parametrize("spec", ["random", "champion", "casual", "champion+search:8", OfObservation()])
def test_a_deterministic_bots_probabilities_are_what_it_plays(spec):
    seen, bot = decisions("1234", steps=2), baraha.load_bot(spec, "1234", deterministic=True)
    assert np.array_equal(bot.probabilities(*seen), np.eye(68)[bot.act_batch(*seen)])


def test_search_is_deterministic_when_asked():
    seen = decisions("1234", steps=2)
    first, second = (baraha.load_bot("search:4", "1234", seed=seed, deterministic=True) for seed in (0, 1))
    assert np.array_equal(first.act_batch(*seen), second.act_batch(*seen))


def test_a_class_that_forwards_to_a_deterministic_bot_is_judged_as_that_bot():
    bot = baraha.load_bot("champion", TINY, deterministic=True)

    class Forwarding:
        act, probabilities = bot.act, bot.probabilities

    assert exploitability(Forwarding()) == pytest.approx(exploitability(bot))


# seed


@pytest.mark.parametrize(
    "make", [Careless, lambda: baraha.load_bot("random", "1234"), lambda: baraha.load_bot(Careless(), "1234")]
)
def test_the_seed_decides_the_choices_of_an_object_and_of_a_loaded_bot(make):
    seen = decisions("1234", steps=2)
    first, again, other = (baraha.load_bot(make(), "1234", seed=seed).act_batch(*seen).tolist() for seed in (0, 0, 1))
    assert first == again != other


def test_the_seed_of_an_environment_decides_an_opponents_own_generator():
    def opening(seed):
        return gymnasium.make_vec("baraha/1234-v0", 16, opponents=Careless()).reset(seed=seed)[0].tolist()

    assert opening(0) == opening(0)


# Mixtures


@pytest.mark.parametrize("spec", [baraha.mixture({"greedy": 9, "random": 1}), 'mixture:{"greedy": 9, "random": 1}'])
def test_a_dict_gives_a_mixtures_weights(spec):
    assert exploitability(spec) == exploitability(baraha.mixture(["greedy", "random"], [9, 1]))


@pytest.mark.parametrize(
    "call",
    [
        lambda: baraha.mixture({"greedy": 9, "random": 1}, [1, 1]),
        lambda: baraha.mixture(["greedy", "random"], {0: 9, 1: 1}),
        lambda: baraha.mixture({"greedy", "random"}, [9, 1]),
        lambda: baraha.evaluate("1234", {"greedy": 9, "random": 1}, hands=4),
        lambda: baraha.cross_play("1234", {"greedy", "random"}, hands=4),
        lambda: baraha.gym_env("1234", opponents={"greedy": 9, "random": 1}),
    ],
)
def test_no_dict_is_read_as_its_keys_and_no_set_in_its_order(call):
    with pytest.raises(BarahaError):
        call()


# Memory


@pytest.mark.filterwarnings("ignore:.*trained for")
@pytest.mark.parametrize("spec", [baraha.mixture(["greedy", "random"]), RECURRENT], ids=["mixture", "recurrent"])
def test_a_bot_with_memory_plays_one_seat_and_only_after_a_reset(spec):
    bot, (observations, masks) = baraha.load_bot(spec, "123pass"), decisions("123pass", steps=1)
    seen = {"observation": observations[0], "action_mask": masks[0]}
    with pytest.raises(BarahaError, match="never reset"):
        bot.act(seen)
    bot.reset()
    assert masks[0, bot.act(seen)]
    for method in (bot.act_batch, bot.probabilities):
        with pytest.raises(BarahaError, match=r"one seat at a time.*evaluate"):
            method(observations, masks)


@pytest.mark.filterwarnings("ignore:.*trained for")
def test_the_readmes_loop_gives_each_seat_a_memory_of_its_own():
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    loop = readme.partition("```python\n")[2].partition("print(")[0]
    names = {"RECURRENT": RECURRENT}
    exec(loop.replace('"champion"', "RECURRENT").replace('"1234"', '"123pass"'), names)
    assert not names["env"].agents
    assert len({id(bot) for bot in names["bots"].values()}) == 4


def test_one_object_with_memory_is_not_given_many_tables():
    with pytest.raises(BarahaError, match="one seat at a time"):
        baraha.load_bot(Counter(), "1234").act_batch(*decisions("1234", steps=1))


class Stubborn:
    """Takes its lowest action three times in four, until it has once taken another, and from then on always."""

    def __init__(self):
        self.rng = np.random.default_rng()

    def reset(self):
        self.has_strayed = False

    def probabilities(self, observations, masks):
        lowest, highest = np.eye(68)[np.flatnonzero(masks[0])[[0, -1]]]
        return (lowest if self.has_strayed else 0.75 * lowest + 0.25 * highest)[None]

    def act(self, observation):
        mask = observation["action_mask"]
        action = int(self.rng.choice(68, p=self.probabilities(None, mask[None])[0]))
        self.has_strayed |= action != mask.argmax()
        return action


def test_an_object_that_remembers_its_own_actions_is_judged_as_it_plays():
    exact = baraha.exploitability("1234", Stubborn(), **SIX_CARDS)
    assert exact.gains == pytest.approx((0.558225, 0.279275), abs=1e-6)  # Release 0.2.0 found these by another method.


def test_an_object_that_keeps_chance_in_its_memory_is_not_judged():
    class Moody(Stubborn):
        def reset(self):
            self.has_strayed = self.rng.random() < 0.5

    with pytest.raises(BarahaError, match="keeps a random draw"):
        baraha.exploitability("1234", Moody(), **SIX_CARDS)


def test_a_large_object_with_memory_is_copied_only_for_the_seats_that_are_playing():
    class Heavy(Counter):
        def __init__(self):
            self.table, self.rng = np.zeros(10**7, np.int8), random.Random(0)

    heavy = Heavy()
    baraha.evaluate("1234", ["greedy", Counter()], 4, hands=4)
    tracemalloc.start()
    try:
        baraha.evaluate("1234", ["greedy", heavy], 4, hands=100)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 4 * heavy.table.nbytes


# threads


@pytest.mark.parametrize("through_asyncio", [False, True])
def test_as_many_calls_wait_at_once_as_there_are_threads(through_asyncio):
    class Waiting(Lowest):
        def __init__(self):
            self.all_there = threading.Event()
            self.barrier = threading.Barrier(100, self.all_there.set, timeout=20)

        def act(self, observation):
            if not self.all_there.is_set():
                self.barrier.wait()
            return super().act(observation)

    class WaitingInAsyncio(Waiting):
        async def act(self, observation):
            return await asyncio.to_thread(super().act, observation)

    waiting = WaitingInAsyncio() if through_asyncio else Waiting()
    baraha.evaluate("123pass", [waiting, "greedy"], 4, hands=100, threads=100, max_passes=1)
    assert waiting.all_there.is_set()


def test_an_object_without_memory_or_chance_plays_itself_on_every_thread():
    class Counting(Lowest):
        def __init__(self):
            self.calls = []

        def act(self, observation):
            self.calls.append(1)
            return super().act(observation)

    alone, shared = Counting(), Counting()
    baraha.evaluate("1234", [alone, "greedy"], hands=100)
    baraha.evaluate("1234", [shared, "greedy"], hands=100, threads=4)
    assert len(shared.calls) == len(alone.calls) > 100


def test_an_object_with_a_generator_and_act_batch_scores_the_same_on_any_threads():
    class Batched(Careless):
        def act_batch(self, observations, masks):
            return np.array([self.act({"action_mask": mask}) for mask in masks])

    results = [baraha.evaluate("1234", [Batched(), "greedy"], hands=520, threads=threads) for threads in (1, 9)]
    assert results[0].to_dict() == results[1].to_dict()


# identity


@dataclasses.dataclass(frozen=True)
class Tuned(Lowest):
    temperature: float
    key: str = ""


class Holder(Lowest):
    def __init__(self, spec):
        self.bot, self.calls = baraha.load_bot(spec, "1234"), random.random()


class Named(Lowest):
    def __init__(self, identity):
        self.identity = identity


def ask(prompt, model="", timeout=0):
    return ""


def specs():
    return [
        *(Tuned(0.1, "one key"), Tuned(0.1, "another"), baraha.text_bot(ask), baraha.text_bot(ask, name="large")),
        *(baraha.text_bot(functools.partial(ask, model=model)) for model in ("small", "large")),
        baraha.text_bot(ask, retries=0),
        *("random", "greedy", "search", "search:8", "champion", "champion-1", "casual", "beginner", "expert"),
        *("champion+search:8", "champion-1+search:8", baraha.load_bot("champion", "1234", deterministic=True)),
        *(baraha.mixture({"greedy": weight, "random": 1}) for weight in (1, 2)),
        *(Lowest(), Counter(), Tuned(0.1), Tuned(0.9), Holder("greedy"), Holder("random"), Named("a"), Named("b")),
    ]


def test_different_bots_have_different_identities_and_the_same_bot_the_same(tmp_path):
    identities = [baraha.load_bot(spec, "1234", seed=0).identity for spec in specs()]
    assert len(set(identities)) == len(identities)
    assert identities == [baraha.load_bot(spec, "1234", 3).identity for spec in specs()]
    moved = shutil.copy(shipped_bots("1234-v0")["champion"], tmp_path)
    assert baraha.load_bot(moved, "1234").identity == baraha.load_bot("champion", "1234").identity
    patient = baraha.text_bot(functools.partial(ask, model="large", timeout=600))
    assert baraha.load_bot(patient, "1234").identity in identities


def test_a_result_holds_no_secret_key_of_its_bots(tmp_path):
    bots = [Tuned(0.5, "sk-secret"), baraha.text_bot(functools.partial(ask, model="sk-secret"))]
    baraha.evaluate("1234", bots, 2, hands=2, out=tmp_path)
    stored = "".join(path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.*"))
    assert "temperature=0.5" in stored and "sk-secret" not in stored
