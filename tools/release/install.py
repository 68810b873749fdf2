"""`make check-install`: the latest commit, as a wheel and from git, works in clean environments."""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tools.release.failing import CheckError
from tools.release.installed import Installed
from tools.release.packages import check_contents

ROOT = Path(__file__).resolve().parents[2]


def check_install(home: Path, other_python: str) -> Iterator[str]:
    clone, dist = home / "clone", home / "dist"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    tools = Installed(sys.executable, home / "tools")
    tools.pip_install("build", "cffconvert")
    tools.run("cffconvert", "--validate", "--infile", clone / "CITATION.cff")
    yield "CITATION.cff is valid"
    tools.run("python", "-m", "build", "--outdir", dist, clone)  # The wheel is built from the source archive.
    [wheel], [sdist] = dist.glob("*.whl"), dist.glob("*.tar.gz")
    yield check_contents(clone, wheel, sdist)

    from_wheel = Installed(sys.executable, home / "wheel")
    from_wheel.pip_install(wheel)
    yield from _as_user(from_wheel, "the wheel", from_wheel.use_without_torch())
    pins = (clone / "constraints.txt").read_text(encoding="utf-8").splitlines()
    from_wheel.pip_install(f"{wheel}[train]", next(pin for pin in pins if pin.startswith("torch==")))
    yield from _as_user(from_wheel, "the wheel with [train]", from_wheel.train())

    from_git = Installed(other_python, home / "git")
    from_git.pip_install(f"git+{clone.as_uri()}")
    yield from _as_user(from_git, "git", from_git.use_without_torch())


def _as_user(installed: Installed, source: str, findings: Iterator[str]) -> Iterator[str]:
    yield f"from {source}, on {installed.run('python', '--version').strip()}:"
    yield from (f"  {finding}" for finding in findings)


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools.release.install", description=__doc__)
    parser.add_argument("--other-python", default=sys.executable, metavar="PYTHON", help="for the install from git")
    other_python = parser.parse_args().other_python
    with tempfile.TemporaryDirectory(prefix="baraha-install-", ignore_cleanup_errors=True) as home:
        try:
            for finding in check_install(Path(home), other_python):
                print(finding, flush=True)
        except CheckError as error:
            sys.exit(f"FAILED: {error}")
    print("Passed.")


if __name__ == "__main__":
    main()
