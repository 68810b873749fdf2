"""Scores with the luck taken out: what each move of the first bot cost, beside a reference bot's move.

Let V(s) be the seat's expected reward from the true table s with the reference in that seat from then on, and Q(s, a)
the same if it first takes action a. By the performance difference lemma (Kakade and Langford 2002),

    J(bot) - J(reference) = E[ sum over the bot's moves of Q(s, a) - V(s) ],

where J is the mean reward in that seat. V(s) - Q(s, a) is the move's *cost*. Both terms are estimated by playing the
table out many times on the same fresh draws, so the sum is unbiased for any number of play-outs. The luck of the deal
and of the draws is in both terms, and cancels. For a bot that nearly always loses, the plain rewards have the less
luck in them, so the score is a blend of the two estimates.

This runs after the hands are over, from their recorded moves. So the scored bot is asked nothing, and learns nothing.
"""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np

from baraha.arena.arena import Arena, Moves
from baraha.arena.duplicate import by_place, deal_hands, play_duplicate
from baraha.arena.outcomes import score
from baraha.arena.results import Figures, MoveCost
from baraha.arena.statistics import Estimate, blended_mean, bounded_mean
from baraha.bots.bot import Bot
from baraha.bots.context import BotFaultError
from baraha.bots.sampling import has_choice
from baraha.bots.seating import BotPlayer, Seating, TableContext, is_legal
from baraha.engine.chance import STRIDE, derive_seed, scramble, table_keys
from baraha.engine.setup import Setup
from baraha.engine.tables import Decisions, Tables
from baraha.errors import BarahaError

MAX_PLAYOUTS = 100_000
_TABLES_AT_A_TIME = 8192
_MAX_REFERENCE_HANDS = 2_000_000
_SCORED, _REFERENCE = 0, 0  # the scored bot's place, and the reference's number among the other bots


class RecordedHands(NamedTuple):
    hands: np.ndarray  # int64, their numbers
    moves: Sequence[Moves]


def check_playable(bots: Sequence[Bot]) -> None:
    """Refuse a table at which the first bot's moves cannot be played out."""
    if len(bots) < 2:
        raise BarahaError("playouts need a second bot, which is the reference for the first")
    for bot in bots[1:]:
        if bot.keeps_transcripts:
            reason = "calls a language model"
        elif bot.reads_history:
            reason = "reads its history, which a play-out does not have"
        elif bot.max_states() is not None:
            reason = "keeps its memory in a Python object, which would have to be copied for each play-out"
        else:
            continue
        raise BarahaError(f"playouts run every bot but the first, and {bot.name!r} {reason}; it can only be the first")


