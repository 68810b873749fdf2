"""`network=recurrent`, and bot files of format 2."""

import numpy as np
import pytest
import torch

import baraha
from baraha.errors import BarahaError
from baraha_training.networks.bot import TorchBot
from baraha_training.run.learner import Learner
from runs import tiny_recipe

DECK = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}


@pytest.fixture(scope="module")
def learner():
    learner = Learner(tiny_recipe(players=2, options=DECK, settings={"network": "recurrent"}))
    with torch.no_grad():  # Its memory then matters a great deal.
        learner.algorithm.policy.recall.weight.mul_(10)
        learner.algorithm.policy.base.action_layers.layers[-1].weight.mul_(50)
    return learner


@pytest.fixture(scope="module")
def path(learner, tmp_path_factory):
    learner.export(path := tmp_path_factory.mktemp("memory") / "bot.onnx")
    return path


class ByTheManual:
    """The file, driven as docs/reference/formats.md says."""

    def __init__(self, path):
        self.session, self.chance = baraha.load_bot(path, "1234", 2, **DECK)._file.session, np.random.default_rng(0)

    def reset(self):
        self.memory = np.zeros((1, self.session.get_inputs()[2].shape[1]), np.float32)

    def run(self, observations, masks):
        return self.session.run(None, {"observation": observations, "action_mask": masks, "memory": self.memory})

    def probabilities(self, observations, masks):
        return self.run(observations, masks)[0]

    def act(self, observation):
        chances, _, following = self.run(observation["observation"][None], observation["action_mask"][None])
        self.memory = following if observation["action_mask"].sum() > 1 else self.memory
        return int(self.chance.choice(chances.size, p=chances[0].astype(float) / chances.sum(dtype=float)))


@pytest.mark.parametrize("game", ["1234", "123pass"])
def test_learning_sees_each_decision_with_the_memory_that_it_was_played_with(game):
    algorithm = Learner(tiny_recipe(game, {"network": "recurrent", "averaging": 0}, players=3)).algorithm
    with torch.no_grad():
        algorithm.policy.recall.weight.mul_(100)
    for batch in algorithm.collector.collect(algorithm.policy, 600, 0.9, 0).minibatches(200, whole_hands=True):
        assert batch.step.max() > 2
        logits, value = algorithm.predict(batch)
        torch.testing.assert_close(logits.softmax(1), batch.probabilities, atol=1e-4, rtol=0)
        torch.testing.assert_close(value, batch.value, atol=1e-4, rtol=0)


def test_only_a_policy_with_memory_is_written_as_format_2(path):
    formats = [
        baraha.load_bot(spec, "1234", 2, **options)._file.session.get_modelmeta().custom_metadata_map["baraha.format"]
        for spec, options in ((path, DECK), ("champion", {}))
    ]
    assert formats == ["2", "1"]


def test_the_exact_answer_follows_its_memory(learner, path):
    class Forgetful:
        generator = np.random.default_rng(0)

        def act(self, observation):
            row = self.probabilities(observation["observation"][None], observation["action_mask"][None])[0]
            return int(self.generator.choice(row.size, p=row.astype(float) / row.sum(dtype=float)))

        def probabilities(self, observations, masks):
            return bots[1].evaluate(observations, masks, bots[1].initial_state(np.zeros(len(masks)))).probabilities

    bots = [path, TorchBot("learner", learner.setups[0], learner.algorithm.policy), Forgetful()]
    ours, same, forgetful = (baraha.exploitability("1234", bot, 2, **DECK).gains for bot in bots)
    assert same == pytest.approx(ours, abs=1e-5)
    assert forgetful != pytest.approx(ours, abs=1e-4)


def test_the_arena_and_act_give_each_seat_its_own_memory(path):
    def fixed(spec):
        return baraha.load_bot(spec, "1234", 2, deterministic=True, **DECK)

    class Likeliest(ByTheManual):
        def act(self, observation):
            action = self.probabilities(observation["observation"][None], observation["action_mask"][None]).argmax()
            super().act(observation)
            return int(action)

    class Direct:
        def __init__(self):
            self.bot = fixed(path)

        def reset(self):
            self.bot.reset()

        def act(self, observation):
            return self.bot.act(observation)

    scores = [
        baraha.evaluate("1234", [bot, "random"], 2, hands=200, **DECK).bots[0].reward
        for bot in (fixed(path), Likeliest(path), Direct())
    ]
    assert len(set(scores)) == 1


def test_it_looks_ahead_and_is_an_opponent_and_a_start(path):
    plain, ahead = (baraha.exploitability("1234", f"{path}{more}", 2, **DECK) for more in ("", "+search:64"))
    assert ahead.exploitability < plain.exploitability
    settings = {"opponents": {str(path): 1, "past": 1}, "start_from": str(path), "batch": 64}
    learner = Learner(tiny_recipe(players=2, options=DECK).changed(settings=settings))
    learner.update()
    assert learner.recipe.settings["network"] == "recurrent" and learner.progress.decisions > 0


def test_one_bot_with_memory_cannot_act_for_many_seats(path):
    step = baraha.batch("1234", 4, 2, seed=0, **DECK).reset()
    with pytest.raises(BarahaError, match="one seat at a time"):
        baraha.load_bot(path, "1234", 2, **DECK).act_batch(step.observation[:, 0], step.action_mask[:, 0])
