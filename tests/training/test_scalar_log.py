"""The log that TensorBoard reads."""

import errno

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from baraha import BarahaError
from baraha_training.run import log as scalar_log
from baraha_training.run.log import ScalarLog


def test_tensorboard_reads_it_and_drops_what_a_killed_run_logged_after_its_checkpoint(tmp_path):
    killed = ScalarLog(tmp_path, first_step=1)
    for step in (10, 20, 30):
        killed.add("train", {"loss": step / 4}, step)
    ScalarLog(tmp_path, first_step=11).add("train", {"loss": torch.tensor(0.5)}, 20)
    events = EventAccumulator(str(tmp_path)).Reload().Scalars("train/loss")
    assert [(event.step, event.value) for event in events] == [(10, 2.5), (20, 0.5)]


def test_a_full_disk_is_named_at_once(tmp_path, monkeypatch):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    log = ScalarLog(tmp_path, first_step=1)
    monkeypatch.setattr(scalar_log.RecordWriter, "write", no_room)
    with pytest.raises(BarahaError, match=r"cannot write .*tfevents.*: No space left on device"):
        log.add("train", {"loss": 1}, 10)
