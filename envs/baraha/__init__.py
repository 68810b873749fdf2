"""Thai 1234 and Filipino 1-2-3 Pass as fast multi-agent environments, with bots and measures of their strength.

The names in `__all__` here, in `baraha.authoring`, `baraha.openspiel` and `baraha.textarena` are public. Every other
module is internal.
"""

import importlib
from typing import TYPE_CHECKING, Any

from baraha._api import batch, env, gym_env, load_bot, parallel_env, register_game, text_env
from baraha.bots.mixture import mixture
from baraha.errors import BarahaError
from baraha.text.bot import text_bot

if TYPE_CHECKING:
    from baraha.arena.scoring import cross_play, evaluate
    from baraha.exact.answers import exploitability
    from baraha.exact.solving import solve
    from baraha.play.replay import load_replay
    from baraha.recording.record import record

__version__ = "0.3.0"
__all__ = [
    "BarahaError",
    "batch",
    "cross_play",
    "env",
    "evaluate",
    "exploitability",
    "gym_env",
    "load_bot",
    "load_replay",
    "mixture",
    "parallel_env",
    "record",
    "register_game",
    "solve",
    "text_bot",
    "text_env",
]

# These load on first use, so that an environment starts without SciPy and Pydantic.
_HOMES = {
    **dict.fromkeys(("cross_play", "evaluate"), "arena.scoring"),
    "exploitability": "exact.answers",
    "solve": "exact.solving",
    "load_replay": "play.replay",
    "record": "recording.record",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
