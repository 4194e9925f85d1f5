"""What a photo's header says: its size as shown, and when it was taken."""

import re
from collections.abc import Mapping
from datetime import datetime

from PIL import ExifTags, Image

from ..moments import is_believable
from .maker_notes import maker_note_time

FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP"]  # Pillow goes by content, and some of its other readers run programs
ON_ITS_SIDE = {5, 6, 7, 8}  # EXIF orientations
Tag = ExifTags.Base


def upright_size(image: Image.Image) -> tuple[int, int]:
    """The width and height of a photo that has not been loaded yet, once it is stood upright."""
    exif = image.getexif()
    width, height = image.size
    if image.format == "TIFF":  # Pillow may have swapped a TIFF's sides already, so take them as stored
        width, height = exif[Tag.ImageWidth], exif[Tag.ImageLength]
    return (height, width) if exif.get(Tag.Orientation) in ON_ITS_SIDE else (width, height)


def time_taken(image: Image.Image) -> datetime | None:
    """The time in a photo's tags. The plain DateTime comes last, because editors set it to when they saved."""
    exif = image.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    note = tags.get(Tag.MakerNote)
    return (
        _exif_time(tags, Tag.DateTimeOriginal, Tag.SubsecTimeOriginal, Tag.OffsetTimeOriginal)
        or _exif_time(tags, Tag.DateTimeDigitized, Tag.SubsecTimeDigitized, Tag.OffsetTimeDigitized)
        or (maker_note_time(note) if isinstance(note, bytes) else None)
        or _exif_time(tags, Tag.DateTime, Tag.SubsecTime, Tag.OffsetTime)
    )


def _exif_time(tags: Mapping[int, object], time_tag: int, fraction_tag: int, offset_tag: int) -> datetime | None:
    digits = re.match(r"\d*", str(tags.get(fraction_tag, "")).strip())
    offset = re.match(r"[-+]\d\d:\d\d", str(tags.get(offset_tag, "")))
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", str(tags.get(time_tag)))[:6])
        microsecond = int(f"{digits[0] if digits else ''}000"[:3]) * 1000
        zone = datetime.strptime(offset[0], "%z").tzinfo if offset else None
        moment = datetime(year, month, day, hour, minute, second, microsecond, zone)
    except (ValueError, OverflowError):
        return None
    return moment if is_believable(moment) else None
