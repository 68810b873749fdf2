"""A whole study in one script: an Optuna sweep with pruning, a best response to its winner, and a table of scores."""

import tempfile
from pathlib import Path

import optuna

import baraha
from baraha_training import find_exploit, train

GAME, STEPS = "1234-tiny", 150_000


def objective(trial: optuna.Trial, folder: Path) -> float:
    settings = {
        "learning_rate": trial.suggest_float("learning_rate", 3e-4, 3e-2, log=True),
        "entropy": trial.suggest_float("entropy", 0.003, 0.3, log=True),
    }

    def report(point: dict[str, float]) -> None:
        trial.report(point["exploitability"], round(4 * point["decisions"] / STEPS))
        if trial.should_prune():
            raise optuna.TrialPruned

    small = {"batch": 4096, "minibatch": 512}
    run = train(
        GAME, folder / str(trial.number), steps=STEPS, settings=small | settings, curve_points=4, callback=report
    )
    trial.set_user_attr("bot", str(run.bot))
    return run.curve[-1]["exploitability"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=1)
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0), pruner=pruner)
        study.optimize(lambda trial: objective(trial, Path(folder)), n_trials=6)
        best = study.best_trial.user_attrs["bot"]
        print(f"The best settings are {study.best_params}.\n")
        print(find_exploit(GAME, best), end="\n\n")
        print(baraha.cross_play(GAME, [best, "greedy", "random"]))
