"""The public names, signatures and flags are those that were promised, and the manual uses no others."""

import ast
import importlib
import re
from pathlib import Path

import pytest

from promises import surface

ROOT = Path(__file__).parents[2]


def test_the_surface_is_as_listed():
    advice = "run python tests/promises/surface.py, and give any line that changes or goes an entry in CHANGELOG.md"
    assert surface.listing().splitlines() == surface.LISTING.read_text(encoding="utf-8").splitlines(), advice


def imports_in(path):
    text = path.read_text(encoding="utf-8")
    for code in re.findall(r"^ *(?:from|import) baraha(?:[^\n(]*\(.*?\)|[^\n]*)", text, re.M | re.S):
        [statement] = ast.parse(code.strip()).body
        for alias in statement.names:
            yield (statement.module, alias.name) if isinstance(statement, ast.ImportFrom) else (alias.name, None)


def test_the_manual_and_the_examples_import_only_public_names():
    files = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.py")]
    used = {each for path in files for each in imports_in(path)}
    public = {(home, name) for home in surface.MODULES for name in [None, *importlib.import_module(home).__all__]}
    assert ("baraha.authoring", "rule") in used
    assert used <= public


@pytest.mark.parametrize(
    ("module", "name"), [("baraha.adapters.spaces", "ActionSpace"), ("baraha_training.sb3.features", "ScaledFeatures")]
)
def test_classes_that_saved_sb3_models_name_stay_where_they_are(module, name):
    assert isinstance(getattr(importlib.import_module(module), name), type)
