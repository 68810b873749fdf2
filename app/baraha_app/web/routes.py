"""The page, and the API that it plays through. Commands come as requests, and their results go out over WebSockets."""

import asyncio
import contextlib
import hashlib
import json
import mimetypes
import re
import secrets
from typing import Annotated

from fastapi import Body, Depends, FastAPI, Request, Response, WebSocket, WebSocketDisconnect
from fastapi.exceptions import RequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from baraha.errors import BarahaError
from baraha_app.games import PLAYABLE
from baraha_app.hosts.host import RefusedError
from baraha_app.web.commands import AnyCommand, NewMatch, NewPractice, Table
from baraha_app.web.feed import Feed
from baraha_app.web.guard import Guard
from baraha_app.web.invitations import invitation
from baraha_app.web.match import NotAllowedError, StaleError
from baraha_app.web.menu import Menu
from baraha_app.web.review_page import STATIC
from baraha_app.web.room import BusyError, GoneError, Room
from baraha_app.web.rooms import Rooms
from baraha_app.web.store import StorageError, Store
from baraha_app.web.studies import Studies, read_sent_replay
from baraha_app.web.threads import aside

COOKIE = "baraha"
COOKIE_DAYS = 400  # the most that browsers allow; each visit renews it
_SECRET = re.compile(r"[\w-]{43}", re.ASCII)
_STATUSES = {NotAllowedError: 403, GoneError: 404, StaleError: 409, BusyError: 503, StorageError: 507}


def _secret_of(connection: HTTPConnection) -> str | None:
    secret = connection.cookies.get(COOKIE, "")
    return secret if _SECRET.fullmatch(secret) else None


async def _browser_of(connection: HTTPConnection) -> str:
    """Who is asking. Only a hash of the secret is kept, so the database cannot be used to take a seat."""
    secret = _secret_of(connection)
    if secret is None:
        raise NotAllowedError("The table needs a cookie to know whose seat is whose. Allow cookies, and reload.")
    return hashlib.sha256(secret.encode()).hexdigest()[:32]


Browser = Annotated[str, Depends(_browser_of)]


