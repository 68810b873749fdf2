"""Thai 1234 and Filipino 1-2-3 Pass as fast multi-agent environments.

The names in `__all__` here and in `baraha.authoring` are public. Every other module of this package is internal.
"""

from baraha._api import batch, env, gym_env, load_bot, parallel_env, register_game
from baraha.errors import BarahaError

__version__ = "0.1.0"
__all__ = ["BarahaError", "batch", "env", "gym_env", "load_bot", "parallel_env", "register_game"]
