"""Both games in OpenSpiel, and policies converted both ways. It needs the extra `openspiel`.

Importing this registers `baraha_1234` and `baraha_123pass`. Their parameters are `players` and the game's options.
Every card dealt or drawn is a chance node, whose outcome is the card's number, and so is the race of 1-2-3 Pass, whose
outcome is the seat that loses. The last seat deals.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyspiel
from open_spiel.python.policy import Policy

from baraha.bots.bot import Bot
from baraha.bots.loading import make_bot
from baraha.bots.sampling import sample
from baraha.cards import card_name, card_names
from baraha.engine.explicit_chance import DEAL, ExplicitChance
from baraha.engine.game import Event
from baraha.engine.history import as_table
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, quoted
from baraha.exact.policies import policy_of
from baraha.games import make_setup

__all__ = ["bot", "policy"]


class _Kind(NamedTuple):
    """How one of our games appears in OpenSpiel."""

    game: str
    utility: Any
    parameters: Mapping[str, Any]  # with their defaults; an empty text or a 0 leaves an option at its own
    events: Sequence[str]  # their kinds
    longest: Callable[[Setup], tuple[int, int]]  # the most moves in a hand, and the most events that a seat knows of


def _longest_1234(setup: Setup) -> tuple[int, int]:
    turns = len(setup.faces)  # Each play puts down a card, and a seat that drops holds the rest or has played them.
    return 2 * turns + setup.players, 3 * turns + 3 * setup.players + 3


def _longest_123pass(setup: Setup) -> tuple[int, int]:
    passes = setup.stored_options["max_passes"]
    return passes + 1, 4 * passes + 5


_KINDS = {
    "baraha_1234": _Kind(
        "1234",
        pyspiel.GameType.Utility.ZERO_SUM,
        {"players": 4, "ranks": "", "suits": 4, "hand_size": 5},
        ("deal", "dealt", "turn_up", "raise", "pass", "drop", "draw", "drawn", "show", "win"),
        _longest_1234,
    ),
    "baraha_123pass": _Kind(
        "123pass",
        pyspiel.GameType.Utility.GENERAL_SUM,
        {"players": 4, "ranks": "", "attention": True, "max_passes": 0}
        | {"watching_median": 0.3, "looking_median": 0.5, "reaction_sigma": 0.3},
        ("deal", "dealt", "shout", "pass", "look", "watch", "see", "limit", "lose"),
        _longest_123pass,
    ),
}


class _View(NamedTuple):
    """All that one seat knows."""

    observation: np.ndarray
    mask: np.ndarray
    events: Sequence[Event]


class _Position(NamedTuple):
    """A table between moves. It never changes, so that a state is cheap to clone."""

    words: bytes
    events: tuple[Event, ...] = ()
    earlier: tuple[tuple[bytes, tuple[int, ...], int], ...] = ()  # for each move: the table, actions and events so far

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Position":
        return self


class _Game(pyspiel.Game):
    short_name: str

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        self.kind = kind = _KINDS[self.short_name]
        given = {**kind.parameters, **(params or {})}
        options = {name: value for name, value in given.items() if value != kind.parameters[name] and name != "players"}
        self.setup = setup = make_setup(kind.game, given["players"], options)
        self.chance, (moves, self.most_events) = ExplicitChance(setup), kind.longest(setup)
        info = pyspiel.GameInfo(
            num_distinct_actions=setup.game.num_actions,
            max_chance_outcomes=52,
            num_players=setup.players,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0 if kind.utility == pyspiel.GameType.Utility.ZERO_SUM else None,
            max_game_length=moves,
        )
        super().__init__(_game_type(self.short_name), info, dict(params or {}))
        self.step = functools.lru_cache(100_000)(self._step)
        self.look = functools.lru_cache(100_000)(self._look)

    def new_initial_state(self) -> "_State":
        return _State(self)

    def max_chance_nodes_in_history(self) -> int:
        return len(self.setup.faces) + 1

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "_Observer":
        if isinstance(iig_obs_type, dict):
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params or not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            raise BarahaError(
                "an observer sees what one seat does, with or without perfect recall, and has no parameters"
            )
        return _Observer(self, kind.perfect_recall)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.get_parameters(),)

    def _step(
        self, words: bytes, actions: tuple[int, ...], script: tuple[int, ...]
    ) -> tuple[bytes, tuple[Event, ...], list[tuple[int, float]]]:
        """The table and the events after a move with these outcomes, or else the outcomes of its next chance event."""
        game, faces, before = self.setup.game, self.setup.faces, np.frombuffer(words, np.uint64)
        after = before
        for action in actions:
            after, outcomes, _ = self.chance.force(after, action, script)
        if outcomes:
            return words, (), [(outcome, 1 / len(outcomes)) for outcome in outcomes]
        records = self.chance.records(both := np.stack([before, after]))
        table = as_table(records, 1)
        if actions == (DEAL,):
            return after.tobytes(), tuple(game.words.deal_events(table, faces)), []
        events = list(game.words.move_events(as_table(records, 0), actions, table, faces))
        if game.race and (losing := game.race.loss_probabilities(table)) is not None:
            seats = np.flatnonzero(losing).tolist()
            if not script:
                return words, (), [(seat, float(losing[seat])) for seat in seats]
            game.race.set_loser(table, seats[script[0]])
            events = [*(each for each in events if each.private), Event("lose", seats[script[0]], "")]
        return both[1].tobytes(), tuple(events), []

    def _look(self, words: bytes) -> tuple[int, np.ndarray, np.ndarray, list[float]]:
        """The seat to move, each seat's observation and mask, and the rewards."""
        state, seats = np.frombuffer(words, np.uint64)[None], np.arange(self.setup.players)
        tables = self.chance.tables(state)
        return int(self.chance.movers(state)[0]), *tables.look(0 * seats, seats), tables.rewards(np.float64)[0].tolist()


