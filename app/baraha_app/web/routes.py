"""The page, and the API that it plays through."""

import mimetypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
from fastapi import FastAPI, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException

from baraha.engine.table import MAX_SEATS
from baraha.errors import BarahaError
from baraha_app.hosts.host import Host, Request, View
from baraha_app.web.guard import Guard
from baraha_app.web.live import LiveMatch, LiveMatches
from baraha_app.web.menu import Menu

STATIC = Path(__file__).with_name("static")
WORKERS = 4  # threads for the matches that have a slow bot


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


def make_app(
    menu: Menu, address: str = "127.0.0.1", seed: int | None = None, matches: LiveMatches | None = None
) -> FastAPI:
    live = matches or LiveMatches()
    workers = anyio.CapacityLimiter(WORKERS)
    app = FastAPI(openapi_url=None)  # Its pages of documentation would fetch scripts from other hosts.
    app.add_middleware(Guard, address=address)
    for fault in (BarahaError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(fault, _explain)

    async def run(match: LiveMatch, work: Callable[[LiveMatch], View]) -> View:
        # Handing quick work to a thread would cost more than the work.
        return await anyio.to_thread.run_sync(work, match, limiter=workers) if match.host.may_be_slow else work(match)

    async def change(match: LiveMatch, turn: int, make: Callable[[Host], list[View]]) -> Response:
        return JSONResponse(await run(match, lambda match: match.change(turn, make)))

    @app.post("/api/matches/{match_id}/moves")
    async def move(match_id: str, body: TurnWithMove) -> Response:
        match = live.find(match_id)
        made = match.host.moves.validate_python(body.move)
        return await change(match, body.turn, lambda host: host.act(made))

    @app.post("/api/matches/{match_id}/deals")
    async def deal(match_id: str, body: Turn) -> Response:
        return await change(live.find(match_id), body.turn, lambda host: host.deal())

    @app.post("/api/matches")
    async def open_match(body: NewMatch) -> Response:
        host = menu.host(body.game)
        request = Request(body.players, menu.specs(body.game, body.bots), body.speed, seed=seed, load=menu.load)
        match = await anyio.to_thread.run_sync(live.open, lambda: host(request))
        return await change(match, 0, lambda host: host.deal())

    @app.get("/api/matches/{match_id}")
    async def resume(match_id: str) -> Response:
        return JSONResponse(await run(live.find(match_id), LiveMatch.view))

    @app.delete("/api/matches/{match_id}")
    async def leave(match_id: str) -> Response:
        live.close(match_id)
        return JSONResponse({})

    @app.get("/api/matches/{match_id}/hint")
    async def hint(match_id: str) -> Response:
        return JSONResponse(await run(live.find(match_id), lambda match: match.read(_hints)))

    @app.get("/api/matches/{match_id}/replay")
    async def replay(match_id: str) -> Response:
        file = await run(live.find(match_id), lambda match: match.read(_replay_file))
        disposition = {"content-disposition": f'attachment; filename="{file["name"]}"'}
        return Response(file["text"], headers=disposition, media_type="application/json")

    @app.get("/api/games")
    async def games() -> Response:
        return JSONResponse(menu.view())

    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # Windows may say otherwise, and browsers then refuse the file.
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


def _hints(host: Host) -> View:
    return {"hints": host.hint()}


def _replay_file(host: Host) -> View:
    return {"name": f"baraha-{host.game.name}-{host.match.hands_dealt}.json", "text": host.replay().to_json()}


async def _explain(_: object, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    reason = str(error)
    if isinstance(error, RequestValidationError | ValidationError):
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc'])) or 'move'}: {fault['msg']}"
    return JSONResponse({"error": reason.encode(errors="replace").decode()}, 422)
