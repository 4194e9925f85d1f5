"""A project as format 3 stored it, made from drawn footage. Every later release must open it whole: never edit it."""

import shutil
from pathlib import Path

import pytest

from rarefind.pipeline import Project

from helpers import exported, fill


@pytest.fixture(params=["database", "journal alone"])
def stored(request, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format_3", tmp_path / "project")
    if request.param == "journal alone":
        (folder / "rarefind.sqlite").unlink()
    return Project(folder)


def test_its_media_cameras_clocks_and_answers_are_there(stored):
    facts = stored.status()
    assert [facts[key] for key in ("videos", "photos", "clips", "deployments", "visits")] == [1, 7, 17, 2, 2]
    assert facts["answers"] == {"yes": 4, "hard": 0, "no": 4, "unsure": 0}
    starts = {row["file"]: (row["deployment"], row["start"]) for row in stored.clocks()}
    assert starts["birds/best.JPG"] == ("trail", "2026-06-01T10:00:02")
    assert starts["trail/IMG_0005 (earlier e90043e6).JPG"] == ("trail", "2026-06-03T17:33:20")
    assert [batch["undone"] for batch in stored.log()].count(True) == 1


@pytest.mark.parametrize("stored", ["database"], indirect=True)
def test_its_results_are_the_same_and_work_goes_on_in_it(stored):
    columns = "visit", "start_clock", "duration_s", "behaviour", "plant"
    assert [tuple(visit[column] for column in columns) for visit in exported(stored, "visits")] == [
        ("v4e2092e6-6", "2026-05-31T06:00:04", "4.0", "", "Salvia"),
        ("v3d82058e-0", "2026-06-01T10:00:01", "1.0", "feeds", "Heliconia"),
    ]
    assert stored.copies() == [{"file": "videos/small/IMG_0001.JPG", "copy_of": "videos/trail/IMG_0001.JPG"}]
    assert stored.check() == [] and stored.round(previews=False).imported.batch is None
    for number in ("002", "003"):
        stored.import_files(fill(stored.folder / "lists" / number / "list.csv", lambda _: "no"))
    assert stored.status()["open_lists"] == [] and stored.recall()["audits"][0]["sampled"] == 1
