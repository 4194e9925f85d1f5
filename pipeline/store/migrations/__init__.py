"""The stored format. Format N is what the first N migrations make. A released migration is never edited."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .format_3 import FORMAT_3, fill_format_3
from .released import FORMAT_1, FORMAT_2


class Migration(NamedTuple):
    """A script, and then any steps in Python, which are given the project's folder. All of it is one transaction."""

    script: str
    steps: Callable[[sqlite3.Connection, Path], None] | None = None


MIGRATIONS = [Migration(FORMAT_1), Migration(FORMAT_2), Migration(FORMAT_3, fill_format_3)]
RENUMBERED_IN = 3  # the format that gave photos and log entries new numbers
