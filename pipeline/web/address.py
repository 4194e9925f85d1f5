"""The server's address, whose token opens everything. It is kept where only this account can read it."""

import re
import secrets
import socket
import time
import webbrowser
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing
from ...configs.io.home import home_folder

TOKEN_BYTES = 32
TOKEN = re.compile(r"[\w-]{43}", re.ASCII)
TICKET_LASTS_S = 300


@dataclass(frozen=True)
class Address:
    port: int
    token: str

    def __str__(self) -> str:
        return f"http://127.0.0.1:{self.port}/?token={self.token}"

    def open_in_browser(self) -> None:
        """Every account can read a browser's command line, so that gets a ticket for one use and not the token."""
        ticket = secrets.token_urlsafe(TOKEN_BYTES)
        self._ticket_file(ticket).touch(0o600)
        webbrowser.open(f"http://127.0.0.1:{self.port}/?ticket={ticket}")

    def redeem(self, ticket: str) -> bool:
        """Whether the ticket is good. It is a file, so a second launch can issue one, and only one use finds it."""
        file = self._ticket_file(ticket)
        try:
            age_s = time.time() - file.stat().st_mtime
            file.unlink()
        except OSError:
            return False
        return age_s < TICKET_LASTS_S

    def _ticket_file(self, ticket: str) -> Path:
        return home_folder() / f"ticket-{digest(self.token, ticket)}"


def address_file(*command: object) -> Path:
    """Where the address of this way of starting the server is kept."""
    return home_folder() / f"address-{digest(*command)[:8]}"


def kept_address(file: Path) -> Address | None:
    """The address of the last run. A token that is not of our making is replaced."""
    with suppress(OSError, ValueError):  # there is none yet, or it is damaged
        port, token = file.read_text("ascii").split()
        return Address(int(port), token if TOKEN.fullmatch(token) else secrets.token_urlsafe(TOKEN_BYTES))
    return None


def listen(file: Path, port: int) -> tuple[socket.socket, Address]:
    """At the same address as last time if that is free, so that a page that is still open can save what it holds."""
    new_token = secrets.token_urlsafe(TOKEN_BYTES)
    last = kept_address(file) or Address(0, new_token)
    try:
        listener = socket.create_server(("127.0.0.1", port or last.port))
        token = last.token
    except (OSError, OverflowError) as error:
        if port:
            raise RarefindError(f"Port {port} cannot be used ({error}). Leave out --port.") from error
        listener = socket.create_server(("127.0.0.1", 0))
        token = new_token  # whoever has the old port may have been sent the old token
    # Its connections inherit this. Without it, a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    address = Address(listener.getsockname()[1], token)
    with replacing(file) as partial:
        partial.touch(0o600)
        partial.write_text(f"{address.port} {address.token}", "ascii")
    for unused in home_folder().glob("ticket-*"):
        with suppress(OSError):
            if time.time() - unused.stat().st_mtime > TICKET_LASTS_S:
                unused.unlink()
    return listener, address
