"""The peers' side of each comparison. Each function imports its own library."""

import random
from typing import Any

import numpy as np
from tools.measure.speed.loops import PLAYERS, Load, aec_loop, some_decisions


def pgx(tables: int, steps_a_call: int) -> Load:
    """Sampling, stepping and dealing again are all inside one jitted call."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    game = pgx.make("leduc_holdem")
    step_all = jax.vmap(auto_reset(game.step, game.init))

    def step(carried: Any, _: None) -> Any:
        state, key = carried
        key, for_actions, for_deals = jax.random.split(key, 3)
        actions = jax.random.categorical(for_actions, jax.numpy.where(state.legal_action_mask, 0.0, -np.inf))
        return (step_all(state, actions, jax.random.split(for_deals, tables)), key), None

    steps = jax.jit(lambda carried: jax.lax.scan(step, carried, length=steps_a_call)[0], donate_argnums=0)
    carried = jax.jit(jax.vmap(game.init))(jax.random.split(jax.random.key(0), tables)), jax.random.key(1)

    def run() -> int:
        nonlocal carried
        carried = jax.block_until_ready(steps(carried))
        return tables * steps_a_call

    return Load(run, carried[0].observation.shape[1])


def pettingzoo_leduc(our_sampler: bool = False) -> Load:
    from pettingzoo.classic.rlcard_envs import leduc_holdem

    from baraha.adapters.spaces import ActionSpace

    return aec_loop(leduc_holdem.env(), ActionSpace if our_sampler else None)


def open_spiel(name: str) -> Load:
    import pyspiel

    game, generator = pyspiel.load_game(name), random.Random(0)

    def run() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                state.apply_action(generator.choices(*zip(*state.chance_outcomes(), strict=True))[0])
            else:
                state.observation_tensor()
                state.legal_actions_mask()
                state.apply_action(generator.choice(state.legal_actions()))
                steps += 1
        return steps

    return Load(run, game.observation_tensor_size())


def rlcard(name: str) -> Load:
    import rlcard

    game, generator = rlcard.make(name, config={"seed": 0}), random.Random(0)

    def run() -> int:
        state, steps = game.reset()[0], 0
        while not game.is_over():
            state = game.step(generator.choice(list(state["legal_actions"])))[0]
            steps += 1
        return steps

    return Load(run, game.reset()[0]["obs"].size)


def cart_poles(tables: int) -> Load:
    import gymnasium
    from stable_baselines3.common.vec_env import DummyVecEnv

    poles, generator = DummyVecEnv([lambda: gymnasium.make("CartPole-v1")] * tables), np.random.default_rng(0)
    poles.seed(0)
    size = np.shape(poles.reset())[1]

    def run() -> int:
        poles.step(generator.integers(2, size=tables))
        return tables

    return Load(run, size)


def stock_model(game: str) -> Any:
    """MaskablePPO with its defaults, on one PettingZoo table of four at which it plays every seat."""
    import gymnasium
    from sb3_contrib import MaskablePPO

    import baraha

    class EverySeat(gymnasium.Env):
        def __init__(self) -> None:
            self.table = baraha.env(game, PLAYERS)
            self.observation_space = self.table.observation_space("player_0")["observation"]
            self.action_space = gymnasium.spaces.Discrete(self.table.action_space("player_0").n)

        def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
            self.table.reset(seed)
            self.seen = self.table.last()[0]
            return self.seen["observation"], {}

        def step(self, action: Any) -> Any:
            mover = self.table.agent_selection
            self.table.step(action)
            self.seen, _, terminated, truncated, _ = self.table.last()
            return self.seen["observation"], self.table.rewards[mover], terminated, truncated, {}

        def action_masks(self) -> np.ndarray:
            return self.seen["action_mask"]

    return MaskablePPO("MlpPolicy", EverySeat(), seed=0, device="cpu")


def predict(game: str) -> Load:
    model, decisions = stock_model(game), some_decisions(game)

    def run() -> int:
        for decision in decisions:
            model.predict(decision["observation"], action_masks=decision["action_mask"])
        return len(decisions)

    return Load(run, model.observation_space.shape[0])
