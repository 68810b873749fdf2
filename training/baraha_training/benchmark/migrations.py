"""What earlier releases stored, brought up to date: suites, and results of format 1 (releases 0.1 and 0.2).

Nothing else in the benchmark knows of an earlier format.
"""

from collections.abc import Mapping
from typing import Any

from baraha.arguments import plain_keys
from baraha.bots.baselines import baselines_of
from baraha.bots.loading import CHAMPION, bot_names
from baraha.engine.importing import names_an_object, plain_name
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import make_setup
from baraha_training.algorithms import find_algorithm
from baraha_training.benchmark.fingerprints import fingerprint
from baraha_training.benchmark.packed_bots import pack_bot
from baraha_training.benchmark.records import RANDOM, measure_name
from baraha_training.run.migrations import has_old_names, with_current_names

Values = dict[str, Any]
_DEFAULT_RESPONSE_STEPS = 4_000_000


def migrated_suite(suite: Values) -> Values:
    """A suite's file, with today's names for settings. What is malformed is left for the suite's own check."""
    for group in ("algorithms", "tasks"):
        if isinstance(suite.get(group), dict):
            suite[group] = {
                name: _migrated_entry(plain_keys(entry), name if group == "algorithms" else None)
                if isinstance(entry, dict)
                else entry
                for name, entry in suite[group].items()
            }
    return suite


def _migrated_entry(entry: Values, algorithm: str | None) -> Values:
    def renamed(settings: Any) -> Any:
        if not (isinstance(settings, dict) and has_old_names(settings)):
            return settings
        if algorithm is None:
            return with_current_names(settings)
        # A user's algorithm may have a setting of its own by the old name.
        return with_current_names(settings, find_algorithm(str(entry.get("algo", algorithm))).Settings.model_fields)

    if "settings" in entry:
        entry["settings"] = renamed(entry["settings"])
    if isinstance(entry.get("tasks"), dict):
        entry["tasks"] = {task: renamed(settings) for task, settings in entry["tasks"].items()}
    if isinstance(entry.get("tune"), list) and has_old_names(names := dict.fromkeys(map(str, entry["tune"]))):
        entry["tune"] = list(renamed(names))
    return entry


def results_from_format_1(results: Values) -> Values:
    """Format 1 kept no terms for a task and no fingerprint of code, so those are worked out from its suite.

    No present algorithm has the fingerprints that are made up here, so its runs are never taken for new ones.
    """
    suite = results["suite"]
    tasks = {}
    for name, task in results["tasks"].items():
        runs = [run for run in results["runs"] if run["task"] == name]
        release = runs[0]["versions"]["baraha"] if runs else ""
        terms = _terms(suite, suite["tasks"][name], task, release)
        tuned_by = {"response": "gain", "exploitability": "exploitability"}.get(task.get("measure"), "reward")
        algorithms = {}
        for algorithm in task["algorithms"]:
            entry = suite["algorithms"][algorithm]
            own_runs = [run for run in runs if run["algorithm"] == algorithm]
            provenance = {
                "name": algorithm,
                "origin": "trained" if any(run["folder"] for run in own_runs) else "baseline",
                "entry": _entry(algorithm, entry),
                "fingerprint": fingerprint("format 1", [run["progress"] for run in own_runs]),
                "tuning": suite.get("tuning") and suite["tuning"] | {"tune": _tuned_settings(entry), "by": tuned_by},
            }
            algorithms[algorithm] = {"provenance": provenance}
        tasks[name] = {"name": name, "game": suite["tasks"][name]["game"], "terms": terms, "algorithms": algorithms}
    for run in results["runs"]:
        if not names_an_object(run["recipe"]["algo"]):
            run["recipe"]["settings"] = with_current_names(run["recipe"]["settings"])
    trials = results.get("tuning", [])
    for trial in trials:
        if not names_an_object(suite["algorithms"][trial["algorithm"]]["algo"] or trial["algorithm"]):
            trial["settings"] = with_current_names(trial["settings"])
    for match in results["matches"]:
        if match["opponent"] == "response" and "gain" in match:
            match.update(opponent="shortfall", shortfall=match["gain"] - match["own_reward"])
    return results | {"tasks": tasks, "tuning": trials}


def _entry(name: str, entry: Values) -> Values:
    """Without its defaults, as entries are stored now."""
    stored = {
        "algo": plain_name(entry["algo"] or name),
        "settings": _settings(entry["settings"]),
        "tasks": {task: _settings(settings) for task, settings in entry["tasks"].items()},
        "tune": _tuned_settings(entry),
    }
    return {key: value for key, value in stored.items() if value not in (None, {})}


def _settings(settings: Mapping[str, Any]) -> Values:
    return with_current_names(plain_keys(settings))


def _tuned_settings(entry: Values) -> list[str] | None:
    names = entry.get("tune")
    return names and list(_settings(dict.fromkeys(names)))


def _terms(suite: Values, entry: Values, task: Values, release: str) -> Values:
    setup = _setup(entry)
    measure = measure_name(task.get("measure", "references"), simultaneous=False)
    against = next(iter(task["baselines"][RANDOM]["against"])) if measure == "head_to_head" else None
    steps = entry.get("steps") or suite["steps"]
    bots = [RANDOM, *task["references"], against or RANDOM, task["curve_against"]]
    return {
        "game": setup.game.id if setup else entry["game"],
        "players": setup.players if setup else entry["players"] or 0,
        "options": setup.stored_options if setup else entry["options"],
        "budget": {"steps": steps} if steps else {"cpu_seconds": suite["cpu_seconds"]},
        "settings": _settings(entry["settings"]),
        "measure": measure,
        "response_steps": entry.get("response_steps", _DEFAULT_RESPONSE_STEPS) if measure == "shortfall" else None,
        "hands": suite["hands"],
        "references": task["references"],
        "against": against,
        "curve_against": task["curve_against"],
        "bots": {bot: _identity(bot, setup, release) for bot in bots},
    }


def _setup(entry: Values) -> Setup | None:
    """None for a user's own game. Results get passed around, so a module that they name is never imported."""
    try:
        return None if names_an_object(entry["game"]) else make_setup(entry["game"], entry["players"], entry["options"])
    except BarahaError:
        return None


def _identity(bot: str, setup: Setup | None, release: str) -> str:
    """A fixed rule and a numbered champion play as they did. Of any other bot, nothing is known."""
    if bot == CHAMPION:
        bot = f"{CHAMPION}-1" if release.startswith("0.1.") else f"{CHAMPION}-2"
    if setup and bot in bot_names(setup.game) and (bot in baselines_of(setup.game) or bot.startswith(CHAMPION)):
        return pack_bot(bot, setup).identity
    return "unknown"
