"""The public names, signatures and flags are those that were promised, and those that the manual gives and uses."""

import ast
import importlib
import re
from pathlib import Path

import pytest

from promises import surface

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/reference/api.md").read_text(encoding="utf-8")
# Stable-Baselines3's own methods, which its manual describes.
OF_VEC_ENV = {"env_is_wrapped", "env_method", "get_attr", "get_images", "reset_infos", "set_attr", "step_async"}


@pytest.fixture(scope="module")
def entries():
    return {entry for section in surface.python_surface().values() for entry in section}


def test_the_surface_is_as_listed():
    advice = "run python tests/promises/surface.py, and give any line that changes or goes an entry in CHANGELOG.md"
    assert surface.listing().splitlines() == surface.LISTING.read_text(encoding="utf-8").splitlines(), advice


def test_the_page_gives_every_name_with_its_signature(entries):
    missing = entries - set(re.findall(r"`([^`\n]+)`", PAGE))
    assert {entry.partition("(")[0] for entry in missing} == OF_VEC_ENV | {"step_wait"}


def test_the_pages_tables_give_no_other_name(entries):
    first_cells = re.findall(r"^\| (`.*?) \|", PAGE.partition("\n## The command\n")[0], re.M)
    assert {name for cell in first_cells for name in re.findall("`(.+?)`", cell)} <= entries | set(surface.MODULES)


def test_the_page_gives_each_commands_flags():
    rows = re.findall(r"^\| `(baraha[ \w]*)` \|(.*)", PAGE.partition("\n## The command\n")[2], re.M)
    told = {f"command {name}": rest for name, rest in rows}
    for command, parameters in surface.command_surface().items():
        assert re.findall(r"--[\w-]+", told.get(command, "")) == re.findall(r"--[\w-]+", " ".join(parameters)), command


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
