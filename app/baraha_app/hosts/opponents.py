"""The bots that a person chose: loading them, and naming them for the table."""

import itertools
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.display import counted
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.play.replay import LONGEST_NAME, UNNAMED_PERSON
from baraha_app.hosts.phrases import YOU

CHAMPION = "champion"
EXPERT = "expert"


def load_bot(spec: str, setup: Setup, seed: int | None = None) -> Bot:
    return make_bot(spec, setup, seed, imports=True)


def for_other_seats(bots: Sequence[str], players: int) -> list[str]:
    """A bot for each seat but one. The last that is named fills the seats left over."""
    seats = players - 1
    if len(bots) > seats:
        raise BarahaError(f"a table of {players} has room for {counted(seats, 'bot')}, not {len(bots)}")
    filler = bots[-1] if bots else CHAMPION
    return [*bots, *[filler] * (seats - len(bots))]


def numbered(names: Sequence[str], first: int = 0) -> list[str]:
    """The names, with a number after those that are alike. They are counted round the table from the seat `first`."""
    totals = Counter(names)
    so_far = Counter[str]()
    unique = list(names)
    for seat in [*range(first, len(names)), *range(first)]:
        name = names[seat]
        so_far[name] += 1
        if totals[name] > 1:
            unique[seat] = f"{name} {so_far[name]}"
    return unique


def distinct_names(specs: Sequence[str]) -> dict[str, str]:
    """A name for each spec that no other has, and that cannot be taken for the person's."""
    short = {spec: short_name(spec) for spec in specs}
    totals = Counter(name.lower() for name in [*short.values(), YOU, UNNAMED_PERSON])
    names: dict[str, str] = {}
    for spec, name in short.items():
        path = Path(spec.strip())
        if totals[name.lower()] > 1 and path.suffix:
            folder = path.parent.parent if path.stem == "bot" else path.parent
            name = f"{name} ({_printable_part(folder.name)[:10] or 'file'})"
        taken = {earlier.lower() for earlier in names.values()}
        candidates = itertools.chain([name], (f"{name} #{number}" for number in itertools.count(2)))
        names[spec] = next(candidate for candidate in candidates if candidate.lower() not in taken)
    return names


def short_name(spec: str) -> str:
    """What to call a bot, without telling where its file lies. A run's `bot.onnx` goes by the run's name."""
    path = Path(spec.strip())
    name = path.name
    if path.suffix.lower() == ".onnx":
        name = path.parent.name if path.stem == "bot" and path.parent.name else path.stem
    name = _printable_part(name)[: LONGEST_NAME // 2]
    return name[:1].upper() + name[1:] or "Bot"


def _printable_part(text: str) -> str:
    return "".join(filter(str.isprintable, text))
