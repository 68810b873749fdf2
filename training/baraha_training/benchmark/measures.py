"""The ways in which a task can judge a bot: a class for each."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from baraha.arena.scoring import evaluate
from baraha.engine.setup import Setup
from baraha.exact.answers import exploitability
from baraha_training.benchmark.aggregates import Estimate, mean_over_seeds
from baraha_training.benchmark.fingerprints import Source, source_of
from baraha_training.benchmark.records import Terms

_LEAST_EXPLOITABILITY = 1e-6  # so that an equilibrium has a logarithm


@dataclass(frozen=True)
class Measure(ABC):
    """How a bot's value on a task is found, and how values are compared.

    Attributes:
        key: The figure of a match that is the value.
        heading: What a ranking calls it.
        beside: Other figures that a ranking shows, with their headings.
        higher_is_better: Otherwise lower is.
        same_for_every_seed: Whether a fixed bot is judged once, and not on each seed's deals.
        curve_keys: Figures of a learning curve that are this measure, if the curve has one of them.
        style: How a value is printed.
    """

    key: ClassVar[str]
    heading: ClassVar[str]
    beside: ClassVar[Mapping[str, str]] = {}
    higher_is_better: ClassVar[bool]
    same_for_every_seed: ClassVar[bool]
    curve_keys: ClassVar[tuple[str, ...]] = ()
    style: ClassVar[str] = "+z.3f"

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def matches(self) -> dict[str, list[str]]:
        """The matches that judge a bot, each with the fixed bots that it needs. Its value is their mean."""

    @abstractmethod
    def play(self, setup: Setup, bot: Any, others: Sequence[Any], hands: int, seed: int) -> dict[str, float]:
        """One match's figures."""

    def source(self) -> Source:
        """Code of Baraha's that a value depends on, and that may change without changing the game's version."""
        return Source()

    def effort(self) -> int | None:
        """What a match's figures depend on, other than its bots, its table and its hands."""
        return None

    def merit(self, values: Sequence[float]) -> np.ndarray:
        """The values on the scale on which they are compared, where higher is better."""
        return np.asarray(values, float) * (1 if self.higher_is_better else -1)

    def mean(self, values: Sequence[float]) -> Estimate:
        return mean_over_seeds(values)


@dataclass(frozen=True)
class References(Measure):
    """Mean reward in one seat, at a table of each of some fixed bots."""

    opponents: tuple[str, ...]

    key = "reward"
    heading = "Reward"
    higher_is_better = True
    same_for_every_seed = False

    @property
    def title(self) -> str:
        return "Mean reward against the references"

    def matches(self) -> dict[str, list[str]]:
        return {opponent: [opponent] for opponent in self.opponents}

    def play(self, setup: Setup, bot: Any, others: Sequence[Any], hands: int, seed: int) -> dict[str, float]:
        scored = evaluate(setup, [bot, *others], hands=hands, seed=seed).to_dict()
        of_bot = {key: scored["bots"][0][key] for key in ("reward", setup.game.share.key)}
        of_table = {share.key: scored[share.key] for share in setup.game.table_shares}
        return {"hands": scored["hands"], **of_bot, **of_table}


class HeadToHead(References):
    """Reward at a table of one bot."""

    @property
    def title(self) -> str:
        return f"Reward against {self.opponents[0]}"


class Exploitability(Measure):
    """What an exact best response gains. It varies by factors from seed to seed, so it is compared in logarithms."""

    key = "exploitability"
    heading = "Exploitability"
    higher_is_better = False
    same_for_every_seed = True
    curve_keys = ("exploitability",)
    style = ".4f"

    @property
    def title(self) -> str:
        return "Exact exploitability"

    def matches(self) -> dict[str, list[str]]:
        return {self.key: []}

    def play(self, setup: Setup, bot: Any, others: Sequence[Any], hands: int, seed: int) -> dict[str, float]:
        return {self.key: exploitability(setup, bot).exploitability}

    def merit(self, values: Sequence[float]) -> np.ndarray:
        return -np.log(np.maximum(values, _LEAST_EXPLOITABILITY))

    def mean(self, values: Sequence[float]) -> Estimate:
        return mean_over_seeds(np.maximum(values, _LEAST_EXPLOITABILITY).tolist(), geometric=True)


@dataclass(frozen=True)
class Shortfall(Measure):
    """The best responder's gain, less what the bot earns among its own kind.

    The gain alone would reward a bot that never lets a round end, since nobody can do better at its table. The answer
    is exact where there is one, and otherwise it is a lower bound that `find_exploit` reaches in `response_steps`.
    """

    rivals: tuple[str, ...]
    response_steps: int

    key = "shortfall"
    heading = "Shortfall"
    beside: ClassVar[Mapping[str, str]] = {"own_reward": "Value", "gain": "Gain"}
    higher_is_better = False
    same_for_every_seed = True
    curve_keys = ("shortfall", "exploitability")  # A curve has the second alone where the two are equal.

    @property
    def title(self) -> str:
        return "Shortfall"

    def matches(self) -> dict[str, list[str]]:
        return {self.key: list(self.rivals)}

    def play(self, setup: Setup, bot: Any, others: Sequence[Any], hands: int, seed: int) -> dict[str, float]:
        from baraha_training.exploit.finding import find_exploit

        found = find_exploit(
            setup.game,
            bot,
            players=setup.players,
            options=setup.stored_options,
            steps=self.response_steps,
            hands=hands,
            seed=seed,
            rivals=others,
            threads=1,
            device="cpu",
        ).to_dict()
        figures = {key: found[key] for key in ("hands", "shortfall", "gain", "own_reward")}
        return figures | {"exact": found["responder"] == "exact"}

    def source(self) -> Source:
        return source_of(modules=["baraha_training.exploit.finding", "baraha_training.algorithms.ppo"])

    def effort(self) -> int:
        return self.response_steps


def measure_of(terms: Terms) -> Measure:
    measures = {
        "references": References(tuple(terms.references)),
        "head_to_head": HeadToHead((str(terms.against),)),
        "exploitability": Exploitability(),
        "shortfall": Shortfall(tuple(terms.references), terms.response_steps or 0),
    }
    return measures[terms.measure]
