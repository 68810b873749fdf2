"""What environments offer whichever library's interface they wear: words, fields, pictures, copies and forfeits."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from baraha.adapters.moves import Moves
from baraha.adapters.replies import read_reply
from baraha.arguments import one_of, seed_or_random
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import ActionTextError, BarahaError, WrongTypeError, quoted, warn

RENDER_MODES = ("ansi", "human", "rgb_array")


class Describing:
    """Observations, states and actions in words and in named fields."""

    _setup: Setup

    def describe_rules(self) -> str:
        """The rules at this table and how to answer, as text for a reader such as a language model."""
        words, options = self._setup.game.words, self._setup.options
        return f"{words.rules(self._setup.players, options)}\n{words.how_to_answer(options)}".strip()

    def describe_observation(self, observation: Any) -> str:
        """What one observation says, in words. It may be the flat array or PettingZoo's dict."""
        with self._checked(observation) as values:
            return self._setup.game.words.observation(values, self._faces)

    def describe_action(self, action: Any, observation: Any) -> str:
        """What an action, legal or not, would do for the seat that has this observation."""
        number = self._setup.read_action(action)
        with self._checked(observation) as values:
            return self._setup.game.words.action(number, values, self._faces)

    def parse_action(self, text: str, observation: Any) -> int:
        """The action that a text names for the seat that has this observation: the inverse of `describe_action`.

        It also reads typed cards such as "7s 4h", plain sentences, and a reply that ends with its move after any
        reasoning. It raises `BarahaError` with the reason if the text names no action, or could name more than one.
        The action may be illegal.
        """
        if not isinstance(text, str):
            raise ActionTextError(f"an action is a text such as describe_action gives, not {quoted(text)}")
        mask = observation.get("action_mask") if isinstance(observation, Mapping) else None
        with self._checked(observation) as values:
            return read_reply(text, Moves(self._setup.game, values, mask, self._faces))

    def split_observation(self, observation: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one observation or any batch of them, flat or in PettingZoo's dict."""
        return self._setup.game.observation.split(_flat(observation))

    def split_state(self, state: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one result of `state()` or any batch of them."""
        return self._setup.game.state.split(_numbers("a state", state))

    @property
    def _faces(self) -> Sequence[int]:
        """The real card behind each of the table's card numbers."""
        return self._setup.faces

    @contextmanager
    def _checked(self, observation: Any) -> Iterator[np.ndarray]:
        """A user's observation as int8 [D], to be put into words inside the block."""
        game, values = self._setup.game, _flat(observation)
        if values.shape != (game.observation.size,):
            raise BarahaError(
                f"one observation of {game.name} has shape ({game.observation.size},), not {values.shape}"
            )
        foreign = BarahaError(f"these values are not an observation of {game.name} with {self._setup.players} players")
        in_range = (values >= 0) & (values <= self._setup.high(game.observation))
        if not (in_range & (values == values.round())).all():
            raise foreign
        try:
            yield values.astype(np.int8)
        except BarahaError:
            raise
        except (IndexError, ValueError) as error:  # Each value is in range, but they do not fit together.
            raise foreign from error


class OnIllegal:
    """What an environment does about an action that is in range but masked."""

    def __init__(self, choice: str) -> None:
        self.forfeits = one_of("on_illegal", choice, ("forfeit", "raise")) == "forfeit"
        self._warned = False

    def refuse_or_warn(self, tables: Tables, row: int, seat: int, action: int, who: str | None = None) -> None:
        """Raise, unless such actions forfeit the hand. Then warn, the first time."""
        if not self.forfeits:
            raise tables.illegal_action(row, seat, action, who)
        if not self._warned:
            fault = tables.illegal_action(row, seat, action, who)
            warn(f"{fault}. Such hands are forfeited; on_illegal='raise' stops instead.")
            self._warned = True


class Environment(Describing):
    """What every environment has, at one table or at many: words, rendering and copies."""

    def __init__(self, setup: Setup, render_mode: str | None) -> None:
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self.metadata: dict[str, Any] = {"name": setup.game.id, "render_modes": list(RENDER_MODES), "render_fps": 2}
        self._setup = setup

    @property
    def table_setup(self) -> Setup:
        """The game, the number of players and the options, for an exporter to record."""
        return self._setup

    def copy(self) -> Self:
        """An independent copy that goes on exactly as this one would, later deals included."""
        return copy.deepcopy(self)

    def _frame(self, tables: Tables, row: int) -> Any:
        """Render one table in this environment's `render_mode`."""
        if self.render_mode is None:
            warn("render() does nothing, because the environment was made with no render_mode")
            return None
        if one_of("render_mode", self.render_mode, RENDER_MODES) == "human":
            print(tables.text(row), end="\n\n")
            return None
        if self.render_mode == "ansi":
            return tables.text(row)
        from baraha.drawing.scene import picture_of_words  # Pillow is loaded only for those who want pictures.

        picture = tables.picture(row)
        return picture_of_words(tables.text(row)) if picture is None else picture


class OneTable(Environment):
    """An environment that plays one `Hand` at a time, and keeps its history."""

    def __init__(self, setup: Setup, render_mode: str | None, on_illegal: str) -> None:
        super().__init__(setup, render_mode)
        self._on_illegal = OnIllegal(on_illegal)
        self._hand = Hand(setup)

    def state(self) -> np.ndarray:
        """The full-information view as int8 [S], for centralised critics."""
        self._hand.require_deal()
        return self._hand.tables.states()[0]

    def render(self) -> Any:
        """The whole table, every card shown: text for "ansi", printed for "human", a picture for "rgb_array"."""
        if self.render_mode is not None:
            self._hand.require_deal()
        return self._frame(self._hand.tables, 0)

    def close(self) -> None:
        """There is nothing to release."""

    @property
    def _faces(self) -> Sequence[int]:
        return self._hand.faces

    def _redealt(self, seat: int, seed: int | None) -> tuple[Self, np.random.Generator]:
        """A copy with all that the seat cannot know drawn afresh, and the generator for anything else to draw."""
        generator = np.random.default_rng(seed_or_random(seed))
        hand = self._hand.redealt(seat, generator)
        # A deep copy takes what its memo holds in place of copying, so every reference leads to the new hand.
        memo = {id(self._hand): hand, id(self._hand.tables): hand.tables}
        return copy.deepcopy(self, memo), generator

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        fixed = self._setup.read_deal(options)
        self._hand.deal_key(self._hand.next_key(seed), fixed.dealer, fixed.deck)
        self._show_to_human()

    def _show_to_human(self) -> None:
        if self.render_mode == "human":
            self.render()


def _flat(observation: Any) -> np.ndarray:
    """The array of an observation that may be PettingZoo's dict."""
    if isinstance(observation, Mapping):
        if "observation" not in observation:
            raise BarahaError(f"expected a dict with the key 'observation', not one with {list(observation)}")
        observation = observation["observation"]
    return _numbers("an observation", observation)


def _numbers(name: str, given: Any) -> np.ndarray:
    try:
        values = np.array(given)  # A copy, since a scalar field is split off as a view.
    except ValueError:  # Rows of unequal lengths, such as the whole result of a reset.
        values = np.asarray(None)
    if values.dtype.kind not in "iuf":
        raise WrongTypeError(f"{name} must be an array of numbers, not this {type(given).__name__}")
    return values
