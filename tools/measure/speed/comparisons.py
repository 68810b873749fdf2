"""What is compared with what, and the ratio that each comparison must keep.

A guard is there to catch a slowdown. It lies below the measured ratio by about as much as laps differ.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tools.measure.speed.timing import Side
from tools.measure.speed.training import FLAT

GAMES = {"1234": "1234", "123pass": "1-2-3 Pass"}


class Ratio(NamedTuple):
    """The rate of one side of a group over that of another, by their keys. The benchmark fails below `at_least`."""

    ours: str
    beside: str
    at_least: float | None = None


class Group(NamedTuple):
    """Sides that are timed in turn, for `rounds` laps of at least `seconds` each."""

    sides: dict[str, Side]
    ratios: list[Ratio]
    rounds: int = 9
    seconds: float = 0.15


def _side_for_each_game(
    key: str, label: str, function: str, tries: Sequence[dict[str, Any]] = ({},), cores: int = 1
) -> dict[str, Side]:
    """The keys are `key` and the game's name. `{}` in the label stands for its title."""
    return {
        f"{key} {game}": Side(
            label.format(title), function, [{"game": game, **arguments} for arguments in tries], cores
        )
        for game, title in GAMES.items()
    }


def _ratio_for_each_game(ours: str, beside: str, at_least: float | None = None) -> list[Ratio]:
    """`{}` in `beside` stands for the game's name."""
    return [Ratio(f"{ours} {game}", beside.format(game), at_least) for game in GAMES]


# Environments

_LEDUC = Side("PettingZoo `leduc_holdem_v4`", "peers.pettingzoo_leduc")


def _batch() -> Group:
    one_thread = [{"tables": tables} for tables in (256, 512, 1024, 2048, 4096)]
    two_threads = [{**arguments, "threads": 2} for arguments in one_thread]
    pgx = [
        {"tables": tables, "steps_a_call": steps} for tables, steps in ((256, 32), (1024, 32), (4096, 32), (4096, 1))
    ]
    sides = {
        **_side_for_each_game("batch", "`batch`, {}", "ours.batch", one_thread),
        **_side_for_each_game("two", "`batch`, {}, two threads", "ours.batch", two_threads, cores=2),
        **_side_for_each_game("fill", "Only filling arrays, {}", "ours.fill", [{"tables": 1024}]),
        "pgx": Side("Pgx `leduc_holdem`", "peers.pgx", pgx),
    }
    ratios = [
        Ratio("batch 1234", "pgx", 9),
        Ratio("batch 123pass", "pgx", 4),
        *_ratio_for_each_game("two", "batch {}", 1.15),
    ]
    return Group(sides, ratios, rounds=15, seconds=0.06)


def _env() -> Group:
    sides = {
        **_side_for_each_game("env", "`env`, {}", "ours.env"),
        **_side_for_each_game("stock", "`env`, {}, Gymnasium's sampler", "ours.env", [{"stock_sampler": True}]),
        "leduc": _LEDUC,
        "quick leduc": Side("PettingZoo's Leduc, Baraha's sampler", _LEDUC.function, [{"our_sampler": True}]),
        "leduc_poker": Side("OpenSpiel `leduc_poker`", "peers.open_spiel", [{"name": "leduc_poker"}]),
        "crazy_eights": Side("OpenSpiel `crazy_eights`", "peers.open_spiel", [{"name": "crazy_eights"}]),
        "uno": Side("RLCard `uno`", "peers.rlcard", [{"name": "uno"}]),
    }
    ratios = [
        Ratio("env 1234", "crazy_eights", 1.5),
        *_ratio_for_each_game("env", "leduc", 10),
        *_ratio_for_each_game("env", "quick leduc"),
        *_ratio_for_each_game("stock", "leduc"),
    ]
    return Group(sides, ratios, seconds=0.1)


def _vec_env() -> Group:
    sides = {
        **_side_for_each_game("vec_env", "`sb3.vec_env`, {}", "ours.vec_env", [{"tables": 256}]),
        "poles": Side("`DummyVecEnv` of `CartPole-v1`", "peers.cart_poles", [{"tables": 256}]),
    }
    return Group(sides, _ratio_for_each_game("vec_env", "poles", 5))


# Training

_SECONDS_A_RUN = 5
_JAX_TABLES = [{"tables": 2048}]  # The quickest of 512, 1,024, 2,048 and 4,096. Each would take ten seconds to compile.


