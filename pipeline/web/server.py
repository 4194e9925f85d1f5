"""Serving the live page to this machine's own browser, and to nothing else."""

import secrets
import shutil
import socket
import webbrowser
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse
from pydantic import BaseModel, Field

from ...configs.io.errors import RarefindError
from ...labels.entries import ANSWER_WORDS, Answer
from ...labels.formats.lists import shows_person
from ..loop.snapshot import Snapshot
from ..pages import labelling_page
from ..store.workspace import Workspace
from .live_review import CUT_AHEAD, LiveReview, ReviewOptions

MAX_BODY_BYTES = 200_000
HEADERS = {"Referrer-Policy": "same-origin", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}
Share = Annotated[float, Field(ge=0, le=1)]


class Said(BaseModel):
    clip: str
    label: Literal["yes", "hard", "no", "unsure", ""]
    note: str = Field("", max_length=2000)
    person_in_picture: bool = False


class Batch(BaseModel):
    labels: list[Said] = Field(min_length=1, max_length=100)


class BoxRequest(BaseModel):
    clip: str
    seconds: float = Field(ge=0, le=10_000)
    box: tuple[Share, Share, Share, Share]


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
        return JSONResponse({"detail": str(error)}, 503)

    def clip_of(text: str) -> int:
        try:
            return review.clip_of(text)
        except (LookupError, ValueError):
            raise HTTPException(404, "This project has no such clip.") from None

    @app.get("/")
    def page() -> Response:
        return HTMLResponse(
            labelling_page({"list": "", "project": review.workspace.id, "target": review.snapshot.target})
        )

    @app.get("/previews/{clip}.mp4")
    def preview(clip: str) -> Response:
        path = review.previews / f"{review.snapshot.clip_id(clip_of(clip))}.mp4"
        if not path.is_file():
            raise HTTPException(404, "That preview has not been cut.")
        return FileResponse(path)

    @app.get("/api/state")
    def state(at_least: Annotated[int, Query(ge=1, le=CUT_AHEAD)] = 1) -> Response:
        return JSONResponse(review.state(at_least))

    @app.get("/api/charts")
    def charts() -> Response:
        return JSONResponse(review.charts())

    @app.get("/api/clips/{clip}")
    def item(clip: str) -> Response:
        return JSONResponse(review.item(clip_of(clip)))

    @app.post("/api/labels")
    def label(batch: Batch) -> dict[str, Any]:
        review.record([
            (clip_of(s.clip), ANSWER_WORDS.get(s.label, Answer.NONE), s.note, shows_person(s.note, s.person_in_picture))
            for s in batch.labels
        ])  # fmt: skip
        return {"saved": len(batch.labels), "state": review.state()}

    @app.post("/api/box")
    def box(drawn: BoxRequest) -> dict[str, Any]:
        if drawn.box[0] >= drawn.box[2] or drawn.box[1] >= drawn.box[3]:
            raise HTTPException(422, "The box has no area.")
        review.record_box(clip_of(drawn.clip), drawn.seconds, drawn.box)
        return {"saved": 1}

    return app


def serve(workspace: Workspace, target: str | None, options: ReviewOptions, port: int, open_browser: bool) -> None:
    """Runs until Ctrl-C."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RarefindError(f"Port {port} cannot be used ({error.strerror}). Leave out --port.") from error
    previews = workspace.folder / "cache" / "previews"
    with listener, workspace.database.writing():
        workspace.database.back_up()
        review = LiveReview(Snapshot(workspace, target), options, previews)
        port, token = listener.getsockname()[1], secrets.token_urlsafe(16)
        address = f"http://127.0.0.1:{port}/?token={token}"
        print(f"Label at {address}\nEvery answer is stored at once. Press Ctrl-C here when you are done.", flush=True)
        if open_browser:
            webbrowser.open(address)
        config = uvicorn.Config(make_app(review, token, port), log_level="error", timeout_graceful_shutdown=2)
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        finally:
            review.stop()
            shutil.rmtree(previews, ignore_errors=True)
