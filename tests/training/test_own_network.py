"""A network of one's own, and a policy in any form that can be exported."""

import copy

import numpy as np
import pytest
import torch
from torch import nn

import baraha
from baraha import BarahaError
from baraha_training import Algorithm, Update, train
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import make_recipe
from runs import TINY, decisions, outputs


class Mine(nn.Module):
    def __init__(self, game, width):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(game.observation.size, width), nn.BatchNorm1d(width), nn.Dropout(0.1))
        self.actor, self.critic = nn.Linear(width, game.num_actions), nn.Linear(width, 1)

    def forward(self, observation, mask):
        hidden = self.body(observation.float()).relu()
        return self.actor(hidden), self.critic(hidden)


class Remembering(nn.Module):
    memory_size = 6

    def __init__(self, game, width):
        super().__init__()
        self.cell, self.head = nn.GRUCell(game.observation.size, 6), nn.Linear(6, game.num_actions + 1)

    def forward(self, observation, mask, memory):
        memory = self.cell(observation.float() / 4, memory)
        outputs = self.head(memory)
        return outputs[:, :-1], outputs[:, -1], memory


def learner_of(network, algo="ppo", **settings):
    settings = TINY | {"network": network} | settings
    return Learner(make_recipe(game="1234", algo=algo, steps=1000, threads=1, curve_points=0, settings=settings))


@pytest.mark.parametrize("algo", ["ppo", "mmd", "rnad", "nfsp", "dmc"])
def test_every_algorithm_trains_it_and_resumes_exactly(algo):
    straight = learner_of(Mine, algo, opponents={"self": 1, "past": 1})
    before = straight.algorithm.network.module.actor.weight.clone()
    straight.update()
    resumed = Learner.restored(copy.deepcopy(straight.checkpoint()))
    for learner in (straight, resumed):
        learner.update()
    assert not torch.equal(straight.algorithm.network.module.actor.weight, before)
    torch.testing.assert_close(
        resumed.algorithm.policy.state_dict(), straight.algorithm.policy.state_dict(), rtol=0, atol=0
    )
    observations, masks = decisions("1234")
    assert not outputs(straight.algorithm.policy, observations, masks)[0][masks == 0].any()


def test_a_class_from_a_script_is_exported_given_again_to_resume_and_never_imported_from_a_bot_file(tmp_path):
    class Local(Mine):
        pass

    keys = {"steps": 300, "threads": 1, "curve_points": 0, "settings": TINY | {"network": Local}}
    run = train("1234", tmp_path, **keys)
    with pytest.raises(BarahaError, match=r"cannot import .*Local"):
        train("1234", tmp_path, resume=True)
    with pytest.raises(BarahaError, match="holds another network"):
        Learner(make_recipe(game="1234", curve_points=0, settings={"start_from": run.bot}))

    policy = learner_of(Local, start_from=run.bot).algorithm.policy.eval()
    played = baraha.load_bot(run.bot, "1234").probabilities(*decisions("1234"))
    np.testing.assert_allclose(played, outputs(policy, *decisions("1234"))[0], atol=1e-4)
    assert train("1234", tmp_path, **keys | {"steps": 900}, resume=True).decisions > run.decisions


def test_one_with_memory_learns_from_each_decision_with_the_memory_that_it_was_played_with():
    algorithm = learner_of(Remembering).algorithm
    for batch in algorithm.collect(algorithm.network, 0, 0).minibatches(100, whole_hands=True):
        assert batch.step.max() > 2
        logits, value = algorithm.predict(batch)
        torch.testing.assert_close((logits.softmax(1), value), (batch.probabilities, batch.value), atol=1e-5, rtol=0)


class LogitsAlone(Mine):
    def forward(self, observation, mask):
        return super().forward(observation, mask)[0]


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (LogitsAlone, r"returned \[3, 68\]\).*values \[B\]"),
        (nn.Identity, r"Identity\(game, width\)"),
        (nn.Linear(1, 1), "takes a class"),
        (dict, "subclass of torch.nn.Module"),
        ("nowhere:Mine", "cannot import"),
        ("deep", "is unknown; use odds"),
    ],
)
def test_one_that_does_not_fit_is_refused(network, cause):
    with pytest.raises(BarahaError, match=cause):
        learner_of(network)


def test_an_algorithm_s_policy_may_return_only_logits(tmp_path):
    class Idle(Algorithm):
        def __init__(self, task, settings):
            super().__init__(task, settings)
            self.policy = nn.Linear(task.game.observation.size, task.game.num_actions)

        def update(self, number, progress):
            return Update(1, {})

        def state_dict(self):
            return {}

        def load_state_dict(self, state):
            pass

    run = train("1234-tiny", tmp_path, algo=Idle, steps=1, curve_points=1, curve_hands=100)
    exact = baraha.exploitability("1234-tiny", run.bot).exploitability
    assert run.curve[-1]["exploitability"] == pytest.approx(exact, abs=1e-4)
