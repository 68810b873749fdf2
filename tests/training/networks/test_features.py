"""The networks' features: what some of them are, and that each compiled twin gives what its definition does."""

import dataclasses
import pickle

import numpy as np
import pytest
import torch

import baraha
from baraha.engine.layout import Field, Layout
from baraha.games import find_game
from baraha_training.networks import make_network
from baraha_training.networks.features.pass_123_compiled import CompiledSetFeatures, CompiledSlotFeatures
from baraha_training.networks.features.thai_1234 import ACTION_WITH_ODDS, BELOW
from baraha_training.networks.features.thai_1234_compiled import CompiledPlayFeatures
from baraha_training.networks.network import compute_plainly

THAI, PASS = find_game("1234"), find_game("123pass")


def played(game, players, steps=50):
    """Observations and masks from `greedy` play with some random moves, which reaches high counts and short stocks."""
    tables, greedy = baraha.batch(game, 40, players, seed=0), baraha.load_bot("greedy", game, num_players=players)
    step, observations, masks = tables.reset(), [], []
    for number in range(steps):
        observations.append(np.concatenate(step.observation))
        masks.append(np.concatenate(step.action_mask))
        actions = greedy.act_batch(observations[-1], masks[-1]).reshape(step.seat.shape)
        step = tables.step(actions if number % 7 else tables.sample())
    return torch.from_numpy(np.concatenate(observations)), torch.from_numpy(np.concatenate(masks))


def holding(ranks, count, actions):
    """One decision of 1234 at two seats. The cards' suits go round in order."""
    observation, mask, at = np.zeros(THAI.observation.size, np.int8), np.zeros(68, np.int8), THAI.observation.positions
    for slot, rank in enumerate(ranks):
        observation[[at["hand_rank"][slot, rank - 1], at["hand_suit"][slot, slot % 4]]] = 1
    observation[[*at["seated"][:2], *at["still_in"][:2]]] = 1
    observation[at["hand_size"][:2]] = len(ranks), 5
    observation[[at["count"], at["stock"]]] = count, 20
    mask[actions] = 1
    return torch.from_numpy(observation[None]), torch.from_numpy(mask[None])


@pytest.mark.parametrize(
    ("game", "players", "with_odds"), [("1234", 2, True), ("1234", 5, True), ("1234-medium", 2, False)]
)
def test_the_twin_of_1234_gives_what_is_exported(game, players, with_odds):
    features, seen = CompiledPlayFeatures(THAI, with_odds), played(game, players)
    torch.testing.assert_close(features(*seen), features.in_torch(*seen))


@pytest.mark.parametrize("count", [1, 12, 13, 46, 52, 60, 64])
def test_the_twin_agrees_on_the_highest_hand_and_on_waiting(count):
    features, seen = CompiledPlayFeatures(THAI, with_odds=True), holding([12, 13, 13, 13, 13], count, [45, 62, 63, 67])
    torch.testing.assert_close(features(*seen), features.in_torch(*seen))


@pytest.mark.parametrize("kind", [CompiledSlotFeatures, CompiledSetFeatures])
@pytest.mark.parametrize("players", [3, 13])
def test_the_twins_of_123_pass_give_what_is_exported(kind, players):
    features, seen = kind(PASS), played("123pass", players)
    torch.testing.assert_close(features(*seen), features.in_torch(*seen))


def with_ranks_reversed(observation, players):
    """Observations of 1-2-3 Pass with the ranks' names in the opposite order, and the slot that each card came from."""
    renamed, at = observation.clone(), PASS.observation.positions
    for name in ("hand_rank", "held", "passed_age", "received_age", "passed", "received"):
        in_play = at[name][..., :players]
        renamed[:, in_play] = observation[:, in_play].flip(-1)
    passes = observation[:, at["recent_passes"]]
    renamed[:, at["recent_passes"]] = torch.where(passes > 0, players + 1 - passes, 0)

    hand = renamed[:, at["hand_rank"]]
    source = torch.where(hand.any(2).bool(), hand.argmax(2), 13).argsort(dim=1, stable=True)  # Unseen cards stay last.
    renamed[:, at["hand_rank"]] = hand.take_along_dim(source[:, :, None], 1)
    return renamed, source


@pytest.mark.parametrize(("name", "is_symmetric"), [("sets", True), ("slots", False)])
def test_only_the_default_network_of_123_pass_ignores_the_names_of_ranks(name, is_symmetric):
    torch.manual_seed(0)
    network, (observation, mask) = make_network(name, PASS, 16), played("123pass", 5)
    renamed, source = with_ranks_reversed(observation, 5)
    logits, value = network(observation, mask)
    renamed_logits, renamed_value = network(renamed, mask)
    moved = logits[:, :8].gather(1, torch.cat([source, 4 + source], 1))
    assert torch.allclose(renamed_logits[:, :8], moved, atol=1e-6) == is_symmetric
    assert torch.allclose(renamed_value, value, atol=1e-6) == is_symmetric


def test_the_features_of_a_raise_are_those_of_the_cards_that_it_keeps():
    raise_with_the_queen = 15
    described = CompiledPlayFeatures(THAI, with_odds=True)(*holding([1, 2, 6, 6, 12], 10, [raise_with_the_queen]))
    named = {name: values[0] for name, values in ACTION_WITH_ODDS.split(described.actions).items()}
    totals = named["totals"].nonzero()[:, 0] - BELOW + 12
    assert totals.tolist() == [0, 1, 2, 3, 6, 7, 8, 9, 12, 13, 14, 15]
    assert named["kept_pairs"].nonzero().tolist() == [[5]]
    assert named["rise"].tolist() == [0, 0, 1, 0, 0]
    assert named["can_raise"].tolist() == [1, 1, 1, 0, 0]
    assert named["outranked"].item() == pytest.approx(1 / 28)


def test_the_twin_runs_in_training_and_never_in_export(monkeypatch):
    features, seen, calls = CompiledSlotFeatures(PASS), played("123pass", 3, steps=1), []
    compiled = CompiledSlotFeatures.compiled
    monkeypatch.setattr(CompiledSlotFeatures, "compiled", lambda *given: calls.append(1) or compiled(*given))
    features(*seen)
    assert len(calls) == 1
    torch.export.export(features, seen)
    compute_plainly(features)
    features(*seen)
    assert len(calls) == 1


def test_the_twin_serves_only_the_observation_that_it_was_written_for():
    moved = Layout(Field("extra", (), 1, "Comes first"), *PASS.observation.fields.values())
    assert not CompiledSlotFeatures(dataclasses.replace(PASS, observation=moved)).use_twin
    from_another_process = pickle.loads(pickle.dumps(PASS.observation))
    assert CompiledSlotFeatures(dataclasses.replace(PASS, observation=from_another_process)).use_twin


def test_the_twins_stay_in_bounds_on_any_input():
    noise = torch.randint(-128, 128, (500, 300), dtype=torch.int8, generator=torch.Generator().manual_seed(0))
    plays = CompiledPlayFeatures(THAI, with_odds=True)
    assert len(plays(noise[:, :222], noise[:, -68:]).actions) == noise[:, -68:].count_nonzero()
    assert len(CompiledSlotFeatures(PASS)(noise[:, :144], noise[:, -9:])) == 500
    assert CompiledSetFeatures(PASS)(noise[:, :144], noise[:, -9:]).place.max() == 3
    with pytest.raises(RuntimeError, match="shape"):
        plays(noise[:, :100], noise[:, -68:])
