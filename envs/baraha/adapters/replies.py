"""Finding the final answer in a reply that may also hold reasoning, as language models write them.

Reasoning mentions moves that the writer does not choose. So a move counts only where the reply marks it or closes with
it, and a reply that leaves two moves standing is refused.
"""

import contextlib
import re
from dataclasses import dataclass

from baraha.adapters.moves import Moves, fold, without_lead_in
from baraha.errors import ActionTextError, quoted

READ_FROM_END = 10_000  # characters; a final answer is never further from the end
_MOST_NESTED = 4  # wrappings inside one another
_MOST_MARKS = 40  # the last ones; this bounds the work on a reply that is all brackets

_REASONING_STARTS = re.compile(r"<(?:think|thinking|reasoning)>", re.IGNORECASE)
_REASONING_ENDS = re.compile(r"</(?:think|thinking|reasoning)>", re.IGNORECASE)

# Typesetting, and the plain text that it stands for. The order matters: `\text{...}` may hold any of those before it.
_TYPESETTING = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"\\clubsuit", "♣"),
        (r"\\diamondsuit", "♦"),
        (r"\\heartsuit", "♥"),
        (r"\\spadesuit", "♠"),
        (r"\\[ ,;]|\\quad|~", " "),
        (r"\$|\\[\[\]()]|```(?:\w*\n)?|<\|\w+\|>", ""),  # mathematics, code fences, a model's end-of-text token
        (r"\\(?:text|textbf|texttt|mathrm|mathbf)\{([^{}]*)\}", r"\1"),
    )
]

