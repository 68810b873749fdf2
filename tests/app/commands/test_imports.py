"""What each command needs installed, and what it loads. These need a fresh interpreter."""

import subprocess
import sys

from baraha_training.run.learner import Learner
from runs import tiny_recipe

RUN = """
import sys
from baraha_app.cli import main

def run(line):
    try:
        main(line.split())
    except SystemExit as stopped:
        return stopped.code
"""


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", RUN + code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_help_loads_nothing_heavy_and_the_library_no_torch(tmp_path):
    code = """
assert [run(line) for line in ("", "--help", "train -h", "export --help")] == [0] * 4
assert not {"numpy", "numba", "torch", "fastapi", "baraha"} & set(sys.modules)
import baraha
assert not {"torch", "onnxruntime", "matplotlib", "baraha_training"} & set(sys.modules)
"""
    assert "--resume" in python(code, tmp_path).stdout


def test_without_the_train_extra_bot_files_play_and_training_says_what_to_install(tmp_path):
    Learner(tiny_recipe(), "cpu").export(tmp_path / "bot.onnx")
    code = """
sys.modules.update(dict.fromkeys(["torch", "onnx", "tensorboard", "stable_baselines3", "sb3_contrib"]))
assert run("arena 1234 bot.onnx greedy --hands 8") == 0
assert [run("train 1234 --out run"), run("export run --out new.onnx")] == [2, 2]
"""
    errors = python(code, tmp_path).stderr.splitlines()
    assert [line.endswith('run: pip install ".[train]"') for line in errors] == [True, True]
    assert not (tmp_path / "run").exists()
