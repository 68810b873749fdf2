"""The public surface, read from the code. `python tests/promises/surface.py` writes it to surface.txt.

Annotations are left out, and so is what other libraries' base classes add, since both differ between their versions.
"""

import ast
import dataclasses
import importlib
import inspect
from pathlib import Path

import gymnasium
import typer.main

import baraha
from baraha.games import find_game
from baraha_app.cli import app
from baraha_app.web.menu import Menu
from baraha_app.web.routes import make_app
from baraha_training.algorithms import find_algorithm
from baraha_training.benchmark.suite import AlgorithmEntry, Suite, TaskEntry
from baraha_training.run.recipe import Recipe
from baraha_training.sb3 import vec_env

LISTING = Path(__file__).with_name("surface.txt")
MODULES = (
    "baraha",
    "baraha.authoring",
    "baraha.openspiel",
    "baraha.textarena",
    "baraha_training",
    "baraha_training.sb3",
)
GAMES = ("1234-v0", "123pass-v0")
# Members that the package shares between its modules, and so have no underscore, but that are not promised.
INTERNAL = {
    "Game": {"exact", "race", "pay_losers", "zero_sum", "with_slips", "variants", "default_players"},
    "Search": {"take_back", "redeal_hand"},
    "Environment": {"table_setup"},
    "TextTable": {"question"},
    "Standing": {"with_adjusted"},
    "Layout": {"positions"},
    "Options": {"check_deck", "cards_for_deck", "cosmetic"},
    "ScaledFeatures": {"scale", "layers"},
    "PPO": {"collector", "opponents", "state_critic"},
    "Task": {"objects"},
    "SelfPlay": {"collector", "opponents", "state_critic"},
    "SelfPlaySettings": {"model_config", "completed", "preset_for"},
    "Bot": {
        *("setup", "deterministic", "state_dtype", "has_probabilities", "reads_history", "sees_forced_moves"),
        *(
            "keeps_transcripts",
            "is_slow",
            "acts_singly",
            "depends_on_batch",
            "baseline_number",
            "has_memory",
            "initial_state",
        ),
        *("step", "distribution", "fork_state", "release_state", "max_states", "at", "fork", "describe_policy"),
        *("files", "read_observation", "read_batch", "check_probabilities", "as_played"),
    },
    "PolicyBot": {"policy"},
    "NetworkBot": {"evaluate", "forward", "memory_size"},
    "FileBot": {"path"},
    "UserBot": {"probabilities_take_history", "reseed_state"},
    "SearchBot": {"budget"},
    "LookaheadBot": {"budget", "base"},
    "BotInfo": {"from_metadata", "to_metadata"},
}
# Users are given these and never make them, so how they are made is not promised.
_GIVEN = {"Experience", "Rows", "Task"}


