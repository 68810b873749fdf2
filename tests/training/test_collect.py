"""`collect`, for a loop of one's own."""

import pytest
import torch
from torch import nn

import baraha
from baraha import BarahaError
from baraha_training import collect


class Plain(nn.Module):
    """It masks nothing, and its dropout would change its outputs if it played in training mode."""

    def __init__(self, game="1234"):
        super().__init__()
        tables = baraha.batch(game, 1)
        self.dropout, self.head = nn.Dropout(0.5), nn.Linear(tables.observation_size, tables.num_actions + 1)
        with torch.no_grad():
            self.head.weight.normal_(0, 0.02, generator=torch.Generator().manual_seed(0))
            self.head.bias.zero_()

    def forward(self, observation, mask):
        outputs = self.head(self.dropout(observation.float()))
        return outputs[:, :-1], outputs[:, -1:]


def test_it_gives_whole_hands_with_each_seat_s_own_returns(game):
    policy = Plain(game)
    played = collect(game, policy, 4000, players=3, gae_lambda=0.5, seed=0)
    assert policy.dropout.training
    assert 2500 < len(played) < 6000

    logits, value = policy.eval()(played.observation, played.mask)
    torch.testing.assert_close(played.probabilities, logits.masked_fill(played.mask == 0, -1e9).softmax(1))
    torch.testing.assert_close(played.value, value[:, 0])
    assert played.of_action(played.mask).all()

    following = played.next_rows()
    later = 0.5 * played.value[following] + 0.5 * played.target[following]
    torch.testing.assert_close(played.target, torch.where(following < 0, played.outcome, later))
    goes_on = following >= 0
    for column, change in ((played.hand, 0), (played.seat, 0), (played.step, 1), (played.outcome, 0)):
        assert torch.equal(column[following][goes_on], column[goes_on] + change)
    (value[:, 0] * played.target).mean().backward()  # Its tensors can be used in a loss.


def test_a_seed_decides_it_and_without_one_each_call_is_new():
    first, same, other, another = (collect("1234", Plain(), 200, seed=seed).action for seed in (1, 1, None, None))
    assert torch.equal(first, same) and not torch.equal(other, another)


@pytest.mark.parametrize(
    "opponents",
    [
        "greedy",
        {"greedy": 1, "random": 2},
        baraha.mixture(["greedy", "random"]),
        baraha.load_bot("random", "1234"),
        Plain(),
    ],
    ids=["name", "weights", "mixture", "loaded", "module"],
)
def test_among_bots_the_policy_holds_one_seat_of_each_table(opponents):
    played = collect("1234", Plain(), 500, opponents=opponents, seed=0)
    assert len((played.hand * 16 + played.seat).unique()) == len(played.hand.unique())
    assert played.seat.unique().tolist() == [0, 1, 2, 3]


def test_it_takes_table_sizes_options_the_state_and_a_module_of_logits_alone():
    played = collect("123pass", nn.Linear(144, 9), 500, players="3,5", options={"attention": False}, state=True, seed=0)
    assert played.players.unique().tolist() == [3, 5]
    assert not played.mask[:, 4:8].any() and not played.value.any()
    assert len(played.state) == len(played)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"policy": "greedy"}, "a torch module"),
        ({"policy": Plain("123pass")}, r"must map int8 observations \[B, 222\]"),
        ({"decisions": 0}, "decisions must be from 1"),
        ({"gae_lambda": 2}, "gae_lambda"),
        ({"opponents": {"past": 1}}, "no past selves"),
        ({"opponents": {"greedy": -1}}, "opponents"),
        ({"options": {"colour": 1}}, "unknown keyword"),
    ],
)
def test_a_mistake_is_named(keywords, cause):
    with pytest.raises(BarahaError, match=cause):
        collect("1234", **{"policy": Plain()} | keywords)
