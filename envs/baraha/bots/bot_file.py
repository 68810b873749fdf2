"""Bot files: one self-contained ONNX model, played through ONNX Runtime."""

import dataclasses
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from baraha.bots.bot import pick_if_sound
from baraha.bots.network import NetworkBot, Output
from baraha.engine.chance import hash_rows
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.engine.tables import NO_ACTION
from baraha.errors import BarahaError, quoted, warn
from baraha.files import check_folder

FORMAT_VERSION = 2  # A policy without memory is written as format 1.
MAX_BYTES = 200_000_000
INPUTS = ("observation", "action_mask", "memory")
OUTPUTS = ("probabilities", "value", "next_memory")
MAX_MEMORY = 4096
_PREFIX = "baraha."
_ROWS_A_RUN = 512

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
        try:
            version = int(metadata[_PREFIX + "format"])
            if version <= FORMAT_VERSION:
                game, players, options, made = (json.loads(metadata[_PREFIX + f.name]) for f in dataclasses.fields(cls))
                return cls(str(game), [int(size) for size in players], dict(options), dict(made))
        except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            raise BarahaError(f"its metadata is damaged ({error!r})") from None
        raise BarahaError(f"its format is version {version}, and this Baraha reads up to {FORMAT_VERSION}; upgrade")


class BotFile:
    """An open bot file. It keeps the model's bytes, so that copies and pickles do not need the path."""

    def __init__(self, model: bytes) -> None:
        self._model = model
        self.session = _open_session(model)
        self.info = BotInfo.from_metadata(self.session.get_modelmeta().custom_metadata_map)
        self.per_thread = threading.local()
        self.memory_size = next((each.shape[-1] for each in self.session.get_inputs() if each.name == INPUTS[2]), 0)

    def run(self, *inputs: np.ndarray) -> list[np.ndarray]:
        """The outputs for these inputs. It goes by parts, since a network's working arrays can be large."""
        parts = [
            self.session.run(
                OUTPUTS[: len(inputs)],
                {name: each[first : first + _ROWS_A_RUN] for name, each in zip(INPUTS, inputs, strict=False)},
            )
            for first in range(0, len(inputs[0]), _ROWS_A_RUN)
        ]
        return parts[0] if len(parts) == 1 else [np.concatenate(each) for each in zip(*parts, strict=True)]

    def check_fits(self, game: Game) -> None:
        if self.info.game != game.id:
            raise BarahaError(f"it plays {self.info.game}, not {game.id}")
        inputs = {each.name: (each.type, each.shape[1:]) for each in self.session.get_inputs()}
        sizes = (game.observation.size, game.num_actions)
        outputs = {each.name: each.type for each in self.session.get_outputs()}
        if memory := inputs.pop(INPUTS[2], None):
            sized = isinstance(self.memory_size, int) and 1 <= self.memory_size <= MAX_MEMORY
            if not sized or memory != (outputs.get(OUTPUTS[2]), [self.memory_size]) or memory[0] != "tensor(float)":
                raise BarahaError(f"its memory and next_memory must be float32 [B, M], with M up to {MAX_MEMORY:,}")
        if inputs != {name: ("tensor(int8)", [size]) for name, size in zip(INPUTS, sizes, strict=False)}:
            raise BarahaError(
                f"its inputs must be observation int8 [B, {sizes[0]}] and action_mask int8 [B, {sizes[1]}]"
            )
        if any(outputs.get(name) != "tensor(float)" for name in OUTPUTS[:2]):
            raise BarahaError("its outputs must be probabilities and value, both float32")

    def __reduce__(self) -> tuple[Any, ...]:
        return BotFile, (self._model,)

    def __deepcopy__(self, memo: dict[int, Any]) -> "BotFile":
        return self


def open_bot_file(path: Path, game: Game | None = None) -> BotFile:
    check_size(path)
    with _naming(path):
        if not path.is_file():
            raise BarahaError("it is a folder; name the .onnx file in it" if path.is_dir() else "there is no such file")
        file = BotFile(path.read_bytes())
        if game is not None:
            file.check_fits(game)
    return file


