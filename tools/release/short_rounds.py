"""The exact answers for 1-2-3 Pass that are too slow for the tests: five passes, and a plain walk at four seats."""

import sys
from pathlib import Path

import baraha

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))

from policies import TwoActions
from referee.best_response import at_the_referees_table, best_response_and_value

# The value and the gain on 123pass-large, to four places, from a separate implementation.
REFERENCE = {"random": (-0.9393, 0.4766), "greedy": (-0.0546, 0.2835)}


def agree(name: str, found: tuple[float, float], expected: tuple[float, ...], within: float) -> bool:
    print(f"{name}: {found[0]:+.6f} and {found[1]:+.6f}; expected {expected[0]:+.6f} and {expected[1]:+.6f}")
    return all(abs(ours - theirs) <= within for ours, theirs in zip(found, expected, strict=True))


def main() -> None:
    agreed = []
    for bot, expected in REFERENCE.items():
        exact = baraha.exploitability("123pass-large", bot)
        agreed.append(agree(f"{bot}'s value and gain", (exact.value, exact.exploitability), expected, 5e-5))

    exact = baraha.exploitability("123pass", TwoActions(), 4, max_passes=1, reaction_sigma=0)
    walked = best_response_and_value(4, at_the_referees_table(TwoActions()), max_passes=1)
    agreed.append(agree("Best response and value at four seats", (exact.best_responses[0], exact.value), walked, 1e-6))
    raise SystemExit(0 if all(agreed) else "An exact answer is wrong.")


if __name__ == "__main__":
    main()
