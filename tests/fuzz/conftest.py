import sys
from types import SimpleNamespace

import pytest

from baraha.engine import importing


def import_nothing(name):
    raise ModuleNotFoundError(f"No module named {name!r}")


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    """A scratch folder that is both the current one and home, where `module:attribute` can run nobody's code."""
    folder = tmp_path_factory.mktemp("fuzz")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for name in ("HOME", "USERPROFILE"):
            patch.setenv(name, str(folder))
        patch.setattr(sys, "path", [*sys.path])
        patch.setattr(importing, "importlib", SimpleNamespace(import_module=import_nothing))
        yield folder
