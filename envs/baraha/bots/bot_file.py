"""Bot files: one self-contained ONNX model, played through ONNX Runtime."""

import dataclasses
import json
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baraha.bots.bot import PolicyBot
from baraha.bots.choosing import NO_ACTION, choose_if_sound
from baraha.engine.game import Game
from baraha.errors import BarahaError

FORMAT_VERSION = 1
MAX_BYTES = 200_000_000
INPUTS = ("observation", "action_mask")
OUTPUTS = ("probabilities", "value")
_PREFIX = "baraha."


@dataclass(frozen=True)
class BotInfo:
    """A bot file's metadata. Each field is stored as JSON under `baraha.<field>`, beside `baraha.format`."""

    game: str
    players: list[int]
    options: dict[str, Any]
    made: dict[str, Any]

    def to_metadata(self) -> dict[str, str]:
        fields = {"format": FORMAT_VERSION, **dataclasses.asdict(self)}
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

    def check_fits(self, game: Game) -> None:
        if self.info.game != game.id:
            raise BarahaError(f"it plays {self.info.game}, not {game.id}")
        inputs = {each.name: (each.type, each.shape[1:]) for each in self.session.get_inputs()}
        sizes = (game.observation.size, game.num_actions)
        if inputs != {name: ("tensor(int8)", [size]) for name, size in zip(INPUTS, sizes, strict=True)}:
            raise BarahaError(
                f"its inputs must be observation int8 [B, {sizes[0]}] and action_mask int8 [B, {sizes[1]}]"
            )
        outputs = {each.name: each.type for each in self.session.get_outputs()}
        if any(outputs.get(name) != "tensor(float)" for name in OUTPUTS):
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
        for name, array in zip(INPUTS, (self.observation, self.mask), strict=True):
            self.binding.bind_input(name, "cpu", 0, np.int8, (1, array.size), array.ctypes.data)
        self.binding.bind_output(
            OUTPUTS[0], "cpu", 0, np.float32, (1, game.num_actions), self.probabilities.ctypes.data
        )


class FileBot(PolicyBot):
    def __init__(self, name: str, game: Game, seed: int, deterministic: bool, file: BotFile) -> None:
        super().__init__(name, game, seed, deterministic)
        self.info = file.info
        self._file = file

    def act(self, observation: Mapping[str, np.ndarray]) -> int:
        file, action = self._file, NO_ACTION
        try:
            row = file.per_thread.row
        except AttributeError:
            row = file.per_thread.row = _BoundRow(file.session, self.game)
        try:
            values, mask = observation["observation"], observation["action_mask"]
            fits = values.shape == row.observation.shape and mask.shape == row.mask.shape
            if fits and values.dtype is mask.dtype is row.mask.dtype:
                row.observation[...], row.mask[...] = values, mask
                file.session.run_with_iobinding(row.binding)
                action = choose_if_sound(row.probabilities, row.mask, self._deterministic, self._stream)
        except Exception:  # The general way, below, reads anything unusual and says what is wrong.
            pass
        return super().act(observation) if action == NO_ACTION else action

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if not len(masks):  # Older ONNX Runtimes fail on no rows.
            return np.zeros(masks.shape, np.float32)
        try:
            return self._file.session.run(OUTPUTS[:1], {INPUTS[0]: observations, INPUTS[1]: masks})[0]
        except Exception as error:  # ONNX Runtime's errors share no base class.
            raise BarahaError(f"bot {self.name!r} is refused: it failed on {len(masks)} rows: {error}") from None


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
