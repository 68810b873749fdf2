"""Baraha's side of each comparison, through the public interface with its input checks."""

from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from gymnasium.spaces import Discrete
from tools.measure.speed.loops import PLAYERS, Load, aec_loop, legal_choices, some_decisions

import baraha
from baraha.engine.tables import Tables
from baraha.games import find_game


def batch(game: str, tables: int, threads: int = 1) -> Load:
    played = baraha.batch(game, tables, PLAYERS, seed=0, threads=threads, copy=False)
    decisions = played.reset().seat.size

    def run() -> int:
        played.step(played.sample())
        return decisions

    # At first all tables are at the same point of a hand, which makes their branches easy to predict.
    for _ in range(45 if tables <= 65_536 else 10):
        run()
    return Load(run, played.observation_size)


def fill(game: str, tables: int) -> Load:
    """The limit: only filling arrays of a step's observations and masks."""
    step = baraha.batch(game, tables, PLAYERS, seed=0).reset()

    def run() -> int:
        step.observation.fill(1)
        step.action_mask.fill(1)
        return step.seat.size

    return Load(run, step.observation.shape[-1])


def env(game: str, stock_sampler: bool = False) -> Load:
    return aec_loop(baraha.env(game, PLAYERS), Discrete if stock_sampler else None)


def vec_env(game: str, tables: int) -> Load:
    from baraha_training import sb3

    played = sb3.vec_env(game, tables, PLAYERS, opponents="greedy", seed=0)
    size, generator = played.reset().shape[1], np.random.default_rng(0)

    def run() -> int:
        played.step(legal_choices(played.action_masks(), generator))
        return tables

    return Load(run, size)


def one_move(game: str) -> Load:
    """The bot file of the network that `peers.predict` plays."""
    from tools.measure.speed.peers import stock_model

    from baraha_training.sb3 import export_bot

    with TemporaryDirectory() as folder:
        export_bot(stock_model(game), bot := f"{folder}/bot.onnx", game, PLAYERS)
        loaded = baraha.load_bot(bot, game, PLAYERS, seed=0)
    decisions = some_decisions(game)

    def run() -> int:
        for decision in decisions:
            loaded.act(decision)
        return len(decisions)

    return Load(run, decisions[0]["observation"].size)


def arena(game: str, bots: list[str], hands: int, threads: int = 1) -> Load:
    """`baraha.evaluate`, statistics included. A step is a seat's move."""
    moves, rewards = [], Tables.rewards

    def count_moves(tables: Tables) -> np.ndarray:
        moves.append(tables.moves_made.sum())
        return rewards(tables)

    def run() -> int:
        baraha.evaluate(game, bots, PLAYERS, hands=hands, threads=threads)
        return int(sum(moves))

    with patch.object(Tables, "rewards", count_moves):  # The same seed makes the same moves every time.
        run()
    return Load(run, find_game(game).observation.size, warm_up=lambda: None)
