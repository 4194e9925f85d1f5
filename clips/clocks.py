"""When a recording started, and how to print a moment. Unknown stays unknown."""

import re
from datetime import UTC, datetime, tzinfo
from enum import Enum
from functools import cache

from ..configs.io.errors import RarefindError

FIRST_BELIEVABLE_YEAR = 1990  # cameras with no clock write 1904, 1970 or 1980
_DATE = r"(?P<Y>(?:19|20)\d\d)[-_./ ]?(?P<m>\d\d)[-_./ ]?(?P<d>\d\d)"
_TIME = r"(?P<H>\d\d)[-_.:h]?(?P<M>\d\d)[-_.:m]?(?P<S>\d\d)"
_SHORT_TIME = r"(?P<H>\d\d)[-.:h](?P<M>\d\d)"
COMMON_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"(?<!\d){_DATE}(?:[-_T ]| at |__| - )?{_TIME}(?:\d{{3}})?(?!\d)",  # 20260531_060000, 2026-05-31 06.00.00
        rf"(?<!\d){_DATE}[-_T ]{_SHORT_TIME}(?![\d:])",  # 2026-05-31 06h00
        r"(?<!\d)(?P<y>[0-3]\d)(?P<m>\d\d)(?P<d>\d\d)[-_](?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)(?!\d)",  # 260531_060000
    )
]
# The date is in a folder's name, and the file's name starts with the time.
FOLDER_PATTERN = re.compile(rf"(?<!\d){_DATE}(?!\d)(?:[^/]*/)+{_TIME}(?!\d)[^/]*$")
GOPRO_NAME = re.compile(r"G(?:OPR|[PHX](\d\d))(\d{4})\.\w+", re.IGNORECASE)
DIRECTIVES = {"Y": r"\d{4}", "y": r"\d\d", "m": r"\d\d?", "d": r"\d\d?", "H": r"\d\d?", "M": r"\d\d", "S": r"\d\d"}


class ClockSource(Enum):
    """Where a start time came from. The values are only ever shown."""

    BY_HAND = "set by hand"
    PREVIOUS_CHAPTER = "previous chapter"
    OWN_PATTERN = "your pattern"
    FILE_NAME = "file name"
    FOLDER_AND_FILE_NAME = "folder and file name"
    METADATA_UTC = "metadata, read as UTC"
    METADATA_LOCAL = "metadata, read as local time"


@cache
def compile_pattern(pattern: str) -> re.Pattern[str]:
    """A user's pattern, in which %Y or %y, %m, %d, %H, %M and %S stand for digits and * for anything."""
    pieces = re.split(r"(%.|\*+)", pattern)
    letters = [piece[1] for piece in pieces[1::2] if piece[0] == "%"]
    wanted = [{year, *"mdHM", *seconds} for year in "Yy" for seconds in ("", "S")]
    if set(letters) not in wanted or len(letters) != len(set(letters)) or pattern.count("*") > 4:
        raise RarefindError(
            f"The clock pattern '{pattern}' in rarefind.toml needs %Y (or %y), %m, %d, %H and %M once each, "
            "and may have %S and up to four *. Correct it."
        )
    regex = [re.escape(piece) for piece in pieces]
    regex[1::2] = [f"(?P<{p[1]}>{DIRECTIVES[p[1]]})" if p[0] == "%" else ".*?" for p in pieces[1::2]]
    return re.compile("".join(regex), re.IGNORECASE)


def start_from_path(path: str, pattern: str = "") -> tuple[datetime, ClockSource] | None:
    """The camera's wall time in a path written with /, and a name for where it was found."""
    attempts = [(compile_pattern(pattern), path, ClockSource.OWN_PATTERN)] if pattern else []
    name = path.rpartition("/")[2]
    attempts += [(common, name, ClockSource.FILE_NAME) for common in COMMON_PATTERNS]
    for regex, text, source in [*attempts, (FOLDER_PATTERN, path, ClockSource.FOLDER_AND_FILE_NAME)]:
        if match := regex.search(text):
            n = {letter: int(digits) for letter, digits in match.groupdict().items()}
            try:
                year = n["Y"] if "Y" in n else 2000 + n["y"]
                moment = datetime(year, n["m"], n["d"], n["H"], n["M"], n.get("S", 0))
            except ValueError:
                continue
            if FIRST_BELIEVABLE_YEAR <= year <= 2200:
                return moment, source
    return None


def start_from_metadata(created: str, is_utc: bool) -> tuple[datetime, ClockSource] | None:
    """The field is marked as UTC whatever the camera meant, and most cameras mean local time."""
    try:
        moment = datetime.fromisoformat(created).replace(tzinfo=UTC if is_utc else None)
    except ValueError:
        return None
    source = ClockSource.METADATA_UTC if is_utc else ClockSource.METADATA_LOCAL
    return (moment, source) if FIRST_BELIEVABLE_YEAR <= moment.year <= 2200 else None


def avchd_time(packet: bytes) -> str:
    """The start that AVCHD camcorders write into the first frame (its MDPM block, in decimal nibbles), or nothing."""
    match = re.search(rb"MDPM.(?:.{5}){0,8}?\x18.(...)\x19(....)", packet[:4096].replace(b"\0\0\3", b"\0\0"), re.DOTALL)
    digits = (match[1] + match[2]).hex() if match else ""
    return f"{digits[:8]}T{digits[8:]}" if digits else ""


def to_epoch(moment: datetime, zone: tzinfo | None) -> float:
    """Seconds since 1970. With no zone, wall time is counted as if it were UTC, and printed with no offset."""
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)).timestamp()


def to_moment(epoch_s: float, zone: tzinfo | None) -> datetime:
    moment = datetime.fromtimestamp(round(epoch_s, 3), zone or UTC)
    return moment if zone else moment.replace(tzinfo=None)


def format_clock(epoch_s: float | None, zone: tzinfo | None) -> str:
    if epoch_s is None:
        return ""
    moment = to_moment(epoch_s, zone)
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds")


def chapter_of(path: str) -> tuple[str, int] | None:
    """The recording and chapter number of a GoPro file: GH021234 is chapter 2 of 1234, and GOPR1234 comes first."""
    folder, _, name = path.rpartition("/")
    match = GOPRO_NAME.fullmatch(name)
    return (f"{folder}/{match[2]}", int(match[1] or 0)) if match else None
