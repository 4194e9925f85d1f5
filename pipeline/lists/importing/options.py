"""What whoever imports a file may say about it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...ledger.asking import Replies


@dataclass(frozen=True)
class ImportOptions:
    target: str | None = None
    as_yes: bool = False  # for a visit log with no label column
    watched: bool = False  # the videos that a visit log names were watched in full
    blank_is_no: bool = False  # a list's rows with no label were watched too
    automatic: bool = False  # `run` found the file, so an import that was undone stays undone
    imported_by: str = ""  # for the log. If empty, whoever has the project open
    # Answers to what an import may ask:
    replies: Replies = field(default_factory=Replies)
    list_number: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading that has each role in a visit log
    skip_missing: bool = False  # leave out a visit log's rows that have no footage
    as_typed: bool = False  # keep species and fields that look like slips
