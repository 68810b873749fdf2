"""What the learner is credited with, whom it meets, and that it learns."""

import numpy as np
import pytest
import torch

from baraha.arena.duplicate import play_duplicate
from baraha.bots.bot_file import open_bot_file
from baraha.bots.loading import make_bot
from baraha.errors import BarahaError
from baraha_training.algorithms.opponents import Opponents
from baraha_training.networks.bot import TorchBot
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe
from learners import Counter
from runs import TINY, tiny_recipe


def collect(recipe, gae_lambda=1.0, seed=0):
    algorithm = Learner(recipe, "cpu").algorithm
    return algorithm.collector.collect(algorithm.policy, 20_000, gae_lambda, seed)


def test_experience_is_legal_choices_with_wins_and_losses(game):
    experience = collect(tiny_recipe(game, players="3-5"))
    assert (experience.mask.sum(1) > 1).all()
    assert experience.mask.gather(1, experience.action[:, None]).all()
    assert torch.equal(experience.target, experience.outcome)
    assert experience.outcome.min() < 0 < experience.outcome.max()
    parts = list(experience.minibatches(100))
    assert sorted(torch.cat([part.value for part in parts]).tolist()) == sorted(experience.value.tolist())


def test_the_learner_is_paid_its_own_reward_and_not_its_opponent_s():
    against = {
        rival: collect(tiny_recipe(settings={"opponents": {rival: 1}}, players=2)).outcome.mean()
        for rival in ("random", "greedy")
    }
    assert against["greedy"] < min(-0.2, against["random"] - 0.2)


@pytest.mark.parametrize(("kind", "learners"), [("self", 5), ("past", 3), ("greedy", 1)])
def test_every_seat_has_one_holder(kind, learners):
    learning = Learner(tiny_recipe(players="2,5"), "cpu")
    opponents = Opponents(learning.setups, {kind: 1}, 4, {})
    opponents.remember(learning.algorithm.policy, 0, 0)
    lineup = opponents.lineup(np.repeat([2, 5], 500), 0)
    names = np.array([getattr(bot, "name", bot) for bot in opponents.players("self")])[lineup]
    assert (names[:500, :2] == "self").any(axis=1).all()
    assert set(names.flat) == {"self", kind}
    assert (names[500:] == "self").mean(axis=0) == pytest.approx([learners / 5] * 5, abs=0.07)


def test_a_weight_may_be_given_for_one_table_size():
    setups, sizes = tiny_recipe(players="2,5").setups(), np.repeat([2, 5], 1000)
    lineup = Opponents(setups, {"greedy@2": 3, "self": 1, "greedy": 1}, 1, {}).lineup(sizes, 0)
    assert lineup[:, :2].any(axis=1).reshape(2, -1).mean(axis=1) == pytest.approx([0.75, 0.5], abs=0.04)
    for weights, cause in [({"self": 1, "greedy@3": 1}, "no table of 3"), ({"self@2": 1}, "some weight")]:
        with pytest.raises(BarahaError, match=cause):
            Opponents(setups, weights, 1, {})


@pytest.mark.parametrize(("progress", "among_greedy"), [(0, 1), (0.1, 0.75), (0.4, 0), (0.9, 0)])
def test_the_first_opponents_give_way_to_the_others(progress, among_greedy):
    settings = {"first_opponents": {"greedy": 5}, "opponents_span": 0.4, "batch": 8000}
    algorithm = Learner(tiny_recipe(players=2, settings=settings), "cpu").algorithm
    played = algorithm.collect(algorithm.policy, 0, progress)
    hands, seats = len(played.hand.unique()), len((2 * played.hand + played.seat).unique())
    assert 2 - seats / hands == pytest.approx(among_greedy, abs=0.06)


@pytest.mark.parametrize("by_size", [True, False])
def test_advantages_may_be_normalised_for_each_table_size(by_size):
    algorithm = Learner(tiny_recipe("123pass", {"normalize_by_size": by_size}, players="3,5"), "cpu").algorithm
    batch = algorithm.collect(algorithm.policy, 0, 0)
    is_small = batch.players == 3
    batch = batch.replace(target=batch.value + torch.linspace(0, 1, len(batch)) * torch.where(is_small, 10, 1))
    _, metrics = algorithm.decision_losses(batch, *algorithm.predict(batch), 0)
    for rows in (is_small, ~is_small):  # The policy has not moved, so each loss is minus the advantage.
        deviation, mean = torch.std_mean(metrics["policy_loss"][rows].detach(), correction=0)
        assert ([deviation, mean] == pytest.approx([1, 0], abs=1e-3)) == by_size


@pytest.mark.parametrize(
    ("game", "players", "network", "steps", "lead"),
    [("1234", 2, "plays", 50_000, 0.2), ("123pass", 3, "sets", 120_000, 0.5)],
)
def test_ppo_learns_to_beat_random(game, players, network, steps, lead):
    def reward_among_random_bots(bot):
        return play_duplicate(setup, [bot, make_bot("random", setup, 0)], 400, 0)[:, :, 0].mean()

    small = {"network": network, "width": 32, "batch": 2048, "minibatch": 256, "learning_rate": 0.005}
    learning = Learner(tiny_recipe(game, small, players=players, steps=steps), "cpu")
    setup = learning.setups[0]
    while learning.share_done < 1:
        learning.update()
    learner = TorchBot("learner", setup, learning.algorithm.policy)
    assert reward_among_random_bots(learner) > reward_among_random_bots(make_bot("random", setup, 1)) + lead


def test_the_first_update_is_about_a_batch_even_where_hands_are_long():
    learning = Learner(tiny_recipe("123pass", {"batch": 30_000, "minibatch": 30_000}, players=13), "cpu")
    learning.update()
    assert 20_000 < learning.progress.decisions < 45_000


def test_opponents_in_files_of_one_name_are_all_recorded(tmp_path):
    paths = [tmp_path / run / "bot.onnx" for run in ("cold", "warm")]
    for path in paths:
        Learner(tiny_recipe(), "cpu").export(path)
    Learner(tiny_recipe(settings={"opponents": {str(paths[0]): 1, str(paths[1]): 5}}), "cpu").export(paths[0])
    assert open_bot_file(paths[0]).info.made["settings"]["opponents"] == {"bot.onnx #1": 1, "bot.onnx #2": 5}


def test_an_opponent_with_memory_is_copied_for_only_a_few_tables_at_a_time():
    copies = []

    class Counted(Counter):
        def __deepcopy__(self, memo):
            copies.append(twin := Counted())
            return twin

    learner = Learner(make_recipe(game="1234", threads=1, settings=TINY | {"opponents": Counted(), "batch": 1500}))
    learner.update()
    assert 0 < len(copies) < 150
