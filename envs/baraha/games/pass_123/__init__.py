"""1-2-3 Pass, from the Philippines: collect four of a kind, and do not be the last hand on the pile."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from baraha.engine.capabilities import ExactAnswers, ExtensiveForm, Race, Search
from baraha.engine.game import Game, Rules, Share
from baraha.engine.table import Table
from baraha.games.pass_123 import observation, rules
from baraha.games.pass_123.baselines import BASELINES
from baraha.games.pass_123.determinize import determinize
from baraha.games.pass_123.options import SHORT_ROUNDS, PassOptions
from baraha.games.pass_123.race import loss_probabilities, set_loser, set_time
from baraha.games.pass_123.redeal import redeal
from baraha.games.pass_123.table import MAX_PLAYERS, NUM_ACTIONS, TABLE
from baraha.games.pass_123.text import WordsPass


def _not_safe(rewards: np.ndarray) -> np.ndarray:
    return rewards < 0


def _nobody_safe(rewards: np.ndarray) -> np.ndarray:
    return rewards.max(axis=1) < 0


def _pay_losers(losers: np.ndarray) -> np.ndarray:
    """The others are safe."""
    return np.where(losers, -1.0, 1 / (losers.shape[1] - 1))


def _with_slips(champion: np.ndarray, greedy: np.ndarray, masks: np.ndarray, rate: float) -> np.ndarray:
    """A slip is to stare at the cards, as `greedy` does. A second choice would break up a set, and stall the round."""
    return champion + rate * (greedy - champion)


def _picture(table: Table, faces: Sequence[int]) -> np.ndarray:
    from baraha.games.pass_123.picture import draw  # Pillow is loaded only for those who want pictures.

    return draw(table, faces)


def _most_moves(players: int, options: Any) -> int:
    """The passes and the race."""
    return options.max_passes + 1


def _most_events(players: int, options: Any) -> int:
    """A pass tells a seat of the shout, its card, its gaze and one new card. The rest are of the deal and the end."""
    return 4 * options.max_passes + 5


GAME = Game(
    name="123pass",
    version=0,
    title="1-2-3 Pass",
    min_players=3,
    max_players=MAX_PLAYERS,
    num_actions=NUM_ACTIONS,
    simultaneous=True,
    table=TABLE,
    observation=observation.OBSERVATION,
    state=observation.STATE,
    rules=Rules(rules.deal, rules.legal, rules.play, rules.reward, observation.observe, observation.reveal),
    words=WordsPass(),
    share=Share("loss_share", "Not safe", _not_safe),
    table_shares=(Share("limit_share", "Reached the pass limit", _nobody_safe),),
    pay_losers=_pay_losers,
    options=PassOptions,
    variants=SHORT_ROUNDS,
    yardsticks=BASELINES,
    search=Search(determinize, redeal_hand=redeal),
    extensive_form=ExtensiveForm(
        event_kinds=("deal", "dealt", "shout", "pass", "look", "watch", "see", "limit", "lose"),
        most_moves=_most_moves,
        most_events=_most_events,
        zero_sum=False,
    ),
    exact=ExactAnswers(f"{__name__}.seat_tree"),
    race=Race(set_time, loss_probabilities, set_loser),
    with_slips=_with_slips,
    picture=_picture,
)
