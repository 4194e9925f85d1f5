from datetime import datetime, timedelta

import pytest

from rarefind.pipeline import Project, RarefindError

from drawing import with_banner, write_photo, write_video
from helpers import FIRST, LATER, SOUTH, cli, exported


def starts(project):
    return [(row["file"], row["start"]) for row in project.clocks()]


def test_a_time_lapses_printed_clock_gives_its_start_interval_and_sleep(fresh, videos):
    def paint(seconds):
        frame = round(seconds * 10)
        moment = datetime(2026, 5, 31, 17, 58) + timedelta(seconds=30 * frame + 12 * 3600 * (frame >= 4))
        return with_banner(f"{moment:%m/%d/%Y %I:%M:%S %p}")

    write_video(videos / "a.avi", 0.6, paint, rate=10, codec="mjpeg")
    fresh.scan(videos)
    assert fresh.read_clocks() == {"read": ["a.avi"], "ambiguous": [], "illegible": []}
    assert starts(Project(fresh.folder)) == [("a.avi", "2026-05-31T17:58:00"), ("a.avi", "2026-06-01T06:00:00")]
    assert [(row["hour"], row["seconds_read"]) for row in exported(fresh, "effort")] == [("17", "120.0"), ("6", "60.0")]
    assert fresh.status()["warnings"] == fresh.read_clocks()["read"] == []
    fresh.undo()
    assert starts(fresh) == [("a.avi", "")]


def test_the_order_of_day_and_month_comes_from_the_same_camera_or_is_asked(fresh, videos):
    banners = {"a/1.jpg": "08/06/2026", "a/2.jpg": "13/06/2026", "b/1.jpg": "06/09/2026"}
    for name, day in banners.items():
        write_photo(videos / name, picture=with_banner(f"{day} 06:02:11"))
    write_photo(videos / "a" / "3.jpg", picture=with_banner(""))
    fresh.scan(videos)
    said = cli("clock", "--from-picture", "--project", fresh.folder).stdout
    assert "a/3.jpg: no clock could be read" in said and "b/1.jpg: is the day or the month printed first?" in said
    assert [start[:10] for _, start in starts(fresh)] == ["2026-06-08", "2026-06-13", "", ""]
    fresh.read_clocks("b", date_order="mdy")
    assert starts(fresh)[-1] == ("b/1.jpg", "2026-06-09T06:02:11")


def test_a_second_reading_joins_the_first(project, capsys):
    project.set_clock(LATER, "2026-05-31 18:00:00")
    assert project.set_clock(LATER, "2026-06-01 06:00:00", at=30) == "2026-05-31T18:00:00"
    assert "the clock jumps 11:59:30 on at 0:00:30" in capsys.readouterr().err
    assert [start for file, start in starts(project) if file == LATER] == ["2026-05-31T18:00:00", "2026-06-01T06:00:00"]


def test_a_table_sets_many_starts_in_one_step_or_none(project, tmp_path):
    before, table = starts(project), tmp_path / "starts.csv"
    table.write_text(f"File;Date;Time\n{FIRST};1 June 2026;5:00 PM\n{SOUTH};2026-06-02;07:00:05\n{LATER};;\n")
    assert project.set_clocks(table) == 2
    assert dict(starts(project)) == dict(before) | {FIRST: "2026-06-01T17:00:00", SOUTH: "2026-06-02T07:00:05"}
    project.undo()
    for second, cause in (("nope.mp4,2026-06-01 06:00", "is not a scanned"), (f"{SOUTH},2026-06-01", "no time of day")):
        table.write_text(f"file,start\n{FIRST},2026-06-01 06:00\n{second}\n")
        with pytest.raises(RarefindError, match=f"row 3: .*{cause}"):
            project.set_clocks(table)
    assert starts(project) == before
