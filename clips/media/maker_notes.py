"""The time in a Reconyx camera's maker note, which is the only place where some of them write it.

Pillow hands over the note's bytes, and no Python library reads them. The layouts are those of ExifTool's Reconyx tags.
"""

import struct
from datetime import datetime
from typing import NamedTuple

from ..moments import is_believable


class Layout(NamedTuple):
    """Where one family of cameras keeps its time: second, minute, hour, then day and month, then year."""

    signature: bytes
    offset_bytes: int
    packing: str  # for `struct`
    is_month_first: bool
    weekday_offset_bytes: int | None = None  # Sunday is 0


LAYOUTS = [
    Layout(b"\x01\xf1", 0x16, "<6H", is_month_first=True),  # HyperFire
    Layout(b"\x01\xf1", 0x16, ">6H", is_month_first=True),  # some of those swap the bytes of this field alone
    # HyperFire 2. ExifTool reads the day first, and metadata-extractor the month, so the day of the week decides.
    Layout(b"RECONYXH2\0", 0x3E, "<6H", is_month_first=False, weekday_offset_bytes=0x4A),
    Layout(b"RECONYXH2\0", 0x3E, "<6H", is_month_first=True, weekday_offset_bytes=0x4A),
    Layout(b"RECONYXHF4K\0", 0x2F, "<5BH", is_month_first=False),  # HyperFire 4K
    Layout(b"RECONYXMF\0", 0x4E, "<6H", is_month_first=True),  # MicroFire
    Layout(b"RECONYXUF\0", 0x3B, "<5BH", is_month_first=False),  # UltraFire
]


def maker_note_time(note: bytes) -> datetime | None:
    """The camera's own wall time, or None if the note is of another make or holds no real date."""
    moments = []
    for layout in LAYOUTS:
        if note.startswith(layout.signature) and (moment := _read(note, layout)):
            offset = layout.weekday_offset_bytes
            if offset is None or note[offset : offset + 1] == bytes([moment.isoweekday() % 7]):
                return moment
            moments.append(moment)
    return moments[0] if moments else None


def _read(note: bytes, layout: Layout) -> datetime | None:
    try:
        second, minute, hour, day, month, year = struct.unpack_from(layout.packing, note, layout.offset_bytes)
        if layout.is_month_first:
            day, month = month, day
        moment = datetime(year, month, day, hour, minute, second)
    except (struct.error, ValueError):
        return None
    return moment if is_believable(moment) else None
