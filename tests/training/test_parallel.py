"""Training on several processes. Most of these give each rank a thread, since a process takes seconds to start.

tools/release/distributed.py checks torchrun on two hosts, signals and hangs with real processes.
"""

import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
import torch
from torch import distributed

import baraha
import baraha_training
from baraha import BarahaError
from baraha_training import PPO, SelfPlay
from baraha_training.algorithms.optimization import gradient_step
from baraha_training.parallel import orders, planning
from baraha_training.parallel.ranks import LostRankError, Ranks
from baraha_training.run import folder as run_folder
from baraha_training.run import team
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe
from runs import TINY, tiny_recipe

SHARED = TINY | {"batch": 1024, "minibatch": 512}


def on_ranks(size, work):
    """What `work(ranks)` gives on each rank."""
    store = distributed.HashStore()

    def connected(rank):
        ranks = Ranks()
        ranks.connect(store, rank, size, "127.0.0.1")
        try:
            return work(ranks)
        finally:
            ranks.disconnect()

    with ThreadPoolExecutor(size) as pool:
        return list(pool.map(connected, range(size)))


def learners_on_ranks(recipe, size=2, before=lambda: None):
    """Rank 0's learner and its followers, after a whole run that is led as under torchrun."""

    def work(ranks):
        if ranks.rank:
            return team.follow_torchrun(ranks, {}, "cpu", [])[0]
        leader = orders.Leader(ranks)
        learner = Learner(recipe, "cpu", ranks=ranks)
        led = team.torchrun_team(learner, leader)
        before()
        list(learner.learn(led))
        leader.dismiss("finish")
        return learner

    return on_ranks(size, work)


def assert_same_state(first, second):
    for state in (first, second):
        for name in state:
            state[name].pop("param_groups", None)
    torch.testing.assert_close(first, second, rtol=0, atol=0)


def test_ranks_exchange_sums_rows_tensors_and_bytes():
    def work(ranks):
        weights = [torch.full((2, 2), ranks.rank + 0.1), torch.tensor(ranks.rank + 7)]
        ranks.copy_from_first(weights)
        message = ranks.receive() if ranks.rank else ranks.send(b"deal") or b"deal"
        rows = ranks.gather(torch.full((ranks.rank, 1), ranks.rank == 1))
        return ranks.sum(torch.tensor([ranks.rank + 1])).item(), rows.tolist(), weights[1].item(), message

    assert on_ranks(3, work) == [(6, [[True], [False], [False]], 7, b"deal")] * 3


def test_metrics_are_means_over_the_ranks_that_logged_them():
    reports = [{"kl": 1.0}, {"kl": 3.0, "rare": 5.0}, {}]
    assert on_ranks(3, lambda ranks: ranks.mean_by_name(reports[ranks.rank])) == [{"kl": 2.0, "rare": 5.0}] * 3


def test_a_step_follows_the_mean_of_the_ranks_gradients_even_if_one_has_none():
    def work(ranks):
        weight, unused = torch.zeros(2, requires_grad=True), torch.ones(1, requires_grad=True)
        if ranks.rank:
            (weight * torch.tensor([3.0, 6.0]) * ranks.rank).sum().backward()
        gradient_step(torch.optim.SGD([weight, unused], 1, weight_decay=0.5), 100, ranks)
        return weight.tolist(), unused.item()

    assert on_ranks(3, work) == [([-3, -6], 1)] * 3


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("ppo", {"critic": "state", "averaging": 0.5, "opponents": {"self": 1, "past": 1}}),
        ("rnad", {"network": "recurrent"}),
        ("league", {"exploiters": 2, "exploiter_budget": 0.5}),
        ("nfsp", {"replay": 500, "reservoir": 100}),
    ],
)
def test_every_rank_ends_in_the_same_state_having_played_its_own_hands(algo, settings):
    first, second = learners_on_ranks(tiny_recipe(algo=algo, settings=SHARED | settings, steps=3000))
    assert_same_state(first.algorithm.state_dict(), second.algorithm.state_dict())
    assert first.progress.updates in (3, 4)  # The batch is shared, and all of it is counted.

    def first_deals(ranks):
        algorithm = Learner(tiny_recipe(settings=SHARED), "cpu", ranks=ranks).algorithm
        return algorithm.collect(algorithm.network, 0, 0).observation[:4].tolist()

    assert algo != "ppo" or len(set(map(str, on_ranks(2, first_deals)))) == 2


def test_an_opponent_s_file_travels_to_the_other_ranks(tmp_path, monkeypatch):
    rival = tmp_path / "rival.onnx"
    Learner(tiny_recipe(), "cpu").export(rival)
    removed, follower = threading.Event(), team._follower
    monkeypatch.setattr(team, "_follower", lambda *given: removed.wait() and follower(*given))
    recipe = tiny_recipe(settings=SHARED | {"opponents": {str(rival): 1}}, steps=1)
    first, second = learners_on_ranks(recipe, before=lambda: (rival.unlink(), removed.set()))
    assert first.identities() == second.identities() != {}


