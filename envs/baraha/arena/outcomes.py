"""How a hand came out, and what the arena pays for it."""

from typing import NamedTuple

import numpy as np

from baraha.arena.duplicate import by_place
from baraha.bots.seating import Seating
from baraha.engine.game import Game
from baraha.engine.tables import Tables


def outcome_dtype(players: int) -> np.dtype:
    """The record of one finished hand. Every field is by place."""
    return np.dtype(
        [
            ("rewards", np.float32, (players,)),  # as the environments pay them
            ("forfeited", np.bool_, (players,)),
            ("calls", np.int32, (players,)),  # to a language model, retries included
            ("retries", np.int32, (players,)),
        ],
        align=True,
    )


def outcomes_of(seating: Seating, hands: np.ndarray) -> np.ndarray:
    """The records of the numbered hands, which were played at these tables."""
    players = seating.tables.max_players
    outcomes = np.zeros(len(hands), outcome_dtype(players))
    outcomes["rewards"] = by_place(seating.tables.rewards(), hands)
    for row, seat in seating.context.forfeits:
        outcomes["forfeited"][row, (seat - hands[row]) % players] = True
    for row, decisions in seating.context.transcripts.items():
        for seat, _, transcript in decisions:
            place = (seat - hands[row]) % players
            outcomes["calls"][row, place] += len(transcript.exchanges)
            outcomes["retries"][row, place] += sum(exchange.retry for exchange in transcript.exchanges)
    return outcomes


def moves_of(tables: Tables, row: int) -> list[list[int]]:
    """For each move of a recorded hand, the actions of the seats that made it. A move that forfeited is the last."""
    count = int(tables.moves_made[row]) + bool(tables.offenders_at(row))
    return tables.moves[row, :count].tolist()


class Scores(NamedTuple):
    rewards: np.ndarray  # [hand, place]
    shares: np.ndarray  # [hand, place]
    table_shares: list[np.ndarray]  # [hand] for each of the game's figures of a whole table


def score(game: Game, rewards: np.ndarray, forfeited: np.ndarray, bot_of_place: np.ndarray) -> Scores:
    """What the arena counts for hands with these `rewards` [hand, place] and forfeits [hand, place].

    An environment pays the offender of a forfeit -1 and the others 0. That would let one bot's bad answer take a win
    from another, and give it to the offender's other seats. So here a forfeit loses the hand for every seat of that
    bot, and the other seats are paid as the game pays those who do not lose.
    """
    if not forfeited.any():
        return Scores(rewards, game.share.of(rewards), [share.of(rewards) for share in game.table_shares])
    same_bot = bot_of_place[:, None] == bot_of_place
    losers = forfeited @ same_bot  # bool [hand, place]
    ended_early = losers.any(axis=1)
    rewards = rewards.copy()
    rewards[ended_early] = _pay_losers(game, losers[ended_early])

    # If every seat forfeits, their equal rewards would look like a shared win. So a loser's share is set outright.
    one_loser = np.arange(len(bot_of_place))[None] == 0
    share_of_loser = game.share.of(_pay_losers(game, one_loser))[0, 0]
    shares = np.where(losers, share_of_loser, game.share.of(rewards))
    return Scores(rewards, shares, [share.of(rewards) * ~ended_early for share in game.table_shares])


def _pay_losers(game: Game, losers: np.ndarray) -> np.ndarray:
    if game.pay_losers is not None:
        return game.pay_losers(losers)
    # For a game that does not say, the others share what the losers lose.
    lost = losers.sum(axis=1, keepdims=True)
    others = np.maximum(1, losers.shape[1] - lost)
    return np.where(losers, game.forfeit_reward, -game.forfeit_reward * lost / others)
