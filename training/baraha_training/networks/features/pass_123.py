"""Features for 1-2-3 Pass. Ranks have no names: each slot is described by what the seat knows of the rank in it."""

from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from baraha.engine.game import Game
from baraha.engine.layout import SATURATED
from baraha.games.pass_123.table import HAND_SIZE, MAX_PLAYERS
from baraha_training.networks.features import Feature, FeatureLayout, Features, Output, columns_of

RANKS = 13
TABLE_SIZES = np.arange(4, MAX_PLAYERS + 1)
# A thermometer code of a counter has a ramp from 0 to 1 between each of these marks and the next.
MARKS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 27, 36, 48, 64, 90, 127])
BINARY_DIGITS = 3
# Every counter is below this, so counters can be the digits of one number to sort by.
COUNTER_BASE = SATURATED + 1

# A feature of four values is of each slot's rank, and is 0 for an unseen card. Ages are in passes, and 0 for never.
# "log" is log(1 + x) / 2. "laps" is min(x / players, 4) / 2.
SLOTS = FeatureLayout(
    Feature("copies", HAND_SIZE * 3, "Whether the hand has at least 1 to 3 seen cards of the rank"),
    Feature("was_passed", HAND_SIZE, "Whether the seat has passed the rank"),
    Feature("was_received", HAND_SIZE, "Whether it has received the rank"),
    Feature("passed_a_lap_ago", HAND_SIZE, "Whether it last passed the rank long enough ago for that card to be back"),
    Feature("just_received", HAND_SIZE, "Whether the rank came with the latest pass"),
    Feature("log_passed", HAND_SIZE, "How often it has passed the rank"),
    Feature("log_received", HAND_SIZE, "How often it has received the rank"),
    Feature("log_passed_age", HAND_SIZE, "How long ago it last passed the rank"),
    Feature("log_received_age", HAND_SIZE, "How long ago it last received the rank"),
    Feature("log_unseen_age", HAND_SIZE, "How long ago each unseen card came; 0 for a seen one"),
    Feature("log_looks", 1, "How many passes it made looking at the cards"),
    Feature("best_set", 2, "Whether it holds at least two, and at least three, of some rank"),
    Feature("laps_passed_age", HAND_SIZE, "How long ago it last passed the rank"),
    Feature("laps_received_age", HAND_SIZE, "How long ago it last received the rank"),
    Feature("laps_passes", 1, "The passes so far"),
    Feature("laps_looks", 1, "Those that it made looking at the cards"),
    Feature("echo_share", 1, "Twice the share of its looks that brought back the rank it had passed a lap before"),
    Feature("log_echoes", 1, "The number of those looks"),
    Feature("ranks_received", 1, "The share of the ranks in play that it has received"),
    Feature("commonest_share", 1, "The share of its looks that brought the rank it has received most often"),
    Feature("players", len(TABLE_SIZES), "Whether there are at least 4 to 13 players"),
    Feature("passes", len(MARKS) - 1, "The passes so far, as a thermometer code"),
    Feature("passes_left", len(MARKS) - 1, "The passes left, as a thermometer code"),
)

# The features of `SLOTS` with the cards in their sorted order, and then these.
SETS = FeatureLayout(
    *SLOTS.features,
    Feature("pass_digits", BINARY_DIGITS, "The lowest binary digits of the passes so far, as -1 and 1"),
    Feature("known_card_due", 1, "Whether the seat saw the card that it passed a lap ago, which may now come back"),
)

_BY_RANK = ("held", "passed", "received", "passed_age", "received_age")


class SortedHand(NamedTuple):
    features: Tensor  # float32 [B, SETS.size]
    place: Tensor  # int64 [B, 4]: for each slot, how many cards sort before its card. Cards that are alike share one.


