"""Seeds, copies, agents and rewards in the PettingZoo environments."""

import copy
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from pettingzoo.utils import aec_to_parallel

import baraha
from referee.views import legal, play_on, snapshot

clones = pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))], ids=["copy", "pickle"]
)


def dealt(game, seed=0, **options):
    env = baraha.env(game, **{"num_players": 3} | options)
    env.reset(seed=seed)
    return env


def test_a_kept_observation_is_unchanged_by_later_steps(game):
    env = dealt(game)
    kept = [*env.observe(env.agent_selection).values(), env.state()]
    originals = copy.deepcopy(kept)
    play_on(env, random.Random(0), 8)
    assert all(map(np.array_equal, kept, originals))


def test_overwriting_what_is_returned_does_not_affect_the_game(game):
    env, twin = dealt(game), dealt(game)
    for array in [*env.observe(env.agent_selection).values(), env.state()]:
        array[...] = 1
    env.history(env.agent_selection).clear()
    assert snapshot(env) == snapshot(twin)
    assert play_on(env, random.Random(0), 8) == play_on(twin, random.Random(0), 8)


@clones
def test_a_clone_in_mid_hand_goes_on_identically_through_later_deals(game, clone):
    env = dealt(game, **({"max_passes": 3} if game == "123pass" else {}))
    play_on(env, random.Random(0), 4)  # in 1-2-3 Pass, one seat's choice is now pending
    twin = clone(env)
    assert play_on(env, random.Random(1), 45) == play_on(twin, random.Random(1), 45)


@clones
def test_a_parallel_clone_goes_on_identically(game, clone):
    def play(env):
        results = []
        for _ in range(60):
            if env.agents:
                results.append(env.step({agent: legal(env.observe(agent))[0] for agent in env.agents})[1])
            else:
                env.reset()
            results.append(env.state().tolist())
        return results

    env = baraha.parallel_env(game, num_players=3)
    env.reset(seed=0)
    play(env)
    twin = clone(env)
    assert play(env) == play(twin)


def test_a_pickle_goes_on_in_another_process_which_never_imports_torch(game):
    env = dealt(game)
    play_on(env, random.Random(0), 4)
    script = (
        "import pickle, sys; env = pickle.load(sys.stdin.buffer); env.reset(); "
        "print(env.state().tolist(), 'torch' in sys.modules)"
    )
    result = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(env), capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    env.reset()
    assert result.stdout.decode().strip() == f"{env.state().tolist()} False"


def test_a_seed_starts_the_same_hands_again(game):
    env = dealt(game, seed=3)
    first = play_on(env, random.Random(0), 20)
    env.reset(seed=3)
    assert play_on(env, random.Random(0), 20) == first


def test_without_a_seed_deals_differ(game):
    assert snapshot(dealt(game, seed=None, num_players=5)) != snapshot(dealt(game, seed=None, num_players=5))


def test_deals_do_not_depend_on_earlier_play_or_fixed_decks(game):
    played, idle, stacked = dealt(game), dealt(game), dealt(game)
    for _ in range(4):
        while not played.terminations[played.agent_selection]:
            played.step(legal(played.observe(played.agent_selection))[-1])
        played.reset()
        idle.reset()
        stacked.reset(options={"deck": range(52 if game == "1234" else 12), "dealer": 1})
        assert snapshot(played) == snapshot(idle)
    idle.reset()
    stacked.reset()
    assert snapshot(stacked) == snapshot(idle)


def test_a_fixed_deck_and_dealer_override_the_seed_and_unknown_options_are_ignored(game):
    one, other = dealt(game), dealt(game)
    options = {"deck": list(range(52 if game == "1234" else 12)), "dealer": 2}
    one.reset(seed=1, options=options)
    other.reset(seed=2, options=options | {"weather": "fine"})
    assert snapshot(one) == snapshot(other)


