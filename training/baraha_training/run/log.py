"""A run's figures, as an event file for TensorBoard.

The events and their framing are the library's. Its `SummaryWriter` is not used: that writes on a thread, which meets a
full disk with a traceback.
"""

import json
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto import event_pb2
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import summary

from baraha.errors import BarahaError


class ScalarLog:
    def __init__(self, folder: Path, first_step: int) -> None:
        """TensorBoard will drop what an earlier start of the run logged from `first_step` on."""
        self._path = folder / f"events.out.tfevents.{time.time():.6f}"
        self._append(step=0, file_version="brain.Event:2")
        self._append(step=first_step, session_log={"status": "START"})

    def add(self, group: str, figures: Mapping[str, float], step: int) -> None:
        values = [{"tag": f"{group}/{name}", "simple_value": float(value)} for name, value in figures.items()]
        self._append(step=step, summary={"value": values})

    def add_settings(self, settings: Mapping[str, Any], tags: Iterable[str]) -> None:
        """The run's row of the hyperparameter table, which shows the latest figure of each tag."""
        plain = {
            name: value if isinstance(value, int | float | str) else json.dumps(value)
            for name, value in settings.items()
        }
        for each in summary.hparams(plain, dict.fromkeys(tags, 0))[:2]:
            self._append(step=0, summary=each)

    def _append(self, **fields: Any) -> None:
        event = event_pb2.Event(wall_time=time.time(), **fields)
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            raise BarahaError(f"cannot write {self._path}: {error.strerror}; the last checkpoint is whole") from error