def test_a_slow_rank_0_is_waited_for_and_a_hung_rank_is_not(monkeypatch):
    monkeypatch.setattr(orders, "LEAST_PATIENCE", 1.0)
    gave_up = threading.Event()

    def work(ranks):
        if ranks.rank:
            heard = [orders.next_order(ranks).content for _ in range(2)]
            return gave_up.wait() and heard
        leader = orders.Leader(ranks)
        leader.note_update(0.01)
        with leader.ordering("update", "first"):
            pass
        gave_up.wait(1.5)  # As a slow callback would.
        try:
            with pytest.raises(LostRankError, match="has not answered for 1 s"), leader.ordering("update", "second"):
                ranks.sum(torch.ones(1))
        finally:
            gave_up.set()
        return leader.dismiss("fail")

    assert on_ranks(2, work)[1] == ["first", "second"]


def test_local_processes_take_a_script_s_class_listen_on_loopback_and_resume_exactly_after_one_dies(
    tmp_path, monkeypatch
):
    class Local(PPO):
        pass

    def workers():
        return [child for child in psutil.Process().children() if "parallel.local" in " ".join(child.cmdline())]

    def kill_the_worker(point):
        if point["decisions"] > 1500 and not addresses:
            [worker] = workers()
            addresses.extend(socket.laddr.ip for socket in worker.net_connections())
            worker.kill()

    addresses = []
    monkeypatch.setattr("baraha_training.run.keeping.SECONDS_BETWEEN_SAVES", -1)
    keys = {"algo": Local, "steps": 5000, "threads": 2, "curve_hands": 100, "settings": SHARED}
    with pytest.raises(BarahaError, match=r"process 1 was stopped by signal 9; resume"):
        baraha_training.train("1234", tmp_path, **keys, callback=kill_the_worker)
    assert set(addresses) == {"127.0.0.1"} and not workers()
    assert run_folder.load_checkpoint(tmp_path).progress.updates == 2

    baraha_training.train("1234", tmp_path, **keys, resume=True)
    assert not workers()
    unbroken, _ = learners_on_ranks(tiny_recipe(settings=SHARED, steps=5000))
    assert_same_state(run_folder.load_checkpoint(tmp_path).state, unbroken.algorithm.state_dict())
    assert baraha_training.train("1234", tmp_path, **keys | {"threads": 1, "steps": 7000}, resume=True).finished


def test_an_object_that_cannot_be_sent_leaves_the_run_in_one_process():
    class Locked:
        def __init__(self):
            self.lock, self.bot = threading.Lock(), baraha.load_bot("random", "1234", 2)

        def act(self, observation):
            return self.bot.act(observation)

    settings = SHARED | {"batch": 64, "opponents": Locked()}
    learner = Learner(make_recipe(game="1234", players=2, steps=1, threads=2, curve_points=0, settings=settings))
    with pytest.warns(UserWarning, match="in one process.*pickle"):
        list(learner.learn())
    assert learner.share_done == 1


class OwnLoss(PPO):
    def loss(self, batch, progress):
        return super().loss(batch, progress)


class OwnState(PPO):
    def prepare(self, experience, progress):
        return experience


class Promised(OwnState):
    thread_safe = True


def test_a_class_that_might_keep_state_trains_in_one_process_says_so_once_and_is_refused_under_torchrun():
    assert [kind.thread_safe for kind in (SelfPlay, OwnLoss, OwnState, Promised)] == [False, True, False, True]
    recipe = make_recipe(game="1234", algo=OwnState, steps=2000, threads=2, curve_points=0, settings=SHARED)
    with pytest.warns(UserWarning, match="OwnState trains in one process") as said:
        list(Learner(recipe).learn())
    assert len(said) == 1
    with pytest.raises(BarahaError, match="cannot train under torchrun"):
        on_ranks(2, lambda ranks: ranks.sum(torch.ones(1)) is None or Learner(recipe, "cpu", ranks=ranks))


@pytest.mark.parametrize(
    ("budget", "cores", "processes", "scale"),
    [
        (("steps", 500_000), 8, 1, 1),
        (("steps", 7_000_000), 8, 1, 1),
        (("steps", 12_000_000), 8, 3, 3),
        (("cpu_seconds", 40), 8, 4, 1),
        (("steps", 10**9), 64, 64, 64),
        (("minutes", 0.1), 8, 1, 1),
        (("minutes", 1), 2, 2, 2),
        (("cpu_seconds", 1), 8, 1, 1),
        (("minutes", 60), 1000, 200, 200),
    ],
)
def test_a_run_takes_only_the_cores_and_the_batch_that_its_budget_repays(budget, cores, processes, scale):
    assert planning.processes_that_pay(budget, cores, memory=240 * 10**9) == processes
    assert planning.batch_scale(budget, processes, on_gpu=False) == scale


def test_only_a_default_batch_grows_with_the_processes():
    def sizes(threads, **given):
        settings = Learner(make_recipe(game="1234", threads=threads, curve_points=0, settings=given)).recipe.settings
        return settings["batch"], settings["minibatch"]

    batch, minibatch = sizes(1)
    assert sizes(4) == (4 * batch, 4 * minibatch)
    assert sizes(4, batch=5000) == (5000, minibatch)


def test_the_default_learning_rate_follows_the_batch_up_to_a_limit():
    def rate(threads, game="1234", **given):
        recipe = make_recipe(game=game, threads=threads, curve_points=0, settings=given)
        return Learner(recipe).recipe.settings["learning_rate"]

    assert [rate(2), rate(16)] == [2 * rate(1), 4 * rate(1)]
    assert rate(2, "123pass") == 2 * rate(1, "123pass") != rate(2)
    assert rate(2, learning_rate=0.003) == 0.003
    assert rate(2, batch=5000) == rate(2, optimizer="adam") == rate(1)
