"""What a path says: when its file was recorded, and which of its folders name the camera."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta, timezone
from functools import cache, lru_cache

from ..configs.io.errors import RarefindError
from .moments import ClockSource, Stamp, is_believable

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_YEAR = r"(?P<Y>(?:19|20)\d\d)"
_DATE = rf"(?<!\d){_YEAR}[-_./ Y]?(?P<m>\d\d)[-_./ M]?(?P<d>\d\d)"
_THEN = r"(?:[-_T ,.]{1,3}| at )"
_TIME = r"(?P<H>\d\d)[-_.:h ]?(?P<M>\d\d)[-_.:m ]?(?P<S>\d\d)"
_HALF_DAY = r"[-_ \u202f]?(?P<half>[ap])\.?m(?![a-z])"  # macOS puts a narrow space before PM
_TWELVE_HOURS = rf"(?P<H>\d\d?)[-_.:]?(?P<M>\d\d)(?:[-_.:]?(?P<S>\d\d))?{_HALF_DAY}"
# After a plain time, -0700 is as likely to be the end time or a counter, so a minus needs ISO's T or the word UTC.
_ZONE = (
    r"(?:[-_ ]?(?P<utc>z|utc|gmt)(?![a-z]))?"
    r"(?:(?P<sign>[-+])(?P<zone_h>0\d|1[0-4]|(?<=[ct][-+])\d)[-_:]?(?P<zone_m>00|30|45)?(?!\d))?"
)
_ANY_TIME = rf"{_TIME}(?:[.,]?\d{{3}}(?:\d{{3}})?)?(?!\d){_ZONE}"
_MONTH_NAME = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*"
_YEAR_LAST = [
    rf"(?<!\d)(?P<a>\d\d?)[-_.](?P<b>\d\d?)[-_.]{_YEAR}",  # 31-05-2026, where only one order fits
    rf"(?<!\d)(?P<d>\d\d?)[-_. ]?{_MONTH_NAME}[-_. ]?{_YEAR}",
    rf"{_MONTH_NAME}[-_. ]?(?P<d>\d\d?)[-_., ]+{_YEAR}",
]
NAME_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_DATE}{_THEN}?{_TWELVE_HOURS}",  # 2026-05-31 at 3.21.12 PM
        rf"{_DATE}(?P<then>{_THEN})?{_ANY_TIME}",  # 20260531_060000, 2026-05-31 06.00.00
        rf"{_DATE}{_THEN}(?P<H>\d)[-.:](?P<M>\d\d)[-.:](?P<S>\d\d)(?!\d)",
        rf"{_DATE}[-_T ](?P<H>\d\d)[-.:h](?P<M>\d\d)(?![\d:]){_ZONE}",  # 2026-05-31 06h00
        r"(?<!\d)(?P<y>[0-3]\d)(?P<m>\d\d)(?P<d>\d\d)[-_](?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)(?!\d)",  # 260531_060000
        *(f"{day}{_THEN}{time}" for day in _YEAR_LAST for time in (_TWELVE_HOURS, _ANY_TIME)),
    )
]
_MONTH, _DAY, _HOUR = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])", r"(?:[01]\d|2[0-3])"
_ANY_DATE = "|".join(
    [
        rf"(?<!\d)(?:19|20)\d\d[-_./ Y]?{_MONTH}[-_./ M]?{_DAY}",
        *(re.sub(r"\?P<\w+>", "?:", day) for day in _YEAR_LAST),
    ]
)
# A date, and the folders from there to the file. None of those has a date: an outer one is that of a trip or a copy.
_DAY_FOLDER = rf"{_DATE}(?!\d)(?!.*(?:{_ANY_DATE}).*/).*/"
TWO_DATES_IN_THE_NEAREST_FOLDER = re.compile(rf"(?:{_ANY_DATE})[^/]*?{_DAY_FOLDER}", re.IGNORECASE)
_HOUR_FOLDER = rf"{_DATE}[-_/D]?(?P<H>\d\d)H?/"
FOLDER_PATTERNS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_DAY_FOLDER}{_TWELVE_HOURS}[^/]*$",
        rf"{_DAY_FOLDER}(?P<H>\d\d)[-_.:h](?P<M>\d\d)[-_.:m](?P<S>\d\d)(?!\d)[^/]*$",  # 2026-05-31/06.02.11
        rf"(?P<utc>recordings)/{_HOUR_FOLDER}[^/]+/(?P<M>\d\d)\.(?P<S>\d\d)\.mp4$",  # Frigate, which names in UTC
        rf"{_HOUR_FOLDER}(?P<M>\d\d)[-_.M](?P<S>\d\d)(?!\d)[^/]*$",  # 2026053106/02M11S
    )
]
# Bare digits, which may be a counter. They give way to other sources that disagree.
WEAK_FOLDER_PATTERNS = [
    re.compile(rf"{_DAY_FOLDER}{_TIME}(?![a-z\d])[^/]*$", re.IGNORECASE),  # 2026-05-31/060211
    re.compile(rf"{_HOUR_FOLDER}(?P<M>\d\d)\.\w+$", re.IGNORECASE),  # 20260531/06/02
]
MAY_HOLD_A_TIME = re.compile(r"\d|(?:\D*\d){8}")  # not so IMG_0042.JPG, which is quickly seen
UNIX_TIME = re.compile(r"(?<![^-_ ])(1[3-9]\d{8})(?:\d{3})?(?![^-_ .])")
FOLDER_DATE = re.compile(rf"{_DATE}(?!\d)")
UTC_NAME = re.compile(r"PXL_\d{8}_")  # Pixel phones
DIRECTIVES = {"Y": r"\d{4}", "y": r"\d\d", "m": r"\d\d?", "d": r"\d\d?", "H": r"\d\d?", "M": r"\d\d", "S": r"\d\d"}
GOPRO_NAME = re.compile(r"G(?:OPR|[PHX](\d\d))(\d{4})\.\w+", re.IGNORECASE)

_CARD_MAKERS = r"media|gopro|canon|nikon|recnx|ek\d{3}|_btcf|msdcf|_pana|olymp|_fuji|apple|cudde|stlth|mfcam|dscim"
# Whole folders, each with its closing slash, that a card or a recorder makes by itself.
NOT_A_CAMERA = re.compile(
    r"(?<![^/])(?:"
    rf"dcim/(?:\d{{3}}[^/]{{5}}/)?|\d{{3}}(?:{_CARD_MAKERS})/"
    r"|(?:private/)?(?:avchd/)?bdmv/stream/|(?:private/)?m4root/clip/"
    rf"|(?:19|20)\d\d[-_./y]?{_MONTH}(?:[-_./m]?{_DAY}d?(?:[-_ t/]?{_HOUR}(?:[-_.h]?[0-5]\d){{0,2}}h?)?)?/"
    rf"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d/(?:{_HOUR}/)?"
    r")",
    re.IGNORECASE,
)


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
    return re.compile(f"{''.join(regex)}(?:{_HALF_DAY})?", re.IGNORECASE)


def start_from_path(path: str, pattern: str = "") -> Stamp | None:
    """The time in a path written with /. It has a zone only if the path gives one."""
    name = path.rpartition("/")[2]
    if not (pattern or MAY_HOLD_A_TIME.match(name)):
        return None
    for regex, text, source, is_weak in _attempts(path, name, pattern):
        if (match := regex.search(text)) and (moment := _moment(match.groupdict())):
            return Stamp(moment.replace(tzinfo=UTC) if UTC_NAME.match(name) else moment, source, is_weak)
    if match := UNIX_TIME.search(name):
        return Stamp(datetime.fromtimestamp(int(match[1]), UTC), ClockSource.FILE_NAME, is_weak=True)
    return None


def _attempts(path: str, name: str, pattern: str) -> Iterator[tuple[re.Pattern[str], str, ClockSource, bool]]:
    if pattern:
        yield compile_pattern(pattern), path, ClockSource.OWN_PATTERN, False
    if sum(map(str.isdigit, name)) >= 8:
        yield from ((regex, name, ClockSource.FILE_NAME, False) for regex in NAME_PATTERNS)
    if name[:1].isdigit() and not TWO_DATES_IN_THE_NEAREST_FOLDER.search(path):
        yield from ((regex, path, ClockSource.FOLDER_AND_FILE_NAME, False) for regex in FOLDER_PATTERNS)
        yield from ((regex, path, ClockSource.FOLDER_AND_FILE_NAME, True) for regex in WEAK_FOLDER_PATTERNS)


def _moment(found: dict[str, str | None]) -> datetime | None:
    parts = {name: text for name, text in found.items() if text}
    if "a" in parts:
        month, day = sorted((int(parts["a"]), int(parts["b"])))
        if day <= 12 and day != month:
            return None
    else:
        month = MONTHS.index(parts["month"].lower()) + 1 if "month" in parts else int(parts["m"])
        day = int(parts["d"])
    hour = int(parts["H"])
    if "half" in parts and hour <= 12:
        hour = hour % 12 + (12 if parts["half"] in "pP" else 0)
    zone = UTC if "utc" in parts else None
    if "sign" in parts and (parts["sign"] == "+" or zone or parts.get("then") == "T"):
        offset = timedelta(hours=int(parts["zone_h"]), minutes=int(parts.get("zone_m", 0)))
        zone = timezone(offset if parts["sign"] == "+" else -offset)
    year = int(parts["Y"]) if "Y" in parts else 2000 + int(parts["y"])
    try:
        moment = datetime(year, month, day, hour, int(parts["M"]), int(parts.get("S", 0)), tzinfo=zone)
    except ValueError:
        return None
    return moment if is_believable(moment) else None


@lru_cache(maxsize=4096)
def date_of_folder(folder: str) -> date | None:
    """The last date in a folder's path. It may be the day of filming, of set-up or of retrieval."""
    for year, month, day in reversed([tuple(map(int, found)) for found in FOLDER_DATE.findall(folder)]):
        if 1 <= month <= 12 and 1 <= day <= calendar.monthrange(year, month)[1]:
            return date(year, month, day)
    return None


@lru_cache(maxsize=4096)
def camera_folder(source_name: str, folder: str) -> str:
    """A folder within a source, without the parts that a card makes or that only give a date or an hour."""
    whole = f"{source_name}/{folder}/" if folder else f"{source_name}/"
    kept = NOT_A_CAMERA.sub("", whole)  # the source may itself be the date that makes 06/ an hour
    if not NOT_A_CAMERA.match(whole):
        kept = kept.removeprefix(f"{source_name}/")
    return kept.rstrip("/")


def chapter_of(path: str) -> tuple[str, int] | None:
    """The recording and chapter number of a GoPro file: GH021234 is chapter 2 of 1234, and GOPR1234 comes first."""
    folder, _, name = path.rpartition("/")
    match = GOPRO_NAME.fullmatch(name)
    return (f"{folder}/{match[2]}", int(match[1] or 0)) if match else None


def counter_of(name: str) -> int | None:
    """The number that a camera gave a file, as in IMG_0042.JPG."""
    numbers = re.findall(r"\d+", name.rpartition(".")[0])
    return int(numbers[-1][-6:]) if numbers else None
