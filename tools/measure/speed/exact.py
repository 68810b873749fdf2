"""The time and memory of an exact answer, beside OpenSpiel's. Each is taken in a fresh process on one core."""

import time
from typing import Any

from tools.measure.speed.timing import pinned_process

DECKS = {"1234-tiny": 30_894, "1234-small": 423_192, "1234-medium": 829_132, "1234-large": 17_881_826}
PEER, PEER_DECISIONS = "liars_dice", 24_576


def exact() -> dict[str, Any]:
    results = {}
    for game, decisions in ({PEER: PEER_DECISIONS} | DECKS).items():
        with pinned_process(1) as process:
            results[game] = {"decisions": decisions} | process.submit(_measure, game).result()
    return results


def _measure(game: str) -> dict[str, float]:
    import resource

    if game == PEER:
        import pyspiel

        loaded = pyspiel.load_game(game)
        policy, began = pyspiel.UniformRandomPolicy(loaded), time.perf_counter()
        pyspiel.exploitability(loaded, policy)
    else:
        import baraha

        baraha.exploitability("1234", "champion-1", 2, ranks="A 2 3", suits=2, hand_size=2)  # to load the compiled code
        began = time.perf_counter()
        baraha.exploitability(game, "champion-1")
    return {"seconds": time.perf_counter() - began, "bytes": 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss}
