"""The league: its exploiters, where they sit, and how the learner is paid against them."""

import numpy as np
import pytest
import torch
from torch.nn.utils import parameters_to_vector

from baraha import BarahaError
from baraha_training.algorithms.league import Exploiter
from baraha_training.algorithms.opponents import LEARNER
from baraha_training.run.learner import Learner
from runs import tiny_recipe


def league(game="123pass-small", players="3-4", **settings):
    return Learner(tiny_recipe(game, settings, algo="league", players=players)).algorithm


def weights(network):
    return parameters_to_vector(network.parameters()).detach().clone()


def test_each_stage_but_the_first_begins_with_an_exploiter_at_the_next_size():
    algorithm = league(exploiters=3, exploiter_budget=0.5)
    trained = []
    for number in range(8):
        before = weights(algorithm.policy)
        metrics = algorithm.update(number, (number + 0.5) / 8).metrics
        assert torch.equal(before, weights(algorithm.policy)) == ("reward" not in metrics)
        trained += [name for name in metrics if name.endswith(("reward", "reward_3", "reward_4"))]
    small, large = "exploiter_reward_3", "exploiter_reward_4"
    assert trained == ["reward", "reward", small, "reward", large, "reward", small, "reward"]
    assert {stage: exploiter.size for stage, exploiter in algorithm.opponents.exploiters.items()} == {1: 3, 2: 4, 3: 3}


def test_exploiters_start_by_turns_from_the_policy_and_from_the_best_so_far():
    algorithm = league(players=3, exploiters=4, exploiter_learning_rate=1e-9)
    exploiters = algorithm.opponents.exploiters
    for stage, reward in enumerate([0.0, 0.2, 0.1], start=1):
        exploiters[stage] = Exploiter(3, algorithm.make_network().state_dict(), reward)
    algorithm.update(0, 0.81)
    torch.testing.assert_close(exploiters[4].weights, exploiters[2].weights)
    del exploiters[4], exploiters[3]
    algorithm.update(1, 0.61)
    torch.testing.assert_close(exploiters[3].weights, algorithm.policy.state_dict())


def test_an_exploiter_learns_to_beat_the_policy():
    algorithm = league(players=3, exploiters=1, batch=2048, minibatch=256, exploiter_learning_rate=0.02)
    rewards = [algorithm.update(number, 0.5).metrics["exploiter_reward_3"] for number in range(12)]
    assert rewards[-1] > rewards[0] + 0.05


def test_an_exploiter_holds_one_seat_at_some_self_tables_of_its_size():
    algorithm = league(exploiter_players=[4], exploiter_tables=0.5, opponents={"self": 1, "greedy": 1})
    opponents, sizes = algorithm.opponents, np.repeat([3, 4], 1000)
    exploiter = len(opponents.players(None)) - 1
    assert exploiter not in opponents.lineup(sizes, 0)

    rival = algorithm.make_network()
    opponents.exploiters[1] = Exploiter(4, rival.state_dict(), reward=1.0)
    opponents.remember(algorithm.policy, 0.5, 0)
    assert torch.equal(weights(opponents.players(None)[exploiter].module), weights(rival))
    lineup = opponents.lineup(sizes, 0)
    its_tables = (lineup == exploiter).any(axis=1)
    assert set(sizes[its_tables]) == {4}
    assert its_tables.sum() == pytest.approx(250, abs=45)
    assert ((lineup[its_tables] == LEARNER).sum(axis=1) == 3).all()
    assert set((lineup[its_tables] == exploiter).argmax(axis=1)) == {0, 1, 2, 3}


def test_the_learner_s_seats_are_a_team_only_against_an_exploiter():
    algorithm = league(players=3, exploiter_tables=1.0, batch=3000)
    opponents = algorithm.opponents
    opponents.exploiters[1] = Exploiter(3, algorithm.network.state_dict(), reward=1.0)
    opponents.remember(algorithm.policy, 0.5, 0)
    lineup = np.array([[opponents.next_number(), LEARNER, LEARNER]] * 3 + [[LEARNER] * 3] * 2)
    rewards = np.array([[-1, 0.5, 0.5], [0.5, -1, 0.5], [-1, -1, -1], [0.5, -1, 0.5], [-1, -1, -1]])
    expected = [[0.5, 0.5], [-0.25, -0.25], [0, 0], [-1, 0.5], [-1, -1]]
    assert opponents.outcomes(rewards, lineup)[:, 1:].tolist() == expected
    assert opponents.exploiters[1].reward == pytest.approx((1000 - 1 + 0.5 - 1) / 1003)
    assert set(algorithm.collect(algorithm.network, 0, 0.5).outcome.tolist()) == {0.5, -0.25, 0}


@pytest.mark.parametrize(("rewards", "shares"), [((0.03, 0.0), (0.58, 0.21)), ((-0.15, -0.15), (0.01, 0.01))])
def test_exploiters_are_drawn_by_how_much_they_still_win(rewards, shares):
    algorithm = league(exploiter_tables=1.0)
    opponents, sizes = algorithm.opponents, np.array([3, 4])
    for size, reward in zip(sizes, rewards, strict=True):
        opponents.exploiters[size] = Exploiter(size, algorithm.network.state_dict(), reward)
    met = []
    for seed in range(300):
        opponents.remember(algorithm.policy, 0.5, seed)
        met.append((opponents.lineup(sizes, seed) != LEARNER).any(axis=1))
    assert np.mean(met, axis=0) == pytest.approx(shares, abs=0.08)


def test_an_exploiter_needs_a_table_of_its_size():
    with pytest.raises(BarahaError, match="exploiter_players names 5, and the run has no table of that size"):
        league(exploiter_players=[3, 5])
