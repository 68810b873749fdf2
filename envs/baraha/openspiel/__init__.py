"""Our games in OpenSpiel, and policies converted both ways. It needs the extra `openspiel`.

Importing this registers each game that declares its `ExtensiveForm`, such as `baraha_1234` and `baraha_123pass`. Their
parameters are `players` and the game's options. Every card dealt or drawn is a chance node, whose outcome is the card's
number, and so is a race, whose outcome is the seat that loses. The last seat deals.
"""

from baraha.games import find_game, game_ids
from baraha.openspiel.games import register
from baraha.openspiel.policies import bot, policy
from baraha.openspiel.turn_based import resample

__all__ = ["bot", "policy", "register", "resample"]

for _game in map(find_game, game_ids()):
    if _game.extensive_form is not None:
        register(_game)
