import numpy as np

import baraha
from baraha.games.thai_1234.plays import FIRST_DRAW


def test_each_level_in_1234_beats_the_one_below():
    for level, below in (("champion", "casual"), ("casual", "beginner")):
        assert baraha.evaluate("1234", [level, below], 2, hands=1000, seed=0).bots[0].reward_interval[0] > 0


def test_a_level_in_1_2_3_pass_looks_more_and_so_loses_more_races():
    for level, below in (("champion", "casual"), ("casual", "beginner")):
        result = baraha.evaluate("123pass", [level, below], 4, hands=4000, seed=0)
        assert result.bots[0].reward_interval[0] > 0
        assert result.to_dict()["limit_share"] < 0.02


def test_a_level_in_1234_overlooks_plays_but_always_draws_all_that_it_may():
    batch = baraha.batch("1234", 100, 2, seed=78)
    steps = [batch.reset(), *(batch.step(batch.sample()) for _ in range(30))]
    observations = np.concatenate([step.observation[:, 0] for step in steps])
    masks = np.concatenate([step.action_mask[:, 0] for step in steps])
    champion, casual, beginner = (
        baraha.load_bot(name, "1234", 2).probabilities(observations, masks)
        for name in ("champion", "casual", "beginner")
    )
    drawing = masks[:, FIRST_DRAW] == 1
    most = FIRST_DRAW + masks[drawing, FIRST_DRAW:].sum(axis=1) - 1
    for level in (casual, beginner):
        assert drawing.any() and (level[drawing, most] == 1).all()
    assert 0 < abs(casual - champion)[~drawing].sum() < abs(beginner - champion)[~drawing].sum() / 2
