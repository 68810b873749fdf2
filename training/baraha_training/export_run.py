"""From a run's checkpoint to a bot file."""

from dataclasses import replace
from pathlib import Path

from baraha_training import run_folder
from baraha_training.learning import Learning


def export_checkpoint(source: Path, out: Path) -> None:
    checkpoint = run_folder.load_checkpoint(source)
    # Nobody plays, so the opponents are not loaded: their files may be gone.
    settings = {name: value for name, value in checkpoint.recipe.settings.items() if name != "opponents"}
    alone = replace(checkpoint, recipe=checkpoint.recipe.model_copy(update={"settings": settings}))
    learning = Learning.restored(alone, "cpu")
    learning.recipe = checkpoint.recipe
    learning.export(out)
