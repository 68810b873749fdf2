"""`export_policy`: a bot file from a torch module, a run or a saved Stable-Baselines3 model."""

import contextlib
import os
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from torch import nn

from baraha.engine.game import Game
from baraha.errors import BarahaError, WrongTypeError, quoted
from baraha.files import check_is_not_input, check_new_files, user_path, write_atomically
from baraha_training.bot_files import bot_file_bytes, describe_bot
from baraha_training.run.folder import versions
from baraha_training.run.recipe import make_recipe
from baraha_training.run.resuming import checkpoint_bot_file


def export_policy(
    policy: nn.Module | str | os.PathLike[str],
    path: str | os.PathLike[str],
    game: str | Game | None = None,
    num_players: int | str | Sequence[int] | None = None,
    *,
    overwrite: bool = False,
    **options: Any,
) -> Path:
    """Write a torch module as a bot file, having checked on real decisions that the file plays as the module does.

    Args:
        policy: Its `forward` takes observations int8 [B, D] and masks int8 [B, A], or else the observations alone,
            as float32. It returns logits [B, A], or logits and values [B]. Illegal actions are masked afterwards.
            With an attribute `memory_size`, it takes a memory [B, M] too, and also returns the next.
            As for `baraha export`, it may also be the path of a run, of its checkpoint, or of a MaskablePPO zip.
            Loading a zip runs pickle, so give only one that you trust.
        path: The file to write.
        game: The game that it plays. A run records its own, and a zip's is told from its spaces.
        num_players: The table size or sizes that it was trained for. A bot warns at any other.
        overwrite: Whether to replace a file that is already at `path`.
        options: The game's options in training.

    Returns:
        The file's path.
    """
    path = user_path(path)
    check_new_files(path, overwrite=overwrite)
    if isinstance(policy, str | os.PathLike):
        source = user_path(policy)
        check_is_not_input(path, [source], "the model to export")
        content = _saved_bot_file(source, game, num_players, options)
    elif not isinstance(policy, nn.Module):
        raise WrongTypeError(f"a policy is a torch module or a path, not {quoted(policy)}")
    elif game is None:
        raise BarahaError("name the game that the module plays, as in export_policy(module, 'bot.onnx', '1234')")
    else:
        setups = make_recipe(game=game, players=num_players, options=options).setups()
        made = {"algo": type(policy).__name__, "versions": versions()}
        content = bot_file_bytes(policy, setups, describe_bot(setups, made))
    write_atomically(path, content)
    return path


def _saved_bot_file(source: Path, game: Any, players: Any, options: dict[str, Any]) -> bytes:
    if zipfile.is_zipfile(source):
        with contextlib.suppress(zipfile.BadZipFile), zipfile.ZipFile(source) as archive:
            if {"data", "policy.pth"} <= set(archive.namelist()):
                from baraha_training.sb3.export import zip_bot_file

                return zip_bot_file(source, game, players, options)
    if source.suffix.lower() == ".zip" and source.is_file():
        raise BarahaError(f"{source} is cut off, or is not a model that Stable-Baselines3 saved")
    if game or players or options:
        raise BarahaError("--game, --players and --option describe a MaskablePPO zip; a checkpoint records its own")
    return checkpoint_bot_file(source)