def make_app(menu: Menu, store: Store, address: str = "127.0.0.1", seed: int | None = None) -> FastAPI:
    """`address` is where the server listens, and `seed` decides every match's cards."""
    rooms = Rooms(menu, store, seed)
    studies = Studies(menu, seed)
    app = FastAPI(openapi_url=None)  # Its pages of documentation would fetch scripts from other hosts.
    app.add_middleware(Guard, address=address)
    for fault in (BarahaError, HTTPException, RequestValidationError, ValidationError):
        app.add_exception_handler(fault, _explain)

    # The lobby

    @app.get("/api/games")
    async def games(request: Request) -> Response:
        """The page asks for this first, so it is where a browser gets its secret."""
        response = JSONResponse(menu.view())
        secret = _secret_of(request) or secrets.token_urlsafe(32)
        response.set_cookie(COOKIE, secret, max_age=COOKIE_DAYS * 86_400, httponly=True, samesite="strict")
        return response

    @app.get("/api/matches")
    async def kept_matches(browser: Browser) -> Response:
        return JSONResponse({"matches": await rooms.listing(browser), "notice": store.notice})

    @app.post("/api/matches")
    async def open_match(browser: Browser, body: NewMatch) -> Response:
        return JSONResponse({"id": await rooms.open_match(browser, body)})

    @app.post("/api/practices")
    async def open_practice(browser: Browser, body: NewPractice) -> Response:
        replay = await aside(lambda: read_sent_replay(json.dumps(body.replay).encode()))
        return JSONResponse({"id": await rooms.open_practice(browser, body.key, replay, body.moves_made, body.pace)})

    @app.delete("/api/matches/{match_id}")
    async def delete_match(browser: Browser, match_id: str) -> Response:
        await rooms.delete(match_id, browser)
        return JSONResponse({})

    # At a table

    @app.websocket("/api/matches/{match_id}/feed")
    async def feed(socket: WebSocket, match_id: str, hand: int | None = None, steps: int = 0) -> None:
        await socket.accept()
        with contextlib.suppress(WebSocketDisconnect):
            try:
                browser = await _browser_of(socket)
                await _push(socket, await rooms.find(match_id, browser), Feed(browser, hand, max(steps, 0)))
            except BarahaError as error:
                await socket.send_json({"gone": str(error)})

    @app.post("/api/matches/{match_id}/commands")
    async def command(browser: Browser, match_id: str, body: Annotated[AnyCommand, Body()]) -> Response:
        """Status 200 says that it is done, and on the disk."""
        room = await rooms.find(match_id, browser)
        await room.change(lambda match: body.carry_out(room, match, browser), once=body.key)
        return JSONResponse({})

    @app.get("/api/matches/{match_id}/hint")
    async def hint(browser: Browser, match_id: str) -> Response:
        room = await rooms.find(match_id, browser)
        return JSONResponse(await room.hint(browser))

    @app.get("/api/matches/{match_id}/invitation")
    async def invite(browser: Browser, match_id: str, request: Request) -> Response:
        room = await rooms.find(match_id, browser)
        room.match.seat_of(browser)
        return JSONResponse(await aside(lambda: invitation(match_id, address, request.headers["host"])))

    # Finished hands

    @app.get("/api/matches/{match_id}/hands")
    async def hands(browser: Browser, match_id: str) -> Response:
        room = await rooms.find(match_id, browser)
        seat = room.match.seat_of(browser)
        results = [
            {"number": hand.number, "result": room.match.host.result(json.loads(hand.replay)["rewards"][seat])}
            for hand in await room.finished_hands(browser)
        ]
        return JSONResponse(results)

    @app.get("/api/matches/{match_id}/hands/{number}/replay")
    async def replay(browser: Browser, match_id: str, number: int) -> Response:
        room = await rooms.find(match_id, browser)
        return Response(await _replay_of(room, browser, number), media_type="application/json")

    @app.get("/api/matches/{match_id}/hands/{number}/review")
    async def review_of_a_hand(browser: Browser, match_id: str, number: int) -> Response:
        room = await rooms.find(match_id, browser)
        seat = room.match.seat_of(browser)
        return JSONResponse(await studies.review(await _replay_of(room, browser, number), seat, is_reader=True))

    @app.post("/api/reviews")
    async def review_of_a_file(request: Request, seat: int | None = None) -> Response:
        return JSONResponse(await studies.review(await request.body(), seat))

    @app.post("/api/watches")
    async def watch(body: Table) -> Response:
        return JSONResponse(await studies.watch(body))

    for suffix, kind in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
        mimetypes.add_type(kind, suffix)  # Windows may say otherwise, and browsers then refuse the file.
    for playable in PLAYABLE:
        app.mount(f"/games/{playable.game.name}", StaticFiles(directory=playable.static))
    app.mount("/", StaticFiles(directory=STATIC, html=True))
    return app


async def _push(socket: WebSocket, room: Room, feed: Feed) -> None:
    """Send the feed's messages until it ends, or the page goes. The page itself sends nothing this way."""
    await room.connect(feed)
    page_has_gone = asyncio.ensure_future(socket.receive())
    page_has_gone.add_done_callback(lambda _: feed.end())
    try:
        while message := await feed.next_message():
            await socket.send_json(message)
    finally:
        page_has_gone.cancel()
        room.disconnect(feed)


async def _replay_of(room: Room, browser: str, number: int) -> bytes:
    hands = await room.finished_hands(browser, number)
    if not hands:
        raise RefusedError("That hand was not kept.")
    return hands[0].replay.encode()


async def _explain(_: object, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code)
    reason = str(error)
    if isinstance(error, RequestValidationError | ValidationError):
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc'])) or 'move'}: {fault['msg']}"
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)
    return JSONResponse({"error": reason.encode(errors="replace").decode()}, status)
