"""A bot with all that it plays from, so that it can be fingerprinted once and then played on any machine."""

import os
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import baraha
from baraha.bots.baselines import baselines_of
from baraha.bots.bot import Bot
from baraha.bots.loading import SEARCH, bot_file_of, bot_names, plain_spec
from baraha.bots.mixture import PREFIX, Mixture
from baraha.bots.user_bot import UserBot
from baraha.engine.importing import names_an_object
from baraha.engine.setup import Setup
from baraha.files import user_path
from baraha_training.benchmark.fingerprints import Source, content_hash, fingerprint, source_of


@dataclass(frozen=True)
class PackedBot:
    """A bot's spec, with its files as they were when it was packed.

    Attributes:
        spec: A name, a path, a mixture or an object.
        identity: The fingerprint of how it plays. Two files with the same bytes have the same one.
        files: The bytes of each of the user's files, by the path that the spec gives.
        source: Of the user's code that it runs.
    """

    spec: Any
    identity: str
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    source: Source = field(default_factory=Source)

    @classmethod
    def of_file(cls, content: bytes) -> "PackedBot":
        return cls("bot.onnx", fingerprint(content_hash(content), ""), {"bot.onnx": content})

    def unpacked(self, folder: Path) -> Any:
        """A spec for the same bot, with its files written under `folder`."""

        def written(part: Any) -> Any:
            if not isinstance(part, str) or part not in self.files:
                return part
            path = Path(tempfile.mkdtemp(dir=folder)) / Path(part).name
            path.write_bytes(self.files[part])
            return str(path)

        return _with_parts(self.spec, written)


def pack_bot(spec: Any, setup: Setup) -> PackedBot:
    identity, paths, source = identify(spec, setup)
    return PackedBot(
        spec, identity or fingerprint(spec), {path: user_path(path).read_bytes() for path in paths}, source
    )


def identify(spec: Any, setup: Setup) -> tuple[str | None, list[str], Source]:
    """A spec's identity, the user's files that it names, and its code.

    There is no identity if the text says all that there is to say, as it does for `greedy` and for what is no bot.
    """
    paths: list[str] = []
    objects: list[object] = []
    modules: list[str] = []

    def identity_of(part: Any) -> str:
        if isinstance(part, Bot) and not isinstance(part, UserBot):  # That one's identity leaves out its code.
            return part.identity
        if not isinstance(part, str):
            objects.append(part)
            return "object"
        name = plain_spec(part, setup.game)
        is_named = name.partition(":")[0] in bot_names(setup.game)
        if file := bot_file_of(part, setup):
            if not is_named:
                paths.append(part)
            return content_hash(file)
        if is_named and name not in baselines_of(setup.game):  # Search and the levels may change with a release.
            return f"{name} of {baraha.__version__}"
        if names_an_object(part):
            modules.append(part.partition(":")[0])
        return part

    described = str(_with_parts(spec, identity_of))
    source = source_of(objects, modules)
    is_plain = described == spec and not source.modules
    return None if is_plain else fingerprint(described, source.fingerprint), paths, source


def _with_parts(spec: Any, change: Callable[[Any], Any]) -> Any:
    """The spec with `change` applied to each bot in it: a mixture's members, or the network that looks ahead."""
    if isinstance(spec, Mixture):
        return Mixture(tuple(_with_parts(member, change) for member in spec.members), spec.weights)
    if not isinstance(spec, str) or os.path.isfile(spec):  # noqa: PTH113 (Path's may raise)
        return change(spec)
    if spec.strip().lower().startswith((f"{PREFIX}[", f"{PREFIX}{{")):
        return str(_with_parts(Mixture.from_text(spec), change))
    network, _, suffix = spec.rpartition("+")
    if network and suffix.strip().lower().partition(":")[0] == SEARCH:
        return f"{change(network.strip())}+{suffix.strip().lower()}"
    return change(spec)
