"""The bot files that ship with Baraha, in a folder for each game, each beside the recipe that made it."""

from pathlib import Path


def shipped_bots(game_id: str) -> dict[str, Path]:
    folders = [folder for folder in Path(__file__).parent.iterdir() if folder.name == game_id]
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.onnx"))}
