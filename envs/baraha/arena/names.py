"""What to call the bots of an arena's results."""

from pathlib import PurePath
from typing import Any


def distinct_names(results: dict[str, Any]) -> list[str]:
    """The names as given, numbered where one is repeated."""
    return numbered([bot["name"] for bot in results["bots"]])


def short_names(results: dict[str, Any]) -> list[str]:
    """A bot file goes by its own name, or by its run's, as long as that tells the bots apart."""
    names = [bot["name"] for bot in results["bots"]]
    paths = [PurePath(name) for name in names]
    short = [(path.name == "bot.onnx" and path.parent.name) or path.name.removesuffix(".onnx") for path in paths]
    return numbered(short if len(set(short)) == len(set(names)) else names)


def numbered(names: list[str]) -> list[str]:
    return [
        f"{name} #{names[: at + 1].count(name)}" if names.count(name) > 1 else name for at, name in enumerate(names)
    ]
