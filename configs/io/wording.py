"""Counts and names, as they go into messages and file names."""

import re
from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def safe_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:40] or "unnamed"


def named(names: Sequence[str], most: int = 3) -> str:
    """The first few, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"{', '.join(names[:most])}{more}"
