"""Rewrite the manual's tables of fields and its animations from the code: `python docs/regenerate.py`."""

import re
from pathlib import Path

import numpy as np
from PIL import Image

import baraha
from baraha.engine.layout import Layout
from baraha.games import find_game

DOCS = Path(__file__).parent
# For each animation: the bot at each seat, and a seed that deals a short hand with something to see.
ANIMATIONS = {
    "1234": (["greedy"] * 4, 12),
    "123pass": (["greedy", "random", "greedy", "greedy", "random"], 2),
}
_TABLE = re.compile(r"(<!-- fields: (\S+) (observation|state) -->\n).*?(<!-- end of fields -->)", re.DOTALL)
_SIZE, _COLOURS = (720, 480), 128
_MOVE_MS, _END_MS = 1100, 3500


def with_fresh_tables(page: str) -> str:
    return _TABLE.sub(lambda found: found[1] + field_table(getattr(find_game(found[2]), found[3])) + found[4], page)


def field_table(layout: Layout) -> str:
    lines = [f"There are {layout.size} values.", "", "| Field | Shape | Index | Highest | Meaning |", "|---" * 5 + "|"]
    for name, field in layout.fields.items():
        shape = " x ".join(map(str, field.shape)) or "scalar"
        lines.append(f"| `{name}` | {shape} | {_indices(layout.positions[name])} | {field.high} | {field.meaning} |")
    return "\n".join(lines) + "\n"


def _indices(positions: np.ndarray) -> str:
    first, last = positions.min(), positions.max()
    if last - first + 1 == positions.size:
        return f"{first}..{last}" if last > first else str(first)
    return f"{_indices(positions[0])} + {positions[1].min() - first}k"


def frames_of_a_hand(game: str, bots: list[str], seed: int) -> list[np.ndarray]:
    env = baraha.parallel_env(game, len(bots), render_mode="rgb_array")
    observations, _ = env.reset(seed=seed)
    players = [baraha.load_bot(bot, game, len(bots), seed=seed + seat) for seat, bot in enumerate(bots)]
    frames = [env.render()]
    while env.agents:
        actions = {agent: bot.act(observations[agent]) for agent, bot in zip(env.agents, players, strict=True)}
        observations, *_ = env.step(actions)
        frames.append(env.render())
    return frames


def save_animation(frames: list[np.ndarray], path: Path) -> None:
    pictures = [Image.fromarray(frame).resize(_SIZE, Image.Resampling.HAMMING) for frame in frames]
    # With one palette and no dithering, the file need only hold what changes from frame to frame.
    palette = Image.fromarray(np.vstack(pictures)).quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
    first.save(path, save_all=True, append_images=rest, duration=[_MOVE_MS] * len(rest) + [_END_MS], loop=0)


def main() -> None:
    for page in DOCS.glob("reference/*.md"):
        text = page.read_text(encoding="utf-8")
        if (fresh := with_fresh_tables(text)) != text:
            page.write_text(fresh, encoding="utf-8", newline="\n")
    for game, (bots, seed) in ANIMATIONS.items():
        save_animation(frames_of_a_hand(game, bots, seed), DOCS / "images" / f"{game}.gif")


if __name__ == "__main__":
    main()
