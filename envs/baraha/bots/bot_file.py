"""Bot files: one self-contained ONNX model, played through ONNX Runtime."""

import dataclasses
import functools
import hashlib
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from baraha.bots.context import History
from baraha.bots.network import NetworkBot, Output
from baraha.bots.sampling import pick_if_sound
from baraha.engine.chance import hash_rows
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION
from baraha.errors import BarahaError, quoted, warn
from baraha.files import check_format_version

FORMAT_VERSION = 2  # A policy without memory is written as format 1.
MAX_BYTES = 200_000_000
INPUTS = ("observation", "action_mask", "memory")
OUTPUTS = ("probabilities", "value", "next_memory")
MAX_MEMORY = 4096
_PREFIX = "baraha."
_ROWS_A_RUN = 512
_FLOAT, _INT8 = "tensor(float)", "tensor(int8)"

# From 1.29, ONNX Runtime stores a device id and sends telemetry, unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


@dataclass(frozen=True)
class BotInfo:
    """A bot file's metadata: its game's id, the table sizes and options that it was trained for, and how it was made.

    Each field is stored as JSON under `baraha.<field>`, beside `baraha.format`.
    """

    game: str
    players: list[int]
    options: dict[str, Any]
    made: dict[str, Any]

    def to_metadata(self, version: int = 1) -> dict[str, str]:
        fields = {"format": version, **dataclasses.asdict(self)}
        return {_PREFIX + name: json.dumps(value) for name, value in fields.items()}

    @classmethod
    def from_metadata(cls, metadata: dict[str, str]) -> "BotInfo":
        if _PREFIX + "format" not in metadata:
            raise BarahaError("it is an ONNX model without a bot file's metadata; make one with `baraha export`")
        with _reading_metadata():
            version = int(metadata[_PREFIX + "format"])
        check_format_version(version, FORMAT_VERSION)
        with _reading_metadata():
            fields = {field.name: json.loads(metadata[_PREFIX + field.name]) for field in dataclasses.fields(cls)}
            players = [int(size) for size in fields["players"]]
            return cls(str(fields["game"]), players, dict(fields["options"]), dict(fields["made"]))


@contextmanager
def _reading_metadata() -> Iterator[None]:
    try:
        yield
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise BarahaError(f"its metadata is damaged ({error!r})") from None