class PassFeatures(Features[Output]):
    """What both sets of features are made from."""

    needs: ClassVar[tuple[str, ...]] = (
        *("hand_rank", "unseen_age", "players", "passes", "passes_left", "looks", "echoes"),
        *_BY_RANK,
    )

    one_to_three: Tensor
    table_sizes: Tensor
    marks: Tensor

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._columns = {name: columns_of(game.observation, name) for name in self.needs}
        self.add_constant("one_to_three", [1, 2, 3])
        self.add_constant("table_sizes", TABLE_SIZES)
        self.add_constant("marks", MARKS)

    def fields(self, observation: Tensor) -> dict[str, Tensor]:
        """The fields that it needs, as float32."""
        values = observation.float()
        return {name: values[:, columns] for name, columns in self._columns.items()}

    def cards(self, field: dict[str, Tensor]) -> Tensor:
        """[B, 4, 6]: for each slot, its rank's entry in each field that goes by rank, and then its `unseen_age`."""
        by_rank = torch.stack([field[name] for name in _BY_RANK], dim=2)
        by_slot = field["hand_rank"].reshape(-1, HAND_SIZE, RANKS) @ by_rank
        return torch.cat([by_slot, field["unseen_age"][:, :, None]], dim=2)

    def describe(self, field: dict[str, Tensor], cards: Tensor) -> dict[str, Tensor]:
        """The features of `SLOTS` by name, with the cards in the order given."""
        players, looks, echoes = field["players"], field["looks"], field["echoes"]
        held, passed, received, passed_age, received_age, unseen_age = cards.unbind(2)

        def log(counter: Tensor) -> Tensor:
            return counter.log1p() / 2

        def laps(counter: Tensor) -> Tensor:
            return (counter / players).clamp(max=4) / 2

        def thermometer(counter: Tensor) -> Tensor:
            starts, ends = self.marks[:-1], self.marks[1:]
            return ((counter - starts) / (ends - starts)).clamp(0, 1)

        return {
            "copies": (held[:, :, None] >= self.one_to_three).flatten(1),
            "was_passed": passed >= 1,
            "was_received": received >= 1,
            "passed_a_lap_ago": passed_age == players - 1,
            "just_received": received_age == 1,
            "log_passed": log(passed),
            "log_received": log(received),
            "log_passed_age": log(passed_age),
            "log_received_age": log(received_age),
            "log_unseen_age": log(unseen_age),
            "log_looks": log(looks),
            "best_set": field["held"].amax(1, keepdim=True) >= self.one_to_three[1:],
            "laps_passed_age": laps(passed_age),
            "laps_received_age": laps(received_age),
            "laps_passes": laps(field["passes"]),
            "laps_looks": laps(looks),
            "echo_share": 2 * echoes / (looks + 1),
            "log_echoes": log(echoes),
            "ranks_received": field["received"].clamp(max=1).sum(1, keepdim=True) / players,
            "commonest_share": field["received"].amax(1, keepdim=True) / (looks + 1),
            "players": players >= self.table_sizes,
            "passes": thermometer(field["passes"]),
            "passes_left": thermometer(field["passes_left"]),
        }


class SlotFeatures(PassFeatures[Tensor]):
    """`SLOTS` for each decision, as float32 [B, SLOTS.size]."""

    def in_torch(self, observation: Tensor, mask: Tensor) -> Tensor:
        field = self.fields(observation)
        return SLOTS.join(self.describe(field, self.cards(field)))


class SetFeatures(PassFeatures[SortedHand]):
    """`SETS` for each decision, which stay the same when the ranks are given other names.

    Slots are in the order of the ranks' names. Here the largest set comes first, and then the ages decide. Unseen cards
    come last, oldest first. Two cards that tie are alike in every feature, unless their ages have stopped at 127.
    """

    needs = (*PassFeatures.needs, "recent_passes")

    slots: Tensor
    digit_values: Tensor

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.add_constant("slots", np.arange(HAND_SIZE), torch.int64)
        self.add_constant("digit_values", 2 ** np.arange(BINARY_DIGITS))

    def in_torch(self, observation: Tensor, mask: Tensor) -> SortedHand:
        field = self.fields(observation)
        cards = self.cards(field)
        held, _, _, passed_age, received_age, unseen_age = cards.unbind(2)
        key = (held * COUNTER_BASE + received_age) * COUNTER_BASE + passed_age + unseen_age

        # A sort by counting, in which [b, i, j] asks whether slot j comes before slot i.
        is_ahead = key[:, None, :] > key[:, :, None]
        wins_the_tie = (key[:, None, :] == key[:, :, None]) & (self.slots < self.slots[:, None])
        position = (is_ahead | wins_the_tie).sum(2)
        sorted_cards = (position[:, None, :] == self.slots[:, None]).float() @ cards

        features = self.describe(field, sorted_cards)
        features["pass_digits"] = 2 * ((field["passes"] / self.digit_values).floor() % 2) - 1
        features["known_card_due"] = field["recent_passes"].gather(1, field["players"].long() - 2) > 0
        return SortedHand(SETS.join(features), is_ahead.sum(2))
