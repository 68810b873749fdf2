"""What the page may choose from. It is fixed when the server starts, so a request never names a path or a module."""

import dataclasses
import re
import warnings
from collections.abc import Sequence

from baraha.bots.bot import Bot
from baraha.bots.bot_file import FileBot
from baraha.bots.levels import LevelBot
from baraha.bots.loading import bot_names
from baraha.bots.lookahead import LookaheadBot
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_app.games import PLAYABLE
from baraha_app.hosts.host import Host, View
from baraha_app.hosts.opponents import CHAMPION, EXPERT, distinct_names, load_bot, short_name

LEVELS = ("beginner", "casual", CHAMPION, EXPERT)
_MOST_SHARED = 200


class Menu:
    def __init__(self, own_bots: Sequence[str] = ()) -> None:
        self._hosts = {playable.game.name: playable.host for playable in PLAYABLE}
        specs = {name: [*LEVELS, *bot_names(host.game)] for name, host in self._hosts.items()}
        for spec in own_bots:
            for name in self._games_played_by(spec):
                specs[name].append(spec)
        self._files: dict[tuple[object, ...], Bot] = {}
        # For each game, the spec behind each name on the page.
        self._bots = {name: _by_name(list(dict.fromkeys(offered))) for name, offered in specs.items()}

    def load(self, spec: str, setup: Setup, seed: int) -> Bot:
        """A bot for a match. Matches share a bot file, whose network is slow to open and keeps no state."""
        key = (spec, setup.game.id, setup.players, setup.options)
        bot = self._files.get(key) or load_bot(spec, setup, seed)
        if len(self._files) < _MOST_SHARED and isinstance(bot, FileBot | LevelBot | LookaheadBot):
            self._files[key] = bot
        return bot

    def view(self) -> list[View]:
        return [
            {
                "name": name,
                "title": host.game.title,
                "sizes": list(range(host.game.min_players, host.game.max_players + 1)),
                "usual_size": host.game.default_players,
                "bots": list(self._bots[name]),
                "usual_bot": short_name(LEVELS[0]),
                "speeds": list(host.speeds),
                "usual_speed": host.usual_speed,
                **dataclasses.asdict(host.guide),
            }
            for name, host in self._hosts.items()
        ]

    def host(self, game: str) -> type[Host]:
        if game not in self._hosts:
            raise BarahaError(f"the games are {', '.join(self._hosts)}")
        return self._hosts[game]

    def specs(self, game: str, names: Sequence[str]) -> list[str]:
        offered = {name.lower(): spec for name, spec in self._bots[game].items()}
        if not all(name.lower() in offered for name in names):
            raise BarahaError(f"the bots are {', '.join(self._bots[game])}; start the server with --bots to add one")
        return [offered[name.lower()] for name in names]

    def names(self, game: str) -> dict[str, str]:
        """By spec."""
        return {spec: name for name, spec in self._bots[game].items()}

    def spec_for_seat(self, game: str, name: str) -> str:
        """The bot that a replay names, perhaps with a seat's number, or the champion if it is not on the menu."""
        offered = {each.lower(): spec for each, spec in self._bots[game].items()}
        return offered.get(name.lower()) or offered.get(re.sub(r" \d+$", "", name.lower()), CHAMPION)

    def _games_played_by(self, spec: str) -> list[str]:
        games, objections = [], []
        for name, host in self._hosts.items():
            try:
                with warnings.catch_warnings(action="ignore"):  # of a table size that nobody has chosen yet
                    load_bot(spec, Setup(host.game))
                games.append(name)
            except BarahaError as objection:
                objections.append(objection)
        if not games:
            raise objections[0]
        return games


def _by_name(specs: Sequence[str]) -> dict[str, str]:
    return {name: spec for spec, name in distinct_names(specs).items()}
