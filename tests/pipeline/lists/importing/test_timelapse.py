"""The table that Timelapse exports, which has a row for every file."""

import shutil
from datetime import datetime

import pytest

from rarefind.pipeline import Project, RarefindError

from drawing import write_photo, write_video
from helpers import exported, labels_of

PHOTOS = [f"{camera}/IMG_{number}.JPG" for camera in ("north", "south") for number in (1, 2, 3)]


def draw_and_scan(folder):
    for day, name in enumerate(PHOTOS, 1):
        write_photo(folder / "videos" / name, datetime(2026, 5, day, day * day % 24))
    write_video(folder / "videos" / "east" / "a.mp4", 4)
    Project(folder / "project").scan(folder / "videos")


@pytest.fixture
def trail(made_once, tmp_path):
    return Project(shutil.copytree(made_once("timelapse", draw_and_scan) / "project", tmp_path / "project"))


def imported(project, headings, *rows, **options):
    """Each row is a path and its own cells. Returns the answer for each file that has one."""
    lines = [f"RootFolder,File,RelativePath,DateTime,DeleteFlag,{headings}"]
    for path, cells in rows:
        folder, _, name = path.rpartition("/")
        lines.append(f"videos,{name},{folder}, 2026-05-02 06:00:00,false,{cells}")
    (table := project.folder.parent / "TimelapseData.csv").write_text("\n".join(lines))
    project.import_files(table, **options)
    return {file: answer for (file, _), answer in labels_of(project).items()}


@pytest.mark.parametrize(
    ("headings", "cells", "options", "answers"),
    [
        ("Species,Count", ["Fox,0", ",0", "Empty,1", "unknown,1", ",1"], {}, ["hard", None, "no", "unsure", None]),
        ("Species", ["Fox", "", "False trigger"], {"as_yes": True, "watched": True}, ["yes", "no", "no"]),
        ("Empty,Species", ["false,Fox", "false,", "TRUE,"], {}, ["hard", None, "no"]),
        ("Animal,Person", ["true,false", "false,false", "false,true"], {}, ["hard", None, "no"]),
        ("Animal", ["Fox", "none", "Human"], {}, ["hard", "no", "no"]),
        ("Count", ["2", "0", ""], {}, ["hard", None, None]),
        ("Deer", ["3", "0", ""], {"columns": {"label": "Deer"}}, ["yes", "no", None]),
    ],
)
def test_only_a_row_that_shows_an_animal_is_a_find(trail, headings, cells, options, answers):
    found = imported(trail, headings, *zip(PHOTOS, cells, strict=False), **options)
    assert [found.get(photo) for photo in PHOTOS[: len(cells)]] == answers
    assert [visit["file"] for visit in exported(trail, "visits")] == [PHOTOS[0]]


def test_visits_get_the_users_columns_and_none_of_the_bookkeeping(trail):
    rows = [(PHOTOS[3], "Fox,2,male"), (PHOTOS[3], "Badger,0,"), ("south/deleted.JPG", ",0,")]
    for _ in range(2):
        imported(trail, "Species,Count,Sex", *rows)
        visits = exported(trail, "visits")
        assert sorted((v["species"], v["count"], v["sex"]) for v in visits) == [
            ("Badger", "", ""),
            ("Fox", "2", "male"),
        ]
    assert not visits[0].keys() & {"RootFolder", "RelativePath", "DeleteFlag", "DateTime"}


def test_a_video_is_covered_whole_and_trains_nothing(trail):
    imported(trail, "Species", ("east/a.mp4", "Fox"), as_yes=True, watched=True)
    assert labels_of(trail) == {("east/a.mp4", 0): "hard", ("east/a.mp4", 2): "hard"}


@pytest.mark.parametrize(
    ("headings", "cells", "message"),
    [
        ("Deer", "1", '--column "label=Deer"'),
        ("Empty,Count", "ture,1", "row 2: empty 'ture'"),
        ("Empty,Species", "true,Fox", "row 2: it is marked as empty"),
    ],
)
def test_what_is_unclear_is_refused(trail, headings, cells, message):
    with pytest.raises(RarefindError, match=message):
        imported(trail, headings, (PHOTOS[0], cells))


def test_another_cameras_row_does_not_land_on_a_photo_of_the_same_name(fresh, videos):
    write_photo(videos / PHOTOS[0], datetime(2026, 5, 1))
    fresh.scan(videos / "north")
    rows = [(PHOTOS[0], "empty"), (PHOTOS[3], "Fox")]
    with pytest.raises(RarefindError, match=r"row 3: 'IMG_1\.JPG' in 'south' has not been scanned"):
        imported(fresh, "Species", *rows)
    assert imported(fresh, "Species", *rows, skip_missing=True) == {"IMG_1.JPG": "no"}
