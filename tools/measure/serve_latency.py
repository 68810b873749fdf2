"""How soon a move reaches the others, at 50 tables of four people, while the server works out reviews without a break.

It starts a server of its own on loopback, with a data folder that is deleted afterwards. Each person has a cookie and a
WebSocket, as a page does, and makes random legal moves. A move is timed from just before its request is sent until each
other person at the table has the state that it led to. That includes writing it to the disk. In 1-2-3 Pass the move
that is timed is the last person's, since the shout waits for all.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from websockets.asyncio.client import connect

TARGET_MS = 200
PEOPLE = 4


@contextmanager
def own_server(folder: str | None = None) -> Iterator[int]:
    """Yields its port. The data folder is made inside `folder`."""
    with tempfile.TemporaryDirectory(dir=folder) as data:
        command = [sys.executable, "-m", "baraha_app", "serve", "--port", "0", "--data", data]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline() if server.stdout else "")
                if not address:
                    raise SystemExit("the server did not start")
                yield int(address[1])
            finally:
                server.terminate()


def any_move(prompt: dict[str, Any], rng: random.Random) -> dict[str, Any]:
    """A legal move, from the prompt alone."""
    match prompt["kind"]:
        case "play":
            play = rng.choice(prompt["plays"])
            return {"kind": "play", "cards": play["cards"], "way": play["way"]}
        case "draw":
            return {"kind": "draw", "count": prompt["most"]}
        case "pass":
            return {"kind": "pass", "slot": rng.randrange(4), "watch": rng.random() < 0.3}
        case "slap":
            return {"kind": "slap", "seconds": rng.uniform(0.15, 1)}
    return {"kind": prompt["kind"]}


class Browser:
    def __init__(self, port: int) -> None:
        self.port = port
        self.cookie = f"baraha={secrets.token_urlsafe(32)}"

    async def call(self, path: str, body: object = None) -> Any:
        """A bare client, so that the machine's time goes to the server."""
        content = body if isinstance(body, bytes) else b"" if body is None else json.dumps(body).encode()
        head = (
            f"{'POST' if content else 'GET'} /api/{path} HTTP/1.1\r\nhost: 127.0.0.1:{self.port}\r\n"
            f"cookie: {self.cookie}\r\ncontent-type: application/json\r\ncontent-length: {len(content)}\r\n"
            "connection: close\r\n\r\n"
        )
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(head.encode() + content)
        answer = await reader.read()
        writer.close()
        if not answer.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"the server answered {answer[:600]!r}")
        return json.loads(answer.partition(b"\r\n\r\n")[2])


@dataclass
class Table:
    id: str
    people: list[Browser]
    answered: dict[str, tuple[Browser, float]] = field(default_factory=dict)  # by question: who was last, and when
    milliseconds: list[float] = field(default_factory=list)


async def open_table(port: int, game: str) -> Table:
    people = [Browser(port) for _ in range(PEOPLE)]
    asked = {"game": game, "players": PEOPLE, "key": secrets.token_hex(8), "friends": True, "name": "Host"}
    table = Table((await people[0].call("matches", asked))["id"], people)
    for seat in range(1, PEOPLE):
        await people[seat].call(f"matches/{table.id}/commands", {"do": "join", "seat": seat, "name": f"Friend {seat}"})
    await people[0].call(f"matches/{table.id}/commands", {"do": "start"})
    return table


async def play(table: Table, person: Browser, pause: float, rng: random.Random, hands: float = float("inf")) -> None:
    """Follow the feed, and answer each question after a pause, until that many hands are over."""

    async def answer(state: dict[str, Any]) -> None:
        await asyncio.sleep(rng.uniform(0, 2 * pause))
        command = {"do": "next", "after": state["number"]}
        if state["prompt"]:
            command = {"do": "move", "question": state["question"], "move": any_move(state["prompt"], rng)}
            table.answered[state["question"]] = person, time.perf_counter()
        await person.call(f"matches/{table.id}/commands", command)

    address = f"ws://127.0.0.1:{person.port}/api/matches/{table.id}/feed"
    question = None
    connection = connect(address, additional_headers={"cookie": person.cookie}, proxy=None)
    async with connection as feed, asyncio.TaskGroup() as answers:
        async for message in feed:
            state = json.loads(message)
            if state.get("question", question) == question:
                continue
            mover, sent = table.answered.get(question or "", (person, 0.0))
            if mover is not person:
                table.milliseconds.append(1000 * (time.perf_counter() - sent))
            question = state["question"]
            if state["outcome"] and state["number"] >= hands:
                return
            if state["prompt"] or state["outcome"]:
                answers.create_task(answer(state))


async def hand_to_review(port: int) -> bytes:
    table = await open_table(port, "1234")
    await asyncio.gather(*(play(table, person, 0, random.Random(0), hands=1) for person in table.people))
    return json.dumps(await table.people[0].call(f"matches/{table.id}/hands/1/replay")).encode()


async def measure(port: int, game: str, tables: int, pause: float, seconds: float) -> tuple[list[float], int]:
    """The milliseconds that each move took to reach each other person, and how many reviews were finished meanwhile."""
    replay = await hand_to_review(port)
    opened = [await open_table(port, game) for _ in range(tables)]
    reviews = 0

    async def review_without_a_break() -> None:
        nonlocal reviews
        for spaces in itertools.count():  # The server would remember a file that it had seen before.
            await Browser(port).call("reviews", replay + b" " * spaces)
            reviews += 1

    seats = [(table, person) for table in opened for person in table.people]
    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(play(*seat, pause, random.Random(number))) for number, seat in enumerate(seats)]
        tasks.append(group.create_task(review_without_a_break()))
        await asyncio.sleep(seconds)
        for task in tasks:
            task.cancel()
    return [taken for table in opened for taken in table.milliseconds], reviews


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50, help="how many are played at once")
    parser.add_argument("--seconds", type=float, default=20, help="for each game")
    parser.add_argument("--pause", type=float, default=1, help="the mean seconds that a person takes to answer")
    parser.add_argument("--folder", help="a folder on the disk to measure; by default that of temporary files")
    asked = parser.parse_args()
    print(f"{asked.tables} tables of {PEOPLE} people; the target is {TARGET_MS} ms at the 95th percentile\n")
    print("| Game | Moves shown | Reviews | Median | 95th percentile | Slowest |\n|---|---|---|---|---|---|")
    missed = []
    with own_server(asked.folder) as port:
        for game in ("1234", "123pass"):
            times, reviews = asyncio.run(measure(port, game, asked.tables, asked.pause, asked.seconds))
            figures = statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times)
            cells = [game, f"{len(times):,}", str(reviews), *(f"{figure:.0f} ms" for figure in figures)]
            print(f"| {' | '.join(cells)} |", flush=True)
            if figures[1] > TARGET_MS:
                missed.append(game)
    if missed:
        raise SystemExit(f"The target is missed in {' and '.join(missed)}.")


if __name__ == "__main__":
    main()
