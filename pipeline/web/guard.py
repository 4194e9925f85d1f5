"""Who may ask the server for anything: this account's own browser, on this computer, and nothing else."""

import secrets

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...configs.io.files import MEGABYTE

MAX_BODY_BYTES = 200_000
MAX_UPLOAD_BYTES = 100 * MEGABYTE
UPLOADS = "/api/uploads"
FILES = "/files/"  # the token follows in the path, so that a list's page can name its previews relatively
HEADERS = {
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token, self._hosts = app, token, {f"127.0.0.1:{port}", f"localhost:{port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._refusal(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        # Host stops DNS rebinding, Origin stops other sites' pages, and the token stops this machine's other users.
        host, length, path = (
            request.headers.get("host"),
            request.headers.get("content-length", ""),
            request.scope["path"],
        )
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "This page is for this computer's own browser."}, 403)
        token = path.split("/")[2] if path.startswith(FILES) else request.query_params.get("token", "")
        if not secrets.compare_digest(token.encode(), self._token.encode()):
            return JSONResponse({"detail": "Start rarefind again, or open the whole address that it printed."}, 403)
        limit = MAX_UPLOAD_BYTES if path == UPLOADS else MAX_BODY_BYTES
        if request.method == "POST" and not (length.isdecimal() and int(length) <= limit):
            return JSONResponse({"detail": f"A request may hold {limit:,} bytes at most."}, 413)
        return None