def test_the_dealer_may_be_fixed_alone():
    env = dealt("1234", num_players=5)
    for dealer in range(5):
        env.reset(options={"dealer": dealer})
        assert env.agent_selection == f"player_{(dealer + 1) % 5}"


def test_the_ranks_keyword_changes_only_the_names_of_the_cards():
    aces_up, pictures = dealt("123pass"), dealt("123pass", ranks=["J", "Q", "K"])
    assert np.array_equal(aces_up.state(), pictures.state())
    held = [card for agent in pictures.agents for event in pictures.history(agent) for card in event.cards]
    assert sorted(held) == list(range(40, 52))


def test_a_name_means_version_0_and_seats_four(game):
    plain, versioned = baraha.env(game), baraha.env(f"{game}-v0")
    plain.reset(seed=0)
    versioned.reset(seed=0)
    assert snapshot(plain) == snapshot(versioned)
    assert plain.agents == ["player_0", "player_1", "player_2", "player_3"]


@pytest.mark.parametrize(("game", "sizes"), [("1234", range(2, 6)), ("123pass", range(3, 14))])
def test_the_spaces_are_the_same_at_every_table_size(game, sizes):
    first, *others = (baraha.env(game, num_players=size) for size in sizes)
    for env in others:
        assert env.observation_space("player_1") == first.observation_space("player_0")
        assert env.action_space("player_1") == first.action_space("player_0")


def test_thirteen_seats_act_in_seat_order():
    env, parallel = dealt("123pass", num_players=13), baraha.parallel_env("123pass", num_players=13)
    converted = aec_to_parallel(baraha.env("123pass", num_players=13))
    actions = {f"player_{seat}": seat % 8 for seat in range(13)}
    for agent, action in actions.items():
        assert env.agent_selection == agent
        env.step(action)
    for other in (parallel, converted):
        other.reset(seed=0)
        other.step(dict(reversed(actions.items())))
        assert np.array_equal(other.state(), env.state())


@pytest.mark.parametrize("last_action", [None, "the one legal action"])
def test_each_agent_is_paid_once_even_when_the_hand_ends_on_anothers_move(game, last_action):
    env, rng = baraha.env(game, num_players=4), random.Random(0)
    for seed in range(10):
        env.reset(seed=seed)
        collected, final = dict.fromkeys(env.agents, 0), None
        for agent in env.agent_iter():
            observation, reward, terminated, truncated, _ = env.last()
            collected[agent] += reward
            assert not truncated
            if terminated:
                final = final or dict(env.rewards)
                (only,) = legal(observation)
                env.step(last_action and only)
            else:
                env.step(rng.choice(legal(observation)))
        assert collected == final
        assert min(collected.values()) < 0


def test_infos_are_numeric_with_the_same_keys_from_reset_on(game):
    env = baraha.parallel_env(game)
    observations, infos = env.reset(seed=0)
    keys = {agent: set(info) for agent, info in infos.items()}
    while env.agents:
        observations, *_, infos = env.step({agent: legal(seen)[0] for agent, seen in observations.items()})
        assert {agent: set(info) for agent, info in infos.items()} == keys
        assert all(isinstance(value, int | float) for info in infos.values() for value in info.values())


def test_sampling_an_action_space_obeys_the_mask(game):
    env = dealt(game)
    space, seen = env.action_space(env.agent_selection), env.observe(env.agent_selection)
    space.seed(0)
    assert sorted({int(space.sample(seen["action_mask"])) for _ in range(500)}) == legal(seen)


@pytest.mark.parametrize("make", [baraha.env, baraha.parallel_env], ids=lambda make: make.__name__)
def test_both_text_modes_show_the_table(game, make, capsys):
    ansi, human = make(game, render_mode="ansi"), make(game, render_mode="human")
    ansi.reset(seed=0)
    assert capsys.readouterr().out == ""
    human.reset(seed=0)
    assert all(agent in ansi.render() for agent in ansi.agents)
    assert capsys.readouterr().out.strip() == ansi.render().strip()
