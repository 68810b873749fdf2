"""`BOT+search` and `expert`."""

import subprocess
import sys

import numpy as np
import pytest

import baraha
from baraha.bots.search import determinized
from baraha.engine.tables import NO_ACTION
from baraha.errors import BarahaError
from baraha.games import find_game, make_setup
from baraha_training.run.learner import Learner
from runs import decisions, tiny_recipe

DRAW_NONE, DRAW_THREE = 63, 66


def last_draw():
    """Count 35, with 3 in the stock and only the 8 of spades in hand. The other seat holds one of four low cards."""
    layout = find_game("1234").observation
    observation, at = np.zeros(layout.size, np.int8), layout.positions
    observation[np.delete(at["face_up"], [31, 0, 1, 2, 3])] = 1
    observation[[at["hand_rank"][0, 7], at["hand_suit"][0, 3], at["to_move"][0], at["phase"][1]]] = 1
    observation[[*at["seated"][:2], *at["still_in"][:2], *at["hand_size"][:2]]] = 1
    observation[[at["count"], at["stock"]]] = 35, 3
    return {"observation": observation, "action_mask": np.isin(np.arange(68), range(DRAW_NONE, DRAW_THREE + 1))}


@pytest.fixture(scope="module")
def untrained(tmp_path_factory):
    Learner(tiny_recipe("1234-tiny")).export(path := tmp_path_factory.mktemp("untrained") / "bot.onnx")
    return path


@pytest.mark.filterwarnings("ignore:.*trained for")
def test_it_finds_a_sure_win_and_gives_each_move_s_worth(untrained):
    # Drawing three ends the hand, and the 8 beats an ace. Otherwise the other seat passes with its ace.
    bot = baraha.load_bot(f"{untrained}+search", "1234", 2, seed=0)
    best, *others = estimates = bot.estimates(last_draw())
    assert (best.action, best.reward, best.loss) == (DRAW_THREE, 1, 0) and best.error < 0.02
    assert {each.action for each in estimates} == set(range(DRAW_NONE, DRAW_THREE + 1))
    assert sum(each.probability for each in estimates) == pytest.approx(1)
    assert all(each.loss == pytest.approx(1 - each.reward) for each in others)
    assert others[-1].loss > 3 * others[-1].loss_error > 0
    seen = [array[None] for array in last_draw().values()]
    assert baraha.load_bot(untrained, "1234", 2).probabilities(*seen)[0, DRAW_THREE] < 0.3
    assert bot.probabilities(*seen)[0, DRAW_THREE] > 0.7


def test_it_is_a_fixed_policy_whatever_else_is_in_the_batch_and_its_draws_follow_the_seed(game):
    observations, masks = decisions(game, 4, tables=4, steps=12)
    first, again = (baraha.load_bot("champion+search:24", game, 4, seed=3) for _ in range(2))
    together = first.probabilities(observations, masks)
    for row in range(0, len(masks), 7):
        np.testing.assert_allclose(first.probabilities(observations[[row]], masks[[row]])[0], together[row], atol=1e-4)
    assert np.array_equal(first.act_batch(observations, masks), again.act_batch(observations, masks))


def test_hidden_cards_do_not_change_what_it_finds(game):
    env, bot = baraha.env(game, 3), baraha.load_bot("champion+search:40", game, 3)
    env.reset(seed=2)
    for _ in range(6):
        env.step(bot.act(env.observe(env.agent_selection)))
    agent = env.agent_selection
    others = [env.redealt(agent, seed=seed) for seed in range(3)]
    assert any(not np.array_equal(other.state(), env.state()) for other in others)
    assert all(bot.estimates(other.observe(agent)) == bot.estimates(env.observe(agent)) for other in others)


def test_it_makes_a_weak_network_less_exploitable(untrained):
    plain, ahead = (baraha.exploitability("1234-tiny", f"{untrained}{more}") for more in ("", "+search:64"))
    assert ahead.exploitability < 0.7 * plain.exploitability


@pytest.mark.parametrize("players", [2, 4])
def test_a_move_taken_back_is_legal_where_it_was_made(players):
    observations, masks = decisions("1234", players, tables=32, steps=10)
    rows = np.flatnonzero(masks.sum(axis=1) > 1)
    tables, legal = determinized(make_setup("1234", players), observations, rows, rows.astype(np.uint64)), []
    while len(rows := np.flatnonzero((actions := tables.take_back()) != NO_ACTION)):
        legal += tables.look(rows, tables.movers[rows])[1][np.arange(len(rows)), actions[rows]].tolist()
    assert len(legal) > 200 and np.mean(legal) > 0.97  # The suits of a flush are guessed, and may not be found.


def test_it_is_a_training_opponent_at_every_table_size():
    learner = Learner(tiny_recipe(players="2-5", settings={"opponents": {"champion+search:8": 1}, "batch": 16}))
    assert learner.update()["reward"] < 0


@pytest.mark.parametrize(
    ("spec", "name", "budget"),
    [("expert", "expert", 1200), (" Expert", "expert", 1200), ("champion-1 + SEARCH:1,000", None, 1000)],
)
def test_specs(spec, name, budget):
    bot = baraha.load_bot(spec, "1234")
    assert bot.budget == budget and name in (None, bot.name)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [("greedy+search", "only a bot file"), ("champion+search:0", "budget"), ("champion+search:many", "play-outs")],
)
def test_bad_specs_are_refused(spec, cause):
    with pytest.raises(BarahaError, match=cause):
        baraha.load_bot(spec, "1234")


def test_it_needs_no_torch():
    code = (
        "import sys, baraha; baraha.evaluate('1234', ['champion+search:8'], hands=4); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
