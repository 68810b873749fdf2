"""What `load_bot` takes, and what every bot refuses."""

import numpy as np
import pytest

import baraha
from baraha.arena.duplicate import play_duplicate
from baraha.bots.loading import make_bot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game
from learners import Lowest
from runs import decisions

SPECS = ["random", " Greedy ", "search:8", Lowest()]


@pytest.mark.parametrize("spec", SPECS, ids=["random", "greedy", "search", "object"])
def test_every_kind_of_bot_is_legal_seeded_and_strict_about_its_input(spec, game):
    observations, masks = decisions(game)
    bot = baraha.load_bot(spec, game, seed=0)
    actions = bot.act_batch(observations, masks)
    assert masks[np.arange(len(masks)), actions].all()
    assert np.array_equal(actions, baraha.load_bot(spec, game, seed=0).act_batch(observations, masks.astype(bool)))
    action = bot.act({"observation": observations[0], "action_mask": masks[0]})
    assert type(action) is int
    assert masks[0, action]

    for wrong in ((observations[:, 1:], masks), (observations, masks[1:]), (observations[0], masks[0])):
        with pytest.raises(BarahaError, match=r"takes observations \[B, "):
            bot.act_batch(*wrong)
    with pytest.raises(BarahaError, match="'observation' and 'action_mask'"):
        bot.act(observations[0])
    masks[3] = 0
    with pytest.raises(BarahaError, match="mask in row 3 is empty"):
        bot.act_batch(observations, masks)
    with pytest.raises(BarahaError, match="is empty"):
        bot.act({"observation": observations[3], "action_mask": masks[3]})


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("gredy", "unknown bot 'gredy' for 1234; choose from random, greedy, search"),
        ("watcher", "unknown bot 'watcher'"),
        ("learners:Lowest", "unknown bot"),  # Only a command line may name code.
        ("x" * 5000, "unknown bot"),
        ("nowhere/bot.onnx", "no such file"),
        (".", "a folder"),
        ("search:lots", "as in search:1000"),
        ("search:0", "from 1 to 100,000"),
        ("search:100001", "from 1 to 100,000"),
        (None, "an object with act"),
        (Lowest, "an object with act"),
    ],
    ids=lambda each: str(each)[:20],
)
def test_a_bad_spec_is_named(spec, cause):
    with pytest.raises(BarahaError, match=cause):
        baraha.load_bot(spec, "1234")


def test_a_loaded_bot_is_a_spec_for_its_own_game_only():
    bot = baraha.load_bot("greedy", "1234")
    assert baraha.load_bot(bot, "1234") is bot
    with pytest.raises(BarahaError, match="plays 1234-v0, not 123pass-v0"):
        baraha.load_bot(bot, "123pass")


def test_a_command_line_may_name_a_class():
    setup, (observations, masks) = Setup(find_game("1234")), decisions("1234")
    assert np.array_equal(
        make_bot("learners:Lowest", setup, imports=True).act_batch(observations, masks), masks.argmax(axis=1)
    )
    with pytest.raises(BarahaError, match="cannot import 'learners:Nobody'"):
        make_bot("learners:Nobody", setup, imports=True)


@pytest.mark.parametrize(
    ("methods", "cause"),
    [
        ({"act": lambda *_: 1 / 0}, "raised ZeroDivisionError"),
        ({"act": lambda *_: 2.0}, "gave no action"),
        ({"act": lambda *_: 68}, "gave no action"),
        ({"act_batch": lambda *_: [0]}, "from act_batch, not 128 integers"),
    ],
)
def test_a_faulty_object_is_named(methods, cause):
    with pytest.raises(BarahaError, match=f"bot 'Faulty' .*{cause}"):
        baraha.load_bot(type("Faulty", (Lowest,), methods)(), "1234").act_batch(*decisions("1234"))


def test_a_bot_with_memory_sees_one_seat_s_hand_from_its_start():
    hands, passes_at = [], find_game("123pass").observation.at.passes

    class Diarist(Lowest):
        def reset(self):
            self.seen = []
            hands.append(self.seen)

        def act(self, observation):
            self.seen.append(int(observation["observation"][passes_at]))
            return super().act(observation)

    setup, diarist = Setup(find_game("123pass"), 3), Diarist()
    play_duplicate(setup, [make_bot("greedy", setup, 0), make_bot(diarist, setup)], 5, 0)
    assert len(hands) == 5 * 3 * 2  # deals, rotations and its seats
    assert all(seen == list(range(len(seen))) for seen in hands)
    assert max(map(len, hands)) > 3
    assert not hasattr(diarist, "seen")


@pytest.mark.parametrize("spec", ["greedy", "champion"])
def test_a_bot_reads_other_dtypes_only_if_nothing_is_lost(spec):
    env = baraha.env("1234")
    env.reset(seed=0)
    seen, bot = env.last()[0], baraha.load_bot(spec, "1234", deterministic=True)
    assert bot.act({name: values.astype(np.float32) for name, values in seen.items()}) == bot.act(seen)
    for spoiled in (seen["observation"] / 2, seen["observation"] * np.nan, seen["observation"].astype(int) + 256):
        with pytest.raises(baraha.BarahaError, match="unscaled"):
            bot.act({**seen, "observation": spoiled})


def test_an_environment_leaves_the_chance_of_the_user_s_own_bot_alone():
    step = baraha.batch("123pass", 20, 3, seed=0).reset()
    lent, kept = (baraha.load_bot("search:4", "123pass", 3, seed=0) for _ in range(2))
    baraha.gym_env("123pass", 3, opponents=lent).reset(seed=1)
    seen = step.observation[:, 0], step.action_mask[:, 0]
    assert (lent.act_batch(*seen) == kept.act_batch(*seen)).all()
