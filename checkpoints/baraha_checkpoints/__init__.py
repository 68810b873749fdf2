"""The bot files that ship with Baraha, in a folder for each game, each champion beside the recipe that made it."""

from pathlib import Path

# The lasting name of today's `champion`. When another takes its place, its file is renamed to this.
LATEST = "champion-2"


def shipped_bots(game_id: str) -> dict[str, Path]:
    folders = [folder for folder in Path(__file__).parent.iterdir() if folder.name == game_id]
    files = {path.stem: path for folder in folders for path in folder.glob("*.onnx")}
    return dict(sorted((files | ({LATEST: files["champion"]} if "champion" in files else {})).items()))
