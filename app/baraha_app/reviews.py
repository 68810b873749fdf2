"""A finished hand as frames to step through: one for the position before each move, and one for the end.

A review judges one seat's decisions by what that seat could know. A hand to watch has every bot's probabilities.
"""

import functools
from collections.abc import Callable, Sequence
from typing import cast

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.lookahead import LookaheadBot
from baraha.bots.seating import BotPlayer, Seating
from baraha.display import counted
from baraha.engine.chance import derive_seed
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.errors import BarahaError, quoted
from baraha.play.replay import UNNAMED_PERSON, Decision, Replay, record
from baraha_app.games import playable_for
from baraha_app.hosts.advice import Advice, advise, choices
from baraha_app.hosts.host import Host, RefusedError, View
from baraha_app.hosts.opponents import EXPERT, load_bot
from baraha_app.hosts.phrases import YOU

MOVES_SHOWN = 4
_LEAST_PROBABILITY_SHOWN = 0.005

# Gives what a frame adds to the plain table, from the number of the move, the hand before it, and its decisions.
Annotate = Callable[[int, Hand, Sequence[Decision]], View]


def reviewed_seat(replay: Replay, name: str | None = None) -> int:
    """The seat of the player with that name. Without one it is the first person's, or between bots the first."""
    if name is None:
        return replay.people[0].seat if replay.people else 0
    folded = [player.casefold() for player in replay.names]
    if name.strip().casefold() not in folded:
        raise BarahaError(f"nobody in this hand is called {quoted(name)}; its players are {', '.join(replay.names)}")
    return folded.index(name.strip().casefold())


def review(replay: Replay, seat: int, load: Callable[[str, Setup], Bot] = load_bot, is_reader: bool = False) -> View:
    """One seat's review. If that seat's player `is_reader`, or has no name, they are called "You"."""
    setup = replay.dealt().setup
    host = playable_for(setup.game).host
    names = list(replay.names)
    if is_reader or names[seat] == UNNAMED_PERSON:
        names[seat] = YOU
    if not host.judges_moves:
        return _frames(replay, names, seat, lambda *_: {})
    expert = cast(LookaheadBot, load(EXPERT, setup))
    missed = {number for person in replay.people if person.seat == seat for number in person.missed}

    def judge(number: int, hand: Hand, decisions: Sequence[Decision]) -> View:
        [decision] = decisions
        if decision.seat != seat or number in missed:
            return {}
        describe = functools.partial(host.describe, observation=decision.observation, faces=hand.faces)
        advice = advise(expert, decision.observation, decision.mask, describe, host.reward_range(setup.players))
        [played] = [move for move in advice if move.text == describe(decision.action)]
        return {"chance": played.percent / 100, "verdict": _verdict(played, advice) if len(advice) > 1 else None}

    return _frames(replay, names, seat, judge)


def _verdict(played: Advice, advice: Sequence[Advice]) -> View:
    shown = [move for place, move in enumerate(advice) if place < MOVES_SHOWN or move is played]
    return {
        "played": played.view(),
        "best": advice[0].view(),
        "moves": [move.view() | {"played": move is played} for move in shown],
    }


def position_to_retry(replay: Replay, moves_made: int) -> Hand:
    """A saved hand just before one of its moves, for the seat that made it to try again."""
    hand = replay.dealt()
    if not playable_for(hand.setup.game).host.judges_moves:
        raise RefusedError(f"A hand of {hand.setup.game.title} cannot be tried again.")
    if moves_made >= len(replay.moves):
        raise RefusedError("The hand was over by then.")
    for actions in replay.moves[:moves_made]:
        hand.move(actions)
    return hand


def watched(setup: Setup, bots: Sequence[Bot], names: Sequence[str], seed: int) -> View:
    """A new hand with `bots[seat]` in each seat, and the probabilities behind each of their moves."""
    seed = derive_seed(seed, "watched") % 2**53
    host = playable_for(setup.game).host
    hand = Hand(setup)
    hand.deal(seed)
    players = [BotPlayer(bot, hand.tables) for bot in bots]
    seating = Seating(hand.tables, players, range(setup.players))
    thoughts: list[list[View | None]] = []
    while hand.waiting:
        by_seat: list[View | None] = [None] * setup.players
        actions = []
        for seat in hand.seats_to_move:
            action, by_seat[seat] = _think_aloud(host, hand, players[seat], seating.holders, seat)
            actions.append(action)
        thoughts.append(by_seat)
        hand.move(actions)
    replay = record(hand.tables, 0, names, seed)
    return _frames(replay, names, None, lambda number, *_: {"choices": thoughts[number]})


def _think_aloud(host: type[Host], hand: Hand, player: BotPlayer, holders: np.ndarray, seat: int) -> tuple[int, View]:
    """A bot's action, and its likeliest moves. A bot that only acts has just the one, with no percentage."""
    decisions = hand.tables.ask(holders, seat)
    observation, mask = decisions.observation[0], decisions.mask[0]
    describe = functools.partial(host.describe, observation=observation, faces=hand.faces)
    choice = player.step(decisions)
    action = int(choice.actions[0])
    if not hand.is_legal(seat, action):
        raise hand.tables.illegal_action(0, seat, action)
    played = describe(action)
    if choice.probabilities is None:
        return action, {"moves": [{"text": played, "percent": None, "played": True}]}
    moves = [
        {"text": move.text, "percent": round(100 * move.probability), "played": move.text == played}
        for place, move in enumerate(choices(choice.probabilities[0], mask, describe))
        if move.text == played or (place < MOVES_SHOWN and move.probability >= _LEAST_PROBABILITY_SHOWN)
    ]
    return action, {"moves": moves}


def _frames(replay: Replay, names: Sequence[str], you: int | None, annotate: Annotate) -> View:
    # `ahead` checks each move as it is made. `behind` stays one move back, at the position that a frame shows.
    behind, ahead = replay.dealt(), replay.dealt()
    host = playable_for(ahead.setup.game).host
    frames: list[View] = []
    events_told = 0
    for number, decisions in enumerate(replay.play(ahead)):
        events = behind.history()[events_told:]
        events_told += len(events)
        frames.append(host.frame(behind, events, decisions, names, you) | annotate(number, behind, decisions))
        behind.move([decision.action for decision in decisions])
    frames.append(host.frame(ahead, ahead.history()[events_told:], [], names, you))
    judged = you is not None and host.judges_moves
    if you is not None and judged and not replay.forfeits:
        worst, best = host.reward_range(len(names))
        frames[-1]["chance"] = (ahead.rewards()[you] - worst) / (best - worst)
    return {
        "game": host.game.name,
        "title": f"{ahead.setup.title}, {counted(len(names), 'player')}",
        "deal": host.guide.hand.capitalize(),
        "names": list(names),
        "you": you,
        "judged": judged,
        "ending": _forfeited(replay, names) if replay.forfeits else host.outcome(ahead, names, you),
        "frames": frames,
        "replay": replay.model_dump(),
    }


def _forfeited(replay: Replay, names: Sequence[str]) -> View:
    reasons = [f"{names[forfeit.seat]} forfeits: {forfeit.reason}" for forfeit in replay.forfeits]
    rows = [{"seat": forfeit.seat, "cards": [], "note": "", "lost": True} for forfeit in replay.forfeits]
    return {"well": False, "headline": "The hand was forfeited", "reason": " ".join(reasons), "rows": rows}
