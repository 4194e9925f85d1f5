import os
from contextlib import suppress
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.clips.deployments import COLUMNS, read_deployments
from rarefind.clips.media.discovery import find_footage
from rarefind.clips.moments import ClockSource, avchd_time, format_clock, start_from_metadata
from rarefind.clips.names import start_from_path
from rarefind.pipeline import RarefindError


@pytest.mark.parametrize(
    "path",
    [
        "a/20260531_060211.mp4", "VID_20260531_060211123.mp4", "2026-05-31_06-02-11.mkv", "2026-05-31 06.02.11.mov",
        "NVR_ch1_main_20260531060211_20260531070000.dav", "cam/2026-05-31/060211.mp4", "2026/05/31/06-02-11.mp4",
        "260531_060211.avi",
    ],
)  # fmt: skip
def test_common_names_give_the_start(path):
    assert start_from_path(path)[0] == datetime(2026, 5, 31, 6, 2, 11)


@pytest.mark.parametrize(
    "path", ["00000.MTS", "160721AA.TLV", "GH011234.MP4", "20261399_000000.mp4", "2026-05-31/a.mp4"]
)
def test_unknown_stays_unknown(path):
    assert start_from_path(path) is None
    assert start_from_metadata("1970-01-01T00:00:00.000000Z", False) is None


def test_the_users_pattern_comes_first_and_must_be_whole():
    assert start_from_path("31.05.2026/x/6h02.mp4", "%d.%m.%Y/*/%Hh%M")[:2] == (
        datetime(2026, 5, 31, 6, 2),
        ClockSource.OWN_PATTERN,
    )
    with pytest.raises(RarefindError, match="needs %Y"):
        start_from_path("a.mp4", "%H%M")


def test_an_avchd_stamp_gives_the_start():
    stamp = avchd_time(b"\x06\x05..MDPM\x02\x18\x10\x20\x26\x05\x19\x31\x00\x00\x03\x02\x80")
    assert start_from_metadata(stamp, False)[0] == datetime(2026, 5, 31, 0, 0, 2)


def test_a_clock_never_reads_sixty_seconds():
    assert format_clock(59.9996, None) == "1970-01-01T00:01:00"


def test_videos_are_found_and_clutter_is_not(tmp_path):
    wanted = [f"card/a.{suffix}" for suffix in ("MOV", "MTS", "M2TS", "TLV", "ASF", "WMV", "MPG", "MKV", "dav", "h264")]
    clutter = [
        "._a.mp4",
        ".Trashes/a.mp4",
        "System Volume Information/a.mp4",
        "a.LRV",
        "a.THM",
        "card/a.JPG",
        "THMBNL/b.JPG",
    ]
    for name in [*wanted, *clutter, "p/rarefind.sqlite", "p/lists/a.mp4", "out/.rarefind-output", "out/a.mp4"]:
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        (tmp_path / name).touch()
    if os.name != "nt":
        (tmp_path / "card" / "loop").symlink_to(tmp_path)
        (tmp_path / "alias").symlink_to(tmp_path / "card")
    found = find_footage(tmp_path.resolve(), lambda *error: pytest.fail(str(error)))
    assert [f"{each.folder.name}/{name}" for each in found for name in each.videos + each.photos] == sorted(wanted)


def test_a_cameras_table_is_read_as_people_type_it(tmp_path):
    text = "My cameras\n\nID;Path;Start;End;Time Zone;Lat;Lon;Plant\n"
    text += "A;Card 1;31 May 2026;2026-06-02;utc-5;-0,12;-78,6;Sálvia\n"
    (tmp_path / "d.csv").write_bytes(text.encode("cp1252"))
    (found,) = read_deployments(tmp_path / "d.csv", None)
    assert (found.start, found.end) == (datetime(2026, 5, 31), datetime(2026, 6, 3))
    assert (found.latitude, found.longitude, found.own_columns) == (-0.12, -78.6, {"Plant": "Sálvia"})
    assert found.matches("card 1/x/a.mp4") and not found.matches("card 10/a.mp4")


def test_a_date_that_reads_two_ways_is_refused(tmp_path):
    (tmp_path / "d.csv").write_text("deployment,start\nA,01/02/2026\n")
    with pytest.raises(RarefindError, match=r"row 2: start '01/02/2026' could have the day or the month first"):
        read_deployments(tmp_path / "d.csv", None)


@given(st.sampled_from(list(COLUMNS)), st.text() | st.from_regex(r"[-+0-9:/., eTZ]{1,22}", fullmatch=True))
def test_no_cell_of_the_cameras_table_gives_a_traceback(tmp_path_factory, column, cell):
    (path := tmp_path_factory.getbasetemp() / "d.csv").write_text(f'deployment,{column}\nA,"{cell}"\n', "utf-8")
    with suppress(RarefindError):
        assert read_deployments(path, None)[0].name == "A"
