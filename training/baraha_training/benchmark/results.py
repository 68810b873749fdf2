"""From runs and matches to what `results.json` holds."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np

from baraha.bots.baselines import main_baseline
from baraha_training.benchmark.aggregates import Figure, interquartile_mean, mean_over_seeds, probability_of_improvement
from baraha_training.benchmark.baselines import RESULTS_VERSION, fingerprint
from baraha_training.benchmark.job import Failed, Job
from baraha_training.benchmark.measures import EXPLOITABILITY, MEASURES, REFERENCES, over_seeds, ranking
from baraha_training.benchmark.scoring import BASELINE, CROSS_PLAY, RANDOM, RUN
from baraha_training.benchmark.suite import Suite, TaskEntry

# Unless a reference is at least this much better than `random`, it gives no scale, and a reward of 1 is used.
_LEAST_SCALE = 0.02
Row = dict[str, Any]


def gather(
    suite: Suite, runs: Mapping[Job, Row], failures: Mapping[Job, Failed], matches: Sequence[Row], tuning: Sequence[Row]
) -> Row:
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
            _named(job) | {key: run[key] for key in ("folder", "recipe", "versions", "progress") if key in run}
            for job, run in runs.items()
        ],
        "failures": [_named(job) | {"error": failure.error} for job, failure in failures.items()],
        "matches": list(matches),
        "tuning": list(tuning),
    }


def _named(job: Job) -> Row:
    return {"algorithm": job.algorithm, "task": job.task, "seed": job.seed, "folder": f"runs/{job.key}"}


def _task_results(suite: Suite, task: str, runs: Mapping[Job, Row], matches: Sequence[Row]) -> Row:
    table, played = suite.tasks[task], [match for match in matches if match["task"] == task]
    measure = MEASURES[table.measure]
    learned, baselines = (_figures(played, kind, measure.key) for kind in (RUN, BASELINE))
    fixed, crossed = (
        {bot: _over_opponents(each) for bot, each in baselines.items()},
        _figures(played, CROSS_PLAY, "reward"),
    )
    level = {bot: measure.sign * float(np.mean(list(by_seed.values()))) for bot, by_seed in fixed.items()}
    # Against references, the best of them scores 1. By any other measure, a value of 0 does.
    best = max(level, key=lambda bot: level[bot]) if table.measure == REFERENCES else None
    scale = (level[best] if best else 0) - level[RANDOM]
    algorithms = {}
    for name in (name for name in suite.algorithms if name in learned):
        means = _over_opponents(learned[name])
        # Where `random` played a seed's deals too, that takes some of their luck out.
        randoms = [fixed[RANDOM].get(seed, measure.sign * level[RANDOM]) for seed in means]
        gains = measure.sign * np.subtract(list(means.values()), randoms)
        scores = gains / (scale if scale >= _LEAST_SCALE else 1)
        progress = [run["progress"] for job, run in runs.items() if (job.algorithm, job.task) == (name, task)]
        algorithms[name] = {
            "seeds": list(means),
            "values": list(means.values()),
            "scores": scores.tolist(),
            "interquartile_mean": interquartile_mean([scores]),
            "gain_over_random": mean_over_seeds(gains.tolist()),
            "against": _summaries(learned[name]),
            "cross_play": _summaries(crossed[name]),
            **{key: float(np.mean([each[key] for each in progress])) for key in ("decisions", "cpu_seconds")},
            "curve": _curve(suite, task, [each["curve"] for each in progress], _curve_key(table, runs, task)),
        }
    by_seed = {name: entry["values"] for name, entry in algorithms.items()}
    return {
        "fingerprint": fingerprint(suite, task),
        "measure": table.measure,
        "title": measure.title.format(against=table.opponents()[0]),
        "better": "higher" if measure.sign > 0 else "lower",
        "ranking": ranking(by_seed, {bot: list(each.values()) for bot, each in fixed.items()}, measure),
        "budget": suite.budget(task),
        "references": table.reference_bots(),
        "scored_as_one": best if scale >= _LEAST_SCALE else None,
        "curve_of": _curve_key(table, runs, task),
        "curve_against": table.curve_opponent() or main_baseline(table.setup().game),
        "algorithms": algorithms,
        "baselines": {bot: {"against": _summaries(rewards)} for bot, rewards in baselines.items()},
    }


def _figures(matches: Sequence[Row], kind: str, key: str) -> dict[str, dict[str, dict[int, float]]]:
    """By bot, opponent and seed."""
    figures: dict[str, dict[str, dict[int, float]]] = defaultdict(lambda: defaultdict(dict))
    for match in matches:
        if match["kind"] == kind:
            figures[match["bot"]][match["opponent"]][match["seed"]] = match[key]
    return figures


def _over_opponents(rewards: Mapping[str, dict[int, float]]) -> dict[int, float]:
    seeds = next(iter(rewards.values()))
    return {seed: float(np.mean([by_seed[seed] for by_seed in rewards.values()])) for seed in seeds}


def _summaries(rewards: Mapping[str, dict[int, float]]) -> dict[str, Figure]:
    return {opponent: mean_over_seeds(list(by_seed.values())) for opponent, by_seed in rewards.items()}


def _curve_key(table: TaskEntry, runs: Mapping[Job, Row], task: str) -> str:
    """A larger deck, or a network with memory, has no exploitability on its curve."""
    exact = all(EXPLOITABILITY in run["progress"]["curve"][0] for job, run in runs.items() if job.task == task)
    return EXPLOITABILITY if exact and table.measure == EXPLOITABILITY else "reward"


def _curve(suite: Suite, task: str, curves: Sequence[Sequence[Row]], figure: str) -> list[Row]:
    """Runs are scored as an update ends, so each is first brought to the same even steps of the budget."""
    [(unit, budget)] = suite.budget(task).items()
    key = "decisions" if unit == "steps" else unit
    grid = np.linspace(0, budget, suite.curve_points + 1)
    values = [np.interp(grid, [at[key] for at in curve], [at[figure] for at in curve]) for curve in curves]
    return [
        {"spent": spent, **over_seeds(column, figure)}
        for spent, column in zip(grid.tolist(), np.transpose(values).tolist(), strict=True)
    ]
