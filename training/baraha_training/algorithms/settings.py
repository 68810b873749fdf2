"""Algorithms' settings, and how a run's are put together: the class's defaults, then a preset, then the user's."""

import contextlib
import inspect
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat

from baraha.bots.bot_file import open_bot_file
from baraha.engine.importing import plain_name
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.files import user_path
from baraha_training.networks import AUTO, NETWORK_NAMES, default_network, has_few_cards
from baraha_training.run.migrations import stored_network
from baraha_training.settings import Checked

# With eight times the batch, four times the rate learned as well as eight times did. Larger batches are untried.
_MOST_RATE_SCALE = 4


class AlgorithmSettings(Checked):
    """An algorithm's settings, as a Pydantic model. Subclass it to add your own, each with a default.

    Attributes:
        presets: Other defaults for a kind of game: "simultaneous" where all seats act at once, and "few_cards" for a
            game of turns with up to 13 cards. A subclass inherits them, except for the fields that it declares again.
    """

    presets: ClassVar[dict[str, dict[str, Any]]] = {}

    @classmethod
    def preset_for(cls, setup: Setup) -> dict[str, Any]:
        """The values that replace the class's defaults at this table."""
        kind = "simultaneous" if setup.game.simultaneous else "few_cards" if has_few_cards(setup) else None
        values: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            for name in inspect.get_annotations(base):
                values.pop(name, None)
            values |= vars(base).get("presets", {}).get(kind, {})
        return values

    def completed(self, setup: Setup, given: Mapping[str, Any], batch_scale: int) -> Self:
        """These settings, with those filled in that the user's `given` ones leave to the run."""
        return self


class SelfPlaySettings(AlgorithmSettings):
    """The settings of `SelfPlay`, as a Pydantic model. Subclass it to add your own, each with a default.

    Attributes:
        presets: Other defaults for a kind of game: "simultaneous" where all seats act at once, and "few_cards" for a
            turn-based game with up to 13 cards. A subclass inherits them, except for the fields that it declares again.
    """

    #: A built-in network's name, or a class of your own. `auto` is the best built-in network for the game.
    network: str = AUTO
    #: The size of the network's widest hidden layers.
    width: int = Field(64, ge=8, le=4096)
    #: `auto` means `float32`. With a built-in network, `bfloat16` can be faster if the hardware supports it.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    #: A bot file to take the initial weights from. Its network and width become the defaults.
    start_from: str = ""

    #: About how many decisions each update collects, as whole hands. This is the total over all processes.
    batch: int = Field(16_384, ge=16, le=2**22)
    #: About how many decisions each gradient step learns from. This is the total over all processes.
    minibatch: int = Field(2048, ge=16)
    #: The number of passes over each batch.
    epochs: int = Field(1, ge=1, le=100)
    #: GAE's lambda: 1 uses only the hand's reward, and 0 only the value of the seat's next decision.
    gae_lambda: float = Field(0.7, ge=0, le=1)
    #: With `state`, returns use a critic that sees every card. The policy and the bot file never see them.
    critic: Literal["own", "state"] = "own"

    #: A weight for each kind of opponent: `self`, `past`, `mixed` or any bot.
    opponents: dict[str, NonNegativeFloat] = Field(default_factory=lambda: {"self": 1.0})
    #: Other weights to start with, as a curriculum. The odds of each kind move linearly from these to `opponents`.
    first_opponents: dict[str, NonNegativeFloat] = Field(default_factory=dict)
    #: The fraction of the budget over which `first_opponents` give way to `opponents`.
    opponents_span: float = Field(0.5, gt=0, le=1)
    #: How many earlier copies of the policy are kept for `past`.
    pool_size: int = Field(10, ge=1, le=1000)

    #: `muon` uses Muon for the hidden layers and Adam for the rest, and is slow above a width of 128. `adam` learns
    #: best at a learning rate near 0.002.
    optimizer: Literal["adam", "muon"] = "muon"
    #: The initial learning rate. It falls linearly to 0 over the budget. With `muon`, the default grows with the
    #: default batch, up to four times.
    learning_rate: PositiveFloat = 0.01
    #: Gradients are clipped to this norm.
    max_gradient_norm: PositiveFloat = 0.5
    #: Adam's epsilon.
    adam_epsilon: PositiveFloat = 1e-5
    #: Muon's momentum.
    muon_momentum: float = Field(0.9, ge=0, lt=1)
    #: Muon's weight decay.
    muon_weight_decay: NonNegativeFloat = 0.05
    #: The bot gets the mean of the weights over this last fraction of the budget. That helps when the policy oscillates
    #: around a mixed equilibrium.
    averaging: float = Field(0.0, ge=0, le=1)

    presets: ClassVar[dict[str, dict[str, Any]]] = {"simultaneous": {"learning_rate": 3e-3, "gae_lambda": 0.8}}

    def completed(self, setup: Setup, given: Mapping[str, Any], batch_scale: int) -> Self:
        values = _shape_of(self.start_from) if self.start_from else {}
        if "batch" not in given and "minibatch" not in given:
            values |= {"batch": min(self.batch * batch_scale, 2**22), "minibatch": self.minibatch * batch_scale}
            # A larger minibatch means fewer gradient steps. Unless each goes further, more cores learn no more.
            if self.optimizer == "muon":
                values["learning_rate"] = self.learning_rate * min(batch_scale, _MOST_RATE_SCALE)
        values = {name: value for name, value in values.items() if name not in given}
        network = plain_name(values.get("network", self.network))
        return self.model_copy(update=values | {"network": default_network(setup) if network == AUTO else network})


def _shape_of(bot_file: str) -> dict[str, Any]:
    """The network and width that a bot file was trained with, as far as it says."""
    with contextlib.suppress(BarahaError, KeyError, TypeError, ValueError):  # Loading its weights says what is wrong.
        info = open_bot_file(user_path(bot_file)).info
        network = stored_network(str(info.made["settings"]["network"]), info.game)
        width = SelfPlaySettings.model_validate({"width": info.made["settings"]["width"]}).width
        # Bot files get passed around, so the name of a class in one is never imported.
        return {"network": network, "width": width} if network in NETWORK_NAMES else {"width": width}
    return {}
