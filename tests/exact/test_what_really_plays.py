"""An exact answer is for the policy that really plays, whatever form the bot takes. Otherwise it is refused."""

import numpy as np
import pytest

import baraha
from policies import OfHistory, OfObservation, scrambled

DECK = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}


def exact(bot):
    return baraha.exploitability("1234", bot, 2, **DECK)


class Forwarding:
    def __init__(self, bot):
        self.act, self.probabilities = bot.act, bot.probabilities


class Greedily(OfObservation):
    """Reports the whole policy, and plays only its likeliest action."""

    def act(self, observation):
        return int(self.probabilities(observation["observation"][None], observation["action_mask"][None]).argmax())


class Contrary(Greedily):
    """Says that it is `greedy`."""

    greedy = baraha.load_bot("greedy", "1234-tiny")

    def probabilities(self, observations, masks):
        return self.greedy.probabilities(observations, masks)

    def act(self, observation):
        return int(observation["action_mask"].nonzero()[0][-1])


class OneHot(Greedily):
    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[super().probabilities(observations, masks).argmax(axis=1)]


@pytest.mark.parametrize("bot", [Greedily(), Contrary(), baraha.mixture(["random", Greedily()])])
def test_an_object_that_does_not_act_by_its_probabilities_is_refused(bot):
    with pytest.raises(baraha.BarahaError, match="does not act by its probabilities"):
        baraha.exploitability("1234-tiny", bot)


def test_every_way_to_be_deterministic_gives_one_answer():
    loaded = baraha.load_bot(OfObservation(), "1234", 2, deterministic=True, **DECK)
    mixed = baraha.load_bot(baraha.mixture([OfObservation()]), "1234", 2, deterministic=True, **DECK)
    expected = exact(OneHot()).gains
    for bot in (loaded, mixed, Forwarding(loaded)):
        assert exact(bot).gains == pytest.approx(expected, abs=1e-6)
    assert exact(OfObservation()).gains != pytest.approx(expected, abs=0.01)


def test_a_deterministic_solution_is_judged_as_it_plays():
    class Asked:
        """Takes the solution the long way round, one history at a time."""

        def act(self, observation, history):
            return bot.act(observation, history)

        def probabilities(self, observations, masks, history):
            return bot.probabilities(observations, masks, history)

    solution = baraha.solve("1234", 2, tolerance=0.02, **DECK)
    bot = baraha.load_bot(solution.bot, "1234", 2, deterministic=True, **DECK)
    assert exact(bot).gains == pytest.approx(exact(Asked()).gains, abs=1e-6)
    assert exact(bot).exploitability != pytest.approx(solution.exploitability, abs=1e-3)


class ByDealer(OfHistory):
    """Plays one policy of the mask when a given seat deals, and another otherwise."""

    def __init__(self, *keys):
        self.keys = keys

    def probabilities(self, observations, masks, history):
        return scrambled(self.keys[history[0].seat], masks[0])[None]


def test_a_bot_that_plays_by_who_deals_is_judged_over_every_dealer():
    one_card = DECK | {"hand_size": 1}
    both, first, second = (
        baraha.exploitability("1234", ByDealer(*keys), 2, **one_card).gains
        for keys in ((b"a", b"b"), (b"a", b"a"), (b"b", b"b"))
    )
    assert first != pytest.approx(second, abs=0.005)
    assert both == pytest.approx(np.mean([first, second], axis=0), abs=1e-6)
