"""A project as format 2 stored it, made from drawn footage. Every later release must open it whole: never edit it."""

import shutil
from pathlib import Path

import pytest

from rarefind.pipeline import Project

from helpers import exported, fill


@pytest.fixture(params=["database", "journal alone"])
def stored(request, tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "format_2", tmp_path / "project")
    if request.param == "journal alone":
        (folder / "rarefind.sqlite").unlink()
    return Project(folder)


def test_all_that_people_said_is_there(stored):
    facts = stored.status()
    assert [facts[key] for key in ("videos", "photos", "clips", "disputed", "visits")] == [1, 4, 34, 1, 3]
    assert facts["answers"] == {"yes": 6, "hard": 1, "no": 3, "unsure": 1}
    kinds = {row["kind"] for row in exported(stored, "labels")}
    assert kinds == {"label", "verdict", "note", "flag", "box", "visit", "outage", "excluded"}
    assert [batch["undone"] for batch in stored.log()].count(True) == 1
    assert [(visit["species"], visit["behaviour"], visit["notes"]) for visit in exported(stored, "visits")] == [
        ("drawn bird", "", "é"), ("other bird", "feeds", ""), ("other bird", "leaves", ""),
    ]  # fmt: skip
    assert Project(stored.folder, target="butterflies").status()["positives"] == 1
    assert [(audit["unit"], audit["sampled"]) for audit in stored.recall()["audits"]] == [("visits", 1)]


@pytest.mark.parametrize("stored", ["database"], indirect=True)
def test_its_results_are_the_same_and_work_goes_on_in_it(stored):
    columns = "start_s", "duration_s", "start_from", "zones"
    assert [tuple(visit[column] for column in columns) for visit in exported(stored, "visits")] == [
        ("4.25", "4.75", "track", "flower"), ("24.0", "3.0", "track", "none"), ("27.0", "3.0", "person", "none"),
    ]  # fmt: skip
    assert [visit["plant"] for visit in exported(stored, "visits")] == ["Salvia"] * 3
    matrix = [list(row.values()) for row in exported(stored, "matrix")]
    assert matrix == [["Heliconia", "NA", "NA"], ["Salvia", "NA", "NA"]]  # neither search is over
    assert stored.check() == [] and stored.round(previews=False).imported.batch is None
    stored.import_files(fill(stored.folder / "lists" / "005" / "list.csv", lambda _: "no"))
    assert stored.status()["open_lists"] == []
