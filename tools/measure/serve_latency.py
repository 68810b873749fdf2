"""How soon `baraha serve` answers a move while 50 matches are played at once against the champion.

It starts a server of its own on loopback. Each match is a thread with one connection that makes random legal moves.
A move is timed from sending it to having the whole answer, which holds every move that the bots made in reply.
"""

import argparse
import http.client
import json
import random
import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

TARGET_MS = 100
TIMEOUT = 30  # seconds for one answer


@contextmanager
def own_server() -> Iterator[int]:
    """Yields its port."""
    command = [sys.executable, "-m", "baraha_app", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"127\.0\.0\.1:(\d+)", server.stdout.readline() if server.stdout else "")
            if not address:
                raise SystemExit("the server did not start")
            yield int(address[1])
        finally:
            server.terminate()


class Client:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        content = None if body is None else json.dumps(body).encode()
        self.connection.request(method, f"/api/matches{path}", content, {"content-type": "application/json"})
        response = self.connection.getresponse()
        answer = json.load(response)
        if response.status != 200 or "refused" in answer:
            raise RuntimeError(f"the server answered {response.status}: {answer}")
        return answer


def any_move(prompt: dict[str, Any], chance: random.Random) -> dict[str, Any]:
    """A legal move, from the prompt alone."""
    match prompt["kind"]:
        case "play":
            play = chance.choice(prompt["plays"])
            return {"kind": "play", "cards": play["cards"], "way": play["way"]}
        case "draw":
            return {"kind": "draw", "count": prompt["most"]}
        case "pass":
            return {"kind": "pass", "slot": chance.randrange(4), "watch": chance.random() < 0.3}
        case "slap":
            return {"kind": "slap", "seconds": chance.uniform(0.15, 1)}
    return {"kind": prompt["kind"]}


def measure(port: int, game: str, pause: float, asked: argparse.Namespace) -> list[float]:
    """The milliseconds that each move took, in all the matches."""
    all_seated = threading.Barrier(asked.matches, timeout=TIMEOUT)

    def play(number: int) -> list[float]:
        client, chance, times = Client(port), random.Random(number), list[float]()
        state = client.call("POST", "", {"game": game, "bots": ["champion"]})
        client.connection.close()  # It might go stale while the others sit down.
        all_seated.wait()
        deadline = time.perf_counter() + asked.seconds
        while len(times) < asked.moves and time.perf_counter() < deadline:
            time.sleep(chance.uniform(0, 2 * pause))
            if state["outcome"]:
                state = client.call("POST", f"/{state['id']}/deals", {"turn": state["turn"]})
                continue
            body = {"turn": state["turn"], "move": any_move(state["prompt"], chance)}
            sent = time.perf_counter()
            state = client.call("POST", f"/{state['id']}/moves", body)
            times.append(1000 * (time.perf_counter() - sent))
        client.call("DELETE", f"/{state['id']}")
        return times

    with ThreadPoolExecutor(asked.matches) as pool:
        return [each for times in pool.map(play, range(asked.matches)) for each in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=50, help="how many are played at once")
    parser.add_argument("--moves", type=int, default=40, help="the most moves in each match")
    parser.add_argument("--seconds", type=float, default=30, help="the most time for each row")
    parser.add_argument("--pause", type=float, nargs="+", default=[0.25, 0], help="mean seconds between moves")
    asked = parser.parse_args()
    with own_server() as port:
        print(f"{asked.matches} matches at once, at four seats; the target is {TARGET_MS} ms at the 95th percentile\n")
        print("| Game | Mean pause | Moves | Median | 95th percentile | Slowest |\n|---|---|---|---|---|---|")
        for game in ("1234", "123pass"):
            for pause in asked.pause:
                times = measure(port, game, pause, asked)
                figures = statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times)
                cells = [game, f"{pause:g} s", f"{len(times):,}", *(f"{figure:.1f} ms" for figure in figures)]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
