"""One seat's moves in words, and the move that one phrase names. It serves any game, through its `Words`."""

import re
from collections.abc import Sequence

import numpy as np

from baraha.engine.game import Game
from baraha.errors import ActionTextError, BarahaError, quoted

LONGEST_MOVE = 1000  # characters

# A byte-order mark, a zero-width space, and the selectors that phones put after a suit symbol.
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\ufe0e\ufe0f"))
_EDGES = "\"'`*_[].!\u2018\u201c\u201d "
_BULLET = re.compile(r"^[-#>\u2022]+ ")
# What comes before a move and only announces it, as in "So, I think I'll go with ...".
_LEAD_IN = re.compile(
    r"""(?:(?:
        ok|okay|alright|sure|well|so|then|now|therefore|thus|hence|hmm|finally|please|let's|let\ me|i\ think
        |i(?:'ll|'m|'d|\ am|\ will|\ shall|\ would|\ should|\ must)?
        |(?:going|like|want|have|choose|decide|decided)\ to
        |choose|select|pick(?!\ up)|go\ with|go\ for|going\ with
        |(?:(?:my|the)\ )?(?:(?:final|best|chosen)\ )?(?:answer|move|action|choice|decision)(?:\ is|(?=\**:))
    )(?:[\s,:*]+|$))*""",
    re.VERBOSE,
)
# A reason counts as one only if it is a single clause. After a comma the writer may have changed their mind.
_TAIL = re.compile(r"(?:(?:^|,? )(?:because [^.,;:!?]*|please|now))?$")


def fold(text: str) -> str:
    """The text in lower case, without the spacing, quotes, bullets and full stop that a writer may add."""
    text = text.translate(_INVISIBLE).lower().replace("\u2019", "'")
    return _BULLET.sub("", " ".join(text.split())).strip(_EDGES)


def without_lead_in(text: str) -> str:
    """A folded text without the words that only announce a move or give its reason."""
    text = _LEAD_IN.sub("", text, count=1)
    return _TAIL.sub("", text, count=1).strip(_EDGES)


class Moves:
    """The moves of the seat that has one observation.

    Attributes:
        words: Each action of the game in words, legal or not.
    """

    def __init__(self, game: Game, observation: np.ndarray, mask: np.ndarray | None, faces: Sequence[int]) -> None:
        self._game = game
        self._observation = observation
        self._mask = mask
        self._faces = faces
        self.words = [game.words.action(action, observation, faces) for action in range(game.num_actions)]
        self._folded = [fold(words) for words in self.words]

    def read(self, phrase: str) -> int:
        """The one action that a phrase names. It may be illegal. Raises `ActionTextError` with the reason if not."""
        actions = self._meanings(phrase)
        if self._mask is not None:
            actions = [action for action in actions if self._mask[action]] or actions
        different = dict.fromkeys(self.words[action] for action in actions)
        if len(different) > 1:
            raise ActionTextError(f"{quoted(phrase)} could be {' or '.join(map(repr, different))}; say which")
        return min(actions)

    def _meanings(self, phrase: str) -> Sequence[int]:
        if len(phrase) > LONGEST_MOVE:
            raise ActionTextError(f"{quoted(phrase)} is not an action: a move has at most {LONGEST_MOVE:,} characters")
        folded = fold(phrase)
        bare = without_lead_in(folded)
        for text in (folded, bare):
            if exact := [action for action, words in enumerate(self._folded) if words == text]:
                return exact
        try:
            actions = self._game.words.parse(bare, self._observation, self._faces) if bare else ()
        except BarahaError as error:
            raise ActionTextError(f"{quoted(phrase)} is not an action: {error}") from None
        if not actions:
            raise ActionTextError(f"{quoted(phrase)} is not an action: it names none of the moves")
        return actions
