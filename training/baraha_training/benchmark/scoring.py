"""Scoring finished runs. A score is stored under the content of both bots, so only what has changed is played again."""

import hashlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any, NamedTuple

import baraha
from baraha.arena.scoring import evaluate
from baraha.bots.loading import bot_file_of, make_bot
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.exact.answers import exploitability
from baraha_training.benchmark.job import Job, digest
from baraha_training.benchmark.measures import EXPLOITABILITY, RESPONSE
from baraha_training.benchmark.store import Store
from baraha_training.benchmark.suite import Suite
from baraha_training.exploit.finding import find_exploit

RANDOM = "random"
# A run against a reference bot, a reference bot in a run's place, and a run against the same seed of an algorithm.
RUN, BASELINE, CROSS_PLAY = "run", "baseline", "cross_play"
_UNSEATED = (EXPLOITABILITY, RESPONSE)  # These seat no opponent, and judge a fixed bot just once.


class Match(NamedTuple):
    """One seat of `bot` against a table of `opponent`."""

    kind: str
    task: str
    seed: int
    bot: str
    opponent: str
    specs: tuple[str, str]
    hands: int


def list_matches(suite: Suite, store: Store, finished: Sequence[Job]) -> list[Match]:
    matches = []
    for task, table in suite.tasks.items():
        fixed = {name: name for name in [RANDOM, *table.reference_bots()]}
        judges = {name: name for name in table.opponents()}
        for turn, seed in enumerate(suite.seeds_of(task)):
            runs = {job.algorithm: str(store.bot_path(job)) for job in finished if (job.task, job.seed) == (task, seed)}
            for kind, bots, opponents, hands in (
                (RUN, runs, judges, suite.hands),
                (BASELINE, {} if turn and table.measure in _UNSEATED else fixed, judges, suite.hands),
                (CROSS_PLAY, runs, runs, suite.cross_play_hands),
            ):
                for bot, opponent in product(bots, opponents):
                    matches.append(Match(kind, task, seed, bot, opponent, (bots[bot], opponents[opponent]), hands))
    return matches


def play_matches(
    suite: Suite, store: Store, matches: Sequence[Match], threads: int, on_match: Callable[..., object]
) -> list[dict[str, Any]]:
    """A row of figures for each match. The engine and ONNX Runtime release the GIL, so threads serve."""
    keys = list(_keys(suite, matches))
    figures = {}
    pool = ThreadPoolExecutor(threads)
    try:
        to_play = {key: match for key, match in zip(keys, matches, strict=True) if store.score(key) is None}
        playing = {key: pool.submit(_play, suite, match) for key, match in to_play.items()}
        for key in keys:
            if key in playing:
                store.save_score(key, {"figures": playing.pop(key).result()})
            figures[key] = (store.score(key) or {})["figures"]
            on_match(advance=1)
    finally:
        pool.shutdown(cancel_futures=True)
    names = ("kind", "task", "seed", "bot", "opponent")
    return [
        {name: getattr(match, name) for name in names} | figures[key] for key, match in zip(keys, matches, strict=True)
    ]


def _keys(suite: Suite, matches: Sequence[Match]) -> Iterator[str]:
    contents: dict[tuple[str, str], str] = {}
    for match in matches:
        setup = suite.tasks[match.task].setup()
        for spec in match.specs:
            if (match.task, spec) not in contents:
                contents[match.task, spec] = _content(spec, setup)
        bots = [contents[match.task, spec] for spec in match.specs]
        table = suite.tasks[match.task]
        effort = [table.response_steps, table.reference_bots()] * (match.specs[1] == RESPONSE)
        yield digest([setup.game.id, setup.players, setup.options, bots, match.seed, match.hands, *effort])[:24]


def _content(spec: str, setup: Setup) -> str:
    """All that decides how a bot plays."""
    paths, code = [bot_file_of(spec, setup)], []
    if paths[0] is None:
        with warnings.catch_warnings(action="ignore"):  # Scoring gives them.
            paths = [] if spec in _UNSEATED else [*make_bot(spec, setup, 0, imports=True).files]
        code = [spec, baraha.__version__]
    return " ".join([*code, *(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths if path)])


def _play(suite: Suite, match: Match) -> dict[str, float]:
    """Every bot of one seed gets the same deals, and each seed its own, which are not those of training."""
    setup, seed = suite.tasks[match.task].setup(), derive_seed(match.seed, "benchmark")
    if match.specs[1] == EXPLOITABILITY:
        return {EXPLOITABILITY: exploitability(setup, match.specs[0]).exploitability}
    if match.specs[1] == RESPONSE:
        found = find_exploit(
            setup.game,
            match.specs[0],
            players=setup.players,
            options=setup.stored_options,
            steps=suite.tasks[match.task].response_steps,
            hands=match.hands,
            seed=seed,
            rivals=suite.tasks[match.task].reference_bots(),
            threads=1,
            device="cpu",
        ).to_dict()
        return {key: found[key] for key in ("hands", "gain", "own_reward")}
    scored = evaluate(setup, match.specs, hands=match.hands, seed=seed).to_dict()
    own = {key: scored["bots"][0][key] for key in ("reward", setup.game.share.key)}
    return {"hands": scored["hands"], **own, **{each.key: scored[each.key] for each in setup.game.table_shares}}
