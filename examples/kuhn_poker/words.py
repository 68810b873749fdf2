"""Kuhn poker in words: actions, observations, the table and what happened."""

from collections.abc import Iterator, Sequence

import numpy as np

from baraha.authoring import Event, Table, Words, agent_name, card_name

from .rules import BET, OBSERVATION


def _verb(action: int, earlier: Sequence[int]) -> str:
    return (("fold", "call") if BET in earlier else ("check", "bet"))[action]


def _betting(moves: Sequence[int]) -> str:
    return ", ".join(_verb(action, moves[:number]) for number, action in enumerate(moves)) or "nobody has acted"


def _moves_in(observation: np.ndarray) -> list[int]:
    return OBSERVATION.split(observation)["moves"].nonzero()[1].tolist()


def _moves_at(table: Table) -> list[int]:
    return table.moves[: table.moves_made].tolist()


class KuhnWords(Words):
    def action(self, action: int, observation: np.ndarray, faces: Sequence[int]) -> str:
        return _verb(action, _moves_in(observation))

    def observation(self, observation: np.ndarray, faces: Sequence[int]) -> str:
        card = faces[OBSERVATION.split(observation)["card"].argmax()]
        return f"You hold {card_name(card)}; {_betting(_moves_in(observation))}"

    def table(self, table: Table, faces: Sequence[int]) -> str:
        seats = [
            f"{agent_name(seat)} holds {card_name(faces[card])} and has staked {table.stakes[seat]}"
            for seat, card in enumerate(table.cards)
        ]
        return "\n".join([f"Kuhn poker: {_betting(_moves_at(table))}", *seats])

    def deal_events(self, table: Table, faces: Sequence[int]) -> Iterator[Event]:
        yield Event("deal", int(table.dealer), f"{agent_name(table.dealer)} deals")
        for seat, card in enumerate(faces[number] for number in table.cards):
            yield Event("dealt", seat, f"{agent_name(seat)} is dealt {card_name(card)}", (card,), private=True)

    def move_events(self, before: Table, actions: Sequence[int], after: Table, faces: Sequence[int]) -> Iterator[Event]:
        verb = _verb(actions[0], _moves_at(before))
        yield Event(verb, int(before.turn), f"{agent_name(before.turn)} {verb}s")
        if after.over and verb != "fold":
            for seat, card in enumerate(faces[number] for number in after.cards):
                yield Event("show", seat, f"{agent_name(seat)} shows {card_name(card)}", (card,))
