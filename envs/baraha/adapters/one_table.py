"""What every environment of a single table offers, whichever library's interface it wears."""

import copy
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from baraha.engine.checks import one_of, seed_or_random
from baraha.engine.describing import Describing
from baraha.engine.hand import Hand
from baraha.engine.illegal import OnIllegal
from baraha.engine.setup import Setup
from baraha.errors import WrongTypeError

RENDER_MODES = ("ansi", "human", "rgb_array")


class OneTable(Describing):
    def __init__(self, setup: Setup, render_mode: str | None, on_illegal: str) -> None:
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self.metadata: dict[str, Any] = {"name": setup.game.id, "render_modes": list(RENDER_MODES), "render_fps": 2}
        self._on_illegal = OnIllegal(on_illegal)
        self._setup = setup
        self._hand = Hand(setup)

    def state(self) -> np.ndarray:
        """The full-information view, for centralised critics."""
        return self._hand.state()

    def render(self) -> Any:
        """The whole table, every card shown: text for "ansi", printed for "human", a picture for "rgb_array"."""
        if self.render_mode is None:
            warnings.warn("render() does nothing, because the environment was made with no render_mode", stacklevel=2)
            return None
        if self.render_mode == "ansi":
            return self._hand.text()
        if self.render_mode == "rgb_array":
            return self._picture()
        print(self._hand.text(), end="\n\n")
        return None

    def close(self) -> None:
        """There is nothing to release."""

    def copy(self) -> Self:
        """An independent copy that goes on exactly as this one would, later deals included."""
        return copy.deepcopy(self)

    @property
    def _faces(self) -> Sequence[int]:
        return self._hand.faces

    def _describe_action(self, action: Any, seat: int) -> str:
        return Describing.describe_action(self, action, self._hand.observe(seat)[0])

    def _redealt(self, seat: int, seed: int | None) -> Self:
        chance = np.random.default_rng(seed_or_random(seed))
        hand = self._hand.redealt(seat, chance)
        table = copy.deepcopy(self, {id(self._hand): hand})
        table._choose_afresh(seat, chance)
        return table

    def _choose_afresh(self, seat: int, chance: np.random.Generator) -> None:
        """In a redealt copy, replace any choice that a seat other than this one has made and not yet played."""

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if options is not None and not isinstance(options, Mapping):
            raise WrongTypeError(f"options must be a dict such as {{'deck': [...], 'dealer': 0}}, not {options!r}")
        self._hand.deal(seed, (options or {}).get("deck"), (options or {}).get("dealer"))
        self._show_to_human()

    def _picture(self) -> np.ndarray:
        hand, draw = self._hand, self._setup.game.picture
        hand.require_deal()
        if draw is not None:
            return draw(hand.table, hand.faces)
        from baraha.drawing.scene import picture_of_words  # Pillow is loaded only for those who want pictures.

        return picture_of_words(hand.text())

    def _show_to_human(self) -> None:
        if self.render_mode == "human":
            self.render()

    def _refuse_or_forfeit(self, offences: Sequence[tuple[int, int]]) -> None:
        """Follow `on_illegal` for each seat and its illegal action."""
        if self._on_illegal.has_to_tell:
            self._on_illegal.refuse_or_warn(self._hand.illegal_action(*offences[0]), stacklevel=3)
        self._hand.forfeit(seat for seat, _ in offences)
