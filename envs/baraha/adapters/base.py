"""What environments offer whichever library's interface they wear: words, fields, pictures, copies and forfeits."""

import copy
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from baraha.arguments import one_of, seed_or_random
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.engine.tables import Tables
from baraha.errors import ActionTextError, BarahaError, WrongTypeError, quoted, warn

T = TypeVar("T")
RENDER_MODES = ("ansi", "human", "rgb_array")
_LONGEST_ANSWER = 1000


class Describing:
    """Observations, states and actions in words and in named fields."""

    _setup: Setup

    def describe_rules(self) -> str:
        """The rules at this table and how to answer, as text for a reader such as a language model."""
        return self._setup.game.words.rules(self._setup.players, self._setup.options)

    def describe_observation(self, observation: Any) -> str:
        """What one observation says, in words. It may be the flat array or PettingZoo's dict."""
        return self._in_words(self._setup.game.words.observation, observation)

    def describe_action(self, action: Any, observation: Any) -> str:
        """What an action, legal or not, would do for the seat that has this observation."""
        number, words = self._setup.read_action(action), self._setup.game.words
        return self._in_words(lambda values, faces: words.action(number, values, faces), observation)

    def parse_action(self, text: str, observation: Any) -> int:
        """The action that a text names for the seat that has this observation: the inverse of `describe_action`.

        It also reads typed cards, such as "7s 4h", in any letter case. It raises `BarahaError` if the text names no
        action, or more than one. The action may be illegal.
        """
        if not isinstance(text, str) or len(text) > _LONGEST_ANSWER:
            raise ActionTextError(f"an action is a short text such as describe_action gives, not {quoted(text)}")
        game, typed = self._setup.game, _plain(text)

        def meanings(values: np.ndarray, faces: Sequence[int]) -> dict[int, str]:
            told = [game.words.action(action, values, faces) for action in range(game.num_actions)]
            try:
                exact = [action for action, words in enumerate(told) if _plain(words) == typed]
                return {action: told[action] for action in exact or game.words.parse(typed, values, faces)}
            except BarahaError as error:
                raise ActionTextError(f"{quoted(text)} is no action: {error}") from None

        found = self._in_words(meanings, observation)
        if not found:
            raise ActionTextError(f"{quoted(text)} is no action; word it as describe_action does")
        if isinstance(observation, Mapping) and "action_mask" in observation:
            found = {action: words for action, words in found.items() if observation["action_mask"][action]} or found
        if len(set(found.values())) > 1:
            raise ActionTextError(f"{quoted(text)} could be {' or '.join(map(repr, found.values()))}; say which")
        return min(found)

    def split_observation(self, observation: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one observation or any batch of them, flat or in PettingZoo's dict."""
        return self._setup.game.observation.split(_flat(observation))

    def split_state(self, state: Any) -> dict[str, np.ndarray]:
        """A copy of each field by name, from one result of `state()` or any batch of them."""
        return self._setup.game.state.split(_numbers("a state", state))

    @property
    def _faces(self) -> Sequence[int]:
        return self._setup.faces

    def _in_words(self, tell: Callable[[np.ndarray, Sequence[int]], T], observation: Any) -> T:
        game, values = self._setup.game, _flat(observation)
        if values.shape != (game.observation.size,):
            raise BarahaError(
                f"one observation of {game.name} has shape ({game.observation.size},), not {values.shape}"
            )
        foreign = BarahaError(f"these values are not an observation of {game.name} with {self._setup.players} players")
        if not ((values >= 0) & (values <= self._setup.high(game.observation)) & (values == values.round())).all():
            raise foreign
        try:
            return tell(values.astype(np.int8), self._faces)
        except ActionTextError:
            raise
        except (IndexError, ValueError) as error:  # Each value is in range, but they do not fit together.
            raise foreign from error


class OnIllegal:
    """What an environment does about an action that is in range but masked."""

    def __init__(self, choice: str) -> None:
        self.forfeits = one_of("on_illegal", choice, ("forfeit", "raise")) == "forfeit"
        self._warned = False

    def refuse_or_warn(self, tables: Tables, row: int, seat: int, action: int, who: str | None = None) -> None:
        if not self.forfeits:
            raise tables.illegal_action(row, seat, action, who)
        if not self._warned:
            fault = tables.illegal_action(row, seat, action, who)
            warn(f"{fault}. Such hands are forfeited; on_illegal='raise' stops instead.")
            self._warned = True


class Environment(Describing):
    def __init__(self, setup: Setup, render_mode: str | None) -> None:
        self.render_mode = None if render_mode is None else one_of("render_mode", render_mode, RENDER_MODES)
        self.metadata: dict[str, Any] = {"name": setup.game.id, "render_modes": list(RENDER_MODES), "render_fps": 2}
        self._setup = setup

    def copy(self) -> Self:
        """An independent copy that goes on exactly as this one would, later deals included."""
        return copy.deepcopy(self)

    def _frame(self, tables: Tables, row: int) -> Any:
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
        chance = np.random.default_rng(seed_or_random(seed))
        hand = self._hand.redealt(seat, chance)
        return copy.deepcopy(self, {id(self._hand): hand, id(self._hand.tables): hand.tables}), chance

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        if options is not None and not isinstance(options, Mapping):
            raise WrongTypeError(
                f"options must be a dict such as {{'deck': [...], 'dealer': 0}}, not {quoted(options)}"
            )
        self._hand.deal(seed, (options or {}).get("deck"), (options or {}).get("dealer"))
        self._show_to_human()

    def _show_to_human(self) -> None:
        if self.render_mode == "human":
            self.render()


def _plain(text: str) -> str:
    """Without the case, spacing, quotes and full stop that a writer may add."""
    return " ".join(text.lower().split()).strip("\ufeff\"'`*. ")


def _flat(observation: Any) -> np.ndarray:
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
