"""Baraha's side of each comparison, through the public interface with its input checks."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from benchmarks.speed.loops import PLAYERS, Load, aec_loop, legal_choices, some_decisions
from gymnasium.spaces import Discrete

import baraha
from baraha.bots.player import play_out
from baraha.engine.setup import Setup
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
    size, chance = played.reset().shape[1], np.random.default_rng(0)

    def run() -> int:
        played.step(legal_choices(played.action_masks(), chance))
        return tables

    return Load(run, size)


def one_move(game: str) -> Load:
    """The bot file of the network that `peers.predict` plays."""
    from benchmarks.speed.peers import stock_model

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


def arena(game: str, bot: str, hands: int) -> Load:
    """What `baraha arena GAME BOT greedy` does, statistics included."""
    from baraha.arena.scoring import score

    setup = Setup(find_game(game), PLAYERS)
    bots = [baraha.load_bot(spec, game, PLAYERS, seed=0) for spec in (bot, "greedy")]

    def run(hands: int = hands) -> int:
        moves = []
        # The arena reports no count of moves, so listen in on the loop that makes them.
        with patch("baraha.arena.duplicate.play_out", lambda *args: moves.append(play_out(*args))):
            score(setup, bots, hands, seed=0)
        return sum(moves)

    return Load(run, setup.game.observation.size, warm_up=lambda: run(400))


def train(game: str, seconds: float) -> Load:
    """`baraha train` with its defaults, on every core. The run's own record gives its decisions and seconds."""

    def run(seconds: float = seconds) -> tuple[int, float]:
        with TemporaryDirectory() as folder:
            command = ["train", game, "--out", folder, "--players", str(PLAYERS), "--minutes", str(seconds / 60)]
            subprocess.run([sys.executable, "-m", "baraha_app", *command], check=True, capture_output=True)
            progress = json.loads(Path(folder, "run.json").read_text(encoding="utf-8"))["progress"]
        return progress["decisions"], progress["seconds"]

    return Load(run, find_game(game).observation.size, warm_up=lambda: run(0.1))