# Each of these has one group, the content. The first four say outright that it is the answer; brackets do not.
_MARK = re.compile(
    r"""
      \\boxed\s*\{(?P<boxed>(?:[^{}]|\{[^{}]*\})*)\}
    | <(?:answer|move|action)>(?P<tagged>[^<]*)</(?:answer|move|action)>
    | \{[^{}]*?"(?:final_answer|answer|move|action)"\s*:\s*"(?P<json>[^"]*)"[^{}]*\}
    | (?:final\ (?:answer|move)|(?:^|(?<=[.!]\ ))[*\#\ ]{0,6}(?:my\ )?answer)(?:\ is[*:]*|\**:)[*\s]*
      (?P<labelled>[^\n]+?)(?=[.!](?:\s|$)|$)
    | \[(?P<bracketed>[^\[\]]*)\]
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_EMPHASIS = re.compile(r'\*\*(?P<bold>[^*\n]+)\*\*|`(?P<code>[^`\n]+)`|"(?P<quoted>[^"\n]+)"')
_SENTENCE_END = re.compile(r"(?<=\S[.!?])\s+|\n\s*")
_ONLY_PUNCTUATION = re.compile(r"[^\w?]*")
_LIST_JOINT = re.compile(r"\W*(?:(?:or|and|then|maybe|vs|\d+)\W+)*", re.IGNORECASE)
# Words just before a move that speak against it, as in "I don't want to play [...]" and "better than [...]".
_AGAINST = re.compile(
    r"""(?:\b(?:not|never|cannot|avoid|avoiding|than|instead\ of|over|or|vs|except|anything\ but
        |reject|rule\ out|if|(?:bad|poor|weak|wrong|worst)\ (?:move|choice|option|idea)\ (?:is|would\ be))|n['\u2019]t)
    (?:\ (?:i|think|want|to|will|would|should|going|go|with|choose|pick|play|playing|make|do|the|move))*[\s*:]*$""",
    re.IGNORECASE | re.VERBOSE,
)
# Words after a move that take it back, as in "[...] Actually, the queen is better."
_SECOND_THOUGHT = re.compile(
    r"""(?:^|[.!?]\s|\n)[\s*_]{0,8}(?:(?:but|oh|hmm)\W{1,4})?
    (?:no[,.!]|(?:actually|wait|instead(?!\ of)|oops|correction|scratch\ that
    |on\ (?:second\ thoughts?|reflection))\b)""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class _Mark:
    """A part of a reply that is set off, as `[...]` and `\\boxed{...}` are.

    Attributes:
        content: What is inside.
        explicit: The wrapping says that this is the answer.
        reply, start, end: It is `reply[start:end]`, wrapping included.
    """

    content: str
    explicit: bool
    reply: str
    start: int
    end: int

    @property
    def after(self) -> str:
        return self.reply[self.end :]

    @property
    def lead(self) -> str:
        """The words of its sentence that come before it."""
        return _SENTENCE_END.split(self.reply[: self.start])[-1]

    @property
    def ends_reply(self) -> bool:
        return bool(_ONLY_PUNCTUATION.fullmatch(self.after))

    @property
    def is_declared(self) -> bool:
        """Whether it is given as an answer: explicitly, or as a sentence of its own, such as "I choose [...]"."""
        sentence_end = _SENTENCE_END.search(self.reply, self.end)
        tail = self.reply[self.end : sentence_end.start() if sentence_end else None]
        return self.explicit or not (without_lead_in(fold(self.lead)) or without_lead_in(fold(tail)))


def read_reply(reply: str, moves: Moves) -> int:
    """The action that a reply settles on. It may be illegal. Raises `ActionTextError` with the reason if there is none.

    In order, the answer is:
    1. the whole reply, if that is a move;
    2. the marked move that ends the reply;
    3. the move that the reply declares, or its closing sentence, if nothing after that names another.
    """
    text = _REASONING_ENDS.split(reply)[-1]
    if _REASONING_STARTS.search(text):
        raise ActionTextError("the reply ends inside its reasoning, before any move")
    text = text[-READ_FROM_END:].replace("\r\n", "\n")
    if fold(text) in map(fold, moves.words):  # A game's own wording may hold any sign.
        return moves.read(text)
    for pattern, plain in _TYPESETTING:
        text = pattern.sub(plain, text)
    return _Reader(moves).read(text, _MOST_NESTED)


class _Reader:
    def __init__(self, moves: Moves) -> None:
        self._moves = moves

    def read(self, text: str, depth: int) -> int:
        """The answer in a text, inside at most `depth` wrappings."""
        text = text.strip()
        marks = self._find_marks(text) if depth else []
        if not marks:
            return self._read_unmarked(text)

        actions = [self._try_mark(mark, depth) for mark in marks]
        last = marks[-1]
        if last.ends_reply and (last.is_declared or self._has_verb(last.content, actions[-1])):
            self._check_ending(marks, actions)
            return self.read(last.content, depth - 1)

        declared = [place for place, mark in enumerate(marks) if mark.is_declared]
        if not declared:
            with contextlib.suppress(ActionTextError):
                return self._read_closing_sentence(text)  # such as "I raise with [7s] and [4h]"
            if last.ends_reply:
                self.read(last.content, depth - 1)  # If this fails, its reason is the one that helps.
            raise ActionTextError("the reply mentions moves but does not choose one; end it with the move alone")
        final = marks[declared[-1]]
        self._check_not_against(final)
        action = self.read(final.content, depth - 1)
        # An explicit answer replaces what came before it. A move on a line of its own may be one of several options.
        rivals = actions[declared[-1] if final.explicit else declared[0] :]
        is_cut_off = "[" in last.after  # in the middle of another move
        if None in actions[declared[-1] :] or is_cut_off or _SECOND_THOUGHT.search(final.after):
            raise ActionTextError("the reply goes on after its move; end it with the move")
        self._check_agree(action, *rivals, self._try_closing_sentence(final.after))
        return action

    def _find_marks(self, text: str) -> list[_Mark]:
        """The marks, in order. Bold type, code and quotes have other uses, so they count only round a whole move."""
        found = list(_MARK.finditer(text))[-_MOST_MARKS:]
        if not found:
            emphasised = list(_EMPHASIS.finditer(text))[-_MOST_MARKS:]
            found = [match for match in emphasised if self._try_phrase(_content(match)) is not None]
        explicit = ("boxed", "tagged", "json", "labelled")
        return [_Mark(_content(match), match.lastgroup in explicit, text, *match.span()) for match in found]

    def _read_unmarked(self, text: str) -> int:
        try:
            # Lines become sentences, so that two options on two lines are not read as one play of both.
            return self._moves.read(". ".join(line.rstrip(". ") for line in text.splitlines() if fold(line)))
        except ActionTextError:
            if len(_sentences(text)) < 2:
                raise
        return self._read_closing_sentence(text)

    def _read_closing_sentence(self, text: str) -> int:
        *earlier, closing = _sentences(text) or [""]
        try:
            action = self._moves.read(closing)
        except ActionTextError as error:
            raise ActionTextError(f"the reply does not end with a move; {error}") from None
        if earlier:
            if not self._has_verb(closing, action) and without_lead_in(fold(closing)) == fold(closing):
                raise ActionTextError(f"{quoted(closing)} may be part of the reasoning; end with the move in brackets")
            self._check_agree(self._try_phrase(earlier[-1]), action)  # or it is the last line of a list
        return action

    def _has_verb(self, phrase: str, action: int | None) -> bool:
        """Whether a phrase has the first word of its move, such as "raise". Bare cards may only describe a hand."""
        return action is not None and fold(self._moves.words[action]).split()[0] in re.findall(r"\w+", fold(phrase))

    def _check_ending(self, marks: list[_Mark], actions: list[int | None]) -> None:
        """Refuse a closing mark that the reply speaks against, lists among others, or mentions after its answer."""
        *earlier, last = marks
        self._check_not_against(last)
        if earlier and _LIST_JOINT.fullmatch(last.reply[earlier[-1].end : last.start]):
            self._check_agree(*actions[-2:])
        declared = {action for mark, action in zip(earlier, actions, strict=False) if mark.is_declared} - {None}
        if not last.is_declared and len(declared) == 1:
            self._check_agree(*declared, actions[-1])

    def _check_not_against(self, mark: _Mark) -> None:
        if _AGAINST.search(mark.lead):
            raise ActionTextError(f"it is unclear whether the reply chooses {quoted(mark.content)}; end with one move")

    def _check_agree(self, *actions: int | None) -> None:
        different = dict.fromkeys(self._moves.words[action] for action in actions if action is not None)
        if len(different) > 1:
            raise ActionTextError(f"the reply could be {' or '.join(map(repr, different))}; end it with one move")

    def _try_phrase(self, phrase: str) -> int | None:
        try:
            return self._moves.read(phrase)
        except ActionTextError:
            return None

    def _try_mark(self, mark: _Mark, depth: int) -> int | None:
        try:
            return self.read(mark.content, depth - 1)
        except ActionTextError:
            return None

    def _try_closing_sentence(self, text: str) -> int | None:
        return self._try_phrase((_sentences(text) or [""])[-1])


def _content(match: re.Match[str]) -> str:
    return match[match.lastgroup or 0]


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if fold(sentence)]
