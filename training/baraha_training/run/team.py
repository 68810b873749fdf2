"""A learner on several processes: rank 0 leads each update, and a copy of it on every other rank follows."""

import functools
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from baraha.bots.loading import bot_file_of
from baraha.engine.game import Game
from baraha.errors import BarahaError, warn
from baraha.games import add_game, game_ids
from baraha_training.parallel import planning
from baraha_training.parallel.local import CannotStartError, Workers
from baraha_training.parallel.orders import Leader, Order, next_order
from baraha_training.parallel.ranks import LostRankError, Ranks
from baraha_training.run.folder import Checkpoint
from baraha_training.run.learner import Learner, UpdateReport

_SECONDS_FOR_LAST_WORDS = 2.0


class Team:
    """Rank 0's learner, with the leader of the others if they are connected."""

    def __init__(self, learner: Learner, leader: Leader | None = None) -> None:
        self._learner = learner
        self._leader = leader

    def update(self, number: int, share_done: float) -> UpdateReport:
        if self._leader is None:
            return self._learner.take_part(number, share_done)
        with self._leader.ordering("update", (number, share_done)):
            report = self._learner.take_part(number, share_done)
        self._leader.note_update(report.seconds)
        return report


class _LocalTeam(Team):
    """Its workers are connected only at the first update, so they get ready while rank 0 scores and saves."""

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner)
        self._workers: Workers | None = None
        with self._or_else_alone():
            self._workers = Workers(_FollowerJob.of(learner), learner.processes)

    def update(self, number: int, share_done: float) -> UpdateReport:
        if self._workers and not self._leader:
            with self._or_else_alone():
                self._workers.connect(self._learner.ranks)
                self._leader = Leader(self._learner.ranks)
        try:
            return super().update(number, share_done)
        except LostRankError as error:
            if self._workers and (cause := self._workers.cause_of_death(_SECONDS_FOR_LAST_WORDS)):
                lost = LostRankError.resumable(cause)
                for traceback in self._workers.tracebacks()[:1]:
                    lost.add_note(f"In that process:\n{traceback}")
                raise lost from error
            raise

    def close(self) -> None:
        if self._workers:
            self._workers.stop()
        if self._leader:
            self._leader.dismiss("finish")
        self._workers = self._leader = None
        self._learner.ranks.disconnect()

    @contextmanager
    def _or_else_alone(self) -> Iterator[None]:
        try:
            yield
        except CannotStartError as error:
            self.close()
            warn(f"training in one process, since no other could be started ({error})")


@contextmanager
def local_team(learner: Learner) -> Iterator[Team]:
    """As many processes on this machine as the learner is to use. None is left running afterwards."""
    if learner.wanted_processes > 1 and not learner.is_parallel:
        warn(f"{learner.recipe.algo} trains in one process: {planning.WHY_ONE_PROCESS}")
    if learner.processes == 1 or learner.share_done >= 1:
        yield Team(learner)
        return
    team = _LocalTeam(learner)
    try:
        yield team
    finally:
        team.close()


@dataclass(frozen=True)
class _FollowerJob:
    """All that a worker on this machine needs, with the classes and objects that only the caller's script may have."""

    checkpoint: Checkpoint
    game: Game

    @classmethod
    def of(cls, learner: Learner) -> "_FollowerJob":
        checkpoint = learner.checkpoint()
        objects = checkpoint.recipe.objects | {checkpoint.recipe.algo: type(learner.algorithm)}
        return cls(replace(checkpoint, recipe=checkpoint.recipe.with_objects(objects)), learner.setups[0].game)

    def prepare(self, ranks: Ranks) -> Callable[[], Order]:
        if self.game.id.lower() not in game_ids():  # The script registered it.
            add_game(self.game)
        return functools.partial(_follow, _follower(self.checkpoint, "cpu", ranks), [])


def torchrun_team(learner: Learner, leader: Leader) -> Team:
    """Send the run to the ranks that `torchrun` started. They may share no disk with this one."""
    files = {
        spec: (path.suffix, path.read_bytes())
        for spec, bot in learner.opponent_bots.items()
        if (path := bot_file_of(spec, bot.setup))
    }
    with leader.ordering("start", (learner.checkpoint().as_plain_values(), files)):
        return Team(learner, leader)


def follow_torchrun(
    ranks: Ranks, objects: Mapping[str, Any], device: str, signals: Sequence[int]
) -> tuple[Learner, Any]:
    """Be one of torchrun's other ranks until rank 0 ends the run. Returns the learner, and rank 0's last message."""
    stored, files = _content_of(next_order(ranks))
    checkpoint = Checkpoint.of_plain_values(stored, "the run that rank 0 sent")
    with tempfile.TemporaryDirectory(prefix="baraha-") as folder:
        paths = {spec: Path(folder, f"{number}{files[spec][0]}") for number, spec in enumerate(files)}
        for spec, path in paths.items():
            path.write_bytes(files[spec][1])
        recipe = checkpoint.recipe.with_objects({**objects, **paths})
        learner = _follower(replace(checkpoint, recipe=recipe), device, ranks)
        return learner, _content_of(_follow(learner, signals))


def _follower(checkpoint: Checkpoint, device: str, ranks: Ranks) -> Learner:
    recipe = checkpoint.recipe.changed(threads=1, curve_points=0)
    learner = Learner.restored(replace(checkpoint, recipe=recipe), device, ranks)
    if other := checkpoint.changed_opponent(learner.identities()):
        raise BarahaError(f"the opponent {other} is another bot here than on rank 0")
    return learner


def _follow(learner: Learner, signals: Sequence[int]) -> Order:
    """Take part in updates, until the order is another. `signals` fills with those that this process receives."""
    while (order := next_order(learner.ranks)).kind == "update":
        number, share_done = order.content
        learner.take_part(number, share_done, max(signals, default=0))
    return order


def _content_of(order: Order) -> Any:
    if order.kind == "fail":
        raise BarahaError(f"rank 0 has stopped: {order.content}")
    return order.content
