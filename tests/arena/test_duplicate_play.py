import re

import numpy as np
import pytest

import baraha
from baraha.arena import duplicate
from baraha.arena.duplicate import deals_for, play_duplicate
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.games import find_game

SETUP = Setup(find_game("1234"), 3)
GREEDY = make_bot("greedy", SETUP, 0)


class Lowest:
    """Takes its lowest legal action."""

    def act(self, observation):
        return int(observation["action_mask"].argmax())


def by_hand(seed, deals, bot_in_seat):
    """The first hand at each table of a batch, played without the arena."""
    tables = baraha.batch("1234", deals, 3, seed=seed)
    step, rewards, playing = tables.reset(), np.zeros((deals, 3)), np.ones(deals, bool)
    while playing.any():
        choices = np.array([bot.act_batch(step.observation[:, 0], step.action_mask[:, 0]) for bot in bot_in_seat])
        step = tables.step(choices[step.seat[:, 0], np.arange(deals)][:, None])
        rewards += step.reward * playing[:, None]
        playing &= ~step.done
    return rewards


def test_each_rotation_is_the_same_deal_with_the_bots_moved_one_seat():
    lowest = make_bot(Lowest(), SETUP)
    rewards = play_duplicate(SETUP, [lowest, GREEDY], 30, seed=5)
    for rotation in range(3):
        expected = by_hand(5, 30, np.roll([lowest, GREEDY, GREEDY], rotation))
        assert np.array_equal(rewards[:, rotation], np.roll(expected, -rotation, axis=1))


def test_deals_do_not_depend_on_how_many_are_played_at_a_time(monkeypatch):
    bots = [make_bot("random", SETUP), GREEDY]
    whole = play_duplicate(SETUP, bots, 50, seed=1)
    monkeypatch.setattr(duplicate, "_SEATS_IN_A_BLOCK", 9 * 20)
    assert duplicate.block_size(150, SETUP, bots, threads=1) == 60
    assert np.array_equal(play_duplicate(SETUP, bots, 50, 1), whole)


def test_hands_are_rounded_up_to_whole_deals():
    assert [deals_for(hands, 4) for hands in (1, 4, 5)] == [1, 1, 2]


@pytest.mark.parametrize("fault", ["raises", "raises in a batch", "is illegal", "gives text"])
def test_a_faulty_bot_is_named_with_the_hand_that_did_it(fault):
    start = baraha.batch("1234", 20, 3, seed=7).reset()
    trigger, seat = start.observation[13, 0], int(start.seat[13, 0])

    class Faulty(Lowest):
        def act(self, observation):
            if not np.array_equal(observation["observation"], trigger):
                return super().act(observation)
            if fault.startswith("raises"):
                raise KeyError("lost")
            return 67 if fault == "is illegal" else "pass"

    if fault == "raises in a batch":
        Faulty.act_batch = lambda self, observations, masks: np.array(
            [self.act({"observation": row, "action_mask": mask}) for row, mask in zip(observations, masks, strict=True)]
        )
    with pytest.raises(baraha.BarahaError, match=rf"bot 'Faulty' .*\(seed 7, deal 13, rotation {seat}\)"):
        play_duplicate(SETUP, [make_bot(Faulty(), SETUP), GREEDY], 20, seed=7)


def test_a_fault_that_needs_a_whole_batch_blames_no_single_hand():
    class OneAtATime(Lowest):
        def act_batch(self, observations, masks):
            [mask] = masks
            return np.array([mask.argmax()])

    with pytest.raises(baraha.BarahaError, match=re.escape("a batch of 60 hands from deal 0")):
        play_duplicate(SETUP, [make_bot(OneAtATime(), SETUP), GREEDY], 20 * 32, seed=7)
