"""An algorithm entered for a task: tried out, with its full settings and the fingerprint of all that it trains by."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from baraha.engine.importing import names_an_object, plain_name
from baraha.errors import BarahaError
from baraha.exact.answers import refuse_if_unjudgeable
from baraha_training.algorithms import find_algorithm
from baraha_training.benchmark.fingerprints import Source, fingerprint, source_of
from baraha_training.benchmark.job import Job, bots_named_in, recipe_of
from baraha_training.benchmark.packed_bots import PackedBot, pack_bot
from baraha_training.benchmark.records import Origin, Provenance
from baraha_training.benchmark.suite import AlgorithmEntry, Suite, blaming
from baraha_training.benchmark.tasks import Task, named_in_settings

# The learner brings in torch, which a report of baselines does not need, and a mistake in a suite need not wait for.
if TYPE_CHECKING:
    from baraha_training.run.learner import Learner

# What `like` takes from another algorithm: its network, and its optimiser with the sizes of its steps.
NETWORK_AND_OPTIMISER = (
    *("network", "width", "precision", "batch", "minibatch", "optimizer", "learning_rate", "max_gradient_norm"),
    *("adam_epsilon", "muon_momentum", "muon_weight_decay"),
)
# Unless told otherwise, tuning takes the first two of these that an algorithm has: its step, and how much it explores.
_TUNED = ("learning_rate", "entropy", "temperature", "regularisation", "epsilon")


@dataclass(frozen=True, eq=False)
class Entrant:
    """One algorithm on one task.

    Attributes:
        keys: The recipe's, but for the seed. Its settings are those given, and a worker fills in the defaults.
        settings: All of them, with the defaults.
        tunable: The settings that tuning scales, with the values that it starts from.
        basis: The fingerprint of its code, its table and the bots that it meets.
    """

    task: Task
    provenance: Provenance
    keys: Mapping[str, Any]
    settings: Mapping[str, Any]
    tunable: Mapping[str, float]
    basis: str
    source: Source
    objects: Mapping[str, Any]
    bots: Mapping[str, PackedBot]

    @property
    def name(self) -> str:
        return self.provenance.name

    def job(self, seed: int, device: str, tuned: Mapping[str, float], **other_keys: Any) -> Job:
        """The run with this seed, and with some settings and keys of the recipe changed."""
        keys = {**self.keys, "settings": {**self.keys["settings"], **tuned}, "seed": seed, **other_keys}
        effort = {name: keys.get(name) for name in ("seed", "steps", "cpu_seconds", "curve_points", "curve_hands")}
        machine = device if keys.get("cpu_seconds") else None  # How far a run gets in a given time depends on it.
        decided_by = fingerprint(self.basis, {**self.settings, **tuned}, effort, machine)
        return Job(self.name, self.task.name, keys, decided_by, self.source, self.objects, self.bots, device)


def enter(suite: Suite, name: str, task: Task, own: bool) -> Entrant:
    """Try out the algorithm `name` on a task. `own` says that the caller named it, in place of the suite's."""
    from baraha_training.algorithms.algorithm import Algorithm
    from baraha_training.networks.bot import TorchBot
    from baraha_training.run.learner import Learner

    entry, setup = suite.algorithms[name], task.table.setup()
    with blaming(f"{suite.label}: algorithm {name!r} on task {task.name!r}"):
        keys = _recipe_keys(suite, name, entry, task)
        learner = _learner(suite, keys, task)
        if task.exact_only:
            refuse_if_unjudgeable(TorchBot(name, setup, learner.algorithm.policy))
        settings = learner.recipe.settings
        # A GPU has larger defaults for these, and a run is the same wherever it trains.
        keys["settings"] |= {size: settings[size] for size in ("batch", "minibatch") if size in settings}

        classes = [kind for kind in type(learner.algorithm).__mro__ if issubclass(kind, Algorithm)]
        code = source_of([*classes, Learner])
        identities, named_source = named_in_settings(settings, suite.objects, setup)
        curve_bot = task.bots[task.terms.curve_against]
        table = task.terms.model_dump(include={"game", "game_source", "players", "options"})
        basis = fingerprint(code.fingerprint, table, identities, curve_bot.identity)

        used = [keys["algo"], keys["game"], *identities, task.terms.curve_against]
        objects = {key: value for key, value in _objects_for(suite, task).items() if key in used}
        packed = {spec: pack_bot(objects.get(spec, spec), setup) for spec in bots_named_in(keys)}
        provenance = Provenance(
            name=name,
            origin=Origin.TRAINED,
            own=own or names_an_object(keys["algo"]),
            entry=stored_entry(name, entry),
            fingerprint=fingerprint(basis, settings, task.terms.budget),
            tuning=stored_tuning(suite, entry, task),
        )
        return Entrant(
            task=task,
            provenance=provenance,
            keys=keys,
            settings=settings,
            tunable=_tunable(entry, settings) if suite.tuning else {},
            basis=basis,
            source=code | named_source | curve_bot.source | task.table.source,
            objects=objects,
            bots={spec: bot for spec, bot in packed.items() if bot.files},
        )


