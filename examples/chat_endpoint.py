"""Score a model behind an OpenAI-compatible endpoint, such as a vLLM server or a paid service, at 1234.

    python examples/chat_endpoint.py --url http://localhost:8000/v1 --model NAME --out runs/NAME

It needs `pip install openai`, and reads the key from OPENAI_API_KEY. If it stops, run it again with the same --out, and
it goes on from the hands that it has. Without --url it calls no service, and plays the stand-in beside this file.
"""

import argparse
import os
import tempfile
from typing import Any

from openai import AsyncOpenAI
from stand_in_server import serving

import baraha


def score(url: str, key: str, model: str, out: str, hands: int, threads: int, playouts: int = 256) -> Any:
    # The client retries a failed call. If it gives up, its error stops the evaluation and costs the model nothing.
    client = AsyncOpenAI(base_url=url, api_key=key, timeout=120, max_retries=5)

    async def ask(prompt: str) -> str:
        response = await client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])
        return response.choices[0].message.content or ""  # A reply that was cut off may have no content.

    bot = baraha.text_bot(ask, name=model)
    return baraha.evaluate(
        "1234", [bot, "champion"], 2, hands=hands, threads=threads, playouts=playouts, out=out, resume=True
    )


def report(result: Any) -> None:
    print(result)
    print("\nIts costliest moves:")
    for move in sorted(result.rows("moves"), key=lambda move: move["cost"], reverse=True)[:3]:
        print(f"  {move['cost']:.2f}  {move['text']}  (deal {move['deal']}, rotation {move['rotation']})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--url", help="the endpoint, usually ending in /v1")
    parser.add_argument("--model")
    parser.add_argument("--out", help="the folder that keeps each hand and reply")
    parser.add_argument("--hands", type=int, default=40)
    parser.add_argument("--threads", type=int, default=16, help="how many calls may wait at once")
    arguments = parser.parse_args()

    if arguments.url is None:
        with serving() as server, tempfile.TemporaryDirectory() as folder:
            report(score(server.url, "none", "stand-in", arguments.out or folder, arguments.hands, arguments.threads))
    elif arguments.model and arguments.out:
        key = os.environ.get("OPENAI_API_KEY", "none")  # A local server needs none.
        report(score(arguments.url, key, arguments.model, arguments.out, arguments.hands, arguments.threads))
    else:
        parser.error("--url needs --model and --out")


if __name__ == "__main__":
    main()
