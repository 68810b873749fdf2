"""Using an installed Baraha as its user would: from an empty folder, with nothing of the clone in reach."""

import http.client
import json
import os
import re
import secrets
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tools.release.failing import require

GAMES = ("1234", "123pass")
_PATIENCE = 1200  # seconds, which allows for compiling on a busy machine
_LIBRARY = """
import importlib.util, pathlib, sys, gymnasium, baraha
assert pathlib.Path(baraha.__file__).resolve().is_relative_to(pathlib.Path(sys.prefix).resolve()), baraha.__file__
assert importlib.util.find_spec("torch") is None
for game in sys.argv[1:]:
    env, bot = baraha.env(game, render_mode="rgb_array"), baraha.load_bot("champion", game, seed=0)
    env.reset(seed=0)
    assert env.render().std() > 0
    paid = []
    for agent in env.agent_iter():
        observation, reward, ended, *_ = env.last()
        paid += [reward] * ended
        env.step(None if ended else bot.act(observation))
    assert len(paid) == 4 and min(paid) < 0, paid
    tables = baraha.batch(game, 128, seed=0, threads=2)
    tables.reset()
    assert sum(tables.step(tables.sample()).done.sum() for _ in range(110)) >= 128
    assert gymnasium.make(f"baraha/{game}-v0").reset(seed=0)[1]["action_mask"].any()
"""
_SUITE = """
seeds = 1
steps = 1000
hands = 100
cross_play_hands = 100
curve_hands = 100
algorithms.sb3.settings = { tables = 64 }
tasks.only = { game = "1234", references = ["greedy"] }
"""
_HEADERS = {"content-type": "application/json", "cookie": f"baraha={secrets.token_urlsafe(32)}"}


