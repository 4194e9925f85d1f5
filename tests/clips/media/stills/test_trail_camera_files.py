"""Photos as trail cameras write them."""

import io
import struct
from datetime import datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from rarefind.clips.media.discovery import contents_of
from rarefind.clips.media.stills.reading import load_photo, probe_photo
from rarefind.clips.media.video.info import UnreadableVideo

from drawing import counter, painter, write_photo, write_video

TAKEN = datetime(2026, 5, 3, 6, 8, 10)  # a Sunday. 5 March is a Thursday


def note(signature, offset, packing, *values):
    return (signature.ljust(offset, b"\0") + struct.pack(packing, *values)).ljust(160, b"\0")


HYPERFIRE = note(b"\x01\xf1\x03\x00", 22, "<6H", 10, 8, 6, 5, 3, 2026)


def time_of(folder, maker_note, original=None, modified=None):
    exif = Image.Exif()
    exif[0x8769] = {0x927C: maker_note} | ({0x9003: original} if original else {})
    if modified:
        exif[0x0132] = modified
    Image.new("RGB", (32, 32)).save(folder / "a.jpg", exif=exif)
    created = probe_photo(folder / "a.jpg").info.created
    return datetime.fromisoformat(created) if created else None


@pytest.mark.parametrize(
    "maker_note",
    [
        HYPERFIRE,
        note(b"\x01\xf1\x03\x00", 22, ">6H", 10, 8, 6, 5, 3, 2026),
        note(b"RECONYXH2", 62, "<7H", 10, 8, 6, 3, 5, 2026, 0),
        note(b"RECONYXH2", 62, "<7H", 10, 8, 6, 5, 3, 2026, 0),
        note(b"RECONYXUF", 59, "<5BH", 10, 8, 6, 3, 5, 2026),
        note(b"RECONYXMF", 78, "<6H", 10, 8, 6, 5, 3, 2026),
        note(b"RECONYXHF4K", 47, "<5BH", 10, 8, 6, 3, 5, 2026),
    ],
    ids=["HyperFire", "swapped bytes", "2, day first", "2, month first", "UltraFire", "MicroFire", "4K"],
)
def test_a_time_that_is_only_in_the_maker_note_is_read(tmp_path, maker_note):
    assert time_of(tmp_path, maker_note) == TAKEN


@pytest.mark.parametrize("maker_note", [HYPERFIRE[:30], b"RECONYXUF" + bytes(99), b"Nikon" + HYPERFIRE[5:]])
def test_a_short_empty_or_foreign_note_gives_no_time(tmp_path, maker_note):
    assert time_of(tmp_path, maker_note) is None


def test_the_note_yields_to_a_corrected_time_but_not_to_the_time_of_an_edit(tmp_path):
    assert time_of(tmp_path, HYPERFIRE, original="2026:05:03 07:08:10") == TAKEN + timedelta(hours=1)
    assert time_of(tmp_path, HYPERFIRE, modified="2026:09:09 12:00:00") == TAKEN


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True}])
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_a_jpeg_needs_all_its_pixels_and_no_end_marker(tmp_path, options, mode):
    Image.fromarray(painter()(0)).convert(mode).save(buffer := io.BytesIO(), "JPEG", quality=90, **options)
    whole = buffer.getvalue()

    def pixels(jpeg):
        (tmp_path / "a.jpg").write_bytes(jpeg)
        return load_photo(tmp_path / "a.jpg", 10**6).tobytes()

    for jpeg in (whole[:-1], whole[:-2], whole[:-2] + bytes(999), whole + bytes(999), whole + b"more"):
        assert pixels(jpeg) == pixels(whole)
    markers = [whole.rfind(marker) for marker in (b"\xff\xda", b"\xff\xc4", b"\xff\xd1") if marker in whole]
    for size in (len(whole) // 2, len(whole) - 40, *markers):
        for padding in (b"", bytes(99_999)):
            with pytest.raises(UnreadableVideo, match="damaged"):
                pixels(whole[:size] + padding)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("mode", "compression"), [("RGB", None), ("L", None), ("RGB", "tiff_lzw")])
def test_a_turned_tiff_stands_as_a_turned_png_does(tmp_path, orientation, mode, compression):
    picture = Image.fromarray(painter(size=(64, 36))(0)).convert(mode)
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture.save(tmp_path / "a.tif", exif=exif, compression=compression)
    picture.save(tmp_path / "a.png", exif=exif)
    facts = probe_photo(tmp_path / "a.tif").info
    assert (facts.width, facts.height) == ((36, 64) if orientation > 4 else (64, 36))
    assert np.array_equal(load_photo(tmp_path / "a.tif", 10**6), load_photo(tmp_path / "a.png", 10**6))


@pytest.mark.parametrize(
    ("name", "size", "later", "is_read"),
    [
        ("DSCF0001.JPG", (160, 96), timedelta(days=7), True),
        ("DSCF0001.JPG", (160, 96), timedelta(minutes=20), True),
        ("DSCF0001.JPG", (1280, 720), timedelta(0), True),  # a photo, and then a video, of one trigger
        ("DSCF0001.JPG", (1280, 720), None, True),
        ("DSCF0001.JPG", (160, 96), timedelta(seconds=1), False),
        ("DSCF0001.JPG", (160, 96), timedelta(hours=-5), False),  # the video's time is in UTC
        ("DSCF0001.JPG", (160, 96), None, False),
        ("DSCF0001.JPG", (800, 480), None, False),
        ("DSCF0001.MP4.jpg", (1280, 720), None, False),
    ],
)
def test_only_a_thumbnail_is_passed_over_for_a_video_of_its_name(tmp_path, name, size, later, is_read):
    write_video(tmp_path / "DSCF0001.MP4", 1, counter(4, (800, 480)), metadata={"creation_time": f"{TAKEN}Z"})
    write_photo(tmp_path / name, None if later is None else TAKEN + later, counter(4, size)(0))
    assert contents_of(tmp_path, [name, "DSCF0001.MP4"]).photos == ([name] if is_read else [])
