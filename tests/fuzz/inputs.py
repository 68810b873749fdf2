"""Odd values, valid inputs with a few things changed, and what every parser owes them."""

import copy
import json
from contextlib import contextmanager

from hypothesis import strategies as st

from baraha.errors import BarahaError

# No text that is made up holds a separator, so none names a file outside the scratch folder.
ODD_TEXTS = [
    "",
    " ",
    "\0",
    "~",
    "~no such user",
    "~\0",
    ".",
    "..",
    "x" * 300,
    "os:getcwd",
    "\ud800",
    "\x1b[2J",
    "[bold]",
]
ODD_TEXTS += ["٣", "²", "๗", "ไพ่", "-1", "1e999", "nan", "true", "null", "{", "9" * 5000]
texts = st.sampled_from(ODD_TEXTS) | st.text(st.characters(exclude_characters="/\\"), max_size=12)
# Sizes are small or far out of range, since a large one that is allowed would only be slow.
numbers = (
    st.integers(-2, 70) | st.sampled_from([2**31, 2**63, 2**64, -(2**63), 10**400, 1e308, 5e-324]) | st.floats(-2, 70)
)
numbers |= st.sampled_from([float("nan"), float("inf"), -float("inf")])
scalars = st.none() | st.booleans() | numbers | texts
values = (
    scalars
    | st.lists(scalars, max_size=4)
    | st.dictionaries(texts, scalars | st.lists(scalars, max_size=2), max_size=2)
)


@contextmanager
def result_or_refusal():
    """Any error but ours fails the test, and so does one of ours that only wraps a crash."""
    try:
        yield
    except BarahaError as error:
        assert str(error).strip()
        cause = error
        while isinstance(cause, BarahaError):
            cause = cause.__cause__
        assert cause is None or "cannot import" in str(error)


def _places(value):
    """Every container inside a value, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    return [place for key in keys for place in [(value, key), *_places(value[key])]]


@st.composite
def changed(draw, valid, keys=()):
    """JSON-like data with one to three entries replaced, dropped, repeated or added. `keys` are worth adding."""
    data = copy.deepcopy(valid)
    for _ in range(draw(st.integers(1, 3))):
        if not (places := _places(data)):
            break
        # First a depth, so that a long list does not take all the changes.
        places = draw(st.sampled_from([places, [place for place in places if isinstance(place[0], dict)] or places]))
        holder, key = places[draw(st.integers(0, len(places) - 1))]
        old, way = holder[key], draw(st.sampled_from(["alike", "alike", "any", "borrow", "drop", "add"]))
        if way == "drop":
            del holder[key]
        elif way == "add" and isinstance(holder, list):
            holder.insert(key, copy.deepcopy(old))
        elif way == "add":
            holder[draw(st.sampled_from([*keys, key.upper()]) | texts)] = draw(values)
        elif way == "borrow":
            other, name = places[draw(st.integers(0, len(places) - 1))]
            holder[key] = copy.deepcopy(other[name])
        elif way == "alike" and not isinstance(old, dict | list):
            holder[key] = draw(mistyped(old) if isinstance(old, str) else numbers)
        else:
            holder[key] = draw(values)
    return data


@st.composite
def mistyped(draw, valid, noise=texts):
    """Text or bytes with a short run, or all the rest, replaced."""
    start = draw(st.integers(0, len(valid)))
    end = start + draw(st.sampled_from([0, 1, 3, len(valid)]))
    return valid[:start] + draw(noise) + valid[end:]


@st.composite
def saved(draw, text):
    """The bytes of a file in some encoding, which may then be damaged."""
    text = text.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    content = text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-be"])), "surrogatepass")
    noise = st.binary(max_size=4).map(lambda noise: noise.replace(b"/", b"").replace(b"\\", b""))
    return draw(mistyped(content, noise)) if draw(st.integers(0, 3)) == 3 else content


def as_toml(table):
    return "".join(f"{_toml(key)} = {_toml(value)}\n" for key, value in table.items())


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if value is None:
        return "1979-05-27"  # TOML has no null, and JSON no dates.
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