class Installed:
    """A new virtual environment, and a folder to work in."""

    def __init__(self, python: str, home: Path) -> None:
        subprocess.run([python, "-m", "venv", home / "env"], check=True)
        self._scripts = Path(sysconfig.get_path("scripts", "venv", {"base": str(home / "env")}))
        self.folder = home / "ไพ่ and spaces"
        self.folder.mkdir()
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        # A Windows pipe has such an encoding, with no suits and no Thai.
        self._how: dict[str, Any] = {"cwd": self.folder, "env": inherited | {"PYTHONIOENCODING": "cp1252"}}
        self._how |= {"encoding": "cp1252", "errors": "replace"}

    def run(self, program: str, *arguments: object, typed: str = "", status: int = 0) -> str:
        """Its results if it is to succeed, and otherwise its errors."""
        line = [str(each) for each in (self._scripts / program, *arguments)]
        done = subprocess.run(line, input=typed, capture_output=True, timeout=_PATIENCE, **self._how)
        require(done.returncode == status, f"{line} ended with status {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stderr if status else done.stdout

    def pip_install(self, *arguments: object) -> None:
        # Python compiles what gets imported, which is a small part of what is installed.
        self.run("python", "-m", "pip", "install", "--no-compile", *arguments)

    def baraha(self, words: str, *more: object, **how: Any) -> str:
        return self.run("baraha", *words.split(), *more, **how)

    def use_without_torch(self) -> Iterator[str]:
        self.run("python", "-c", _LIBRARY, *GAMES)
        yield "both games play through PettingZoo, Gymnasium and the batch engine, with no torch installed"
        require(self.baraha("bots").count("champion") >= len(GAMES), "`baraha bots` lacks a champion")
        for game in GAMES:
            champion = json.loads(self.baraha(f"arena {game} champion random --hands 400 --json"))["bots"][0]
            require(champion["reward_interval"][0] > 0, f"the champion of {game} does not beat random")
        yield "both champions beat random in the arena"
        self._play()
        yield "a hand of each game was played in the terminal, saved and replayed"
        yield f"the server gave its {self._serve()} files, and dealt each game"
        for words in ("train 1234 --out run", "benchmark --out run", "exploit 1234 greedy", "export run --out a.onnx"):
            self._require_named(words, "train")
        yield "train, benchmark, exploit and export name the missing extra"

    def train(self) -> Iterator[str]:
        for game in GAMES:
            out = self.folder / game
            self.baraha(f"train {game} --steps 1 --threads 1 --out", out)
            require(
                "bot" in self.baraha(f"arena {game} --hands 8", out / "bot.onnx", "greedy"), "the bot is not scored"
            )
        yield "a bot of each game was trained, and played in the arena"
        (self.folder / "suite.toml").write_text(_SUITE, encoding="utf-8")
        self.baraha("benchmark suite.toml --out compared --workers 1")
        require("sb3" in (self.folder / "compared/report.html").read_text(encoding="utf-8"), "the report is empty")
        yield "a benchmark of sb3 wrote its report"
        self._require_named("benchmark quick --out on-ray --ray auto", "cluster")
        yield "--ray names the missing extra"

    def _require_named(self, words: str, extra: str) -> None:
        said = self.baraha(words, status=2)
        require(len(said.splitlines()) == 1 and f"[{extra}]" in said, f"`{words}` does not name [{extra}]:\n{said}")

    def _play(self) -> None:
        for game in GAMES:
            with self._start(f"play {game} --seed 2 --hands 1 --save {game}-hands") as table:
                while (shown := _until_prompt(table)).endswith("> "):
                    table.stdin.write(_answer(shown) + "\n")
                    table.stdin.flush()
            require(table.returncode == 0, f"`play {game}` ended with status {table.returncode}:\n{shown}")
            replayed = self.baraha("replay", self.folder / f"{game}-hands" / f"baraha-{game}-1.json")
            require("Champion" in replayed, f"the replay of {game} does not show the champion")

    def _serve(self) -> int:
        static = Path(
            self.run("python", "-c", "import baraha_app; print(baraha_app.__path__[0])").strip(), "web/static"
        )
        files = {f"/{path.relative_to(static).as_posix()}": path for path in static.rglob("*") if path.is_file()}
        with self._start("serve --host 127.0.0.1 --port 0 --data kept") as server:
            try:
                started = re.search(r"http://127\.0\.0\.1:(\d+)/", server.stdout.readline())
                require(started, "the server did not start")
                port = int(started[1])
                for address, path in {"/": static / "index.html", **files}.items():
                    require(_fetch(port, address) == path.read_bytes(), f"the server spoils {address}")
                for game in GAMES:
                    _fetch(port, "/api/matches", {"game": game, "key": f"{game:-<16}"})
                    latest = json.loads(_fetch(port, "/api/matches"))["matches"][0]
                    is_dealt = (latest["game"], latest["number"]) == (game, 1)
                    require(is_dealt and "Champion" in str(latest["seats"]), f"no champion was dealt into {game}")
            finally:
                server.kill()
        return len(files)

    def _start(self, words: str) -> Any:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return subprocess.Popen([self._scripts / "baraha", *words.split()], **pipes, **self._how)


def _until_prompt(table: Any) -> str:
    shown = ""
    while not shown.endswith("> ") and (letter := table.stdout.read(1)):
        shown += letter
    return shown


def _answer(shown: str) -> str:
    """Ask for a hint where cards are wanted, and then follow it."""
    if not shown.endswith(("Play> ", "Pass> ")):
        return ""
    if hint := re.search(r"To follow the advice, type: (.*\S)", shown):
        return hint[1]
    require("hint" not in shown.splitlines()[:1], f"cannot follow the hint:\n{shown}")
    return "hint"


def _fetch(port: int, address: str, body: object = None) -> bytes:
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)
    try:
        connection.request(*(("POST", address, json.dumps(body)) if body else ("GET", address)), headers=_HEADERS)
        reply = connection.getresponse()
        require(reply.status == 200, f"{address} got status {reply.status}")
        return reply.read()
    finally:
        connection.close()
