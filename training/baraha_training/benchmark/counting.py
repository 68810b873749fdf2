"""Counting what an algorithm plays, apart from what it says that it learned from."""

from baraha.engine.tables import PLAYED
from baraha_training.run.learner import Learner


class CountingLearner(Learner):
    """The engine's count is the whole process's, which serves because a worker does one thing at a time.

    Attributes:
        played: The decisions that the engine was given in the algorithm's updates. The curve's hands are not in it.
    """

    played = 0

    def update(self) -> dict[str, float]:
        before = PLAYED.decisions
        metrics = super().update()
        self.played += PLAYED.decisions - before
        return metrics
