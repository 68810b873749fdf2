import json
import subprocess
import sys
from pathlib import Path

import pytest

import baraha
import baraha_training
from baraha_app.cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_example_trains_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    line = "train 1234 --players 2 --algo own_algorithm:Reinforce --steps 100000 --threads 1"
    settings = "entropy=0.02 network=flat width=32 batch=4096 minibatch=256 learning_rate=0.005"
    with pytest.raises(SystemExit) as stopped:
        main([*line.split(), *(f"--set={each}" for each in settings.split()), "--out", str(tmp_path)])
    assert stopped.value.code == 0
    made = baraha.load_bot(tmp_path / "bot.onnx", "1234", 2).info.made
    assert (made["algo"], made["settings"]["entropy"]) == ("own_algorithm:Reinforce", 0.02)
    curve = json.loads((tmp_path / "run.json").read_text())["progress"]["curve"]
    assert curve[-1]["share"] > curve[0]["share"] + 0.15
    assert len((EXAMPLES / "own_algorithm.py").read_text().splitlines()) < 100


def test_the_public_names_load_torch_only_when_they_are_used():
    assert [getattr(baraha_training, name).__name__ for name in baraha_training.__all__] == baraha_training.__all__
    assert not hasattr(baraha_training, "Nothing")
    subprocess.run([sys.executable, "-c", "import sys, baraha_training; assert 'torch' not in sys.modules"], check=True)
