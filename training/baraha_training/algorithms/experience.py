"""What algorithms learn from: flat dataclasses of tensors, with a row for each decision."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor

from baraha.engine.table import MAX_SEATS
from baraha_training.algorithms.returns import lambda_returns


@dataclass(frozen=True, kw_only=True, eq=False)
class Rows:
    """A dataclass whose fields are tensors with N rows each, or None. Subclass it for a memory of your own."""

    def __len__(self) -> int:
        return len(next(iter(vars(self).values())))

    def columns(self) -> dict[str, Any]:
        """The fields by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def replace(self, **columns: Tensor) -> Self:
        """A copy with other values in these fields."""
        return dataclasses.replace(self, **columns)

    def map(self, function: Callable[[Tensor], Tensor]) -> Self:
        """A copy with `function` applied to every field. Fields that hold the same tensor still do afterwards."""
        columns = {name: column for name, column in self.columns().items() if column is not None}
        distinct = {id(column): column for column in columns.values()}
        results = {key: function(column) for key, column in distinct.items()}
        return self.replace(**{name: results[id(column)] for name, column in columns.items()})

    def take(self, rows: Tensor) -> Self:
        """The rows with these int64 indices, in that order."""
        rows = rows.to(next(iter(vars(self).values())).device, non_blocking=True)
        return self.map(lambda column: column.index_select(0, rows))


@dataclass(frozen=True, kw_only=True, eq=False)
class Experience(Rows):
    """N decisions in which a seat had a choice, from whole hands. Each hand's decisions are in the order of play.

    D, A and S are the sizes of the game's observation, actions and state. A field with no type below is float32.

    Attributes:
        observation: int8 [N, D], what the seat saw.
        mask: int8 [N, A], its legal actions.
        action: int64 [N], the one that it took.
        probabilities: [N, A], those that the action was drawn from, exploration included.
        old_probabilities: [N, A], the policy's own at that time. Without exploration they are `probabilities`.
        old_value: [N], the policy's own value of the position at that time.
        value: [N], the baseline that `target` and `advantage` use. Without a state critic it is `old_value`.
        outcome: [N], the seat's reward for the hand.
        target: [N], the lambda-return along the seat's own decisions.
        weight: [N], how much the decision should count in a loss. It is 1 without exploration.
        cost: [N], a penalty for the decision that `with_returns` charges. It is 0 unless you replace it.
        hand: int64 [N], the number of the hand within this batch.
        seat: int64 [N], who decided.
        step: int64 [N], how many choices that seat had made before in that hand.
        players: int64 [N], the size of the table.
        member: int64 [N], which of several collecting policies decided, and 0 if there was only one.
        state: int8 [N, S], the table with every card shown. None unless it was asked for.
    """

    observation: Tensor
    mask: Tensor
    action: Tensor
    probabilities: Tensor
    old_probabilities: Tensor
    old_value: Tensor
    value: Tensor
    outcome: Tensor
    target: Tensor
    weight: Tensor
    cost: Tensor
    hand: Tensor
    seat: Tensor
    step: Tensor
    players: Tensor
    member: Tensor
    state: Tensor | None = None

    @property
    def log_probability(self) -> Tensor:
        """[N], of the action taken, under the `probabilities` that it was drawn from."""
        return self.of_action(self.probabilities).log()

    @property
    def old_log_probability(self) -> Tensor:
        """[N], of the action taken, under `old_probabilities`."""
        # Exploration can take an action whose probability under the policy has rounded to 0.
        return self.of_action(self.old_probabilities).clamp(min=1e-7).log()

    @property
    def advantage(self) -> Tensor:
        """[N], the generalised advantage estimate (GAE), which is `target - value`."""
        return self.target - self.value

    def of_action(self, values: Tensor) -> Tensor:
        """From values [N, A], those [N] of the actions taken."""
        return values.gather(1, self.action[:, None])[:, 0]

    def weighted_mean(self, values: Tensor) -> Tensor:
        """The mean of values [N], each times its decision's `weight`."""
        return (self.weight * values).mean()

    def with_returns(self, gae_lambda: float) -> Self:
        """A copy whose `target` is worked out again from `value`, `outcome` and `cost`. It needs a whole batch."""
        ratio = self.of_action(self.old_probabilities) / self.of_action(self.probabilities)
        hand, seat, players = torch.stack([self.hand, self.seat, self.players]).cpu().numpy()
        value, outcome, ratios, cost = torch.stack([self.value, self.outcome, ratio, self.cost]).cpu().numpy()
        target = lambda_returns(
            hand=hand,
            seat=seat,
            players=players,
            value=value,
            outcome=outcome,
            ratio=ratios,
            cost=cost,
            gae_lambda=gae_lambda,
        )
        return self.replace(target=torch.from_numpy(target).to(self.target.device))

    def next_rows(self) -> Tensor:
        """For a whole batch, int64 [N]: the row of the seat's next decision in the hand, or -1 after its last."""
        order = (self.hand * MAX_SEATS + self.seat).argsort(stable=True)
        following = torch.full_like(order, -1)
        following[order[:-1]] = torch.where(self.step[order[1:]] > 0, order[1:], -1)
        return following

    def minibatches(self, size: int, whole_hands: bool = False) -> Iterator[Self]:
        """All of it, shuffled by torch's global generator, in parts of about `size`.

        With `whole_hands`, all of a seat's decisions in a hand stay in one part, together and in order.
        """
        for rows in shuffled_parts(self, max(1, round(len(self) / size)), whole_hands):
            if len(rows):
                yield self.take(rows)


def shuffled_parts(
    data: Rows, count: int, whole_hands: bool, generator: torch.Generator | None = None
) -> Sequence[Tensor]:
    """Every row's index, dealt at random into `count` parts of about one size. A part may be empty."""
    if not (whole_hands and isinstance(data, Experience)):
        return torch.randperm(len(data), generator=generator).tensor_split(count)
    # Shuffle the trajectories, each of which is one seat's decisions in one hand, and lay them end to end.
    owner, step = torch.stack([data.hand * MAX_SEATS + data.seat, data.step]).cpu()
    owners, trajectory = owner.unique(return_inverse=True)
    place = torch.randperm(len(owners), generator=generator)[trajectory]
    order = (place * (step.max() + 1) + step).argsort()
    # Move each even cut back to the start of the trajectory that it falls in.
    cuts = torch.arange(1, count) * len(order) // count
    return order.tensor_split(cuts - step[order[cuts]])
