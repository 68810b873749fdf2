"""The bots that a person chose: loading them, and naming them for the table."""

import itertools
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.display import counted
from baraha.engine.chance import derive_seed
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.play.replay import LONGEST_NAME
from baraha_app.hosts.phrases import YOU

CHAMPION, EXPERT = "champion", "expert"
NAME_IN_REPLAYS = "Human"
Loader = Callable[[str, Setup, int], Bot]  # from a spec, a table and a seed


class Entrant(NamedTuple):
    name: str
    bot: Bot | None  # None for the person


def load_bot(spec: str, setup: Setup, seed: int | None = None) -> Bot:
    return make_bot(spec, setup, seed, imports=True)


def entrants(setup: Setup, specs: Sequence[str], seed: int, load: Loader, names: Mapping[str, str]) -> list[Entrant]:
    """The person, and then the bots. The last spec fills the seats left over."""
    seats = setup.players - 1
    if len(specs) > seats:
        raise BarahaError(f"a table of {setup.players} has room for {counted(seats, 'bot')}, not {len(specs)}")
    specs = [*specs, *[specs[-1] if specs else CHAMPION] * (seats - len(specs))]
    distinct = enumerate(dict.fromkeys(specs))
    bots = {spec: load(spec, setup, derive_seed(seed, "opponent", index)) for index, spec in distinct}
    names = distinct_names(list(bots)) | dict(names)
    return [Entrant(YOU, None), *(Entrant(names[spec], bots[spec]) for spec in specs)]


def seat_names(seated: Sequence[Entrant], person: int) -> list[str]:
    """A name for each seat. Bots that are alike are numbered in turn order, from the person on."""
    in_order = [YOU, *numbered([each.name for each in [*seated[person + 1 :], *seated[:person]]], taken=[YOU])]
    return [in_order[seat - person] for seat in range(len(seated))]


def distinct_names(specs: Sequence[str]) -> dict[str, str]:
    """A name for each spec that no other has, and that cannot be taken for a numbered seat's or the person's."""
    short = {spec: short_name(spec) for spec in specs}
    totals = Counter(name.lower() for name in [*short.values(), YOU, NAME_IN_REPLAYS])
    names: dict[str, str] = {}
    for spec, name in short.items():
        if totals[name.lower()] > 1 and (path := Path(spec.strip())).suffix:
            folder = path.parent.parent if path.stem == "bot" else path.parent
            name = f"{name} ({''.join(filter(str.isprintable, folder.name))[:10] or 'file'})"
        taken = {each.lower() for each in names.values()}
        tries = itertools.chain([name], (f"{name} #{number}" for number in itertools.count(2)))
        names[spec] = next(each for each in tries if each.lower() not in taken)
    return names


def short_name(spec: str) -> str:
    """What to call a bot, without telling where its file lies. A run's `bot.onnx` goes by the run's name."""
    path = Path(spec.strip())
    name = path.name
    if path.suffix.lower() == ".onnx":
        name = path.parent.name if path.stem == "bot" and path.parent.name else path.stem
    name = "".join(filter(str.isprintable, name))[: LONGEST_NAME // 2]
    return name[:1].upper() + name[1:] or "Bot"


def numbered(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """The names, with a number after those that would otherwise be alike."""
    totals, so_far = Counter([*names, *taken]), Counter[str]()
    unique = []
    for name in names:
        so_far[name] += 1
        unique.append(f"{name} {so_far[name]}" if totals[name] > 1 else name)
    return unique
