"""Prints the oldest version that pyproject.toml allows of each dependency, as pip constraints."""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

PYPROJECT = Path(__file__).parents[2] / "pyproject.toml"


def floors(pyproject: str) -> Iterator[str]:
    project = tomllib.loads(pyproject)["project"]
    extras = [each for name, needs in project["optional-dependencies"].items() if name != "dev" for each in needs]
    for requirement in project["dependencies"] + extras:
        if found := re.fullmatch(r"([\w.-]+)>=([\w.]+)(?:,[^;]*)?(;.*)?", requirement):
            yield f"{found[1]}=={found[2]}{found[3] or ''}"
        elif not requirement.startswith(f"{project['name']}["):
            sys.exit(f"{requirement!r} has no oldest version; write it as NAME>=VERSION")


if __name__ == "__main__":
    print(*floors(PYPROJECT.read_text(encoding="utf-8")), sep="\n")
