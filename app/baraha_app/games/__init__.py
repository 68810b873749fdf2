"""The games that people can play. Each has one folder here, and one entry in `PLAYABLE`."""

from baraha.engine.game import Game
from baraha.errors import BarahaError
from baraha_app.games import pass_123, thai_1234
from baraha_app.games.playable import Playable

PLAYABLE = (thai_1234.PLAYABLE, pass_123.PLAYABLE)


def playable_for(game: Game) -> Playable:
    for playable in PLAYABLE:
        if playable.game.id == game.id:
            return playable
    names = " and ".join(playable.game.name for playable in PLAYABLE)
    raise BarahaError(f"there is no table for people to play {game.name} at; there are tables for {names}")
