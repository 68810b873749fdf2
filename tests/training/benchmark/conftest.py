import sys

import pytest

from benchmarks import working_here


@pytest.fixture
def here():
    with working_here() as pool:
        yield pool


@pytest.fixture
def write_module(tmp_path, monkeypatch):
    """Writes a user's module, and has the next import read it afresh, as a new process would."""
    monkeypatch.syspath_prepend(folder := tmp_path / "code")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    names = set()

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] in names]:
            del sys.modules[name]
        sys.path_importer_cache.clear()

    def write(path, text):
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
        names.add(path.partition("/")[0].removesuffix(".py"))
        forget()

    yield write
    forget()
