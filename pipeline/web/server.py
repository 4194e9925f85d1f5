"""Serving the app, and the live page by itself, to this machine's own browser."""

import re
import secrets
import socket
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from filelock import FileLock, Timeout

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing
from ..results.visits import write_own_visits
from .background import in_words
from .desk import Desk, NoProject, home_folder
from .guard import Guard
from .live_labels import BadRequest, NoSuchClip
from .live_search import ReviewOptions
from .routes import cameras, files, labelling, results, start, team, visits


def make_app(desk: Desk, token: str, port: int, opens_on_labelling: bool = False) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.desk = desk
    app.add_middleware(Guard, token=token, port=port)
    app.get("/")(labelling.page if opens_on_labelling else start.page)
    for screen in (start, cameras, labelling, visits, team, results, files):
        app.include_router(screen.router)

    @app.exception_handler(RarefindError)
    @app.exception_handler(OSError)
    def explained(_: Request, error: Exception) -> Response:
        status = 422 if isinstance(error, BadRequest) else 409 if isinstance(error, NoProject) else 503
        return JSONResponse({"detail": in_words(error)}, status)

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return JSONResponse({"detail": f"Correct '{first['loc'][-1]}'. {first['msg']}."}, 422)

    @app.exception_handler(NoSuchClip)
    def not_found(_: Request, __: NoSuchClip) -> Response:
        return JSONResponse({"detail": "This project has no such clip."}, 404)

    return app


def _kept_address(kept: Path) -> tuple[int, str] | None:
    with suppress(OSError):  # there is none yet, or it is another account's
        if match := re.fullmatch(r"(\d{1,5}) ([\w-]{20,})", kept.read_text("ascii", "replace")):
            return int(match[1]), match[2]
    return None


def _listen(kept: Path, port: int) -> tuple[socket.socket, str]:
    """At the same address as last time if that is free, so that a page that is still open can save what it holds."""
    last_port, token = _kept_address(kept) or (0, secrets.token_urlsafe(16))
    try:
        listener = socket.create_server(("127.0.0.1", port or last_port))
    except (OSError, OverflowError) as error:
        if port:
            raise RarefindError(f"Port {port} cannot be used ({error}). Leave out --port.") from error
        listener, token = socket.create_server(("127.0.0.1", 0)), secrets.token_urlsafe(16)
    # Its connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with replacing(kept) as partial:
        partial.touch(0o600)  # the token is for this account alone
        partial.write_text(f"{listener.getsockname()[1]} {token}", "ascii")
    return listener, token


def _announce(words: str, port: int, token: str, open_browser: bool) -> None:
    print(f"{words} {(address := f'http://127.0.0.1:{port}/?token={token}')}", flush=True)
    if open_browser:
        webbrowser.open(address)


def _run(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl-C, or Quit in a page."""
    config = uvicorn.Config(app, log_config=None, log_level="error", timeout_graceful_shutdown=2, ws="none")
    app.state.server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):
        app.state.server.run([listener])


def serve_review(folder: Path, target: str | None, options: ReviewOptions, port: int, open_browser: bool) -> None:
    with ExitStack() as stack:
        project = (desk := Desk(options)).open(folder, target)
        stack.callback(desk.close)
        listener, token = _listen(project.folder / "cache" / "review-address", port)
        port = stack.enter_context(listener).getsockname()[1]
        project.review.renew()
        project.review.state()  # which starts the cutting
        _announce("Label at", port, token, open_browser)
        print("Every answer is stored at once. Press Ctrl-C here when you are done.", flush=True)
        _run(make_app(desk, token, port, opens_on_labelling=True), listener)
        print(f"The visits so far are in {write_own_visits(desk.project().snapshot())}")


def serve_app(folder: Path | None, port: int, open_browser: bool) -> None:
    """If the same command is running already, as after a second double click, this only leads to its page."""
    kept = home_folder() / f"address-{digest(port, folder and str(folder.resolve()))[:8]}"
    kept.parent.mkdir(parents=True, exist_ok=True)
    # The address is read and written under `starting`, so nobody is led to that of an earlier run.
    starting, running = FileLock(kept.with_suffix(".starting")), FileLock(kept.with_suffix(".running"))
    with ExitStack() as stack:
        with starting:
            try:
                stack.enter_context(running.acquire(timeout=0))
            except Timeout as error:
                if not (address := _kept_address(kept)):
                    raise RarefindError("rarefind is running already. Quit it, and start it again.") from error
                _announce("rarefind is running already, at", *address, open_browser)
                return
            stack.callback((desk := Desk()).close)
            if folder:
                desk.open(folder)
            else:
                desk.reopen_last()
            listener, token = _listen(kept, port)
        port = stack.enter_context(listener).getsockname()[1]
        _announce("rarefind is at", port, token, open_browser)
        print("Leave this window open. To stop, press Quit in the page, or Ctrl-C here.", flush=True)
        _run(make_app(desk, token, port), listener)
        starting.acquire()  # whoever starts it again from now on waits until it has closed
        stack.close()
        starting.release()
