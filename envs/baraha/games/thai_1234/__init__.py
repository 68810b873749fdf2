"""1234, from Thailand: raise the count by 1 to 4, pass, or drop out."""

from collections.abc import Sequence

import numpy as np

from baraha.engine.capabilities import ExactAnswers, ExtensiveForm, Search
from baraha.engine.game import Game, Rules, Share
from baraha.engine.table import Table
from baraha.games.thai_1234 import observation, rules
from baraha.games.thai_1234.baselines import BASELINES
from baraha.games.thai_1234.determinize import determinize, take_back
from baraha.games.thai_1234.options import SHORT_DECKS, Deck
from baraha.games.thai_1234.plays import NUM_ACTIONS
from baraha.games.thai_1234.redeal import redeal
from baraha.games.thai_1234.slips import with_slips
from baraha.games.thai_1234.table import MAX_PLAYERS, TABLE
from baraha.games.thai_1234.text import Words1234


def _win_share(rewards: np.ndarray) -> np.ndarray:
    winners = rewards == rewards.max(axis=1, keepdims=True)
    return winners / winners.sum(axis=1, keepdims=True)


def _pay_losers(losers: np.ndarray) -> np.ndarray:
    """The others share the win."""
    players = losers.shape[1]
    shares = ~losers / np.maximum(1, (~losers).sum(axis=1, keepdims=True))
    return (players * shares - 1) / (players - 1)


def _picture(table: Table, faces: Sequence[int]) -> np.ndarray:
    from baraha.games.thai_1234.picture import draw  # Pillow is loaded only for those who want pictures.

    return draw(table, faces)


def _most_moves(players: int, options: Deck) -> int:
    """A turn is a play and a draw, and uses up at least one card. Each seat may also drop."""
    return 2 * len(options.cards()) + players


def _most_events(players: int, options: Deck) -> int:
    """Three for a turn, three for a seat (its drop, its shown hand and its win), and three for the deal."""
    return 3 * len(options.cards()) + 3 * players + 3


GAME = Game(
    name="1234",
    version=0,
    title="1234",
    min_players=2,
    max_players=MAX_PLAYERS,
    num_actions=NUM_ACTIONS,
    simultaneous=False,
    table=TABLE,
    observation=observation.OBSERVATION,
    state=observation.STATE,
    rules=Rules(rules.deal, rules.legal, rules.play, rules.reward, observation.observe, observation.reveal),
    words=Words1234(),
    share=Share("win_share", "Wins", _win_share),
    pay_losers=_pay_losers,
    zero_sum=True,
    options=Deck,
    variants=SHORT_DECKS,
    yardsticks=BASELINES,
    search=Search(determinize, take_back=take_back, redeal_hand=redeal),
    extensive_form=ExtensiveForm(
        event_kinds=("deal", "dealt", "turn_up", "raise", "pass", "drop", "draw", "drawn", "show", "win"),
        most_moves=_most_moves,
        most_events=_most_events,
        zero_sum=True,
    ),
    exact=ExactAnswers(f"{__name__}.public_tree", observes_history=True),
    with_slips=with_slips,
    picture=_picture,
)
