"""`baraha train --algo sb3`."""

import pytest
import torch

from baraha_training.run import folder as run_folder
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe


def learning(game, players, updates, **settings):
    steps = settings["tables"] * settings["rollout"] * updates
    recipe = Recipe(game=game, algo="sb3", players=players, steps=steps, threads=1, settings=settings)
    return Learner(recipe, "cpu")


@pytest.mark.parametrize(("game", "players"), [("1234", "2-5"), ("123pass", "3,13")])
def test_a_resumed_run_ends_with_the_weights_of_a_straight_one(game, players, tmp_path):
    straight = learning(game, players, 4, tables=8, rollout=6, width=16, opponents={"past": 2, "mixed": 1, "greedy": 1})
    for update in range(4):
        if update == 2:
            run_folder.save_checkpoint(tmp_path, straight.checkpoint())
        straight.update()
    resumed = Learner.restored(run_folder.load_checkpoint(tmp_path), "cpu")
    assert not torch.equal(resumed.algorithm.policy.actor.weight, straight.algorithm.policy.actor.weight)
    for _ in range(2):
        resumed.update()
    torch.testing.assert_close(*(each.algorithm.policy.state_dict() for each in (resumed, straight)), rtol=0, atol=0)


def test_it_learns():
    run = learning("1234", 4, 8, tables=256, rollout=12, minibatch=256, width=32, learning_rate=5e-3)
    before = run.score()
    while run.share_done < 1:
        run.update()
    after = run.score()
    assert after["share"] - after["share_margin"] > 2 * (before["share"] + before["share_margin"])
