"""Seat 0's best response in 1-2-3 Pass, by a plain walk of every deal and every joint action of the referee's game.

Reaction times do not vary here, so the race is lost by lot among the referee's `possible_losers`.
"""

import copy
import functools
import itertools
import math
from collections import Counter, defaultdict

import numpy as np

from baraha.games.pass_123.observation import OBSERVATION
from referee.cards import rank
from referee.fields import observation_123pass
from referee.pass_123 import Pass, Round, stacked_deck


def best_response_and_value(players, policy, **options):
    """`policy(round_, seat)` gives a dict from actions to their probabilities."""
    by_first_hand = defaultdict(list)
    for probability, hands in _deals(players):
        round_ = Round(players, stacked_deck(hands), 0, **options)
        by_first_hand[_knowledge(round_)].append((probability, round_))
    results = [_respond(worlds, policy) for worlds in by_first_hand.values()]
    return tuple(map(sum, zip(*results, strict=True)))


def at_the_referees_table(bot):
    """A bot as such a policy. It is shown the observation that the referee works out."""

    def policy(round_, seat):
        observation = np.zeros((1, OBSERVATION.size), np.int8)
        for name, values in observation_123pass(round_, seat).items():
            observation[0, OBSERVATION.positions[name]] = values
        return answer(observation.tobytes(), tuple(round_.legal(seat)))

    @functools.cache
    def answer(observation, legal):
        masks = np.isin(np.arange(9), legal)[None].astype(np.int8)
        (probabilities,) = bot.probabilities(np.frombuffer(observation, np.int8)[None], masks)
        return {action: probabilities[action] for action in legal if probabilities[action]}

    return policy


def _deals(players):
    """Each way to share out the ranks, with suits in any order, and its probability."""
    deals = [([], Counter())]
    for _ in range(players):
        deals = [
            ([*hands, hand], dealt + Counter(hand))
            for hands, dealt in deals
            for hand in itertools.combinations_with_replacement(range(players), 4)
            if all(dealt[number] + hand.count(number) <= 4 for number in hand)
        ]
    orders = [math.prod(len(set(itertools.permutations(hand))) for hand in hands) for hands, _ in deals]
    total = sum(orders)
    for count, (hands, _) in zip(orders, deals, strict=True):
        suits = [itertools.count() for _ in range(players)]
        yield count / total, [[4 * number + next(suits[number]) for number in hand] for hand in hands]


def _respond(worlds, policy):
    """The best reward and the policy's, summed over the weighted rounds that seat 0 cannot tell apart."""
    example = worlds[0][1]
    own_policy = policy(example, 0)
    joint_actions = [
        (weight * math.prod(probability for _, probability in others), round_, [action for action, _ in others])
        for weight, round_ in worlds
        for others in itertools.product(*(policy(round_, seat).items() for seat in range(1, round_.num_players)))
    ]
    best, value = -math.inf, 0.0
    for action in example.legal(0):
        paid, going_on = 0.0, defaultdict(list)
        for weight, round_, others in joint_actions:
            after = _copied(round_)
            after.step([action, *others])
            if after.over:
                losers = after.possible_losers() if after.raced else [None]
                paid += weight * sum(after.rewards(loser)[0] for loser in losers) / len(losers)
            else:
                going_on[_knowledge(after)].append((weight, after))
        below = [_respond(group, policy) for group in going_on.values()]
        best = max(best, paid + sum(reward for reward, _ in below))
        value += own_policy.get(action, 0) * (paid + sum(reward for _, reward in below))
    return best, value


def _knowledge(round_):
    """What seat 0 knows beyond its own actions: the ranks that it holds and has seen, and when each came."""
    arrivals = [rank(past.arrived) if past.arrival_seen else None for past in round_.memory[0]]
    return tuple(sorted(map(rank, round_.seen[0]))), tuple(arrivals)


def _copied(round_):
    twin = copy.copy(round_)
    twin.seen = [list(cards) for cards in round_.seen]
    twin.unseen = [list(cards) for cards in round_.unseen]
    twin.memory = [[Pass(**vars(past)) for past in passes] for passes in round_.memory]
    return twin