class BotFile:
    """An open bot file. It keeps the model's bytes, so that copies and pickles do not need the path."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self.session = _open_session(model)
        self.info = BotInfo.from_metadata(self.session.get_modelmeta().custom_metadata_map)
        self.per_thread = threading.local()
        self.memory_size = next((node.shape[-1] for node in self.session.get_inputs() if node.name == "memory"), 0)

    @functools.cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self._model).hexdigest()

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs for these inputs, in the order of OUTPUTS and INPUTS.

        It runs a few hundred rows at a time, since a network's working arrays can be large.
        """
        parts = []
        for first in range(0, len(inputs[0]), _ROWS_A_RUN):
            feed = {name: array[first : first + _ROWS_A_RUN] for name, array in zip(INPUTS, inputs, strict=False)}
            parts.append(self.session.run(OUTPUTS[: len(inputs)], feed))
        return parts[0] if len(parts) == 1 else [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]

    def check_fits(self, game: Game) -> None:
        """Refuse a file for another game, or one whose inputs and outputs are not those of the format."""
        if self.info.game != game.id:
            raise BarahaError(f"it plays {self.info.game}, not {game.id}")
        inputs = {node.name: (node.type, node.shape[1:]) for node in self.session.get_inputs()}
        output_types = {node.name: node.type for node in self.session.get_outputs()}

        if "memory" in inputs:
            size_is_allowed = isinstance(self.memory_size, int) and 1 <= self.memory_size <= MAX_MEMORY
            is_float = (
                inputs.pop("memory") == (_FLOAT, [self.memory_size]) and output_types.get("next_memory") == _FLOAT
            )
            if not (size_is_allowed and is_float):
                raise BarahaError(f"its memory and next_memory must be float32 [B, M], with M up to {MAX_MEMORY:,}")
        size, num_actions = game.observation.size, game.num_actions
        if inputs != {"observation": (_INT8, [size]), "action_mask": (_INT8, [num_actions])}:
            raise BarahaError(
                f"its inputs must be observation int8 [B, {size}] and action_mask int8 [B, {num_actions}]"
            )
        if output_types.get("probabilities") != _FLOAT or output_types.get("value") != _FLOAT:
            raise BarahaError("its outputs must be probabilities and value, both float32")

    def __reduce__(self) -> tuple[Any, ...]:
        return BotFile, (self._model,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BotFile":
        return self


def open_bot_file(path: Path, game: Game | None = None) -> BotFile:
    """Read a bot file, and check that it can play `game` if one is given."""
    check_size(path)
    with _naming(path):
        if not path.is_file():
            raise BarahaError("it is a folder; name the .onnx file in it" if path.is_dir() else "there is no such file")
        file = BotFile(path.read_bytes())
        if game is not None:
            file.check_fits(game)
    return file


def check_size(path: Path) -> None:
    """Refuse a file that is too large, without reading it."""
    if os.path.isfile(path) and (size := path.stat().st_size) > MAX_BYTES:  # noqa: PTH113 (Path's may raise)
        with _naming(path):
            raise BarahaError(f"it has {size:,} bytes, and the limit is {MAX_BYTES // 10**6} MB")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (BarahaError, OSError) as error:
        raise BarahaError(f"cannot load the bot file {path}: {getattr(error, 'strerror', None) or error}") from None


class _BoundRow:
    """Arrays for one decision that the model reads and writes in place, which saves converting them on each move."""

    def __init__(self, session: Any, game: Game) -> None:
        self.observation = np.zeros(game.observation.size, np.int8)
        self.mask = np.zeros(game.num_actions, np.int8)
        self.probabilities = np.zeros(game.num_actions, np.float32)
        self.binding = session.io_binding()
        for name, array in zip(INPUTS, (self.observation, self.mask), strict=False):
            self.binding.bind_input(name, "cpu", 0, np.int8, (1, array.size), array.ctypes.data)
        self.binding.bind_output(
            OUTPUTS[0], "cpu", 0, np.float32, (1, game.num_actions), self.probabilities.ctypes.data
        )

    def take(self, observation: Any) -> bool:
        """Copy in an observation, if it is just as an environment gives it."""
        if type(observation) is not dict:
            return False
        values, mask = observation.get("observation"), observation.get("action_mask")
        if not (type(values) is type(mask) is np.ndarray and values.dtype is mask.dtype is self.mask.dtype):
            return False
        if values.shape != self.observation.shape or mask.shape != self.mask.shape:
            return False
        self.observation[...], self.mask[...] = values, mask
        return True


class FileBot(NetworkBot):
    """The network of a bot file.

    Attributes:
        info: The file's metadata.
        path: Where it was read from.
    """

    def __init__(self, name: str, setup: Setup, seed: int, deterministic: bool, file: BotFile, path: Path) -> None:
        super().__init__(name, setup, seed, deterministic, file.memory_size)
        self.info = file.info
        self.path = path
        self._file = file

    def act(self, observation: Mapping[str, np.ndarray], history: History | None = None) -> int:
        """The action for one PettingZoo observation: a dict of `observation` [D] and `action_mask` [A]."""
        action = NO_ACTION if self.memory_size else self._act_quickly(observation)
        # The general way reads anything unusual, and says what is wrong with it.
        return super().act(observation) if action == NO_ACTION else action

    def _act_quickly(self, observation: Any) -> int:
        """A move through arrays that are bound to the model, or NO_ACTION if anything is out of the ordinary."""
        file = self._file
        row = getattr(file.per_thread, "row", None)
        if row is None:
            row = file.per_thread.row = _BoundRow(file.session, self.game)
        if not row.take(observation):
            return NO_ACTION
        try:
            file.session.run_with_iobinding(row.binding)
        except Exception:
            return NO_ACTION
        return pick_if_sound(row.probabilities, row.mask, self.deterministic, self._stream)

    def evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        try:
            if self.memory_size:
                return Output(*self._file.run(observations, masks, memory))
            # Play-outs, and hands of a short deck, repeat many observations, so each distinct one is run once.
            _, distinct, inverse = np.unique(hash_rows(observations, masks), return_index=True, return_inverse=True)
            probabilities, value = self._file.run(observations[distinct], masks[distinct])
            return Output(probabilities[inverse], value[inverse], memory)
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise BarahaError(f"bot {self.name!r} is refused: it failed on {len(masks)} rows: {error}") from None

    def at(self, setup: Setup, deterministic: bool | None = None) -> Self:
        moved = super().at(setup, deterministic)
        if (setup.players, setup.options) != (self.setup.players, self.setup.options):
            _warn_if_untrained(self.name, self.info, setup)
        return moved

    def describe_policy(self) -> str:
        return f"bot file sha256:{self._file.sha256}"

    @property
    def files(self) -> list[Path]:
        return [self.path]


def file_bot(name: str, path: Path, setup: Setup, seed: int, deterministic: bool) -> FileBot:
    """The bot in a file, with a warning if it was not trained for this table."""
    bot = FileBot(name, setup, seed, deterministic, open_bot_file(path, setup.game), path.absolute())
    _warn_if_untrained(name, bot.info, setup)
    return bot


def _warn_if_untrained(name: str, info: BotInfo, setup: Setup) -> None:
    if setup.players not in info.players:
        sizes = ", ".join(map(str, info.players))
        warn(f"bot {name!r} was trained for {sizes} players, and here plays at {setup.players}")
        return
    given = {option: value for option, value in info.options.items() if value is not None}
    trained = Setup(setup.game, setup.players).stored_options | given  # A missing or null option had its default.
    playing = setup.stored_options
    differing = [key for key in playing if key not in setup.options.cosmetic and trained[key] != playing[key]]
    if differing:
        there = ", ".join(f"{key}={quoted(trained[key])}" for key in differing)
        here = ", ".join(f"{key}={quoted(playing[key])}" for key in differing)
        warn(f"bot {name!r} was trained for {there}, and here plays at {here}")


def _open_session(model: bytes) -> Any:
    if model.startswith(b"PK"):
        raise BarahaError("it is a zip, such as a checkpoint or an SB3 model; make a bot file with `baraha export`")
    import onnxruntime  # It is slow to import.

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    # Outside data is looked for in a "folder" that cannot hold any, where the default is the current one.
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", __file__)
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)
    except Exception as error:
        cause = str(error).splitlines()[0].replace(__file__, "")
        raise BarahaError(f"it is cut off, or is not an ONNX model, or keeps data in other files ({cause})") from None
