"""How often an update waits for the GPU, counted on a simulated one. It needs no real GPU."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import torch

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="torch allows one kind of accelerator in a process")

TWO_STEPS = {"batch": 256, "minibatch": 128, "width": 8}
EIGHT_STEPS = TWO_STEPS | {"minibatch": 32}
CASES = {
    "ppo": ("123pass-small", "ppo", TWO_STEPS),
    "ppo, more steps": ("123pass-small", "ppo", EIGHT_STEPS),
    "state critic": ("123pass-small", "ppo", EIGHT_STEPS | {"critic": "state"}),
    "mmd": ("123pass-small", "mmd", EIGHT_STEPS),
    "dmc": ("123pass-small", "dmc", EIGHT_STEPS),
    "rnad": ("123pass-small", "rnad", TWO_STEPS),
    "nfsp": ("123pass-small", "nfsp", TWO_STEPS | {"reservoir": 10}),
    "plays": ("1234-tiny", "ppo", TWO_STEPS),
    "chatty": ("123pass-small", "__main__:Chatty", EIGHT_STEPS),
    "careless": ("123pass-small", "__main__:Careless", TWO_STEPS),
}


def test_an_update_makes_one_trip_for_each_round_of_moves_and_a_few_to_learn():
    script = Path(__file__).with_name("simulated_gpu.py")
    done = subprocess.run([sys.executable, script, json.dumps(CASES)], stdout=subprocess.PIPE, check=True)
    costs = json.loads(done.stdout)

    # The simulation finds what it is meant to.
    assert "two devices" in costs.pop("careless")["error"]
    assert costs.pop("chatty")["learning"] >= costs["ppo, more steps"]["learning"] + 7

    # `plays` scores only the legal actions, so each of its passes waits to learn how many there are.
    plays = costs.pop("plays")
    assert plays["playing"] == 2 * plays["rounds"]
    assert plays["learning"] == 3 + 2

    assert costs["ppo"]["learning"] == costs["ppo, more steps"]["learning"] == 3
    for name, cost in costs.items():
        assert cost["playing"] == cost["rounds"] > 0, name
        assert cost["learning"] <= 10, name
