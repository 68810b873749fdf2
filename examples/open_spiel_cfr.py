"""OpenSpiel's CFR+ on a deck of six cards, and its policy judged and scored here. It needs the extra `openspiel`."""

import pyspiel

import baraha
import baraha.openspiel

DECK = {"ranks": "A 2 3", "suits": 2, "hand_size": 2}

if __name__ == "__main__":
    game = pyspiel.load_game("baraha_1234", {"players": 2, **DECK})
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(12):
        solver.evaluate_and_update_policy()
    bot = baraha.openspiel.bot(solver.average_policy(), game)
    print(baraha.exploitability("1234", bot, 2, **DECK), end="\n\n")
    print(baraha.evaluate("1234", [bot, "greedy"], 2, hands=1000, **DECK))
