"""A finished hand as frames to step through: one for the position before each move, and one for the end.

A review judges one seat's decisions by what that seat could know. A hand to watch has every bot's probabilities.
"""

import functools
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from baraha.bots.bot import Bot
from baraha.bots.seating import Seating
from baraha.display import counted
from baraha.engine.chance import derive_seed
from baraha.engine.hand import Hand
from baraha.engine.setup import Setup
from baraha.exact.policies import NoExactAnswerError, policy_of
from baraha.play.replay import Decision, Replay, record
from baraha_app.games import playable_for
from baraha_app.hosts.advice import advise, choices
from baraha_app.hosts.host import Host, View
from baraha_app.hosts.opponents import EXPERT, NAME_IN_REPLAYS, Loader, load_bot
from baraha_app.hosts.phrases import YOU

MOVES_SHOWN = 4
_LEAST_MISTAKE = 0.01


def reviewed_seat(replay: Replay) -> int:
    """The person's, or in a hand between bots the first."""
    return replay.names.index(NAME_IN_REPLAYS) if NAME_IN_REPLAYS in replay.names else 0


def review(replay: Replay, load: Loader = load_bot) -> View:
    hand, seat = replay.dealt(), reviewed_seat(replay)
    host = playable_for(hand.setup.game).host
    if not host.judges_moves:
        return _frames(replay, seat, lambda *_: {})
    with warnings.catch_warnings(action="ignore"):  # of a short deck
        expert = load(EXPERT, hand.setup, 0)

    def judge(hand: Hand, decisions: Sequence[Decision]) -> View:
        [(mover, observation, mask, action)] = decisions
        if mover != seat:
            return {}
        describe = functools.partial(host.describe, observation=observation, faces=hand.faces)
        best, *_ = moves = advise(expert, observation, mask, describe, host.rewards(hand.setup.players))  # type: ignore[arg-type]
        [played] = [move for move in moves if move.text == describe(action)]
        shown = [move for place, move in enumerate(moves) if place < MOVES_SHOWN or move is played]
        verdict = {
            "played": played.text,
            "best": best.text,
            "loss": played.loss if played.loss > max(played.margin, _LEAST_MISTAKE) else 0,
            "margin": played.margin,
            "moves": [{"text": move.text, "share": move.chance, "played": move is played} for move in shown],
        }
        return {"chance": played.chance, "verdict": verdict if len(moves) > 1 else None}

    return _frames(replay, seat, judge)


def watched(setup: Setup, bots: Sequence[Bot], names: Sequence[str], seed: int) -> View:
    """A new hand with `bots[seat]` in each seat."""
    seed = derive_seed(seed, "watched") % 2**53
    (played := Hand(setup)).deal(seed)
    Seating(played.tables, bots, range(setup.players)).play()
    host, minds = playable_for(setup.game).host, list(map(_mind_of, bots))

    def weigh(hand: Hand, decisions: Sequence[Decision]) -> View:
        by_seat: list[View | None] = [None] * setup.players
        for seat, observation, mask, action in decisions:
            describe = functools.partial(host.describe, observation=observation, faces=hand.faces)
            probabilities = minds[seat](observation, mask, action, hand.history(seat))
            moves = choices(mask if probabilities is None else probabilities, mask, describe)  # type: ignore[arg-type]
            by_seat[seat] = {
                "moves": [
                    {
                        "text": text,
                        "share": None if probabilities is None else share,
                        "played": text == describe(action),
                    }
                    for place, (text, share, _) in enumerate(moves)
                    if text == describe(action)
                    or (place < MOVES_SHOWN and share >= 0.005 and probabilities is not None)
                ]
            }
        return {"choices": by_seat}

    return _frames(record(played.tables, 0, names, seed), None, weigh)


def _mind_of(bot: Bot) -> Callable[..., np.ndarray | None]:
    """Follows one seat through a hand, memory included, and gives its probabilities if it has any."""
    try:
        memory = (policy := policy_of(bot)).start()
    except NoExactAnswerError:
        return lambda *_: None

    def think(observation: np.ndarray, mask: np.ndarray, action: int, history: list) -> np.ndarray | None:
        nonlocal memory
        probabilities, after = policy.decide(observation[None], mask[None], memory, [history])
        memory = after(np.array([0]), np.array([action]))
        return probabilities[0]

    return think


def _frames(replay: Replay, you: int | None, annotate: Callable[[Hand, Sequence[Decision]], View]) -> View:
    hand, ahead = replay.dealt(), replay.dealt()
    host: type[Host] = playable_for(hand.setup.game).host
    names = [YOU if seat == you and name == NAME_IN_REPLAYS else name for seat, name in enumerate(replay.names)]
    frames: list[View] = []
    told = 0

    def frame(hand: Hand, decisions: Sequence[Decision]) -> View:
        nonlocal told
        events = hand.history()[told:]
        told += len(events)
        return host.still(hand, events, decisions, names, you)

    for decisions in replay.play(ahead):
        frames.append(frame(hand, decisions) | annotate(hand, decisions))
        if ahead.waiting or replay.forfeits:
            hand.move([decision.action for decision in decisions])
    frames.append(frame(ahead, []))
    frames[-1]["lines"] += [{"text": f"{names[each.seat]} forfeits: {each.reason}"} for each in replay.forfeits]
    if you is not None and host.judges_moves:
        worst, best = host.rewards(len(names))
        frames[-1]["chance"] = None if replay.forfeits else (ahead.rewards()[you] - worst) / (best - worst)
    title = f"{hand.setup.title}, {counted(len(names), 'player')}"
    about = {"game": host.game.name, "title": title, "names": names, "you": you}
    return about | {"judged": you is not None and host.judges_moves, "frames": frames, "replay": replay.model_dump()}
