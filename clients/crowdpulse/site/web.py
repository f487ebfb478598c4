"""The web application, and who may use it."""

import base64
import hmac
import ipaddress
import math
import time
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from crowdpulse.site.api import Api
from crowdpulse.site.attempts import Attempts
from crowdpulse.site.config import Login
from crowdpulse.site.control import Control

HEALTH_PATH = "/healthz"
STUCK_SECONDS = 30.0
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def application(control: Control) -> ASGIApp:
    async def health(_: Request) -> Response:
        running = time.monotonic() - control.ticked_at < STUCK_SECONDS
        return PlainTextResponse("ok" if running else "stuck", 200 if running else 503)

    routes = [
        Route(HEALTH_PATH, health),
        Mount("/api", routes=Api(control).routes()),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]
    return _Guard(Starlette(routes=routes, exception_handlers={HTTPException: _error}), control.site.login)


def _error(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return JSONResponse({"error": error.detail}, error.status_code, error.headers)


class _Guard:
    """Changes are PUTs, which a browser sends to another site only with a consent that is never given."""

    def __init__(self, app: ASGIApp, login: Login | None) -> None:
        self._app, self._attempts = app, Attempts()
        self._credentials = login and base64.b64encode(
            f"{login.user}:{login.password.get_secret_value()}".encode()
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(scope)
        refusal = None if scope["path"] == HEALTH_PATH else self._refusal(request)
        await (_error(request, refusal) if refusal else self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> HTTPException | None:
        if self._credentials:
            if refusal := self._login_refusal(request, self._credentials):
                return refusal
        elif not _is_loopback(request.headers.get("host", "")):  # a site can point its own name at 127.0.0.1
            return HTTPException(
                403, "Use the address 127.0.0.1 or localhost, or set a login in the site file."
            )
        from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if from_elsewhere and request.scope["path"] != "/":  # a link to the page itself must work
            return HTTPException(403, "Other web sites may not use this one.")
        return None

    def _login_refusal(self, request: Request, credentials: bytes) -> HTTPException | None:
        """While an address must wait, even the right password is refused, or guessing could go on."""
        address, now = request.client.host if request.client else "", time.monotonic()
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if wait_seconds := math.ceil(self._attempts.wait_seconds(address, now)):
            detail = f"Too many wrong passwords came from {address}. Try again in {wait_seconds} s."
            return HTTPException(429, detail, {"Retry-After": str(wait_seconds)})
        if scheme.lower() == "basic" and hmac.compare_digest(given.encode(), credentials):
            return None
        if given:  # a browser always asks without a password first
            self._attempts.fail(address, given, now)
        challenge = {"WWW-Authenticate": 'Basic realm="crowdpulse", charset="UTF-8"'}
        return HTTPException(401, "Give the site's user and password.", challenge)


def _is_loopback(host_and_port: str) -> bool:
    host = host_and_port if host_and_port.endswith("]") else host_and_port.rsplit(":", 1)[0]
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
