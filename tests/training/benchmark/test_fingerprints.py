"""A fingerprint changes with all that decides a result, and with nothing else."""

import importlib
import shutil
import subprocess
import sys

import pytest

import baraha
from baraha.games import make_setup
from baraha_checkpoints import shipped_bots
from baraha_training.benchmark.fingerprints import source_of
from baraha_training.benchmark.packed_bots import pack_bot
from baraha_training.benchmark.work import perform

PACKAGE = {
    "lab/__init__.py": "",
    "lab/method.py": "from . import losses\nclass Method:\n  def step(self):\n    from lab.deep.late import RATE\n",
    "lab/losses.py": "import importlib\nfound = importlib.import_module('loose')\n",
    "lab/deep/late.py": "from ..constants import *\n",
    "lab/constants.py": "RATE = 1\n",
    "loose.py": "",
    "lab/plots.py": "",
}
CELL = """
import numpy as np
from pydantic import BaseModel
SIGN, TABLE = 1, np.arange(3)
def scaled(x, by=2):
    return SIGN * by * x
def make(power):
    class Method:
        class Settings(BaseModel):
            rate: float = 0.5
        names = {"a", "b", "c"}
        @staticmethod
        def loss(x):
            return [scaled(each) ** power + TABLE[0] for each in x]
    return Method
Method = make(3)
"""


@pytest.mark.parametrize("path", PACKAGE)
def test_an_edit_counts_in_any_file_that_the_class_imports_and_in_no_other(path, write_module):
    def source():
        return source_of([importlib.import_module("lab.method").Method])

    for name, text in PACKAGE.items():
        write_module(name, text)
    before = source()
    assert sorted(place.name for place in before.to_send) == ["lab", "loose.py"]
    write_module(path, PACKAGE[path].replace("\n", "\r\n"))
    assert source() == before
    write_module(path, PACKAGE[path] + "CHANGED = True\n")
    assert (source().fingerprint != before.fingerprint) == (path != "lab/plots.py")
    assert ("was edited after the benchmark began" in perform(b"", before.modules).error) == (path != "lab/plots.py")


def in_a_notebook(cell):
    exec(compile(cell, f"<cell {len(cell)}>", "exec", dont_inherit=True), names := {"__name__": "__main__"})
    return source_of([names["Method"]]).fingerprint


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("= 1,", "= -1,"),
        ("arange(3)", "arange(4)"),
        ("by=2", "by=3"),
        ("make(3)", "make(4)"),
        ("+ T", "- T"),
        ("c", "d"),
    ],
)
def test_a_class_with_no_file_is_known_by_what_it_runs_and_reads(old, new):
    edited = CELL.replace(f'"{old}"', f'"{new}"') if len(old) == 1 else CELL.replace(old, new)
    assert in_a_notebook(edited) != in_a_notebook(CELL) == in_a_notebook(f"# Moved down.\nOTHER = 5\n{CELL}")


def test_such_a_class_is_the_same_in_another_process():
    script = (
        f"{CELL}\nfrom baraha_training.benchmark.fingerprints import source_of\nprint(source_of([Method]).fingerprint)"
    )
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == in_a_notebook(CELL)


def test_a_bot_is_known_by_the_bytes_of_every_file_in_it_and_travels_with_them(tmp_path):
    setup, shipped = make_setup("1234", 2), shipped_bots("1234-v0")
    path = str(shutil.copy(shipped["champion-2"], tmp_path / "mine.onnx"))
    inner = baraha.mixture([path, "greedy"])
    specs = [path, f"{path}+search:4", inner, str(baraha.mixture([inner, "random"]))]
    named = ["champion-2", "champion-1", "expert", "champion-2+search:50", "casual", "greedy"]
    before = [pack_bot(spec, setup) for spec in specs]
    assert len({bot.identity for bot in before} | {pack_bot(name, setup).identity for name in named}) == 9

    shutil.copy(shipped["champion-1"], path)
    for spec, packed in zip(specs, before, strict=True):
        assert pack_bot(spec, setup).identity != packed.identity
        [played] = baraha.load_bot(packed.unpacked(tmp_path), "1234", 2).files
        assert played.read_bytes() == shipped["champion-2"].read_bytes()
