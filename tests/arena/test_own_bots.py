"""Users' own bots in the arena: memory, chance, history, forfeits, mixtures, threads and processes."""

import copy
import json
import random
import subprocess
import sys
import threading
import tracemalloc

import cloudpickle
import gymnasium
import numpy as np
import onnxruntime
import pytest

import baraha
from baraha import BarahaError
from baraha_checkpoints import shipped_bots
from learners import Counter, Lowest
from runs import run_command

GREEDY, RANDOM = (baraha.load_bot(name, "1234", 2) for name in ("greedy", "random"))


class HomeMade:
    """A generator that nothing outside it could know how to seed."""

    state = 1

    def random(self):
        self.state = self.state * 48271 % (2**31 - 1)
        return self.state / 2**31


class Moody:
    """Plays each hand as `greedy` or as `random`."""

    def __init__(self, chance):
        self.chance, self.bots = chance, [GREEDY, RANDOM]

    def reset(self):
        self.bot = self.bots[int(self.chance.random() < 0.5)]

    def act(self, observation):
        return self.bot.act(observation)


class Careless:
    """Has chance of its own, and no memory."""

    def __init__(self):
        self.chance = np.random.default_rng(0)

    def act(self, observation):
        return int(self.chance.choice(np.flatnonzero(observation["action_mask"])))


@pytest.fixture(scope="module")
def mean_of_members():
    return (0.5 + baraha.evaluate("1234", ["random", "greedy"], 2, hands=20_000).bots[0].share) / 2


@pytest.mark.parametrize("chance", [np.random.default_rng(0), np.random.RandomState(0), random.Random(0), HomeMade()])
def test_a_bot_that_draws_at_each_reset_scores_the_mean_of_its_members(chance, mean_of_members):
    moody = baraha.evaluate("1234", [Moody(chance), "greedy"], 2, hands=1000).bots[0]
    assert moody.share == pytest.approx(mean_of_members, abs=0.04)
    assert 0.04 < np.ptp(moody.share_interval) < 0.06


def test_a_mixture_draws_a_member_for_each_seat_of_each_hand(mean_of_members):
    even = baraha.mixture(["greedy", "random"])
    assert baraha.evaluate("1234", [even, "greedy"], 2).bots[0].share == pytest.approx(mean_of_members, abs=0.01)
    # A round of watchers is never finished, and with one member for the whole table half of them would be such.
    mixed = baraha.evaluate("123pass", [baraha.mixture(["watcher", "greedy"])], 3, hands=3000, max_passes=10)
    alike = [baraha.evaluate("123pass", [bot], 3, hands=3000, max_passes=10) for bot in ("watcher", "greedy")]
    assert abs(mixed.to_dict()["limit_share"] - np.mean([each.to_dict()["limit_share"] for each in alike])) > 0.03


def test_a_mixture_serves_wherever_a_bot_does():
    only_greedy = baraha.mixture([Lowest(), baraha.mixture(["greedy"])], [0, 2])
    bot, env = baraha.load_bot(only_greedy, "1234"), baraha.env("1234")
    env.reset(seed=0)
    bot.reset()
    assert bot.act(env.last()[0]) == baraha.load_bot("greedy", "1234").act(env.last()[0])
    first, second = (gymnasium.make_vec("baraha/1234-v0", 8, opponents=each) for each in (only_greedy, "greedy"))
    assert np.array_equal(first.reset(seed=0)[0], second.reset(seed=0)[0])
    as_text = str(baraha.mixture(["greedy", "random"], np.array([3, 1])))
    assert run_command("arena 1234 --hands 8", as_text, "greedy") == 0


@pytest.mark.parametrize(
    ("bots", "weights"), [([], None), ("greedy", None), (["greedy"], [1, 1]), (["greedy"], [0]), (["greedy"], [-1])]
)
def test_a_bad_mixture_is_refused(bots, weights):
    with pytest.raises(BarahaError):
        baraha.mixture(bots, weights)


def test_each_seat_of_each_hand_has_its_own_seed_and_memory():
    class Diarist(Lowest):
        def seed(self, number):
            seeds.append(number)

        def reset(self):
            self.raises = -1

        def act(self, observation):
            raises = observation["observation"][4]  # its own so far
            assert raises >= self.raises
            self.raises = raises
            return super().act(observation)

    seeds = []
    baraha.evaluate("1234", [Diarist()], 3, hands=90)
    assert len(set(seeds)) == len(seeds) > 200


def test_memory_does_not_grow_with_the_hands():
    class Heavy(Counter):
        def __init__(self):
            self.weights, self.chance = np.zeros(2**17), random.Random(0)

    def peak(bots, hands):
        tracemalloc.start()
        try:
            baraha.evaluate("1234", bots, 2, hands=hands)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak([Heavy(), "greedy"], 2)
    assert peak([Heavy(), "greedy"], 3000) < 45e6
    assert peak(["greedy", "random"], 400_000) < 1.2 * peak(["greedy", "random"], 40_000)


def test_a_bot_with_memory_may_hold_what_cannot_be_copied(tmp_path):
    class Holder(Counter):
        def __init__(self, log):
            self.lock, self.log = threading.Lock(), log
            self.session = onnxruntime.InferenceSession(shipped_bots("1234-v0")["champion"])

        def act(self, observation):
            with self.lock:
                self.session.run(None, {name: each[None] for name, each in observation.items()})
                print(self.acted, file=self.log)
            return super().act(observation)

    with (tmp_path / "log").open("w") as log:
        held = baraha.evaluate("1234", ["greedy", Holder(log)], hands=8, threads=2)
        copy.deepcopy(baraha.gym_env("1234", opponents=Holder(log))).reset()
        with pytest.raises(BarahaError, match="cannot be sent to another process"):
            baraha.evaluate("1234", ["greedy", Holder(log)], hands=8, workers=2)
    assert held.bots[1].reward == baraha.evaluate("1234", ["greedy", Counter()], hands=8).bots[1].reward
    assert (tmp_path / "log").read_text()


