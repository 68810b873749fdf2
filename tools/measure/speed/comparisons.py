"""What is compared with what, and the ratio that each comparison is meant to reach."""

from typing import Any, NamedTuple

from tools.measure.speed.timing import Side
from tools.measure.speed.training import BATCH, MINIBATCH, SAME, WIDTH

GAMES = {"1234": "1234", "123pass": "1-2-3 Pass"}
SIZES = (256, 512, 1024, 2048, 4096)


class Ratio(NamedTuple):
    """Two sides of a group, by their keys."""

    ours: str
    beside: str
    at_least: float | None = None


class Group(NamedTuple):
    """Sides that are timed in turn, for `rounds` laps of `seconds` each."""

    sides: dict[str, Side]
    ratios: list[Ratio]
    rounds: int = 9
    seconds: float = 0.15


def _each_game(key: str, label: str, function: str, *tries: dict[str, Any], cores: int = 1) -> dict[str, Side]:
    return {
        f"{key} {game}": Side(label.format(title), function, [{"game": game, **each} for each in tries or [{}]], cores)
        for game, title in GAMES.items()
    }


def _ratios(ours: str, beside: str, at_least: float | None) -> list[Ratio]:
    return [Ratio(f"{ours} {game}", beside.format(game), at_least) for game in GAMES]


_TABLES = [{"tables": size} for size in SIZES]
_PGX = [{"tables": size, "steps_a_call": steps} for size, steps in ((256, 32), (1024, 32), (4096, 32), (4096, 1))]
_LEDUC = Side("PettingZoo `leduc_holdem_v4`", "peers.pettingzoo_leduc")
_1234 = {"game": "1234"}
_FLAT: dict[str, Any] = {"algo": "ppo", "steps": 8 * BATCH, "network": "flat", **SAME}
_AMONG_GREEDY = {"opponents": "greedy"}
_SB3 = {"algo": "sb3", "steps": 3 * BATCH, "width": WIDTH, "tables": BATCH // 16, "rollout": 16}
_SB3 |= {"minibatch": MINIBATCH, "epochs": 1, **_AMONG_GREEDY}
_BASELINES = {**_1234, "bots": ["greedy", "random"], "hands": 200_000}

GROUPS = {
    "batch": Group(
        {
            **_each_game("batch", "`batch`, {}", "ours.batch", *_TABLES),
            **_each_game(
                "two", "`batch`, {}, two threads", "ours.batch", *({**each, "threads": 2} for each in _TABLES), cores=2
            ),
            **_each_game("fill", "Only filling arrays, {}", "ours.fill", {"tables": 1024}),
            "pgx": Side("Pgx `leduc_holdem`", "peers.pgx", _PGX),
        },
        [Ratio("batch 1234", "pgx", 11), Ratio("batch 123pass", "pgx", 4), *_ratios("two", "batch {}", 1.6)],
        rounds=15,
        seconds=0.06,
    ),
    "env": Group(
        {
            **_each_game("env", "`env`, {}", "ours.env"),
            **_each_game("stock", "`env`, {}, Gymnasium's sampler", "ours.env", {"stock_sampler": True}),
            "leduc": _LEDUC,
            "quick leduc": Side("PettingZoo's Leduc, Baraha's sampler", _LEDUC.function, [{"our_sampler": True}]),
            "leduc_poker": Side("OpenSpiel `leduc_poker`", "peers.open_spiel", [{"name": "leduc_poker"}]),
            "crazy_eights": Side("OpenSpiel `crazy_eights`", "peers.open_spiel", [{"name": "crazy_eights"}]),
            "uno": Side("RLCard `uno`", "peers.rlcard", [{"name": "uno"}]),
        },
        [
            Ratio("env 1234", "crazy_eights", 1.5),
            *_ratios("env", "leduc", 10),
            *_ratios("env", "quick leduc", None),
            *_ratios("stock", "leduc", None),
        ],
        seconds=0.1,
    ),
    "vec_env": Group(
        {
            **_each_game("vec_env", "`sb3.vec_env`, {}", "ours.vec_env", {"tables": 256}),
            "poles": Side("`DummyVecEnv` of `CartPole-v1`", "peers.cart_poles", [{"tables": 256}]),
        },
        _ratios("vec_env", "poles", 5),
    ),
    "train": Group(
        {
            f"{which} {network}": Side(
                f"{label}, `{network}`, two cores",
                "training.command",
                [{"network": network, "updates": updates, "first_release": which == "first"}],
                cores=2,
            )
            for network, updates in (("flat", 20), ("plays", 12))
            for which, label in (("train", "`baraha train`"), ("first", "The first release"))
        },
        [Ratio("train flat", "first flat", 2), Ratio("train plays", "first plays", 2)],
        rounds=2,
    ),
    "learning": Group(
        {
            "one": Side("`train`, `flat`, one core", "training.call", [_FLAT]),
            "products": Side("Its matrix products alone", "training.matrix_products"),
            "two": Side("`train`, `flat`, two cores", "training.call", [_FLAT], cores=2),
            "large": Side(
                "The same, with ten times the batch", "training.call", [_FLAT | {"batch": 10 * BATCH}], cores=2
            ),
            "greedy": Side("`train` among `greedy`", "training.call", [_FLAT | _AMONG_GREEDY], cores=2),
            "sb3": Side("MaskablePPO, with the same network, batch and epochs", "training.call", [_SB3], cores=2),
        },
        [Ratio("one", "products", 0.6), Ratio("two", "one"), Ratio("large", "two"), Ratio("greedy", "sb3")],
        rounds=3,
        seconds=1,
    ),
    "move": Group(
        {
            "act": Side("A bot file's `act`, 1234", "ours.one_move", [_1234]),
            "predict": Side("MaskablePPO's `predict`", "peers.predict", [_1234]),
        },
        [Ratio("act", "predict", 20)],
    ),
    "arena": Group(
        {
            "arena": Side(
                "An arena, `champion-1` and `greedy`, 1234",
                "ours.arena",
                [{**_1234, "bots": ["champion-1", "greedy"], "hands": 40_000}],
            ),
            "leduc": _LEDUC,
        },
        [Ratio("arena", "leduc", 20)],
        rounds=2,
        seconds=1,
    ),
    "arena_threads": Group(
        {
            "one": Side("An arena, `greedy` and `random`, 1234", "ours.arena", [_BASELINES], cores=2),
            "two": Side("The same, on two threads", "ours.arena", [_BASELINES | {"threads": 2}], cores=2),
        },
        [Ratio("two", "one", 1.7)],
        rounds=7,
    ),
}
