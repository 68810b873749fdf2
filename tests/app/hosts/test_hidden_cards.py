import random

import numpy as np
import pytest

from app.people import any_move, make, seated


@pytest.mark.parametrize(("game", "kinds"), [("1234", {"play", "draw", "drop"}), ("123pass", {"pass", "slap"})])
def test_redealing_the_hidden_cards_changes_nothing_that_is_sent_in_any_phase(game, kinds):
    compared = set()
    for seed in (0, 5):
        host, chance = seated(game, 4, seed), random.Random(seed)
        while prompt := host.view()["prompt"]:
            real, sent = host.match.hand, (host.view(), host.hint())
            host.match.hand = real.redealt(host.person, np.random.default_rng(seed))
            assert (host.view(), host.hint()) == sent
            if not np.array_equal(host.match.hand.tables.records["hands"], real.tables.records["hands"]):
                compared.add(prompt["kind"])
            host.match.hand = real
            make(host, **any_move(prompt, chance))
    assert compared == kinds