class _State(pyspiel.State):
    def __init__(self, game: _Game) -> None:
        super().__init__(game)
        self.position = _Position(game.chance.root.tobytes())
        self.actions: tuple[int, ...] = (DEAL,)  # of a move that waits on chance
        self.script: tuple[int, ...] = ()

    def view(self, player: int) -> _View:
        game, position = self.get_game(), self.position
        if not position.events:  # Nobody looks at a card before the deal is over.
            sizes = (game.setup.game.observation.size, game.setup.game.num_actions)
            return _View(np.zeros(sizes[0], np.int8), np.zeros(sizes[1], np.int8), ())
        _, observations, masks, _ = game.look(position.words)
        return _View(observations[player], masks[player], _known(position.events, player))

    def current_player(self) -> int:
        if self.actions:
            return pyspiel.PlayerId.CHANCE
        if (mover := self.get_game().look(self.position.words)[0]) < 0:
            return pyspiel.PlayerId.TERMINAL
        return pyspiel.PlayerId.SIMULTANEOUS if self.get_game().setup.game.simultaneous else mover

    def is_terminal(self) -> bool:
        return self.current_player() == pyspiel.PlayerId.TERMINAL

    def returns(self) -> list[float]:
        return list(self.get_game().look(self.position.words)[3]) if self.is_terminal() else [0.0] * self.num_players()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.get_game().step(self.position.words, self.actions, self.script)[2])

    def _legal_actions(self, player: int) -> list[int]:
        return np.flatnonzero(self.view(player).mask).tolist()

    def _apply_action(self, action: int) -> None:
        if not self.actions:
            self._apply_actions([action])
        elif action in (outcomes := [outcome for outcome, _ in self.chance_outcomes()]):
            self._go_on(self.actions, (*self.script, outcomes.index(action)))
        else:
            raise BarahaError(f"{action} is no outcome of this chance node; they are {outcomes}")

    def _apply_actions(self, actions: Sequence[int]) -> None:
        seats = range(self.num_players()) if self.is_simultaneous_node() else [self.current_player()]
        for seat, action in zip(seats, actions, strict=True):
            if self.is_terminal() or action not in self._legal_actions(seat):
                raise BarahaError(f"action {action} is illegal for player {seat}")
        self._go_on(tuple(actions), ())

    def _go_on(self, actions: tuple[int, ...], script: tuple[int, ...]) -> None:
        old = self.position
        words, events, outcomes = self.get_game().step(old.words, actions, script)
        self.actions, self.script = (actions, script) if outcomes else ((), ())
        if not outcomes:
            self.position = _Position(words, old.events + events, (*old.earlier, (old.words, actions, len(old.events))))

    def _action_to_string(self, player: int, action: int) -> str:
        setup = self.get_game().setup
        if player != pyspiel.PlayerId.CHANCE:
            return setup.game.words.action(action, self.view(player).observation, setup.faces)
        return f"player_{action} loses" if setup.game.race and self.position.events else card_name(action)

    def __str__(self) -> str:
        pending = f"\nactions {list(self.actions)}, outcomes {list(self.script)}" if self.actions else ""
        return "\n".join(map(_line, self.position.events)) + pending


