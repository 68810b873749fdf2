"""Taking up a stored run again. It must stay the same run, so little may change."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from baraha.arguments import overridden, plain_keys
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import find_game, make_setup
from baraha_training.run import folder as run_folder
from baraha_training.run import migrations
from baraha_training.run.recipe import BUDGETS, Recipe
from baraha_training.settings import OPPONENT_SETTINGS, checked

if TYPE_CHECKING:
    from baraha_training.parallel.ranks import Ranks
    from baraha_training.run.learner import Learner

# What a resumed run may change besides its budget. Other threads deal it other hands, but it learns the same way.
_CHANGEABLE = ("threads", "curve_points", "curve_hands")


def resumed_learner(
    asked: Recipe, folder: Path, device: str, ranks: "Ranks | None", tell: Callable[[str], None]
) -> "Learner":
    """The run in `folder`, with the budget that is `asked` for. Anything else that is asked must be as it was."""
    from baraha_training.run.learner import Learner

    checkpoint = run_folder.load_checkpoint(folder)
    learner = Learner.restored(replace(checkpoint, recipe=_amended(checkpoint.recipe, asked, folder)), device, ranks)
    _refuse_other_settings(learner, asked, folder)
    identities = learner.identities()
    if spec := checkpoint.changed_opponent(identities):
        raise BarahaError(
            f"the run in {folder} has met {spec} as {checkpoint.opponents[spec]}, and it is now {identities[spec]}; "
            "give the same bot, or begin a new run with start_from"
        )

    where = f"checkpoint, at {checkpoint.progress.decisions:,} decisions."
    if run_folder.save_was_cut_short(folder):
        tell(f"The last save was cut short; resuming from the previous {where}")
    else:
        tell(f"Resuming from the {where}")
    if learner.share_done >= 1:
        tell("Its budget is spent; give a larger --minutes or --steps to train further.")
    return learner


def checkpoint_bot_file(source: Path) -> bytes:
    """The bot file of a run's folder or checkpoint."""
    from baraha_training.run.learner import Learner

    checkpoint = run_folder.load_checkpoint(source)
    # Nobody plays, so the other bots are not loaded: their files may be gone.
    settings = dict(checkpoint.recipe.settings)
    opponents = {name: settings.pop(name) for name in OPPONENT_SETTINGS if name in settings}
    alone = checkpoint.recipe.changed(settings=settings, curve_points=0)
    learner = Learner.restored(replace(checkpoint, recipe=alone), "cpu")
    learner.recipe = learner.recipe.changed(settings=learner.recipe.settings | opponents)
    return learner.bot_file()


def _amended(stored: Recipe, asked: Recipe, folder: Path) -> Recipe:
    """The run's own recipe, with what resuming may change. Its settings are compared once the algorithm is known."""
    given: dict[str, Any] = {name: getattr(asked, name) for name in asked.model_fields_set - {"settings"}}
    changes = {name: given.pop(name) for name in (*_CHANGEABLE, *BUDGETS) if name in given}
    resumed = stored.changed(**changes).with_objects(asked.objects)
    setups = resumed.setups()

    name = given.pop("game")
    game = asked.objects.get(name, name)
    if find_game(game) != setups[0].game:
        raise BarahaError(f"{folder} holds a run of {stored.game}, not of {name}")

    # Options are compared as each table reads them, with their defaults filled in.
    named = make_setup(game)
    options = overridden(named.variant_options, given.pop("options", {}))
    for setup in setups:
        wanted = Setup(setup.game, setup.players, overridden(setup.stored_options, options))
        _refuse_changes(setup.stored_options, wanted.stored_options, folder)
    _refuse_changes(dict(stored), given, folder)
    return resumed


def _refuse_other_settings(learner: "Learner", asked: Recipe, folder: Path) -> None:
    model, stored = learner.algorithm.Settings, learner.recipe.settings
    given = plain_keys(asked.settings, model.model_fields)
    wanted = checked(model, stored | given, f"the settings of {learner.recipe.algo}").model_dump(mode="json")
    # "auto" leaves the choice to the run, which has made it.
    _refuse_changes(stored, {name: value for name, value in wanted.items() if value != "auto"}, folder)


def _refuse_changes(old: Mapping[str, Any], new: Mapping[str, Any], folder: Path) -> None:
    # The command that began an earlier release's run may say `champion`, where the run now has that champion's number.
    as_before = [migrations.with_champion(new, champion) for champion in migrations.CHAMPIONS.values()]
    for key, value in new.items():
        same_meaning = [value, *(values[key] for values in as_before)]
        if old.get(key) not in same_meaning and str(value).lower() != str(old.get(key)).lower():
            raise BarahaError(f"the run in {folder} has {key} = {old.get(key)}; it cannot resume with {value}")