def _flat(label: str, cores: int, **settings: Any) -> Side:
    arguments = {"game": "1234", "seconds": _SECONDS_A_RUN, "threads": cores, "settings": FLAT | settings}
    return Side(label, "training.train", [arguments], cores)


def _default_training(key: str, label: str, cores: int, **keywords: Any) -> dict[str, Side]:
    arguments = {"seconds": _SECONDS_A_RUN, "threads": cores, **keywords}
    return _side_for_each_game(key, label, "training.train", [arguments], cores)


def _cores() -> Group:
    sides = {
        **_default_training("one", "`train`, {}, one core", cores=1),
        **_default_training("two", "`train`, {}, two cores", cores=2),
    }
    # Ranks wait for each other, so a lap is spoilt when either core is slow. That calls for more laps.
    return Group(sides, _ratio_for_each_game("two", "one {}", 1.3), rounds=5)


def _jax() -> Group:
    sides = {
        "flat": _flat("`train`, `flat`, one core", cores=1),
        "jax": Side("Jitted JAX PPO, one core", "jax_ppo.ppo", _JAX_TABLES),
        "products": Side("Its matrix products alone", "training.matrix_products"),
    }
    # The ratio to JAX depends on the processor, and its guard allows for the worst one that was measured. The ratio to
    # torch's own products does not, and is the one that catches a slowdown of ours.
    return Group(sides, [Ratio("flat", "jax", 0.45), Ratio("flat", "products", 0.5)], rounds=3, seconds=1.5)


def _jax_two_cores() -> Group:
    sides = {
        "flat": _flat("`train`, `flat`, two cores", cores=2),
        "jax": Side("Jitted JAX PPO, two cores", "jax_ppo.ppo", _JAX_TABLES, cores=2),
    }
    return Group(sides, [Ratio("flat", "jax", 0.55)], rounds=3, seconds=1.5)


def _sb3() -> Group:
    rollout = 16
    settings = {name: FLAT[name] for name in ("width", "minibatch", "epochs")}
    settings |= {"tables": FLAT["batch"] // rollout, "rollout": rollout, "opponents": "greedy"}
    arguments = {"game": "1234", "seconds": _SECONDS_A_RUN, "threads": 1, "algo": "sb3", "settings": settings}
    sides = {
        "flat": _flat("`train`, `flat` among `greedy`, one core", cores=1, opponents="greedy"),
        "sb3": Side("MaskablePPO, with the same width, batch and epochs", "training.train", [arguments]),
    }
    return Group(sides, [Ratio("flat", "sb3")], rounds=2)


def _gpu() -> Group:
    sides = {
        **_default_training("gpu", "`train`, {}, one GPU", cores=1, device="cuda"),
        **_default_training("one", "`train`, {}, one core", cores=1),
    }
    return Group(sides, _ratio_for_each_game("gpu", "one {}"), rounds=3)


# Bots


def _move() -> Group:
    sides = {
        "act": Side("A bot file's `act`, 1234", "ours.one_move", [{"game": "1234"}]),
        "predict": Side("MaskablePPO's `predict`", "peers.predict", [{"game": "1234"}]),
    }
    return Group(sides, [Ratio("act", "predict", 20)])


def _arena() -> Group:
    arguments = {"game": "1234", "bots": ["champion-1", "greedy"], "hands": 40_000}
    sides = {"arena": Side("An arena, `champion-1` and `greedy`, 1234", "ours.arena", [arguments]), "leduc": _LEDUC}
    return Group(sides, [Ratio("arena", "leduc", 20)], rounds=2, seconds=1)


def _arena_threads() -> Group:
    arguments = {"game": "1234", "bots": ["greedy", "random"], "hands": 200_000}
    sides = {
        "one": Side("An arena, `greedy` and `random`, 1234", "ours.arena", [arguments], cores=2),
        "two": Side("The same, on two threads", "ours.arena", [{**arguments, "threads": 2}], cores=2),
    }
    return Group(sides, [Ratio("two", "one", 1.45)], rounds=7)


GROUPS = {
    "batch": _batch(),
    "env": _env(),
    "vec_env": _vec_env(),
    "cores": _cores(),
    "jax": _jax(),
    "jax_two_cores": _jax_two_cores(),
    "sb3": _sb3(),
    "gpu": _gpu(),
    "move": _move(),
    "arena": _arena(),
    "arena_threads": _arena_threads(),
}
