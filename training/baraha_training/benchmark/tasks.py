"""A suite's task made ready: its table, its measure and its fixed bots, tried out and fingerprinted."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from baraha.bots.baselines import main_baseline
from baraha.bots.loading import CHAMPION, bot_names, make_bot, plain_spec
from baraha.engine.game import Game
from baraha.engine.importing import names_an_object
from baraha.engine.setup import Setup
from baraha.exact.answers import refuse_if_too_large, refuse_if_unjudgeable
from baraha.games import is_built_in, make_setup
from baraha_training.benchmark.fingerprints import Source, source_of
from baraha_training.benchmark.measures import Measure, measure_of
from baraha_training.benchmark.packed_bots import PackedBot, identify, pack_bot
from baraha_training.benchmark.records import RANDOM, Terms, measure_name
from baraha_training.benchmark.suite import Suite, blaming


@dataclass(frozen=True)
class Table:
    """A task's table, in a form that a worker can lay out. `source` is that of a user's own game."""

    game: str | Game
    players: int
    options: Mapping[str, Any]
    source: Source

    def setup(self) -> Setup:
        return make_setup(self.game, self.players, self.options)


@dataclass(frozen=True)
class Task:
    """One task of a suite.

    Attributes:
        bots: `random`, the references and the other opponents, by the names that the terms give them.
        exact_only: Whether a bot that has no exact answer is refused.
    """

    name: str
    table: Table
    terms: Terms
    seeds: list[int]
    bots: Mapping[str, PackedBot]
    exact_only: bool

    @property
    def measure(self) -> Measure:
        return measure_of(self.terms)

    @functools.cached_property
    def measure_source(self) -> Source:
        return self.measure.source()

    def warn_if_the_champion_is_untrained(self) -> None:
        """For this table, that is. A numbered champion was named on purpose, so it gets no warning."""
        if CHAMPION in self.bots:
            make_bot(CHAMPION, self.table.setup())


def prepare_task(suite: Suite, name: str) -> Task:
    """Every bot is loaded once, so that no mistake waits until the runs are trained."""
    entry = suite.tasks[name]
    with blaming(f"{suite.label}: task {name!r}"):
        setup = make_setup(suite.objects.get(entry.game, entry.game), entry.players, entry.options)
        table = _table_of(entry.game, setup)
        measure = measure_name(entry.measure, setup.game.simultaneous)
        references = entry.reference_bots(setup)
        against = plain_spec(entry.against, setup.game) if measure == "head_to_head" else None
        curve_against = plain_spec(entry.curve_against or against or main_baseline(setup.game), setup.game)

        exact_only = entry.measure == "exploitability"
        if exact_only:
            refuse_if_too_large(setup)
        bots = {}
        for bot in dict.fromkeys([RANDOM, *references, against or RANDOM, curve_against]):
            spec = suite.objects.get(bot, bot)
            if not (bot.startswith(CHAMPION) and bot in bot_names(setup.game)):  # Those that ship need no trial.
                loaded = make_bot(spec, setup, 0, imports=True)
                if exact_only and bot in references:
                    refuse_if_unjudgeable(loaded)
            bots[bot] = pack_bot(spec, setup)

        terms = Terms(
            game=setup.game.id,
            game_source=table.source.fingerprint,
            players=setup.players,
            options=setup.stored_options,
            budget=suite.budget(name),
            settings=entry.settings,
            measure=measure,
            response_steps=entry.response_steps if measure == "shortfall" else None,
            hands=suite.hands,
            references=references,
            against=against,
            curve_against=curve_against,
            bots={bot: packed.identity for bot, packed in bots.items()}
            | named_in_settings(entry.settings, suite.objects, setup)[0],
        )
    return Task(name, table, terms, suite.seeds_of(name), bots, exact_only)


def named_in_settings(
    settings: Mapping[str, Any], objects: Mapping[str, Any], setup: Setup
) -> tuple[dict[str, str], Source]:
    """The identity of each bot, file and class that some settings name, and their code.

    Any text in them may be such a name, since a user's algorithm has settings of its own.
    """
    identities, source = {}, Source()
    for text in sorted(set(_texts_in(list(settings.values())))):
        name = without_table_size(text)
        identity, _, own_source = identify(objects.get(name, name), setup)
        if identity is not None:
            identities[name] = identity
            source |= own_source
    return identities, source


def without_table_size(opponent: str) -> str:
    """The bot in a key of `opponents` such as "greedy@3"."""
    bot, _, size = opponent.rpartition("@")
    return bot if bot and size.isdecimal() else opponent


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts_in(list(value.items()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def _table_of(name: str, setup: Setup) -> Table:
    """A worker knows Baraha's games and can import a `module:attribute`. Any other game travels as an object."""
    game: str | Game = name
    if names_an_object(name):
        source = source_of(modules=[name.partition(":")[0]])
    elif is_built_in(setup.game):
        source = Source()
    else:
        game, source = setup.game, source_of([setup.game])
    return Table(game, setup.players, setup.stored_options, source)
