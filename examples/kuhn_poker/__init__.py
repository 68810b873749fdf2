"""Kuhn poker, as a game from outside the package. In the folder above this one, commands name it `kuhn_poker:GAME`.

Two players each stake a chip and get one of three cards. Each may bet one more chip, and the other then calls or folds.
"""

from collections.abc import Sequence

import numpy as np

import baraha
from baraha.authoring import ExtensiveForm, Game, Options, Rules, Search, Share

from . import rules
from .baselines import BASELINES
from .words import KuhnWords


class ThreeCards(Options):
    def cards(self) -> Sequence[int]:
        return 43, 47, 51  # the jack, queen and king of spades


def _won(rewards: np.ndarray) -> np.ndarray:
    return rewards > 0


def _most_moves(players: int, options: Options) -> int:
    return 3  # check, bet and call


def _most_events(players: int, options: Options) -> int:
    return 7  # two of the deal, three moves and two cards shown


GAME = Game(
    name="kuhn",
    version=0,
    title="Kuhn poker",
    min_players=2,
    max_players=2,
    num_actions=2,
    simultaneous=False,
    table=rules.TABLE,
    observation=rules.OBSERVATION,
    state=rules.STATE,
    rules=Rules(rules.deal, rules.legal, rules.play, rules.reward, rules.observe, rules.reveal),
    words=KuhnWords(),
    share=Share("win_share", "Wins", _won),
    options=ThreeCards,
    yardsticks=BASELINES,
    forfeit_reward=-2,  # as bad as losing a bet that was called
    search=Search(rules.determinize),
    extensive_form=ExtensiveForm(  # for OpenSpiel
        event_kinds=("deal", "dealt", "check", "bet", "fold", "call", "show"),
        most_moves=_most_moves,
        most_events=_most_events,
        zero_sum=True,
        reward_range=(-2, 2),
    ),
)
baraha.register_game(GAME)