class _SeatState(_State):
    """What a policy is shown at our tables: one seat's view, and no cards behind it."""

    def __init__(self, game: _Game, seat: int, view: _View) -> None:
        super().__init__(game)
        self.seat, self.own_view, self.actions = seat, view, ()

    def view(self, player: int) -> _View:
        if player != self.seat:
            raise BarahaError("a policy at our tables sees only its own seat")
        return self.own_view

    def current_player(self) -> int:
        return pyspiel.PlayerId.SIMULTANEOUS if self.get_game().setup.game.simultaneous else self.seat

    def _apply_actions(self, actions: Sequence[int]) -> None:
        raise BarahaError("a policy at our tables cannot play on from a state, since the other cards are hidden")


class _Observer:
    """With perfect recall, a row for each event that the seat knows of. Otherwise the environments' observation."""

    def __init__(self, game: _Game, perfect_recall: bool) -> None:
        self._game, setup = game, game.setup
        self._starts = np.cumsum([0, len(game.kind.events), setup.players, len(setup.faces), 1])
        shape = (game.most_events, self._starts[-1]) if perfect_recall else (setup.game.observation.size,)
        self.tensor = np.zeros(np.prod(shape), np.float32)
        self.dict = {"events" if perfect_recall else "observation": self.tensor.reshape(shape)}

    def set_from(self, state: _State, player: int) -> None:
        view, (_, seats, cards, number, _) = state.view(player), self._starts
        if "observation" in self.dict:
            self.tensor[:] = view.observation
            return
        self.tensor.fill(0)
        for row, event in zip(self.dict["events"], view.events, strict=False):
            row[self._game.kind.events.index(event.kind)] = 1
            row[[seats + event.seat] if event.seat is not None else []] = 1
            row[[cards + self._game.setup.faces.index(card) for card in event.cards]] = 1
            row[number] = (event.number or 0) / 16

    def string_from(self, state: _State, player: int) -> str:
        view, setup = state.view(player), self._game.setup
        if "observation" in self.dict and view.events:
            return setup.game.words.observation(view.observation, setup.faces)
        return "\n".join([f"player_{player}", *map(_line, view.events)])


def _known(events: Sequence[Event], seat: int) -> list[Event]:
    return [event for event in events if not event.private or event.seat == seat]


def _line(event: Event) -> str:
    parts = (event.seat, event.kind, card_names(event.cards) or None, event.number)
    return " ".join(str(part) for part in parts if part is not None)


class _OurPolicy(Policy):
    def __init__(self, game: _Game, bot: Bot) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._policy = policy_of(bot)
        self._start = self._policy.start()
        self._known: dict[str, dict[int, float]] = {}  # by information state

    def action_probabilities(self, state: _State, player_id: int | None = None) -> dict[int, float]:
        player = state.current_player() if player_id is None else player_id
        if player < 0:
            raise BarahaError("all seats act at once here, so name a player_id")
        if (key := state.information_state_string(player)) not in self._known:
            self._known[key] = self._ask(state, player)
        return dict(self._known[key])

    def _ask(self, state: _State, player: int) -> dict[int, float]:
        game, policy, memory = state.get_game(), self._policy, list(self._start)
        for words, actions, told in state.position.earlier[1:] if policy.remembers else ():
            mover, observations, masks, _ = game.look(words)
            if len(actions) > 1 or mover == player:
                history = [_known(state.position.events[:told], player)]
                after = policy.decide(observations[[player]], masks[[player]], memory, history)[1]
                memory = after(np.zeros(1, np.int64), np.array([actions[player if len(actions) > 1 else 0]]))
        view = state.view(player)
        probabilities = policy.decide(view.observation[None], view.mask[None], memory, [view.events])[0][0]
        return {action: float(probabilities[action]) for action in np.flatnonzero(view.mask).tolist()}


