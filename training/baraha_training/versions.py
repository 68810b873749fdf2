"""The versions that runs and bot files record."""

import platform
from importlib.metadata import version


def versions() -> dict[str, str]:
    packages = ("baraha", "torch", "numpy", "numba")
    return {"python": platform.python_version(), **{package: version(package) for package in packages}}
