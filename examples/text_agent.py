"""Scoring an agent that reads and writes text, such as a language model. Its bad answers forfeit the hand."""

import tempfile
from pathlib import Path
from typing import Any

import baraha


def ask_model(prompt: str) -> str:
    """Call your model here. This stand-in takes the last move offered, and now and then answers nonsense."""
    return "I fold" if len(prompt) % 47 == 0 else prompt.splitlines()[-1]


class TextAgent:
    def __init__(self) -> None:
        self.env = baraha.env("1234", num_players=2)

    def act(self, observation: dict[str, Any], history: list[Any]) -> int:
        env = self.env
        moves = [env.describe_action(action, observation) for action in observation["action_mask"].nonzero()[0]]
        parts = [env.describe_rules(), *map(str, history), env.describe_observation(observation), "You may:", *moves]
        return env.parse_action(ask_model("\n".join(parts)), observation)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        # For a model that waits on a service, `threads` has several hands going at once.
        print(baraha.evaluate("1234", [TextAgent(), "greedy"], 2, hands=60, on_illegal="forfeit", replays=folder))
        hands = map(baraha.load_replay, sorted(Path(folder).iterdir()))
        print("\nThe first hand that it forfeited:", next(hand for hand in hands if hand.forfeits), sep="\n")
