"""The peer for training: self-play PPO on Pgx's Leduc hold'em, with each whole update in one jitted call.

It does the arithmetic of Baraha's `flat` network on 1234. Leduc's observations and actions are padded with zeros to the
sizes of 1234's, so the layers are the same, and so are the batch, the minibatch, the epochs, Adam and float32. Every
step of Leduc counts as a decision, forced or not.
"""

import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import pgx
from jax import Array
from jax.example_libraries import optimizers
from pgx.experimental import auto_reset
from tools.measure.speed.loops import Load
from tools.measure.speed.training import FLAT, NUM_ACTIONS, OBSERVATION_SIZE

_GAE_LAMBDA, _CLIP, _VALUE_WEIGHT, _ENTROPY_BONUS, _MAX_GRADIENT_NORM = 0.7, 0.2, 3.0, 0.05, 0.5
_ILLEGAL_LOGIT = -1e9

_GAME = pgx.make("leduc_holdem")
_ADAM = optimizers.adam(FLAT["learning_rate"], eps=1e-5)

Weights = list[tuple[Array, Array]]  # each layer's matrix and bias


class Run(NamedTuple):
    """All that one update hands to the next."""

    optimizer: Any  # Adam's state, which holds the weights
    gradient_steps: Array
    tables: pgx.State
    key: Array


class Decisions(NamedTuple):
    """Each field starts with the axes [steps, tables], or with one axis once they are flattened."""

    observation: Array
    mask: Array
    action: Array
    log_probability: Array
    value: Array
    reward: Array  # the mover's own
    sign: Array  # what the next position's value is worth to the mover: 1, -1 for the other seat, or 0 after the end


def ppo(tables: int) -> Load:
    update = jax.jit(_update, donate_argnums=0)
    run = start(tables)

    def take_update() -> int:
        nonlocal run
        run = jax.block_until_ready(update(run))
        return FLAT["batch"]

    return Load(take_update, OBSERVATION_SIZE)


def start(tables: int) -> Run:
    sizes = [OBSERVATION_SIZE, FLAT["width"], FLAT["width"], NUM_ACTIONS + 1]
    key, deal_key, *layer_keys = jax.random.split(jax.random.key(0), 5)
    weights = [
        (jax.nn.initializers.orthogonal(gain)(layer_key, shape), jnp.zeros(shape[1]))
        for shape, gain, layer_key in zip(itertools.pairwise(sizes), (2**0.5, 2**0.5, 0.05), layer_keys, strict=True)
    ]
    dealt = jax.jit(jax.vmap(_GAME.init))(jax.random.split(deal_key, tables))
    return Run(_ADAM.init_fn(weights), jnp.int32(0), dealt, key)


def _update(run: Run) -> Run:
    key, play_key, shuffle_key = jax.random.split(run.key, 3)
    weights = _ADAM.params_fn(run.optimizer)
    tables, decisions = _collect(weights, run.tables, play_key)
    _, last_value = _predict(weights, *_padded(tables))
    advantage = _advantages(decisions, last_value)
    rows = jax.tree.map(lambda column: column.reshape(FLAT["batch"], *column.shape[2:]), (decisions, advantage))

    def gradient_step(run: Run, chosen: Array) -> tuple[Run, None]:
        minibatch = jax.tree.map(lambda column: column[chosen], rows)
        gradients = jax.grad(_loss)(_ADAM.params_fn(run.optimizer), *minibatch)
        gradients = optimizers.clip_grads(gradients, _MAX_GRADIENT_NORM)
        optimizer = _ADAM.update_fn(run.gradient_steps, gradients, run.optimizer)
        return run._replace(optimizer=optimizer, gradient_steps=run.gradient_steps + 1), None

    orders = [jax.random.permutation(epoch, FLAT["batch"]) for epoch in jax.random.split(shuffle_key, FLAT["epochs"])]
    run, _ = jax.lax.scan(gradient_step, run, jnp.concatenate(orders).reshape(-1, FLAT["minibatch"]))
    return run._replace(tables=tables, key=key)


def _collect(weights: Weights, tables: pgx.State, key: Array) -> tuple[pgx.State, Decisions]:
    count = len(tables.current_player)
    step_all = jax.vmap(auto_reset(_GAME.step, _GAME.init))

    def step(before: pgx.State, key: Array) -> tuple[pgx.State, Decisions]:
        action_key, deal_key = jax.random.split(key)
        observation, mask = _padded(before)
        log_policy, value = _predict(weights, observation, mask)
        # One random number a row. `jax.random.categorical` would draw one for every action.
        below = jnp.exp(log_policy).cumsum(axis=1)
        action = (below <= jax.random.uniform(action_key, (count, 1)) * below[:, -1:]).sum(axis=1)
        after = step_all(before, action, jax.random.split(deal_key, count))
        reward = _pick(after.rewards, before.current_player)
        sign = jnp.where(after.current_player == before.current_player, 1.0, -1.0) * ~after.terminated
        return after, Decisions(observation, mask, action, _pick(log_policy, action), value, reward, sign)

    return jax.lax.scan(step, tables, jax.random.split(key, FLAT["batch"] // count))


def _advantages(decisions: Decisions, last_value: Array) -> Array:
    """GAE without discounting, for two seats whose rewards sum to 0."""

    def step_back(later: tuple[Array, Array], now: tuple[Array, Array, Array]) -> tuple[tuple[Array, Array], Array]:
        (next_value, next_advantage), (value, reward, sign) = later, now
        advantage = reward + sign * (next_value + _GAE_LAMBDA * next_advantage) - value
        return (value, advantage), advantage

    columns = decisions.value, decisions.reward, decisions.sign
    return jax.lax.scan(step_back, (last_value, jnp.zeros_like(last_value)), columns, reverse=True)[1]


def _loss(weights: Weights, batch: Decisions, advantage: Array) -> Array:
    log_policy, value = _predict(weights, batch.observation, batch.mask)
    value_error = (value - (batch.value + advantage)) ** 2
    advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
    ratio = jnp.exp(_pick(log_policy, batch.action) - batch.log_probability)
    policy_loss = -jnp.minimum(ratio * advantage, ratio.clip(1 - _CLIP, 1 + _CLIP) * advantage)
    entropy = -(jnp.exp(log_policy) * log_policy).sum(axis=1)
    return (policy_loss + _VALUE_WEIGHT * value_error - _ENTROPY_BONUS * entropy).mean()


def _predict(weights: Weights, observation: Array, mask: Array) -> tuple[Array, Array]:
    """Log probabilities [B, A] and values [B]."""
    hidden = observation.astype(jnp.float32)
    for matrix, bias in weights[:-1]:
        hidden = jax.nn.relu(hidden @ matrix + bias)
    matrix, bias = weights[-1]
    outputs = hidden @ matrix + bias
    return jax.nn.log_softmax(jnp.where(mask, outputs[:, :-1], _ILLEGAL_LOGIT)), outputs[:, -1]


def _padded(tables: pgx.State) -> tuple[Array, Array]:
    """Observations [B, D] and masks [B, A], of the sizes of 1234's."""

    def pad(columns: Array, size: int) -> Array:
        return jnp.pad(columns, ((0, 0), (0, size - columns.shape[1])))

    return pad(tables.observation, OBSERVATION_SIZE), pad(tables.legal_action_mask, NUM_ACTIONS)


def _pick(rows: Array, index: Array) -> Array:
    return jnp.take_along_axis(rows, index[:, None], axis=1)[:, 0]
