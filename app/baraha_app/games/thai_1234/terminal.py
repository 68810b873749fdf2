"""1234 in the terminal."""

from collections.abc import Sequence

from baraha.cards import card_names
from baraha.display import counted
from baraha_app.games.thai_1234.moves import Draw, Drop, Play, Way, WhichWayError
from baraha_app.hosts.host import RefusedError, View
from baraha_app.terminal.table import TerminalTable, typed_cards

_WAYS: dict[str, Way] = {"raise": "raise", "r": "raise", "pass": "pass", "p": "pass"}


class Terminal1234(TerminalTable):
    typing = (
        ("7 4", "Play the 7 and the 4. Add suits where needed: 7s, 10h"),
        ("pass 2 4 6", "Say raise or pass first, if the cards could be either"),
    )

    def _show_position(self, view: View) -> None:
        table, prompt = view["table"], view["prompt"]
        if prompt["kind"] == "draw":
            return
        players = len(table["seats"])
        others = [(self.match.seat + places) % players for places in range(1, players)]
        self.screen.say()
        self.screen.say(f"Count {table['count']}    Stock {table['stock']}", "bold")
        self.screen.rows([self._row(seat, table["seats"][seat]) for seat in others])
        if table["hand"]:
            self.screen.cards(table["hand"])
        self.screen.say(prompt["text"])

    def _row(self, seat: int, known: View) -> tuple[str, ...]:
        return self.match.names[seat], counted(known["size"], "card") if known["still_in"] else "out"

    def _show_steps(self, steps: Sequence[View]) -> None:
        turns: list[list[View]] = []
        for step in steps:
            if turns and step["events"][0]["kind"] == "draw":  # It belongs with the play before it.
                turns[-1] += step["events"]
            else:
                turns.append([*step["events"]])
        for index, events in enumerate(turns):
            if index:
                self._pause()
            self._tell(events)

    def _take_turn(self, view: View) -> list[View]:
        prompt = view["prompt"]
        if prompt["kind"] == "drop":
            self._ask("Enter to drop")
            return self.match.act(Drop())
        if prompt["kind"] == "draw":
            return self.match.act(Draw(count=self._ask_how_many(prompt["most"])))
        words = self._ask_until_typed("Play")
        if words == ["drop"]:
            return self.match.act(Drop())
        way = _WAYS.get(words[0])
        cards = typed_cards(words[1:] if way else words, view["table"]["hand"])
        try:
            return self.match.act(Play(cards=cards, way=way))
        except WhichWayError as question:
            self.screen.say(str(question))
            return self.match.act(Play(cards=cards, way=self._ask_which_way()))

    def _what_to_type(self, move: View) -> str:
        if move["kind"] == "play":
            return f"{move['way']} {card_names(move['cards'])}"
        return str(move.get("count", ""))

    def _ask_which_way(self) -> Way:
        answer = " ".join(self._ask("raise or pass", answers=_WAYS))
        if answer not in _WAYS:
            raise RefusedError("That is neither, so nothing was played. Pick your cards again.")
        return _WAYS[answer]

    def _ask_how_many(self, most: int) -> int:
        answer = "".join(self._ask(f"Draw 0 to {most}; Enter draws {most}")).removeprefix("draw")
        if answer not in ("", *"0123456789"):
            raise RefusedError(f"Type a number from 0 to {most}.")
        return int(answer or most)
