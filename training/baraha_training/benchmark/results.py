"""From runs and matches to what `results.json` holds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from baraha.bots.baselines import main_baseline
from baraha_training.benchmark.aggregates import Figure, interquartile_mean, mean_over_seeds, probability_of_improvement
from baraha_training.benchmark.job import Failed, Job
from baraha_training.benchmark.scoring import BASELINE, CROSS_PLAY, RANDOM, RUN
from baraha_training.benchmark.suite import Suite

RESULTS_VERSION = 1
# Unless a reference is at least this much better than `random`, it gives no scale, and a reward of 1 is used.
_LEAST_SCALE = 0.02
Row = dict[str, Any]


def gather(suite: Suite, runs: Mapping[Job, Row], failures: Mapping[Job, Failed], matches: Sequence[Row]) -> Row:
    tasks = {task: _task_results(suite, task, runs, matches) for task in suite.tasks}
    # Only algorithms with a run on every task can be compared over all of them.
    scores = {
        name: [np.array(task["algorithms"][name]["scores"]) for task in tasks.values()]
        for name in suite.algorithms
        if all(name in task["algorithms"] for task in tasks.values())
    }
    return {
        "version": RESULTS_VERSION,
        "suite": suite.model_dump(mode="json"),
        "interquartile_mean": {name: interquartile_mean(each) for name, each in scores.items()},
        "probability_of_improvement": [
            {"algorithm": first, "over": second, **probability_of_improvement(scores[first], scores[second])}
            for first, second in permutations(scores, 2)
        ],
        "tasks": tasks,
        "runs": [
            _named(job) | {key: run[key] for key in ("recipe", "versions", "progress")} for job, run in runs.items()
        ],
        "failures": [_named(job) | {"error": failure.error} for job, failure in failures.items()],
        "matches": list(matches),
    }


def _named(job: Job) -> Row:
    return {"algorithm": job.algorithm, "task": job.task, "seed": job.seed, "folder": f"runs/{job.key}"}


def _task_results(suite: Suite, task: str, runs: Mapping[Job, Row], matches: Sequence[Row]) -> Row:
    played = [match for match in matches if match["task"] == task]
    learned, baselines, crossed = (_rewards(played, kind) for kind in (RUN, BASELINE, CROSS_PLAY))
    fixed = {bot: _over_opponents(rewards) for bot, rewards in baselines.items()}
    level = {bot: float(np.mean(list(by_seed.values()))) for bot, by_seed in fixed.items()}
    best = max(level, key=lambda bot: level[bot])
    scale = level[best] - level[RANDOM]
    algorithms = {}
    for name in (name for name in suite.algorithms if name in learned):
        means = _over_opponents(learned[name])
        # A seed's deals were also played by `random`, which takes some of their luck out.
        gains = np.array([mean - fixed[RANDOM][seed] for seed, mean in means.items()])
        scores = gains / (scale if scale >= _LEAST_SCALE else 1)
        progress = [run["progress"] for job, run in runs.items() if (job.algorithm, job.task) == (name, task)]
        algorithms[name] = {
            "seeds": list(means),
            "scores": scores.tolist(),
            "interquartile_mean": interquartile_mean([scores]),
            "gain_over_random": mean_over_seeds(gains.tolist()),
            "against": _summaries(learned[name]),
            "cross_play": _summaries(crossed[name]),
            "decisions": float(np.mean([each["decisions"] for each in progress])),
            "curve": _curve(suite, [each["curve"] for each in progress]),
        }
    return {
        "references": suite.tasks[task].reference_bots(),
        "scored_as_one": best if scale >= _LEAST_SCALE else None,
        "curve_against": suite.tasks[task].curve_against or main_baseline(suite.tasks[task].setup().game),
        "algorithms": algorithms,
        "baselines": {bot: {"against": _summaries(rewards)} for bot, rewards in baselines.items()},
    }


def _rewards(matches: Sequence[Row], kind: str) -> dict[str, dict[str, dict[int, float]]]:
    """By bot, opponent and seed."""
    rewards: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for match in matches:
        if match["kind"] == kind:
            rewards[match["bot"]][match["opponent"]][match["seed"]] = match["reward"]
    return rewards


def _over_opponents(rewards: Mapping[str, dict[int, float]]) -> dict[int, float]:
    seeds = next(iter(rewards.values()))
    return {seed: float(np.mean([by_seed[seed] for by_seed in rewards.values()])) for seed in seeds}


def _summaries(rewards: Mapping[str, dict[int, float]]) -> dict[str, Figure]:
    return {opponent: mean_over_seeds(list(by_seed.values())) for opponent, by_seed in rewards.items()}


def _curve(suite: Suite, curves: Sequence[Sequence[Row]]) -> list[Row]:
    """Runs are scored as an update ends, so each is first brought to the same even steps of the budget."""
    [(unit, budget)] = suite.budget.items()
    key = "decisions" if unit == "steps" else unit
    grid = np.linspace(0, budget, suite.curve_points + 1)
    rewards = [np.interp(grid, [at[key] for at in curve], [at["reward"] for at in curve]) for curve in curves]
    return [
        {"spent": spent, **mean_over_seeds(column)}
        for spent, column in zip(grid.tolist(), np.transpose(rewards).tolist(), strict=True)
    ]