class _TheirPolicy:
    def __init__(self, policy: Any, game: _Game) -> None:
        self._policy, self._game, self._chance = policy, game, np.random.default_rng()

    def seed(self, seed: int) -> None:
        self._chance = np.random.default_rng(seed)

    def act(self, observation: Mapping[str, np.ndarray], history: Sequence[Event]) -> int:
        chances = self.probabilities(observation["observation"][None], observation["action_mask"][None], history)
        return int(sample(chances, self._chance.integers(2**64, size=1, dtype=np.uint64))[0])

    def probabilities(self, observations: np.ndarray, masks: np.ndarray, history: Sequence[Event]) -> np.ndarray:
        players, dealer = self._game.setup.players, history[0].seat or 0

        def renumbered(event: Event) -> Event:  # There the last seat deals.
            seat = None if event.seat is None else (event.seat - dealer - 1) % players
            return Event(event.kind, seat, "", event.cards, event.number, event.private)

        events = list(map(renumbered, history))
        seat = next(event.seat or 0 for event in events if event.private)
        state = _SeatState(self._game, seat, _View(observations[0], masks[0], events))
        chances = np.zeros(masks.shape, np.float32)
        named = (state, seat) if state.is_simultaneous_node() else (state,)  # A policy in C++ takes no seat.
        for action, chance in dict(self._policy.action_probabilities(*named)).items():
            chances[0, action] = chance
        return chances

    def __deepcopy__(self, memo: dict[int, Any]) -> "_TheirPolicy":
        return _TheirPolicy(self._policy, self._game)


def policy(bot: Any, game: Any) -> Policy:
    """One of our bots as an OpenSpiel `Policy`.

    Args:
        bot: A name, a bot file, a mixture, a solution or an object, as long as it has `probabilities`.
        game: What `pyspiel.load_game` gave for one of our games.
    """
    return _OurPolicy(game, make_bot(bot, _setup_of(game), imports=True))


def bot(policy: Any, game: Any) -> Bot:
    """An OpenSpiel policy as one of our bots, which reads its history and has `probabilities`.

    Args:
        policy: Anything with `action_probabilities(state, player_id)` that goes by the seat's information state or
            observation, as a string or a tensor. It cannot play on from the state.
        game: The game that it is for, as `pyspiel.load_game` gave it.
    """
    if not hasattr(policy, "action_probabilities"):
        raise BarahaError(f"an OpenSpiel policy has action_probabilities, and this is {quoted(policy)}")
    made = make_bot(_TheirPolicy(policy, game), _setup_of(game))
    made.name = type(policy).__name__
    return made


def _setup_of(game: Any) -> Setup:
    if not isinstance(game, _Game):
        raise BarahaError(
            f"expected the game that pyspiel.load_game gives for {' or '.join(_KINDS)}, not {quoted(game)}"
        )
    return game.setup


def _game_type(name: str) -> Any:
    kind, types = _KINDS[name], pyspiel.GameType
    game = make_setup(kind.game).game
    return types(
        short_name=name,
        long_name=f"Baraha {game.title}",
        dynamics=types.Dynamics.SIMULTANEOUS if game.simultaneous else types.Dynamics.SEQUENTIAL,
        chance_mode=types.ChanceMode.EXPLICIT_STOCHASTIC,
        information=types.Information.IMPERFECT_INFORMATION,
        utility=kind.utility,
        reward_model=types.RewardModel.TERMINAL,
        max_num_players=game.max_players,
        min_num_players=game.min_players,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=dict(kind.parameters),
    )


class _Game1234(_Game):
    short_name = "baraha_1234"


class _GamePass(_Game):
    short_name = "baraha_123pass"


for _class in (_Game1234, _GamePass):
    pyspiel.register_game(_game_type(_class.short_name), _class)
