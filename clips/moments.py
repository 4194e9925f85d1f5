"""The sources of a recording's clock, and how to print a moment. Unknown stays unknown."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from enum import Enum, StrEnum, auto
from typing import NamedTuple

AGREE_S = 90  # some sources give no seconds, and a file is named a little before or after its first frame
FIRST_BELIEVABLE_YEAR = 1990  # cameras with no clock write 1904, 1970 or 1980
EPOCH = datetime(1970, 1, 1)
FIRST_GOPRO_IN_UTC = 23  # firmware H23 is the HERO12's


class ClockSource(Enum):
    """Where a start time came from. The values are only ever shown."""

    BY_HAND = "set by hand"
    TABLE = "your table"
    PICTURE = "clock in the picture"
    PREVIOUS_CHAPTER = "previous chapter"
    OWN_PATTERN = "your pattern"
    FILE_NAME = "file name"
    FOLDER_AND_FILE_NAME = "folder and file name"
    EXIF = "EXIF"
    METADATA_UTC = "metadata, read as UTC"
    METADATA_LOCAL = "metadata, read as local time"
    METADATA_WITH_OFFSET = "metadata, with its offset"
    METADATA_END = "metadata, read as the end"


class Doubt(Enum):
    """Why a time may be wrong."""

    SOURCES_DISAGREE = auto()
    PICTURE_DISAGREES = auto()
    FAR_FROM_FOLDER_DATE = auto()
    UTC_WITHOUT_ZONE = auto()
    RESET = auto()
    FUTURE = auto()
    REPEATED_HOUR = auto()
    PAUSED = auto()
    OVERLAPS = auto()


class CreatedAs(StrEnum):
    """What a camera means by the creation time that it writes."""

    UNKNOWN = ""
    UTC = "utc"
    UTC_AT_END = "utc_at_end"
    WITH_OFFSET = "with_offset"
    EXIF = "exif"  # a photo's, which is local time, with its offset if the camera gave one


class Stamp(NamedTuple):
    """One source's word on when a file starts."""

    moment: datetime
    source: ClockSource
    is_weak: bool = False


class Reading(NamedTuple):
    """The time of the frame at playback time `at_s`, as a person gave it or as the picture shows it."""

    at_s: float
    moment: datetime
    source: ClockSource
    interval_s: float | None = None  # between a time-lapse's frames, where the picture showed it


def is_believable(moment: datetime) -> bool:
    return FIRST_BELIEVABLE_YEAR <= moment.year <= 2200


def creation_time(tags: Mapping[str, str]) -> tuple[str, CreatedAs]:
    """A container's creation time, and what its maker is known to mean by it."""
    if with_offset := tags.get("com.apple.quicktime.creationdate"):
        return with_offset, CreatedAs.WITH_OFFSET
    created = tags.get("creation_time", "")
    if "com.android.version" in tags:
        return created, CreatedAs.UTC_AT_END
    gopro = re.match(r"H(\d\d)\.", tags.get("firmware", ""))
    return created, CreatedAs.UTC if gopro and int(gopro[1]) >= FIRST_GOPRO_IN_UTC else CreatedAs.UNKNOWN


def start_from_metadata(
    created: str, is_utc: bool, meaning: CreatedAs = CreatedAs.UNKNOWN, real_s: float = 0
) -> Stamp | None:
    """The field is marked as UTC whatever the camera meant, and most cameras mean local time."""
    try:
        moment = datetime.fromisoformat(created)
    except ValueError:
        return None
    if not is_believable(moment):
        return None
    if meaning == CreatedAs.EXIF:
        return Stamp(moment, ClockSource.EXIF)
    if meaning == CreatedAs.WITH_OFFSET:
        return Stamp(moment, ClockSource.METADATA_WITH_OFFSET)
    if meaning == CreatedAs.UTC_AT_END:
        return Stamp(moment.replace(tzinfo=UTC) - timedelta(seconds=round(real_s)), ClockSource.METADATA_END)
    if is_utc or meaning == CreatedAs.UTC:
        return Stamp(moment.replace(tzinfo=UTC), ClockSource.METADATA_UTC)
    return Stamp(moment.replace(tzinfo=None), ClockSource.METADATA_LOCAL)


def avchd_time(packet: bytes) -> str:
    """The start that AVCHD camcorders write into the first frame (its MDPM block, in decimal nibbles), or nothing."""
    match = re.search(rb"MDPM.(?:.{5}){0,8}?\x18.(...)\x19(....)", packet[:4096].replace(b"\0\0\3", b"\0\0"), re.DOTALL)
    digits = (match[1] + match[2]).hex() if match else ""
    return f"{digits[:8]}T{digits[8:]}" if digits else ""


def to_epoch(moment: datetime, zone: tzinfo | None) -> float:
    """Seconds since 1970. With no zone, wall time is counted as if it were UTC, and printed with no offset."""
    if not (zone or moment.tzinfo):
        return (moment - EPOCH).total_seconds()
    return (moment if moment.tzinfo and zone else moment.replace(tzinfo=zone or UTC)).timestamp()


def to_moment(epoch_s: float, zone: tzinfo | None) -> datetime:
    moment = datetime.fromtimestamp(round(epoch_s, 3), zone or UTC)
    return moment if zone else moment.replace(tzinfo=None)


def format_clock(epoch_s: float | None, zone: tzinfo | None) -> str:
    if epoch_s is None:
        return ""
    moment = to_moment(epoch_s, zone)
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")