def test_threads_and_processes_change_nothing():
    cloudpickle.register_pickle_by_value(sys.modules[__name__])  # No other process can import a test module.

    def result(**sharing):
        bots = [Careless(), Moody(random.Random(0)), baraha.mixture(["random", "greedy"])]
        return baraha.evaluate("1234", bots, 3, hands=300, seed=2, **sharing).to_dict()

    assert result() == result(threads=3) == result(workers=2, threads=2)


SCRIPT = """
import baraha
print("started")
class Mine:
    def act(self, observation):
        return int(observation["action_mask"].argmax())
print(*{baraha.evaluate("1234", [Mine(), "greedy"], hands=400, workers=n).bots[0].reward for n in (1, 2)})
"""


def test_workers_need_no_main_guard(tmp_path):
    (tmp_path / "study.py").write_text(SCRIPT)
    done = subprocess.run([sys.executable, "study.py"], cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stderr, len(done.stdout.split())) == (0, "", 2)


def test_a_bot_that_exits_is_named():
    class Quitter:
        def act(self, observation):
            sys.exit()

    with pytest.raises(BarahaError, match="'Quitter' raised SystemExit"):
        baraha.evaluate("1234", [Quitter(), "greedy"], hands=4)


class Talker:
    """Answers in text, and talks nonsense once it has seen `patience` events."""

    def __init__(self, game, patience):
        self.env, self.patience, self.histories = baraha.env(game), patience, []

    def act(self, observation, history):
        self.histories.append(history)
        answer = self.env.describe_action(int(observation["action_mask"].argmax()), observation).upper()
        return self.env.parse_action(answer if len(history) < self.patience else "I fold \x1b[2J", observation)


def test_a_text_agent_is_given_its_history_and_its_forfeits_are_counted_and_saved(game, tmp_path):
    talker = Talker(game, {"1234": 18, "123pass": 30}[game])
    with pytest.raises(BarahaError, match=r"'Talker' gave no action: .*I fold.*\(seed 0, deal \d+, rotation \d\)"):
        baraha.evaluate(game, [talker, "greedy"], hands=40)
    result = baraha.evaluate(game, [talker, "greedy"], hands=40, on_illegal="forfeit", replays=tmp_path)
    hands = [baraha.load_replay(path) for path in sorted(tmp_path.iterdir())]
    forfeited = [hand for hand in hands if hand.forfeits]
    assert 0 < len(forfeited) == result.bots[0].forfeits < len(hands) == 40
    assert result.bots[1].forfeits == 0
    a_loss = {"1234": -1 / 3, "123pass": -1}[game]
    paid = [a_loss if hand.forfeits else hand.rewards[hand.names.index("Talker")] for hand in hands]
    assert np.mean(paid) == pytest.approx(result.bots[0].reward)
    for hand in forfeited:
        seat = hand.names.index("Talker")
        assert hand.rewards == [-1.0 if each == seat else 0.0 for each in range(4)]
        assert [event for event in hand.events[:-1] if not event.private or event.seat == seat] in talker.histories
        assert "I fold" in str(hand) and "\x1b" not in str(hand)
    assert all(mask[action] for hand in hands for _, _, mask, action in hand.decisions)
    assert "Forfeits" in str(result)
    assert run_command("replay --all", min(path for path in tmp_path.iterdir() if "I fold" in path.read_text())) == 0


@pytest.mark.parametrize("answer", [8, 999, None])
def test_any_answer_that_is_no_legal_action_can_forfeit(answer):
    class Stubborn:
        def act(self, observation):
            return answer

    result = baraha.evaluate("123pass", [Stubborn(), Stubborn(), "greedy"], hands=40, seed=1, on_illegal="forfeit")
    assert [(bot.forfeits, bot.reward) for bot in result.bots] == [(40, -1), (40, -1), (0, pytest.approx(1 / 3))]


def test_saving_replays_changes_no_score_and_overwrites_nothing(tmp_path):
    arena = {"game": "123pass", "bots": ["random", "greedy"], "num_players": 5, "hands": 20}
    assert baraha.cross_play(**arena, replays=tmp_path).to_dict() == baraha.cross_play(**arena).to_dict()
    assert len([baraha.load_replay(path) for path in tmp_path.iterdir()]) == 80
    with pytest.raises(BarahaError, match="already holds"):
        baraha.evaluate(**arena, replays=tmp_path)


def test_a_result_is_what_the_command_prints_and_shows_names_as_text(capsys):
    assert run_command("arena 123pass greedy watcher --cross-play --hands 1,000 --seed 1e1 --json") == 0
    result = baraha.cross_play("123pass", ["greedy", "watcher"], hands=1e3, seed=10)
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    assert [row["reward"] for row in result.rows()] == result.matrix.ravel().tolist()
    odd = baraha.evaluate("1234", [type("<b>\x1b[2J", (Lowest,), {})(), "greedy"], hands=4)
    assert all(isinstance(value, str | int | float) for row in odd.rows() for value in row.values())
    assert "\x1b" not in str(odd) and "&lt;b&gt;" in odd._repr_html_() and "<b>" not in odd._repr_html_()
