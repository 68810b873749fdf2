"""The keywords of 1-2-3 Pass."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from baraha.arguments import real_number, true_or_false, whole_number
from baraha.cards import parse_ranks, rank_of
from baraha.engine.game import Options
from baraha.errors import BarahaError

MOST_PASSES = 10_000
PASSES_PER_PLAYER = 10
# Few enough passes for exact answers.
SHORT_ROUNDS: dict[str, dict[str, Any]] = {"123pass-small": {"max_passes": 4}, "123pass-large": {"max_passes": 5}}


@dataclass(frozen=True)
class PassOptions(Options):
    attention: bool = True
    max_passes: int | None = None
    ranks: Any = None
    watching_median: float = 0.3
    looking_median: float = 0.5
    reaction_sigma: float = 0.3

    cosmetic = ("ranks",)

    def checked(self, players: int) -> "PassOptions":
        max_passes = PASSES_PER_PLAYER * players if self.max_passes is None else self.max_passes
        return PassOptions(
            attention=true_or_false("attention", self.attention),
            max_passes=whole_number("max_passes", max_passes, 1, MOST_PASSES),
            ranks=_read_ranks(range(1, players + 1) if self.ranks is None else self.ranks, players),
            watching_median=real_number("watching_median", self.watching_median, 0.001, 1000),
            looking_median=real_number("looking_median", self.looking_median, 0.001, 1000),
            reaction_sigma=real_number("reaction_sigma", self.reaction_sigma, 0, 10),
        )

    def table_fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "ranks"}

    def cards(self) -> Sequence[int]:
        return _cards_of(self.ranks)

    def cards_for_deck(self, deck: Sequence[int]) -> Sequence[int]:
        """Any ranks will do, so take those that the deck has most of."""
        commonest = [rank for rank, _ in Counter(map(rank_of, deck)).most_common()]
        return _cards_of(list(dict.fromkeys([*commonest, *self.ranks]))[: len(self.ranks)])


def _cards_of(ranks: Iterable[int]) -> list[int]:
    return [4 * (rank - 1) + suit for rank in sorted(ranks) for suit in range(4)]


def _read_ranks(given: object, players: int) -> tuple[int, ...]:
    if len(ranks := parse_ranks(given)) != players:
        raise BarahaError(f"ranks must name {players} different ranks, one for each player, not {list(ranks)}")
    return ranks