def stored_entry(name: str, entry: AlgorithmEntry) -> dict[str, Any]:
    """An entry as results hold it, by which a shipped baseline is matched."""
    return entry.model_dump(mode="json", exclude_defaults=True) | {"algo": plain_name(entry.algo or name)}


def stored_tuning(suite: Suite, entry: AlgorithmEntry, task: Task) -> dict[str, Any] | None:
    if suite.tuning is None:
        return None
    return suite.tuning.model_dump() | {"tune": entry.tune, "by": task.measure.key}


def _recipe_keys(suite: Suite, name: str, entry: AlgorithmEntry, task: Task) -> dict[str, Any]:
    table, algo = suite.tasks[task.name], plain_name(entry.algo or name)
    borrowed = {} if entry.like is None else _borrowed_settings(suite, algo, entry.like, task)
    keys = {
        "algo": algo,
        "game": table.game,
        "players": task.table.players,
        "options": table.options,
        "settings": borrowed | entry.settings | table.settings | entry.tasks.get(task.name, {}),
        "curve_points": suite.curve_points,
        "curve_hands": suite.curve_hands,
        "curve_against": task.terms.curve_against,
    }
    return keys | suite.budget(task.name)


def _borrowed_settings(suite: Suite, algo: str, like: str, task: Task) -> dict[str, Any]:
    """The network and optimiser that the suite's algorithm `like` has on this task, as far as `algo` has them."""
    like = suite.find(like, suite.written_algorithms, "algorithm")
    model = suite.written_algorithms[like]
    if model.like is not None:
        raise BarahaError(f"it is like {like!r}, which is itself like {model.like!r}; name that one")
    settings = _learner(suite, _recipe_keys(suite, like, model, task), task).recipe.settings
    fields = find_algorithm(algo, suite.objects).Settings.model_fields
    borrowed = {name: settings[name] for name in NETWORK_AND_OPTIMISER if name in settings and name in fields}
    if not borrowed:
        raise BarahaError(f"it cannot be like {like!r}, since it has none of {', '.join(NETWORK_AND_OPTIMISER)}")
    return borrowed


def _learner(suite: Suite, keys: Mapping[str, Any], task: Task) -> "Learner":
    from baraha_training.run.learner import Learner

    return Learner(recipe_of(keys, _objects_for(suite, task)), "cpu")


def _objects_for(suite: Suite, task: Task) -> dict[str, Any]:
    """The caller's objects, and a game that was registered in this process alone."""
    game = task.table.game
    return suite.objects if isinstance(game, str) else suite.objects | {suite.tasks[task.name].game: game}


def _tunable(entry: AlgorithmEntry, settings: Mapping[str, Any]) -> dict[str, float]:
    scalable = {name.lower(): value for name, value in settings.items() if isinstance(value, float) and value}
    names = [name for name in _TUNED if name in scalable][:2] if entry.tune is None else entry.tune
    if unknown := [name for name in names if name not in scalable]:
        raise BarahaError(f"tune names {unknown[0]!r}, and the settings that can be scaled are {', '.join(scalable)}")
    return {name: scalable[name] for name in names}