def check_bot_out(out: Path) -> None:
    """Refuse a place for a new bot file, before the work that makes it. Only an earlier bot file may be replaced."""
    check_folder(out.parent)
    if out.is_dir():
        raise BarahaError(f"{out} is a folder; name a file, such as {out / 'bot.onnx'}")
    if out.is_file() and out.stat().st_size:
        try:
            open_bot_file(out)
        except BarahaError:
            raise BarahaError(f"{out} is no bot file, and would be lost; name another file") from None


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


def file_bot(name: str, path: Path, setup: Setup, seed: int, deterministic: bool) -> "FileBot":
    bot = FileBot(name, setup, seed, deterministic, open_bot_file(path, setup.game))
    bot._path = path.absolute()
    bot._warn_if_foreign()
    return bot


class FileBot(NetworkBot):
    """A network. `info` is its file's metadata."""

    _path: Path

    def __init__(self, name: str, setup: Setup, seed: int, deterministic: bool, file: BotFile) -> None:
        super().__init__(name, setup, seed, deterministic)
        self.info = file.info
        self._file, self._memory_size = file, file.memory_size

    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        """The action for one PettingZoo observation: a dict of `observation` [D] and `action_mask` [A]."""
        if (file := self._file).memory_size:
            return super().act(observation)
        if (row := getattr(file.per_thread, "row", None)) is None:
            row = file.per_thread.row = _BoundRow(file.session, self.game)
        if row.take(observation):
            try:
                file.session.run_with_iobinding(row.binding)
            except Exception as error:
                self._choose(row.observation[None], row.mask[None], self._draw_noise(1))  # It may say more.
                raise self._failed(1, error) from None
            if (action := pick_if_sound(row.probabilities, row.mask, self._deterministic, self._stream)) != NO_ACTION:
                return action
        return super().act(observation)  # The general way reads anything unusual, and says what is wrong.

    def _evaluate(self, observations: np.ndarray, masks: np.ndarray, memory: np.ndarray) -> Output:
        if not len(masks):
            return Output(np.zeros(masks.shape, np.float32), np.zeros(0, np.float32), memory)
        try:
            if memory.size:
                return Output(*self._file.run(observations, masks, memory))
            # Play-outs, and hands of a short deck, repeat many observations.
            _, firsts, copies = np.unique(hash_rows(observations, masks), return_index=True, return_inverse=True)
            probabilities, value = self._file.run(observations[firsts], masks[firsts])
            return Output(probabilities[copies], value[copies], memory)
        except Exception as error:
            raise self._failed(len(masks), error) from None

    def _failed(self, rows: int, error: Exception) -> BarahaError:
        """ONNX Runtime's errors share no base class."""
        return BarahaError(f"bot {self.name!r} is refused: it failed on {rows} rows: {error}")

    def _at(self, setup: Setup) -> Self:
        moved = super()._at(setup)
        if (setup.players, setup.options) != (self._setup.players, self._setup.options):
            moved._warn_if_foreign()
        return moved

    def _warn_if_foreign(self) -> None:
        setup, info = self._setup, self.info
        if setup.players not in info.players:
            there, here = f"{', '.join(map(str, info.players))} players", str(setup.players)
        else:  # An option that is missing or null had its default.
            given = {name: value for name, value in info.options.items() if value is not None}
            trained, options = Setup(setup.game, setup.players).stored_options | given, setup.stored_options
            if not (
                other := [
                    name for name in options if name not in setup.options.cosmetic and trained[name] != options[name]
                ]
            ):
                return
            there, here = (", ".join(f"{name}={quoted(each[name])}" for name in other) for each in (trained, options))
        warn(f"bot {self.name!r} was trained for {there}, and here plays at {here}")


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
        if "external" in str(error).lower() or __file__ in str(error):
            raise BarahaError("it points at data in other files, and a bot file must be self-contained") from None
        raise BarahaError(f"it is cut off, or is no ONNX model ({str(error).splitlines()[0]})") from None
