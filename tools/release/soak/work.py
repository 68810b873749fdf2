"""The small runs and the small benchmark that the checks break, and how each ends when it is left alone."""

import json
import logging
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tools.release.failing import CheckError, require
from tools.release.soak.command import Command

import baraha
from baraha_training.run import folder as run_folder

logging.getLogger("tensorboard").setLevel(logging.ERROR)  # It would tell of each restart.


class Run(NamedTuple):
    game: str
    algo: str
    players: str
    steps: int  # enough for some dozens of updates
    settings: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.algo} on {self.game}"


_SMALL = ("width=64", "batch=1024", "minibatch=512", "opponents={self = 2, past = 1, greedy = 1, mixed = 1}")
RUNS = (
    Run("1234", "ppo", "2-5", 50_000, _SMALL),
    Run("123pass", "ppo", "3,5", 50_000, _SMALL),
    Run("1234", "mmd", "3", 50_000, _SMALL),
    Run("123pass", "dmc", "4", 50_000, _SMALL),
    Run("1234", "sb3", "4", 50_000, ("width=64", "tables=64", "minibatch=512")),
)
_SUITE = """
seeds = 4
steps = 3_000
hands = 400
cross_play_hands = 400
curve_points = 1
curve_hands = 100
algorithms.ppo.settings = { network = "flat", width = 32, batch = 1024, minibatch = 512 }
algorithms.dmc.settings = { network = "flat", width = 32, batch = 1024, minibatch = 512 }
tasks.first = { game = "1234", players = 3, references = ["greedy"] }
tasks.second = { game = "123pass", players = 3, references = ["greedy"] }
"""


class Work:
    """Starts commands, and on leaving ends any that a failed check left running."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._started: list[Command] = []
        self._suite = folder / "suite.toml"
        self._suite.write_text(_SUITE, encoding="utf-8")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for command in self._started:
            command.abandon()

    def train(self, run: Run, out: Path, save_every_update: bool = True) -> Command:
        flags = f"--algo {run.algo} --players {run.players} --steps {run.steps} --threads 1 --device cpu --resume"
        line = ["train", run.game, "--out", out, *flags.split(), *(f"--set={each}" for each in run.settings)]
        self._started.append(Command(line, forked=save_every_update))
        return self._started[-1]

    def benchmark(self, out: Path, workers: int = 1, forked: bool = True) -> Command:
        self._started.append(Command(["benchmark", self._suite, "--out", out, "--workers", workers], forked))
        return self._started[-1]

    def unbroken_run(self, run: Run) -> Path:
        if not (out := self.folder / f"unbroken {run}").exists():
            self.train(run, out, save_every_update=False).end(0)
        return out

    def unbroken_benchmark(self) -> Path:
        if not (out := self.folder / "unbroken benchmark").exists():
            self.benchmark(out).end(0)
        return out

    def require_run_as_unbroken(self, run: Run, out: Path) -> None:
        (state, curve, logged), (whole, *figures) = (_ending(each) for each in (out, self.unbroken_run(run)))
        try:
            torch.testing.assert_close(state, whole, rtol=0, atol=0)
        except AssertionError as error:
            raise CheckError(f"{run} did not end as the unbroken run did: {error}") from None
        require([curve, logged] == figures, f"{run} has another learning curve or log than the unbroken run")
        require(not list(out.glob("*.partial")), f"{run} left a partial file")
        bot = baraha.load_bot(out / run_folder.BOT, run.game, int(run.players[0]))
        require(bot.info.made["decisions"] >= run.steps, f"{run} left an unfinished bot")

    def require_benchmark_as_unbroken(self, out: Path) -> int:
        """Returns how many matches were compared."""
        ours, whole = (json.loads((each / "results.json").read_bytes()) for each in (out, self.unbroken_benchmark()))
        for key in ("matches", "interquartile_mean", "failures"):
            require(ours[key] == whole[key], f"the benchmark's {key} differ from those of the unbroken one")
        return len(ours["matches"])


def updates_saved(out: Path) -> int:
    """-1 before the first save."""
    record = out / run_folder.RECORD
    return json.loads(record.read_bytes())["progress"]["updates"] if record.exists() else -1


def _ending(out: Path) -> tuple[dict[str, Any], list[float], list[int]]:
    checkpoint = run_folder.load_checkpoint(out)
    checkpoint.state["optimizer"].pop("param_groups")  # settings, which hold no tensors to compare
    log = EventAccumulator(str(out / run_folder.LOGS)).Reload()
    steps = [event.step for event in log.Scalars("train/decisions_per_second")]
    return checkpoint.state, [point["reward"] for point in checkpoint.progress.curve], steps
