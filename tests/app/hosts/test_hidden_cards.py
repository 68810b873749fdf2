import random

import numpy as np
import pytest

from app.people import all_that_is_told, any_move, cards_in, make, seated


def told_apart_from_a_race(match, prompt):
    """A race shows whose hands come down, and when. That is there for all to see, and must hold no card."""
    if not prompt.get("race"):
        return all_that_is_told(match)
    assert not cards_in(prompt)
    return match.host._table(match.seat)


@pytest.mark.parametrize(("game", "kinds"), [("1234", {"play", "draw", "drop"}), ("123pass", {"pass", "slap"})])
def test_redealing_the_hidden_cards_changes_nothing_that_is_sent_in_any_phase(game, kinds):
    compared = set()
    for seed in (0, 5):
        match, rng = seated(game, 4, seed), random.Random(seed)
        while prompt := match.view()["prompt"]:
            real, sent = match.hand, told_apart_from_a_race(match, prompt)
            match.host.hand = real.redealt(match.seat, np.random.default_rng(seed))
            assert told_apart_from_a_race(match, prompt) == sent
            if not np.array_equal(match.hand.tables.records["hands"], real.tables.records["hands"]):
                compared.add(prompt["kind"])
            match.host.hand = real
            make(match, **any_move(prompt, rng))
    assert compared == kinds
