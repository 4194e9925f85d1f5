"""The one error that people are meant to read."""

import difflib
from collections.abc import Iterable

from .messages import Message, Remedy


class RarefindError(Exception):
    """A problem that the user can put right. Its message names the cause and what to do."""

    def __init__(self, *parts: str | Remedy) -> None:
        super().__init__(Message(*parts))


def suggest(typed: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid word nearest to a mistyped one."""
    nearest = difflib.get_close_matches(typed, list(valid), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else "There are none yet."


def require_choice(typed: str, valid: Iterable[str], what: str) -> None:
    choices = list(valid)
    if typed not in choices:
        listing = f" Choose from: {', '.join(choices)}." if 1 < len(choices) <= 16 else ""
        raise RarefindError(f"There is no {what} called '{typed}'. {suggest(typed, choices)}{listing}")
