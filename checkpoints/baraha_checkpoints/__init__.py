"""The bot files that ship with Baraha, in a folder for each game, each champion beside the recipe that made it."""

from pathlib import Path

# The lasting names of today's `champion`, by folder. A release with a new champion adds a number, and a champion that
# stays answers to the new number too. One that is replaced has its file renamed to its own number.
NUMBERED = {
    **{f"1234{deck}-v0": ("champion-2", "champion-3") for deck in ("", "-tiny", "-small", "-medium", "-large")},
    **{f"123pass{rounds}-v0": ("champion-3",) for rounds in ("", "-small", "-large")},
}


def shipped_bots(game_id: str) -> dict[str, Path]:
    folders = [folder for folder in Path(__file__).parent.iterdir() if folder.name == game_id]
    files = {path.stem: path for folder in folders for path in folder.glob("*.onnx")}
    if game_id in NUMBERED:
        files |= dict.fromkeys(NUMBERED[game_id], files["champion"])
    return dict(sorted(files.items()))
