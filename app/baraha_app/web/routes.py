"""The page, and the API that it plays through."""

import asyncio
import itertools
import json
import mimetypes
from collections.abc import Callable
from typing import Any

import fastapi
from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException

from baraha.arena.duplicate import lineup_of
from baraha.arguments import seed_or_random
from baraha.display import note
from baraha.engine.setup import Setup
from baraha.engine.table import MAX_SEATS
from baraha.errors import BarahaError
from baraha.play.replay import MAX_MOVES, Replay, sound_replay
from baraha_app.games import PLAYABLE, playable_for
from baraha_app.hosts.host import Host, Request, View
from baraha_app.hosts.opponents import CHAMPION, numbered
from baraha_app.reviews import review, reviewed_seat, watched
from baraha_app.web.guard import Guard
from baraha_app.web.live import LiveMatch, LiveMatches, aside
from baraha_app.web.menu import Menu
from baraha_app.web.review_page import STATIC

SECONDS_TO_WATCH = 90


class Body(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class NewMatch(Body):
    game: str
    players: int | None = None
    bots: list[str] = Field(default=[], max_length=MAX_SEATS)
    speed: str | None = None


class Turn(Body):
    turn: int


class TurnWithMove(Turn):
    move: dict[str, Any]


class Practice(Body):
    replay: dict[str, Any]
    moves_made: int = Field(ge=0, le=MAX_MOVES)


def make_app(
    menu: Menu, address: str = "127.0.0.1", seed: int | None = None, matches: LiveMatches | None = None
) -> FastAPI:
    live = matches or LiveMatches()
    reviewing, watches = asyncio.Semaphore(1), itertools.count()  # One review at a time leaves the rest to matches.
    app = FastAPI(openapi_url=None)  # Its pages of documentation would fetch scripts from other hosts.
    app.add_middleware(Guard, address=address)
    for fault in (BarahaError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(fault, _explain)

    async def change(match: LiveMatch, turn: int, make: Callable[[Host], list[View]]) -> Response:
        return JSONResponse(await match.change(turn, make))

    async def begin(make_host: Callable[[], Host]) -> Response:
        return await change(await aside(lambda: live.open(make_host)), 0, lambda host: host.deal())

    async def reviewed(read: Callable[[], Replay]) -> View:
        async with reviewing:
            return await aside(lambda: review(read(), menu.load))

    @app.post("/api/matches/{match_id}/moves")
    async def move(match_id: str, body: TurnWithMove) -> Response:
        match = live.find(match_id)
        made = match.host.moves.validate_python(body.move)
        return await change(match, body.turn, lambda host: host.act(made))

    @app.post("/api/matches/{match_id}/deals")
    async def deal(match_id: str, body: Turn) -> Response:
        return await change(live.find(match_id), body.turn, lambda host: host.deal())

    @app.post("/api/matches/{match_id}/retries")
    async def retry(match_id: str, body: Turn) -> Response:
        return await change(live.find(match_id), body.turn, lambda host: host.resume())

    @app.post("/api/matches")
    async def open_match(body: NewMatch) -> Response:
        host, names = menu.host(body.game), menu.names(body.game)
        request = Request(body.players, menu.specs(body.game, body.bots), body.speed, {}, seed, True, menu.load, names)
        return await begin(lambda: host(request))

    @app.post("/api/practices")
    async def practise(body: Practice) -> Response:
        replay = _played_through(json.dumps(body.replay).encode())
        game = replay.dealt().setup.game
        practice: Any = playable_for(game).practice
        if practice is None:
            raise BarahaError(f"a hand of {game.name} cannot be tried again")
        seat = reviewed_seat(replay)
        specs = [menu.spec_for_seat(game.name, name) for other, name in enumerate(replay.names) if other != seat]
        request = Request(len(replay.names), specs, None, replay.options, seed, True, menu.load, menu.names(game.name))
        return await begin(lambda: practice(request, replay, seat, body.moves_made))

    @app.get("/api/matches/{match_id}")
    async def resume(match_id: str) -> Response:
        return JSONResponse(live.find(match_id).view())

    @app.delete("/api/matches/{match_id}")
    async def leave(match_id: str) -> Response:
        live.close(match_id)
        return JSONResponse({})

    @app.get("/api/matches/{match_id}/hint")
    async def hint(match_id: str) -> Response:
        return JSONResponse(await live.find(match_id).hint())

    @app.get("/api/matches/{match_id}/replay")
    async def replay(match_id: str) -> Response:
        match = live.find(match_id)
        text = _finished(match, number := match.view().get("number", 0)).to_json()
        disposition = {"content-disposition": f'attachment; filename="baraha-{match.host.game.name}-{number}.json"'}
        return Response(text, headers=disposition, media_type="application/json")

    @app.get("/api/matches/{match_id}/reviews/{number}")
    async def review_of_a_match(match_id: str, number: int) -> Response:
        saved = _finished(match := live.find(match_id), number)
        if number not in match.reviews:
            match.reviews[number] = await reviewed(lambda: saved)
        return JSONResponse(match.reviews[number])

    @app.post("/api/reviews")
    async def review_of_a_file(request: fastapi.Request) -> Response:
        content = await request.body()
        return JSONResponse(await reviewed(lambda: _played_through(content)))

    @app.post("/api/watches")
    async def watch(body: NewMatch) -> Response:
        setup, specs = Setup(menu.host(body.game).game, body.players), menu.specs(body.game, body.bots) or [CHAMPION]
        specs = [specs[index] for index in lineup_of(len(specs), setup.players)]
        names, own_seed = numbered([menu.names(body.game)[spec] for spec in specs]), seed_or_random(seed)

        def play() -> View:
            bots = {spec: menu.load(spec, setup, own_seed) for spec in set(specs)}
            try:
                return watched(setup, [bots[spec] for spec in specs], names, own_seed + next(watches))
            except BarahaError as error:  # It may name a path.
                note(f"In a hand of {body.game} to watch: {error}")
                raise BarahaError("a bot failed to move, and the server's terminal says why") from None

        try:
            return JSONResponse(await aside(play, SECONDS_TO_WATCH))
        except TimeoutError:
            raise BarahaError(f"these bots did not finish a hand in {SECONDS_TO_WATCH} seconds") from None

    @app.get("/api/games")
    async def games() -> Response:
        return JSONResponse(menu.view())

    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # Windows may say otherwise, and browsers then refuse the file.
    for playable in PLAYABLE:
        app.mount(f"/games/{playable.game.name}", StaticFiles(directory=playable.static))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _finished(match: LiveMatch, number: int) -> Replay:
    if number not in match.finished:  # A replay holds every card.
        raise BarahaError("a hand can be saved or reviewed once it is over")
    return match.finished[number]


def _played_through(content: bytes) -> Replay:
    try:
        return sound_replay(content)
    except BarahaError as error:
        raise BarahaError(f"that replay cannot be read: {error}") from None


async def _explain(_: object, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    reason = str(error)
    if isinstance(error, RequestValidationError | ValidationError):
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc'])) or 'move'}: {fault['msg']}"
    return JSONResponse({"error": reason.encode(errors="replace").decode()}, 422)