def hands_at_a_time(playouts: int) -> int:
    return max(1, _TABLES_AT_A_TIME // playouts)


def cost_moves(
    arena: Arena, playouts: int, others: Sequence[Bot], recorded: RecordedHands, stop: threading.Event
) -> dict[int, list[MoveCost]]:
    """By hand, the costs of the first bot's moves. `others` are the arena's bots without the first.

    It plays the hands again a move at a time, and branches off before each move of the scored seat.
    """
    hands = recorded.hands
    real = _Branch(arena, others, deal_hands(arena.setup, hands, arena.seed), hands, stop)
    costs: dict[int, list[MoveCost]] = {hand: [] for hand in hands.tolist()}
    try:
        for move in range(max(map(len, recorded.moves))):
            waiting = real.all_waiting()
            places_in_move = waiting.seat if arena.setup.game.simultaneous else np.zeros_like(waiting.seat)
            pairs = zip(waiting.row.tolist(), places_in_move.tolist(), strict=True)
            actions = np.array([recorded.moves[row][move][place] for row, place in pairs])

            # A forced move costs nothing, unless the bot forfeited it.
            may_cost = has_choice(waiting.mask) | ~is_legal(actions, waiting.mask)
            scored = may_cost & (waiting.seat == real.scored_seats[waiting.row])
            if scored.any():
                decisions = waiting.only(scored)
                losses = _losses(real, decisions.row, actions[scored], move, playouts)
                for index, hand in enumerate(hands[decisions.row].tolist()):
                    view = decisions.observation[index], decisions.mask[index]
                    action = int(actions[scored][index])
                    costs[hand].append(_move_cost(arena.setup, hand, move, action, *view, losses[:, index]))
            real.update_memories(waiting)
            real.tables.answer(waiting.row, waiting.seat, actions, forgiving=True)
    except BotFaultError as fault:
        raise BarahaError(f"{fault} (in a play-out)") from fault.__cause__
    if arena.journal is not None:
        arena.journal.add_costs(playouts, {hand: list(map(asdict, moves)) for hand, moves in costs.items()})
    return costs


class _Branch:
    """Tables of the numbered hands, with the other bots in their own seats and the reference in the scored one."""

    def __init__(
        self, arena: Arena, others: Sequence[Bot], tables: Tables, hands: np.ndarray, stop: threading.Event
    ) -> None:
        self.arena, self.tables, self.hands = arena, tables, hands
        self.scored_seats = hands % arena.setup.players
        self._others, self._stop = others, stop
        context = TableContext(tables, arena.forfeit, stop)
        self._players = [BotPlayer(bot, tables, context) for bot in others]
        lineup = np.maximum(arena.bot_of_place(0) - 1, _REFERENCE)
        # A baseline is seated as a bot, so that it plays in compiled code. It has no state to fork.
        seated = [player if player.bot.has_memory else player.bot for player in self._players]
        self._seating = Seating(tables, seated, lineup, context)
        self._seating.turn(tables.rows, self.scored_seats)

    def take(self, rows: np.ndarray) -> "_Branch":
        """Copies of these tables, with forks of the bots' states."""
        branch = _Branch(self.arena, self._others, self.tables.take(rows), self.hands[rows], self._stop)
        for player, original in zip(branch._players, self._players, strict=True):
            player.take_states(original, rows)
        return branch

    def all_waiting(self) -> Decisions:
        return self.tables.ask(np.zeros_like(self._seating.holders), 0)

    def update_memories(self, waiting: Decisions) -> None:
        """Show the bots with memory their seats' decisions, with the noise that they had in the real hand."""
        # The reference gets other noise in the scored seat. With the same, what it drew there, such as a mixture's
        # member, would depend on what the scored bot drew, and the estimate would be biased.
        is_scored = waiting.seat == self.scored_seats[waiting.row]
        waiting = waiting._replace(noise=np.where(is_scored, scramble(~waiting.noise), waiting.noise))
        holders = self._seating.holders[waiting.row, waiting.seat]
        for index, player in enumerate(self._players):
            shown = (holders == index) & (has_choice(waiting.mask) | player.sees_forced_moves)
            if player.bot.has_memory and shown.any():
                player.step(waiting.only(shown))

    def reference_actions(self) -> np.ndarray:
        """What the reference chooses in the scored seat, which must be to move at every table."""
        is_scored = np.arange(self.tables.max_players) == self.scored_seats[:, None]
        return self._players[_REFERENCE].decide(self.tables.ask(is_scored.astype(np.int8), 1))

    def play_out(self, first_actions: np.ndarray) -> np.ndarray:
        """The scored seat's reward and share as [2, table], after it takes these actions and the bots play on."""
        tables = self.tables
        tables.answer(tables.rows, self.scored_seats, first_actions, forgiving=True)
        self._seating.play()
        offenders = (tables.records["offenders"][:, None] >> np.arange(tables.max_players)) & 1
        rewards, forfeited = by_place(tables.rewards(), self.hands), by_place(offenders != 0, self.hands)
        scores = score(tables.game, rewards, forfeited, self.arena.bot_of_place(0))
        return np.array([scores.rewards[:, _SCORED], scores.shares[:, _SCORED]], float)


def _losses(real: _Branch, rows: np.ndarray, actions: np.ndarray, move: int, playouts: int) -> np.ndarray:
    """Samples of V(s) - Q(s, a) at these tables, for the reward and for the share, as [2, table, play-out]."""
    move_keys = table_keys(derive_seed(real.arena.seed, "playouts", move), real.hands[rows])
    start = real.take(rows.repeat(playouts))
    start.tables.reshuffle(scramble(move_keys[:, None] + STRIDE * np.arange(playouts, dtype=np.uint64)).ravel())
    actions, reference_actions = actions.repeat(playouts), start.reference_actions()

    # Where the reference chooses as the bot did, the two play-outs would be the same, and neither is needed.
    losses = np.zeros((2, len(actions)))
    differing = np.flatnonzero(reference_actions != actions)
    if len(differing):
        both = start.take(np.tile(differing, 2))
        results = both.play_out(np.concatenate([reference_actions[differing], actions[differing]]))
        after_reference, after_bot = np.hsplit(results, 2)
        losses[:, differing] = after_reference - after_bot
    return losses.reshape(2, len(rows), playouts)


def _move_cost(
    setup: Setup, hand: int, move: int, action: int, observation: np.ndarray, mask: np.ndarray, losses: np.ndarray
) -> MoveCost:
    reward_losses, share_losses = losses
    legal = 0 <= action < len(mask) and bool(mask[action])
    return MoveCost(
        deal=hand // setup.players,
        rotation=hand % setup.players,
        move=move,
        action=action if legal else None,
        text=setup.game.words.action(action, observation, setup.faces) if legal else "forfeit",
        cost=float(reward_losses.mean()),
        cost_error=float(reward_losses.std() / np.sqrt(max(1, len(reward_losses) - 1))),
        share_cost=float(share_losses.mean()),
    )


def adjusted_figures(
    arena: Arena,
    others: Sequence[Bot],
    costs: Mapping[int, Sequence[MoveCost]],
    outcomes: np.ndarray,
    playouts: int,
    threads: int,
) -> Figures:
    """The first bot's reward and share, from the costs of its moves and the records `outcomes` of the same hands."""
    players = arena.setup.players
    scores = score(arena.setup.game, outcomes["rewards"], outcomes["forfeited"], arena.bot_of_place(0))
    by_hand = [
        [-sum(move.cost for move in costs[hand]) for hand in range(len(outcomes))],
        [-sum(move.share_cost for move in costs[hand]) for hand in range(len(outcomes))],
        scores.rewards[:, _SCORED],
        scores.shares[:, _SCORED],
    ]
    reward_leads, share_leads, rewards, shares = np.array(by_hand, float).reshape(4, -1, players).mean(axis=2)

    own_reward, own_share = _reference_figures(arena, others, len(rewards) * playouts, threads)
    # The step is what one hand of a deal changes its mean by, if it is won in place of lost.
    reward = blended_mean(reward_leads, own_reward, rewards, step=1 / (players - 1))
    share = blended_mean(share_leads, own_share, shares, step=1 / players)
    return Figures(
        reward=reward.mean,
        reward_interval=(reward.low, reward.high),
        share=share.mean,
        share_interval=(share.low, share.high),
    )


def _reference_figures(arena: Arena, others: Sequence[Bot], deals: int, threads: int) -> tuple[Estimate, Estimate]:
    """The reference's mean reward and share in the scored seat. Unless they are known, they come from other deals."""
    setup, among_its_own_kind = arena.setup, len(others) == 1
    if among_its_own_kind and setup.game.zero_sum:
        even = 1 / setup.players
        return Estimate(0.0, 0.0, 0.0), Estimate(even, even, even)
    deals = min(deals, _MAX_REFERENCE_HANDS // setup.players)
    rewards = play_duplicate(setup, [others[_REFERENCE], *others], deals, derive_seed(arena.seed, "reference"), threads)
    shares = setup.game.share.of(rewards.reshape(-1, setup.players)).reshape(rewards.shape)
    places = slice(None) if among_its_own_kind else slice(1)  # If all seats are alike, each is a sample.
    reward, share = (values[:, :, places].mean(axis=(1, 2), dtype=float) for values in (rewards, shares))
    bound = max(1.0, float(abs(rewards).max()))
    return bounded_mean(reward, -bound, bound), bounded_mean(share, 0, 1)
