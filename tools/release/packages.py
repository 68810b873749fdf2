"""What the wheel and the source archive hold, against what git tracks."""

import subprocess
import tarfile
import tomllib
import zipfile
from pathlib import Path, PurePosixPath

from tools.release.failing import require


def check_contents(clone: Path, wheel: Path, sdist: Path) -> str:
    """Each holds every tracked file of its folders, with the licence, and nothing else."""
    targets = tomllib.loads((clone / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["hatch"]["build"]["targets"]
    packages = targets["wheel"]["packages"]
    with zipfile.ZipFile(wheel) as archive:
        in_wheel = set(archive.namelist())
    about = {name for name in in_wheel if ".dist-info/" in name}
    _require_same(wheel, in_wheel - about, {name.partition("/")[2] for name in _tracked(clone, packages)})
    require(any(name.endswith("/LICENSE") for name in about), "the wheel has no licence")
    for package in packages:
        require(f"{PurePosixPath(package).name}/py.typed" in in_wheel, f"{package} has no py.typed")

    with tarfile.open(sdist) as source:
        in_sdist = {name.partition("/")[2] for name in source.getnames()}
    always = {"LICENSE", "README.md", "pyproject.toml", "PKG-INFO", ".gitignore"}
    _require_same(sdist, in_sdist, _tracked(clone, targets["sdist"]["only-include"]) | always)
    sizes = [f"{path.stat().st_size / 1e6:.1f} MB" for path in (wheel, sdist)]
    return f"the wheel has {len(in_wheel)} files in {sizes[0]}, and the source archive {len(in_sdist)} in {sizes[1]}"


def _tracked(clone: Path, folders: list[str]) -> set[str]:
    listed = subprocess.check_output(["git", "ls-files", "-z", *folders], cwd=clone, encoding="utf-8")
    return set(listed.split("\0")) - {""}


def _require_same(archive: Path, held: set[str], wanted: set[str]) -> None:
    require(held == wanted, f"{archive.name} lacks {sorted(wanted - held)} and should not hold {sorted(held - wanted)}")
