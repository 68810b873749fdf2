"""An arena's folder of replays. Beside a hand's replay stand the prompts and answers of its language models."""

import json
from collections.abc import Sequence
from pathlib import Path

from baraha.bots.seating import Seating
from baraha.errors import BarahaError
from baraha.play.replay import record

TRANSCRIPT_VERSION = 1
_TRANSCRIPT = ".calls.jsonl"


def saved_hands(folder: Path) -> list[Path]:
    """The files that an arena has written in this folder."""
    name = "*deal-[0-9]*-rotation-[0-9]*"
    return [*folder.glob(f"{name}.json"), *folder.glob(name + _TRANSCRIPT)]


def save_hand(path: Path, seating: Seating, row: int, names: Sequence[str], seed: int, deal: int) -> None:
    """Write the hand at one table. A file that is there was left by the same hand of an arena that was cut short."""
    tables, context = seating.tables, seating.context
    reasons = {seat: context.forfeits[row, seat] for seat in tables.offenders_at(row)}
    calls = [
        {"version": TRANSCRIPT_VERSION, "move": move, "seat": seat, "bot": names[seat], **exchange._asdict()}
        for seat, move, transcript in context.transcripts.get(row, [])
        for exchange in transcript.exchanges
    ]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(record(tables, row, names, seed, deal, reasons).to_json(), encoding="utf-8")
        if calls:
            lines = "".join(json.dumps(call) + "\n" for call in calls)
            path.with_suffix(_TRANSCRIPT).write_text(lines, encoding="utf-8")
    except OSError as error:
        raise BarahaError(f"cannot write {path}: {error.strerror}") from None
