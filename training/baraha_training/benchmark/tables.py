"""The results as tables and phrases, which the terminal, the page and the LaTeX file share."""

from baraha.display import Grid, counted
from baraha_training.benchmark.aggregates import Estimate
from baraha_training.benchmark.measures import measure_of
from baraha_training.benchmark.records import Origin
from baraha_training.benchmark.results import AlgorithmResults, Results, TaskResults

NOTHING = "-"


def in_words(results: Results) -> str:
    """Such as "4 algorithms, 2 tasks, 200,000 decisions a run"."""
    tasks = results.present_tasks.values()
    algorithms = {
        label
        for task in tasks
        for label, algorithm in task.algorithms.items()
        if algorithm.provenance.origin != Origin.EARLIER
    }
    budgets = {_budget(task) for task in tasks}
    budget = budgets.pop() if len(budgets) == 1 else "with budgets by task"
    return f"{counted(len(algorithms), 'algorithm')}, {counted(len(tasks), 'task')}, {budget}"


def task_in_words(task: TaskResults) -> str:
    seeds = sorted({len(algorithm.seeds) for algorithm in task.algorithms.values()})
    how_many = (
        f"{seeds[0]} to {seeds[-1]} seeds, " if len(seeds) > 1 else "".join(f"{counted(n, 'seed')}, " for n in seeds)
    )
    return f"{task.game} at {task.terms.players} seats, {how_many}{_budget(task)}"


def ranking_table(task: TaskResults) -> Grid:
    """A row for each of `task.ranking`."""
    measure = measure_of(task.terms)
    rows = []
    for row in task.ranking:
        cells = {
            "Bot": row.name,
            measure.heading: format(row.value, measure.style),
            "95% interval": " to ".join(format(end, measure.style) for end in row.interval or ()),
            **{heading: format(row.beside[key], measure.style) for key, heading in measure.beside.items()},
            "Clearly ahead of": ", ".join(row.beats),
        }
        rows.append(cells | ({"From": "fixed"} if row.fixed else _effort(task.algorithms[row.name])))
    headings = ["Bot", measure.heading, "95% interval", *measure.beside.values(), "Clearly ahead of", "From"]
    headings += [heading for heading in ("Decisions played", "CPU seconds") if any(row.get(heading) for row in rows)]
    return Grid(headings, [[row.get(heading) or NOTHING for heading in headings] for row in rows])


def overall_table(results: Results) -> Grid:
    """For each algorithm, best first: its interquartile mean over all tasks and on each."""
    overall, tasks = results.interquartile_mean, results.present_tasks
    labels = dict.fromkeys(label for task in tasks.values() for label in task.algorithms)
    rows = []
    for label in sorted(labels, key=lambda label: -overall[label].value if label in overall else float("inf")):
        by_task = [
            task.algorithms[label].interquartile_mean if label in task.algorithms else None for task in tasks.values()
        ]
        rows.append([label, *map(_with_interval, [overall.get(label), *by_task])])
    return Grid(["Algorithm", "All tasks", *tasks], rows)


def _effort(algorithm: AlgorithmResults) -> dict[str, str]:
    """Where its results come from, and the means of what a run played and took."""
    provenance = algorithm.provenance
    if provenance.origin == Origin.TRAINED:
        origin = "yours" if provenance.own else "this run"
    else:
        origin = f"{'earlier' if provenance.origin == Origin.EARLIER else 'baseline'}, {algorithm.release}"
    played = "" if algorithm.played is None else f"{algorithm.played:,.0f}"
    return {"From": origin, "Decisions played": played, "CPU seconds": f"{algorithm.cpu_seconds:,.0f}"}


def _budget(task: TaskResults) -> str:
    [(unit, amount)] = task.budget.items()
    return f"{amount:,.0f} decisions a run" if unit == "steps" else f"{amount:g} CPU seconds a run"


def _with_interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    return f"{estimate.value:.2f}" + (" ({:.2f} to {:.2f})".format(*estimate.interval) if estimate.interval else "")
