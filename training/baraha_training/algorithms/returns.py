"""Returns and importance weights along each seat's own decisions, as pure functions of arrays.

Every array has a row for each decision. Hands may be interleaved, but each hand's rows are in the order of play.
"""

import numpy as np
from numpy import ndarray as Array

from baraha.engine.compiling import kernel


def lambda_returns(
    *,
    hand: Array,
    seat: Array,
    players: Array,
    value: Array,
    outcome: Array,
    ratio: Array,
    cost: Array,
    gae_lambda: float,
) -> Array:
    """The lambda-return G of each decision, as float32 [N]. Rewards come only at the end, and are not discounted.

    For a seat's decisions t = 1 .. T in a hand, with values V and the final reward R, the plain case is

        G[T] = R
        G[t] = V[t+1] + lambda * (G[t+1] - V[t+1])

    so G - V is the advantage of GAE (Schulman et al. 2016). Two additions change nothing at `ratio` 1 and `cost` 0:

        H[T] = R + paid[T]
        H[t] = V[t+1] + lambda * (ratio[t+1] * (G[t+1] - V[t+1]) - cost[t+1]) + paid[t]
        G[t] = V[t] + others[t] * (H[t] - V[t])

    H is the return before the other seats' exploration is corrected for. others[t] is the product of the ratios of
    their moves between t and t+1, and paid[t] is the seat's share of what those moves cost.
    A decision's own cost is left out of its own return.

    Args:
        hand, seat: int64 [N], who decided.
        players: int64 [N], the size of that table.
        value: [N], V.
        outcome: [N], R.
        ratio: [N], the action's probability under the policy, over that under the exploring mixture that played.
        cost: [N], what the seat pays for the decision. The other seats share it equally.
        gae_lambda: 1 waits for the reward, and 0 trusts the seat's next value.
    """
    ahead = np.zeros((hand.max() + 1, players.max()))
    ahead[hand, seat] = outcome
    returns = np.empty(len(hand), np.float32)
    _work_backwards(hand, seat, players, value, ratio, cost, float(gae_lambda), ahead, np.ones_like(ahead), returns)
    return returns


def importance_weights(*, hand: Array, seat: Array, ratio: Array, least: float) -> Array:
    """How much each decision should count in a loss, as float32 [N], when an exploring mixture played.

        weight[t] = ratio[t] * product of (least + (1 - least) * ratio[u])

    The product is over the other seats' earlier decisions u in the hand. With `least` 0 this is plain importance
    sampling, and the policy would never learn an answer to a move that only exploration makes.
    """
    reach = np.empty(len(hand), np.float32)
    _multiply_forwards(hand, seat, least + (1 - least) * ratio, np.ones((hand.max() + 1, seat.max() + 1)), reach)
    return ratio * reach


@kernel
def _work_backwards(
    hand: Array,
    seat: Array,
    players: Array,
    value: Array,
    ratio: Array,
    cost: Array,
    gae_lambda: float,
    ahead: Array,
    others: Array,
    returns: Array,
) -> None:
    """`ahead[hand, seat]` and `others[hand, seat]` are H and others, for the seat's next row going backwards."""
    for row in range(len(hand) - 1, -1, -1):
        table, mover = hand[row], seat[row]
        advantage = others[table, mover] * (ahead[table, mover] - value[row])
        returns[row] = value[row] + advantage
        for other in range(players[row]):
            others[table, other] *= ratio[row]
            ahead[table, other] += cost[row] / (players[row] - 1)
        others[table, mover] = 1
        ahead[table, mover] = value[row] + gae_lambda * (ratio[row] * advantage - cost[row])


@kernel
def _multiply_forwards(hand: Array, seat: Array, factor: Array, product: Array, reach: Array) -> None:
    """`product[hand, seat]` holds the product of the other seats' factors so far."""
    for row in range(len(hand)):
        table, mover = hand[row], seat[row]
        reach[row] = product[table, mover]
        for other in range(product.shape[1]):
            if other != mover:
                product[table, other] *= factor[row]
