"""A run's metrics, scores and settings, as event files for TensorBoard."""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import FileWriter, SummaryWriter, summary

from baraha.errors import BarahaError

# TensorBoard reads a folder's files in the order of their names, and keeps the first settings that it meets.
_SETTINGS_FILE = "events.out.tfevents.0.settings"
_ROOM = 100_000  # bytes


class ScalarLog:
    """TensorBoard will drop what an earlier start of the run logged from `first_step` on."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._folder = folder
        with self._writing():
            self._writer = SummaryWriter(str(folder), purge_step=first_step)

    def add(self, group: str, metrics: Mapping[str, float], step: int) -> None:
        with self._writing():
            for name, value in metrics.items():
                self._writer.add_scalar(f"{group}/{name}", float(value), step)
            self._writer.flush()

    def set_settings(self, settings: Mapping[str, Any]) -> None:
        """Write the run's row of the hyperparameter table, in place of any that an earlier start wrote.

        `SummaryWriter.add_hparams` would also declare the table's columns, and TensorBoard takes those from a single
        run. With none declared, it shows every setting and every scalar of every run.
        """
        plain = {
            name: value if isinstance(value, int | float | str) else json.dumps(value)
            for name, value in settings.items()
        }
        _columns, row, _end = summary.hparams(plain, {})
        with self._writing(), tempfile.TemporaryDirectory(dir=self._folder.parent) as scratch:
            writer = FileWriter(scratch)
            writer.add_summary(row)
            writer.close()
            next(Path(scratch).iterdir()).replace(self._folder / _SETTINGS_FILE)

    def close(self) -> None:
        with self._naming_the_folder():
            self._writer.close()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """The library writes on a thread, which would meet a full disk with a traceback. So look for room first."""
        with self._naming_the_folder():
            self._folder.mkdir(exist_ok=True)
            if shutil.disk_usage(self._folder).free < _ROOM:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            yield

    @contextmanager
    def _naming_the_folder(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            cause = error.strerror or error
            raise BarahaError(f"cannot write in {self._folder}: {cause}; the last checkpoint is whole") from error
