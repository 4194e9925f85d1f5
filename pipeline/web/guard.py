"""Who may ask the server for anything: this account's own browser, on this computer, and nothing else."""

import os
import secrets
import sys
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ...configs.io.files import MEGABYTE
from .address import Address

MAX_BODY_BYTES = 200_000
MAX_UPLOAD_BYTES = 100 * MEGABYTE
UPLOADS = "/api/uploads"
FILES = "/files/"  # the token follows in the path, so that a list's page can name its previews relatively
SOCKETS = Path("/proc/net/tcp")
OWNER_COLUMN = 7
HEADERS = {
    "Referrer-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._address = address
        self._hosts = {f"127.0.0.1:{address.port}", f"localhost:{address.port}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        reply = self._own_reply(Request(scope)) if scope["type"] == "http" else None
        await (reply or self._app)(scope, receive, with_headers)

    def _own_reply(self, request: Request) -> Response | None:
        """A refusal, or the way on for a ticket. None lets the request through."""
        # Host stops DNS rebinding, Origin stops other sites' pages, and the token stops this machine's other users.
        host = request.headers.get("host")
        length = request.headers.get("content-length", "")
        path = request.scope["path"]
        if host not in self._hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "This page is for this computer's own browser."}, 403)
        ticket = request.query_params.get("ticket")
        if ticket and not is_from_other_account(request) and self._address.redeem(ticket):
            return RedirectResponse(f"/?token={self._address.token}", 303, {"Cache-Control": "no-store"})
        token = path.split("/")[2] if path.startswith(FILES) else request.query_params.get("token", "")
        if not secrets.compare_digest(token.encode(), self._address.token.encode()):
            return JSONResponse({"detail": "Start rarefind again, or open the whole address that it printed."}, 403)
        limit = MAX_UPLOAD_BYTES if path in (UPLOADS, "/api/team/answers") else MAX_BODY_BYTES
        if request.method == "POST" and not (length.isdecimal() and int(length) <= limit):
            return JSONResponse({"detail": f"A request may hold {limit:,} bytes at most."}, 413)
        return None


def is_from_other_account(request: Request) -> bool:
    """Whether Linux knows the caller for another user, who may have raced the browser for its ticket.

    Windows hides one account's command lines from the others, and macOS opens a browser without one.
    """
    if sys.platform != "linux" or not request.client or not SOCKETS.exists():
        return False
    caller = f":{request.client.port:04X}"
    rows = (line.split() for line in SOCKETS.read_text("ascii").splitlines()[1:])
    owners = {int(row[OWNER_COLUMN]) for row in rows if row[1].endswith(caller)}
    return bool(owners - {os.getuid(), 0})
