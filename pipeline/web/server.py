"""Serving the live page to this machine's own browser, and to nothing else."""

import re
import secrets
import shutil
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from typing import Annotated

import uvicorn
from fastapi import FastAPI, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse

from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing
from ..loop.snapshot import Snapshot
from ..pages import labelling_page
from ..results.visits import write_own_visits
from ..store.workspace import Workspace
from .live_labels import BadRequest, NoSuchClip
from .live_review import CUT_AHEAD, LiveReview, ReviewOptions
from .requests import ActsRequest, BoxRequest, LabelsRequest

MAX_BODY_BYTES = 200_000
HEADERS = {"Referrer-Policy": "same-origin", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}


def make_app(review: LiveReview, token: str, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}

    @app.middleware("http")
    async def guard(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        # Host stops DNS rebinding, Origin stops other sites' pages, and the token stops this machine's other users.
        host, length = request.headers.get("host"), request.headers.get("content-length", "")
        if host not in hosts or request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return JSONResponse({"detail": "This page is for this computer's own browser."}, 403)
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
            return JSONResponse({"detail": "Open the whole address that `rarefind review` printed."}, 403)
        if request.method == "POST" and not (length.isdecimal() and int(length) <= MAX_BODY_BYTES):
            return JSONResponse({"detail": f"A request may hold {MAX_BODY_BYTES:,} bytes at most."}, 413)
        response = await call_next(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(RarefindError)
    def explained(_: Request, error: RarefindError) -> Response:
        return JSONResponse({"detail": str(error)}, 422 if isinstance(error, BadRequest) else 503)

    @app.exception_handler(NoSuchClip)
    def not_found(_: Request, __: NoSuchClip) -> Response:
        return JSONResponse({"detail": "This project has no such clip."}, 404)

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(labelling_page(review.page_data()))

    @app.get("/previews/{clip}.mp4")
    def preview(clip: str) -> Response:
        return FileResponse(review.preview(review.labels.clips_of(clip)))

    @app.get("/api/state")
    def state(at_least: Annotated[int, Query(ge=1, le=CUT_AHEAD)] = 1) -> Response:
        return JSONResponse(review.state(at_least))

    @app.get("/api/charts")
    def charts() -> Response:
        return JSONResponse(review.charts())

    @app.get("/api/advice")
    def advice() -> Response:
        return JSONResponse(review.advice())

    @app.get("/api/clips/{clip}")
    def item(clip: str) -> Response:
        return JSONResponse(review.item(review.labels.clips_of(clip)))

    @app.post("/api/acts")
    def acts(request: ActsRequest) -> Response:
        review.record(request.acts)
        return JSONResponse(review.state())

    @app.post("/api/labels")
    def labels(request: LabelsRequest) -> dict[str, int]:
        review.record_clips(request.labels)
        return {"saved": len(request.labels)}

    @app.post("/api/box")
    def box(request: BoxRequest) -> dict[str, int]:
        review.record_box(request)
        return {"saved": 1}

    return app


def _listen(workspace: Workspace, port: int) -> tuple[socket.socket, str]:
    """At the same address as last time if that is free, so that a page that is still open can save what it holds."""
    kept, last_port, token = workspace.folder / "cache" / "review-address", 0, secrets.token_urlsafe(16)
    with suppress(OSError):  # there is none yet, or it is another account's
        if match := re.fullmatch(r"(\d{1,5}) ([\w-]{20,})", kept.read_text("ascii", "replace")):
            last_port, token = int(match[1]), match[2]
    try:
        listener = socket.create_server(("127.0.0.1", port or last_port))
    except (OSError, OverflowError) as error:
        if port:
            raise RarefindError(f"Port {port} cannot be used ({error}). Leave out --port.") from error
        listener, token = socket.create_server(("127.0.0.1", 0)), secrets.token_urlsafe(16)
    with replacing(kept) as partial:
        partial.touch(0o600)  # the token is for this account alone
        partial.write_text(f"{listener.getsockname()[1]} {token}", "ascii")
    return listener, token


def serve(workspace: Workspace, target: str | None, options: ReviewOptions, port: int, open_browser: bool) -> None:
    """Runs until Ctrl-C."""
    previews = workspace.folder / "cache" / "previews"
    with workspace.database.writing(), ExitStack() as stack:
        listener, token = _listen(workspace, port)
        port = stack.enter_context(listener).getsockname()[1]
        workspace.database.back_up()
        review = LiveReview(Snapshot(workspace, target), options, previews)
        stack.callback(shutil.rmtree, previews, ignore_errors=True)
        stack.callback(review.stop)
        address = f"http://127.0.0.1:{port}/?token={token}"
        print(f"Label at {address}\nEvery answer is stored at once. Press Ctrl-C here when you are done.", flush=True)
        if open_browser:
            webbrowser.open(address)
        config = uvicorn.Config(make_app(review, token, port), log_level="error", timeout_graceful_shutdown=2)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
        print(f"The visits so far are in {write_own_visits(Snapshot(workspace, target))}")
