"""What the page may choose from. It is fixed when the server starts, so a request never names a path or a module."""

import dataclasses
import re
import warnings
from collections.abc import Sequence
from typing import NamedTuple

from baraha.bots.bot import Bot
from baraha.bots.levels import SLIPS
from baraha.bots.loading import bot_names
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_app.games import PLAYABLE
from baraha_app.hosts.host import Host, View
from baraha_app.hosts.opponents import CHAMPION, EXPERT, distinct_names, load_bot
from baraha_app.web.records import SeatBot

_MOST_SHARED = 200
# Each of these is a measured step up from the one before.
_LEVELS = {
    "beginner": f"The gentlest level. It makes a novice's move {SLIPS['beginner']:.0%} of the time.",
    "casual": f"The middle level. It makes a novice's move {SLIPS['casual']:.0%} of the time.",
    CHAMPION: "The strongest level: a network that taught itself by self-play.",
}
_OTHERS = {
    EXPERT: "The champion, looking ahead. It gives the hints. It is slower, and has not been shown to win more.",
    "random": "Makes any legal move, with no plan.",
    "search": "Tries each move on many guesses at the hidden cards. It has learned nothing.",
}
_NUMBERED_CHAMPION = "The champion of one release, under a name that no later one will take."
_OWN = "A bot that was named when this server was started."


class MissingBotError(BarahaError):
    """A kept match has a bot that this server does not offer."""


class Offer(NamedTuple):
    spec: str
    group: str  # its heading in the lobby
    about: str
    # A user's own bot, as it was loaded when the server started. Whatever becomes of its file, this is what plays.
    loaded: Bot | None = None
    identity: str | None = None


class Menu:
    def __init__(self, own_specs: Sequence[str] = ()) -> None:
        self._hosts = {playable.game.name: playable.host for playable in PLAYABLE}
        offers = {name: _built_in_offers(host) for name, host in self._hosts.items()}
        for spec in own_specs:
            for name, bot in self._loaded_for_each_game(spec).items():
                if spec.strip().lower() not in offers[name]:
                    offers[name][spec] = Offer(spec, "Your own", _OWN, bot, bot.identity)
        # For each game, the offer behind each name on the page.
        self._offers = {
            game: {name: by_spec[spec] for spec, name in distinct_names(list(by_spec)).items()}
            for game, by_spec in offers.items()
        }
        self._shared: dict[tuple[object, ...], Bot] = {}

    def view(self) -> list[View]:
        return [
            {
                **dataclasses.asdict(host.guide),
                "name": name,
                "title": host.game.title,
                "sizes": list(range(host.game.min_players, host.game.max_players + 1)),
                "usual_size": host.game.default_players,
                "bots": [
                    {"name": bot, "group": offer.group, "about": offer.about}
                    for bot, offer in self._offers[name].items()
                ],
                "speeds": list(host.speeds),
                "usual_speed": host.usual_speed,
            }
            for name, host in self._hosts.items()
        ]

    def host(self, game: str) -> type[Host]:
        if game not in self._hosts:
            raise BarahaError(f"The games are {', '.join(self._hosts)}.")
        return self._hosts[game]

    def has(self, game: Game, name: str) -> bool:
        """Whether a bot has that name, perhaps with a seat's number after it."""
        return self._find(game, name) is not None or self._find(game, _without_number(name)) is not None

    def choose(self, game: Game, name: str) -> SeatBot:
        found = self._find(game, name)
        if found is None:
            offered = ", ".join(self._offers[game.name])
            raise BarahaError(f"The bots are {offered}. Start the server with --bots to add one.")
        return found

    def nearest(self, game: Game, name: str) -> SeatBot:
        """The bot that a replay or a kept match calls by this name, or the champion if there is none."""
        return self._find(game, name) or self._find(game, _without_number(name)) or self.choose(game, CHAMPION)

    def offers(self, game: Game, bot: SeatBot) -> bool:
        return self._find(game, bot.name) == bot

    def load(self, bot: SeatBot, setup: Setup, seed: int) -> Bot:
        """A bot for one match."""
        if not self.offers(setup.game, bot):
            raise MissingBotError(
                f"The bot {bot.name} is not on this server, or its file has changed. To go on as before, start "
                "baraha serve with that file in --bots."
            )
        offer = self._offers[setup.game.name][bot.name]
        if offer.loaded is None:
            return self.built_in(offer.spec, setup)
        if offer.loaded.files:
            return offer.loaded.at(setup)
        return load_bot(offer.spec, setup, seed)  # A class of the user's is made anew for each match.

    def built_in(self, spec: str, setup: Setup) -> Bot:
        """Matches share these, since a network is slow to open, and a bot keeps no state of its own."""
        key = (spec, setup.game.id, setup.players, setup.options)
        bot = self._shared.get(key) or load_bot(spec, setup, 0)
        if len(self._shared) < _MOST_SHARED:
            self._shared[key] = bot
        return bot

    def _find(self, game: Game, name: str) -> SeatBot | None:
        for offered, offer in self._offers[game.name].items():
            if offered.casefold() == name.casefold():
                return SeatBot(name=offered, identity=offer.identity)
        return None

    def _loaded_for_each_game(self, spec: str) -> dict[str, Bot]:
        """By the name of each game that it plays. It must play one."""
        loaded, objections = {}, []
        for name, host in self._hosts.items():
            try:
                with warnings.catch_warnings(action="ignore"):  # of a table size that nobody has chosen yet
                    loaded[name] = load_bot(spec, Setup(host.game))
            except BarahaError as objection:
                objections.append(objection)
        if not loaded:
            raise objections[0]
        return loaded


def _built_in_offers(host: type[Host]) -> dict[str, Offer]:
    """By spec, with the levels first."""
    offers = {spec: Offer(spec, "Levels", about) for spec, about in _LEVELS.items()}
    abouts = {**_OTHERS, **host.guide.bots}
    for spec in bot_names(host.game):
        offers.setdefault(spec, Offer(spec, "Other bots", abouts.get(spec, _NUMBERED_CHAMPION)))
    return offers


def _without_number(name: str) -> str:
    return re.sub(r" \d+$", "", name)
