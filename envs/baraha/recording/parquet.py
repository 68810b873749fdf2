"""The dataset file: its columns and metadata, and writing it so that it appears whole or not at all."""

import contextlib
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import baraha
from baraha.bots.bot import Bot
from baraha.engine.layout import Layout
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.recording.rows import Rows

FORMAT_VERSION = 1
METADATA_KEY = "baraha"
# Readers decode a row group at a time, so much larger ones cost them memory, and much smaller ones time.
_MIN_ROWS_IN_A_GROUP = 16_384


def make_schema(
    setup: Setup, bots: Sequence[Bot], names: Sequence[str], hands: int, seed: int, with_state: bool
) -> pa.Schema:
    """The columns of `Rows`, and under METADATA_KEY a JSON object that says how they were made."""
    game = setup.game
    columns = [
        ("hand", pa.int64()),
        ("seat", pa.int8()),
        ("step", pa.int32()),
        ("bot", pa.string()),
        ("observation", pa.list_(pa.int8(), game.observation.size)),
        ("action_mask", pa.list_(pa.int8(), game.num_actions)),
        ("action", pa.int64()),
        ("probability", pa.float32()),
        ("reward", pa.float32()),
        ("done", pa.bool_()),
        ("outcome", pa.float32()),
    ]
    metadata = {
        "version": FORMAT_VERSION,
        "baraha": baraha.__version__,
        "game": game.id,
        "players": setup.players,
        "options": setup.stored_options,
        "bots": [{"name": name, "identity": bot.identity} for name, bot in zip(names, bots, strict=True)],
        "hands": hands,
        "seed": seed,
        "num_actions": game.num_actions,
        "observation_fields": _describe_fields(setup, game.observation),
    }
    if with_state:
        columns.append(("state", pa.list_(pa.int8(), game.state.size)))
        metadata["state_fields"] = _describe_fields(setup, game.state)
    return pa.schema(columns, metadata={METADATA_KEY: json.dumps(metadata)})


def _describe_fields(setup: Setup, layout: Layout) -> dict[str, dict[str, Any]]:
    """By name. `positions` has the field's shape, so `observation[positions]` is the field."""
    high = setup.high(layout)
    return {
        name: {
            "shape": field.shape,
            "positions": layout.positions[name].tolist(),
            "high": int(high[layout.positions[name]].max(initial=0)),
            "meaning": field.meaning,
        }
        for name, field in layout.fields.items()
    }


def write_dataset(path: Path, schema: pa.Schema, names: Sequence[str], blocks: Iterable[Rows], overwrite: bool) -> None:
    """Write the blocks as they come. `names[i]` is what the file calls bot i."""
    with _whole_or_nothing(path, overwrite) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        group: list[pa.RecordBatch] = []
        rows_in_group = 0
        for rows in blocks:
            group.append(_as_batch(rows, schema, names))
            rows_in_group += len(rows)
            if rows_in_group >= _MIN_ROWS_IN_A_GROUP:
                writer.write_table(pa.Table.from_batches(group))
                group = []
                rows_in_group = 0
        if rows_in_group:
            writer.write_table(pa.Table.from_batches(group))


def _as_batch(rows: Rows, schema: pa.Schema, names: Sequence[str]) -> pa.RecordBatch:
    columns = rows.columns()
    arrays = []
    for name in schema.names:
        values = columns[name]
        if name == "bot":
            arrays.append(pa.array(names, pa.string()).take(values))
        elif name == "probability":
            arrays.append(pa.array(values, mask=np.isnan(values)))
        elif values.ndim == 2:
            arrays.append(pa.FixedSizeListArray.from_arrays(values.reshape(-1), values.shape[1]))
        else:
            arrays.append(pa.array(values))
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


@contextlib.contextmanager
def _whole_or_nothing(path: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """A file to write, which comes to be at `path` only if the block ends well.

    It has no name while it is written, so the system removes it even if the process is killed. A nameless file cannot
    be renamed on every system, so at the end it is copied.
    """
    partial = path.with_name(f"baraha-{secrets.token_hex(4)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path.parent) as nameless:
            yield nameless
            nameless.seek(0)
            with partial.open("xb") as named:
                shutil.copyfileobj(nameless, named)
                named.flush()
                os.fsync(named.fileno())
        if os.path.lexists(path) and not overwrite:
            kept = partial.replace(partial.with_suffix(".parquet"))
            raise BarahaError(f"{path} appeared during the recording and was not replaced; the dataset is in {kept}")
        partial.replace(path)
    except OSError as error:
        raise BarahaError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
