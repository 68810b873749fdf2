"""What the server refuses before any route runs: other sites' requests, foreign host names and large bodies."""

import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 64 * 1024
_TOO_LARGE = (413, f"a request's body may have up to {MAX_BODY // 1024} KB")
_POLICY = b"default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_ADDED_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-cache"),
]


class Guard:
    """`address` is where the server listens."""

    def __init__(self, app: ASGIApp, address: str) -> None:
        self._app = app
        self._names = {"localhost", "127.0.0.1", "::1", address.lower()}
        listening = as_ip(address)
        self._on_every_address = listening is not None and listening.is_unspecified

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            # Browsers let any site open one of these, cookies and all, so its origin must be checked here.
            if self._objection(scope) or not scope["path"].startswith("/api/") or not scope["path"].endswith("/feed"):
                return await send({"type": "websocket.close"})
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ADDED_HEADERS]
            await send(message)

        objection = self._objection(scope)
        body = None if objection else await _read_body(receive)
        if body is None:
            status, reason = objection or _TOO_LARGE
            return await JSONResponse({"error": reason}, status)(scope, receive, send_with_headers)
        unread = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)

    def _objection(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return 400, "this server does not go by that host name"
        follows_a_link = scope["path"] == "/" and headers.get("sec-fetch-mode") == "navigate"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not follows_a_link
        if from_elsewhere or headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return 403, "requests from other origins are refused"
        length = headers.get("content-length", "")
        # `int` would raise on thousands of digits.
        return _TOO_LARGE if length.isdecimal() and float(length) > MAX_BODY else None

    def _is_ours(self, host: str) -> bool:
        try:
            parts = urlsplit(f"//{host}")
        except ValueError:
            return False
        if parts.netloc != host or parts.username is not None or not parts.hostname:
            return False
        # Another site can point a name of its own at this machine, but never a bare address.
        return parts.hostname in self._names or (self._on_every_address and as_ip(parts.hostname) is not None)


def as_ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


async def _read_body(receive: Receive) -> bytes | None:
    """The whole body; None as soon as it passes the limit, whatever length it declared."""
    body, more = b"", True
    while more and len(body) <= MAX_BODY:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body", False)
    return body if len(body) <= MAX_BODY else None
