"""`evaluate` and `cross_play`: from a user's arguments to an arena's result."""

import os
from collections.abc import Sequence
from typing import Any

from baraha.arena.arena import Arena
from baraha.arena.duplicate import MAX_HANDS, MAX_THREADS, deals_for, lineup_of
from baraha.arena.folder import ArenaFolders
from baraha.arena.journal import Plan
from baraha.arena.playouts import MAX_PLAYOUTS, check_playable
from baraha.arena.results import ArenaResult
from baraha.arena.running import ArenaRun
from baraha.arena.sharing import Entrants
from baraha.arguments import one_of, seed_or_random, whole_number
from baraha.bots.loading import make_bot
from baraha.bots.mixture import ordered_list
from baraha.engine.game import Game
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha.games import make_setup

MAX_BOTS = 30
MAX_WORKERS = 256
PathLike = str | os.PathLike[str]


def evaluate(
    game: str | Game | Setup,
    bots: Sequence[Any],
    num_players: int | None = None,
    *,
    hands: int = 20_000,
    seed: int | None = 0,
    workers: int = 1,
    threads: int = 1,
    on_illegal: str = "raise",
    replays: PathLike | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    playouts: int = 0,
    **options: Any,
) -> ArenaResult:
    """Score bots at one table, on fixed deals with the seats rotated. This is `baraha arena`.

    Args:
        game: A game's name, such as "1234", or a `Game`.
        bots: Names, bot files, mixtures, `module:attribute` or objects with `act`. Each takes one seat, and the last
            fills the seats left over.
        num_players: Seats at the table.
        hands: How many to play, counting every rotation of a deal. It is rounded up to whole deals.
        seed: Decides the deals and the bots' choices. None draws one, which the result records.
        workers: Processes to share the hands among, for bots written in Python. The result does not depend on it.
        threads: Threads in each process, for bot files, baselines and bots that wait on a service. An object
            with no `reset`, `seed` or random generator plays on all threads itself, so it must be thread-safe.
        on_illegal: "raise" stops at a bot's first answer that is no legal action. With "forfeit" that bot loses the
            hand in all its seats, and the forfeit is counted. A `text_bot` that uses up its tries always forfeits.
        replays: A folder in which to save every hand, for `load_replay`, with a language model's prompts and answers.
        out: A folder in which to keep each hand as it ends, and then the result as JSON and CSV.
        resume: Continue the arena in `out`, if there is one. Hands that were finished are not played again.
        overwrite: Replace an earlier arena's files in `out` and `replays`.
        playouts: Take the luck out of the first bot's reward and share, by playing each of its moves out this many
            times beside the second bot's move. The result's `rows("moves")` then says what each move cost.
        options: The game's options.

    Returns:
        An `ArenaResult`, with each bot's reward, share and rating and each pair's difference, all with 95% intervals.
    """
    setup = make_setup(game, num_players, options)
    specs = _read_specs(bots)
    lineup_of(len(specs), setup.players)
    return _score(
        setup,
        specs,
        ArenaFolders(out, replays, resume, overwrite),
        crossed=False,
        hands=hands,
        seed=seed,
        workers=workers,
        threads=threads,
        on_illegal=on_illegal,
        playouts=0 if playouts is None else whole_number("playouts", playouts, 0, MAX_PLAYOUTS),
    )


def cross_play(
    game: str | Game | Setup,
    bots: Sequence[Any],
    num_players: int | None = None,
    *,
    hands: int = 20_000,
    seed: int | None = 0,
    workers: int = 1,
    threads: int = 1,
    on_illegal: str = "raise",
    replays: PathLike | None = None,
    out: PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **options: Any,
) -> ArenaResult:
    """Score each bot in one seat against a table of each bot, all on the same deals: `baraha arena --cross-play`.

    The arguments are those of `evaluate` except `playouts`, with 2 to 30 bots and `hands` for each cell. The result's
    `matrix[i, j]` is the mean reward of bot i at a table of bot j, and a bot's own figures are the mean of its row.
    """
    if "playouts" in options:
        raise BarahaError("cross-play takes no playouts, which score one bot at one table")
    setup = make_setup(game, num_players, options)
    specs = _read_specs(bots)
    if not 2 <= len(specs) <= MAX_BOTS:
        raise BarahaError(f"cross-play takes 2 to {MAX_BOTS} bots, not {len(specs)}")
    deals_for(hands, setup.players)
    most = MAX_HANDS // len(specs) ** 2
    if hands > most:
        raise BarahaError(f"cross-play is limited to {MAX_HANDS:,} hands in all, so to {most:,} here")
    return _score(
        setup,
        specs,
        ArenaFolders(out, replays, resume, overwrite),
        crossed=True,
        hands=hands,
        seed=seed,
        workers=workers,
        threads=threads,
        on_illegal=on_illegal,
        playouts=0,
    )


def _score(
    setup: Setup,
    specs: list[Any],
    folders: ArenaFolders,
    *,
    crossed: bool,
    hands: int,
    seed: int | None,
    workers: int,
    threads: int,
    on_illegal: str,
    playouts: int,
) -> ArenaResult:
    hands = deals_for(hands, setup.players) * setup.players
    seed = seed_or_random(folders.begun.seed if seed is None and folders.begun else seed)
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    threads = whole_number("threads", threads, 1, MAX_THREADS)
    on_illegal = one_of("on_illegal", on_illegal, ("raise", "forfeit"))
    bots = [make_bot(spec, setup, imports=True) for spec in specs]
    if playouts:
        check_playable(bots)
    if folders.out is not None and folders.replays is None and any(bot.keeps_transcripts for bot in bots):
        folders.use_replays(folders.out / "replays")  # Answers that were paid for are always kept.

    any_slow = any(bot.is_slow for bot in bots)
    # Quick bots play a hand again sooner than it could be read back, so their hands are not kept.
    keeps_hands = bool(playouts or folders.kept.outcomes) or any_slow
    arena = Arena(
        setup,
        [bot.name for bot in bots],
        seed,
        crossed,
        forfeit=on_illegal == "forfeit",
        keeps_moves=bool(playouts),
        replays=folders.replays,
        journal=folders.journal if keeps_hands else None,
    )
    plan = Plan(
        game=setup.game.id,
        players=setup.players,
        options=setup.stored_options,
        seed=seed,
        bots=[bot.identity for bot in bots],
        cross_play=crossed,
        on_illegal=on_illegal if any_slow else None,
        replays=folders.replays_as_stored,
    )
    with folders.in_use(plan, hands):
        run = ArenaRun(arena, Entrants(setup, specs, bots), hands, playouts, workers, threads, folders.kept)
        result = run.result()
        if folders.out is not None:
            result.save(folders.out, overwrite=True)
    return result


def _read_specs(bots: Any) -> list[Any]:
    return ordered_list(bots, "bots must be a list such as ['champion', 'greedy']")