def members(kind):
    """The members without an underscore that our own classes give `kind`."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("baraha")]
    names = {name for base in ours for name in _defined_in(base) if not name.startswith("_")}
    return [_entry(name, inspect.getattr_static(kind, name, None)) for name in sorted(names - internal(kind))]


def internal(kind):
    return {name for base in kind.__mro__ for name in INTERNAL.get(base.__name__, ())}


def _defined_in(kind):
    [source] = ast.parse(inspect.getsource(kind)).body
    for statement in source.body:
        if isinstance(statement, ast.FunctionDef):
            yield statement.name
        for target in getattr(statement, "targets", [getattr(statement, "target", None)]):
            if isinstance(target, ast.Name):
                yield target.id
    for node in ast.walk(source):
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and ast.unparse(node.value) == "self":
            yield node.attr


def _entry(name, value):
    if name == "reset" and isinstance(value, property):  # It gives a method, but only for a bot with memory.
        return "reset()"
    return name + signature(value) if inspect.isfunction(value) else name


class _Shown(str):
    __repr__ = str.__str__


def signature(function, hidden=()):
    parameters = [
        each.replace(annotation=each.empty, default=_default(each.default))
        for each in inspect.signature(function).parameters.values()
        if each.name not in ("self", *hidden)
    ]
    return str(inspect.Signature(parameters))


def _default(value):
    if value is inspect.Parameter.empty:
        return value
    if isinstance(value, type):
        return _Shown(value.__name__)
    return _Shown({"<factory>": "{}"}.get(repr(value), repr(getattr(value, "value", value))).replace("'", '"'))


def has_own_constructor(name, value):
    if not (isinstance(value, type) and value.__module__.startswith("baraha")) or name in _GIVEN:
        return False
    return issubclass(value, tuple) or getattr(value.__init__, "__module__", "").startswith("baraha")


def _of_module(name):
    module = importlib.import_module(name)
    exported = {each: getattr(module, each) for each in sorted(module.__all__)}
    yield (
        name,
        [
            each + signature(value, internal(value)) if has_own_constructor(each, value) else _entry(each, value)
            for each, value in exported.items()
        ],
    )
    for each, value in exported.items():
        if isinstance(value, type) and value.__module__.startswith("baraha") and members(value):
            yield f"{name}.{each}", members(value)


def _returned_objects():
    class Own:
        def act(self, observation):
            return 0

        def reset(self):
            pass

    batch, champion = baraha.batch("1234", 1), baraha.load_bot("champion", "1234")
    vector = gymnasium.make_vec("baraha/1234-v0")
    returned = {
        "baraha.env()": baraha.env("1234"),
        "baraha.parallel_env()": baraha.parallel_env("1234"),
        "baraha.text_env()": baraha.text_env("1234"),
        "baraha.gym_env()": baraha.gym_env("1234"),
        "gymnasium.make_vec()": vector,
        "baraha_training.sb3.vec_env()": vec_env("1234", 1),
        "baraha.batch()": batch,
        "baraha.batch().reset()": batch.reset(),
        "baraha.load_bot(a yardstick)": baraha.load_bot("greedy", "1234"),
        "baraha.load_bot(search)": baraha.load_bot("search", "1234"),
        "baraha.load_bot(an object with memory)": baraha.load_bot(Own(), "1234"),
        "baraha.load_bot(a bot file)": champion,
        "baraha.load_bot(a bot file+search)": baraha.load_bot("expert", "1234"),
        "baraha.load_bot(a bot file).info": champion.info,
    }
    yield from ((title, members(type(each))) for title, each in returned.items())
    yield "keywords of gymnasium.make_vec()", [signature(type(vector), ["game"])]


def python_surface():
    """By heading, each name with its signature."""
    return dict([*(section for name in MODULES for section in _of_module(name)), *_returned_objects()])


def command_surface():
    """By command, each argument and flag."""
    commands = typer.main.get_command(app)
    return {
        f"command baraha {name}".strip(): [
            _parameter(each) for each in command.params if not getattr(each, "hidden", False)
        ]
        for name, command in {"": commands, **commands.commands}.items()
    }


def _parameter(parameter):
    flags = [flag for flag in parameter.opts + parameter.secondary_opts if flag.startswith("-")]
    words = [*flags, *([] if getattr(parameter, "is_flag", False) else [parameter.metavar.strip("[]")])]
    if parameter.required:
        words.append("(required)")
    elif isinstance(parameter.default, str | int | float) and parameter.default is not False:
        words.append(f"(default {parameter.default})")
    return " ".join(words + ["(repeatable)"] * parameter.multiple)


def _names_in_files():
    for game in map(find_game, GAMES):
        yield f"options of {game.id}", [f"{each.name}={each.default}" for each in dataclasses.fields(game.options)]
        yield f"yardsticks of {game.id}", list(game.yardsticks)
    files = {"a recipe": Recipe, "a suite": Suite, "a suite's algorithm": AlgorithmEntry, "a suite's task": TaskEntry}
    yield from ((f"keys of {title}", sorted(model.model_fields)) for title, model in files.items())
    for name in ("ppo", "mmd", "dmc", "sb3", "nfsp", "rnad", "league"):
        yield f"settings of {name}", [" ".join(sorted(find_algorithm(name).Settings.model_fields))]


def _routes():
    routes = make_app(Menu(), store=None).routes
    return sorted(f"{route.path} {method}" for route in routes for method in getattr(route, "methods", None) or ())


def listing():
    sections = python_surface() | command_surface() | dict(_names_in_files())
    sections["routes of baraha serve, which serve its page and are not promised"] = _routes()
    return "\n".join("\n    ".join([heading, *entries]) + "\n" for heading, entries in sections.items())


if __name__ == "__main__":
    LISTING.write_text(listing(), encoding="utf-8", newline="\n")
