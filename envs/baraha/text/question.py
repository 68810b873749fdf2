"""One decision as a question: its prompt, the reading of each reply, and the count of tries.

The text environment, text bots and TextArena all ask through this class. It is made from one seat's observation, mask
and history alone, so a prompt cannot hold anything that the seat does not know.
"""

from collections.abc import Sequence

import numpy as np

from baraha.adapters.moves import Moves
from baraha.adapters.replies import read_reply
from baraha.arguments import whole_number
from baraha.engine.game import Event
from baraha.engine.setup import Setup, agent_name
from baraha.errors import ActionTextError, quoted

DEFAULT_RETRIES = 2
MOST_RETRIES = 100

_HOW_TO_ANSWER = "You may think first. End your reply with one of the legal moves, in its square brackets."


def check_retries(retries: object) -> int:
    return whole_number("retries", retries, 0, MOST_RETRIES)


def forced_action(mask: np.ndarray) -> int | None:
    """The one legal action, or None if there is a choice."""
    legal = np.flatnonzero(mask)
    return int(legal[0]) if len(legal) == 1 else None


def legal_moves_in_words(setup: Setup, observation: np.ndarray, mask: np.ndarray, faces: Sequence[int]) -> list[str]:
    """The moves as a prompt lists them. They get no numbers, since a number could also be read as a card."""
    moves = [setup.game.words.action(action, observation, faces) for action in np.flatnonzero(mask).tolist()]
    return list(dict.fromkeys(moves))


class Question:
    """What one seat is asked at one moment of a hand.

    Args:
        observation: The seat's int8 [D].
        mask: Its legal actions as int8 [A], or None if it is not to move. The prompt then only tells how things stand.
        history: The events that the seat knows of.
        faces: The real card behind each of the table's card numbers.
        retries: How many more replies the seat gets after its first is refused.

    Attributes:
        refusal: Why the latest reply was refused, or None.
    """

    def __init__(
        self,
        setup: Setup,
        seat: int,
        observation: np.ndarray,
        mask: np.ndarray | None,
        history: Sequence[Event],
        faces: Sequence[int],
        retries: int = 0,
    ) -> None:
        self.seat = seat
        self.refusal: str | None = None
        self._setup = setup
        self._observation = observation
        self._mask = mask
        self._history = history
        self._faces = faces
        self._tries_left = 1 + retries

    @property
    def is_forfeited(self) -> bool:
        """Whether every try has been refused."""
        return self._tries_left == 0

    def prompt(self) -> str:
        """The `introduction`, the events that the seat knows of, and the `request`."""
        events = "\n".join(map(str, self._history))
        return f"{self.introduction()}\n\nSo far:\n{events}\n\n{self.request()}"

    def introduction(self) -> str:
        """The rules and the seat's name. The rules come first, so that a model's cache of them serves every seat."""
        rules = self._setup.game.words.rules(self._setup.players, self._setup.options)
        return f"{rules}\n\nYou are {agent_name(self.seat)}."

    def request(self) -> str:
        """How things stand, the legal moves, why the last reply was refused, and how to answer."""
        parts = [f"Now:\n{self._setup.game.words.situation(self._observation, self._faces, self.seat)}"]
        if self._mask is not None:
            moves = legal_moves_in_words(self._setup, self._observation, self._mask, self._faces)
            parts.append("\n".join(["Your legal moves:", *(f"[{move}]" for move in moves)]))
            if self.refusal is not None:
                tries = "one more try" if self._tries_left == 1 else f"{self._tries_left} more tries"
                parts.append(f"Your last reply was refused: {self.refusal}. You have {tries} before you forfeit.")
            parts.append(_HOW_TO_ANSWER)
        return "\n\n".join(parts)

    def answer(self, reply: str) -> int | None:
        """The legal action that a reply names. Otherwise None: a try is used up, and `refusal` says why."""
        assert self._mask is not None, "only a seat that is to move is asked"
        if (forced := forced_action(self._mask)) is not None:
            return forced  # There is nothing to choose, so there is nothing to get wrong.
        moves = Moves(self._setup.game, self._observation, self._mask, self._faces)
        try:
            action = read_reply(reply, moves)
        except ActionTextError as error:
            self.refusal = str(error).rstrip(".")
        else:
            if self._mask[action]:
                return action
            self.refusal = f"{quoted(moves.words[action])} is not one of the legal moves"
        self._tries_left -= 1
        return None
