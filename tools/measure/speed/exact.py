"""The time and memory of an exact answer, beside OpenSpiel's. Each is taken in a fresh process on one core."""

import time
import warnings
from typing import Any

from tools.measure.speed.timing import pinned_process

PEER, PEER_DECISIONS = "liars_dice", 24_576
# In 1234, pairs of a public history and a hand with a choice. In 1-2-3 Pass, one seat's information states with one.
DECISIONS = {
    "1234-tiny": 30_894,
    "1234-small": 423_192,
    "1234-medium": 829_132,
    "1234-large": 17_881_826,
    "123pass-small": 247_362,
    "123pass-large": 3_388_086,
}
BOT = "champion-1"  # the full game's file at every one of these, and it never changes


def exact() -> dict[str, Any]:
    results = {}
    for game in (PEER, *DECISIONS):
        with pinned_process(1) as process:
            results[game] = (process.submit(_peer) if game == PEER else process.submit(_ours, game)).result()
    return results


def _peer() -> dict[str, float]:
    import pyspiel

    game = pyspiel.load_game(PEER)
    policy = pyspiel.UniformRandomPolicy(game)
    began = time.perf_counter()
    pyspiel.exploitability(game, policy)
    return _figures(PEER_DECISIONS, began)


def _ours(game: str) -> dict[str, float]:
    import baraha

    warnings.filterwarnings("ignore", "bot .* was trained for")
    smallest = {"max_passes": 1} if game.startswith("123pass") else {"ranks": "A 2 3", "suits": 2, "hand_size": 2}
    baraha.exploitability(game, BOT, **smallest)  # to load the compiled code
    began = time.perf_counter()
    baraha.exploitability(game, BOT)
    return _figures(DECISIONS[game], began)


def _figures(decisions: int, began: float) -> dict[str, float]:
    import resource

    seconds = time.perf_counter() - began
    peak_bytes = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {"decisions": decisions, "seconds": seconds, "bytes": peak_bytes}
