"""A project as format 1 stored it, made from drawn footage. Every later release must open it whole: never edit it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from rarefind.pipeline import Project

from drawing import bird, painter, write_video
from helpers import exported, fill, labels_of, places

FIRST, SECOND = "north/20260531_060000.mp4", "north/20260531_060020.mp4"


@pytest.fixture
def stored(tmp_path):
    return Project(shutil.copytree(Path(__file__).parents[1] / "format_1", tmp_path / "project"))


def test_its_footage_labels_and_log_are_all_there(stored):
    facts = stored.status()
    assert [facts[key] for key in ("videos", "clips", "seconds_read", "disputed")] == [4, 34, 84, 1]
    assert [problem["file"] for problem in facts["problems"]] == ["north/empty.mp4"]
    assert {place: word for place, word in labels_of(stored).items() if word != "no"} == {
        (FIRST, 4): "yes", (FIRST, 6): "hard", (FIRST, 18): "yes", (SECOND, 0): "yes", (SECOND, 10): "unsure",
    }  # fmt: skip
    kinds = {row["kind"] for row in exported(stored, "labels")}
    assert kinds == {"label", "verdict", "note", "watched", "excluded", "visit", "box", "clock"}
    assert [batch["undone"] for batch in stored.log()].count(True) == 1
    assert [(pair["first"], pair["second"]) for pair in stored.agreement()] == [("simulated-a", "simulated-b")]
    assert Project(stored.folder, target="bees").status()["positives"] == 1


def test_its_results_are_the_same(stored):
    columns = "start_clock", "duration_s", "species", "plant"
    assert [tuple(visit[column] for column in columns) for visit in exported(stored, "visits")] == [
        ("2026-05-31T06:00:04.500-05:00", "17.5", "drawn bird", "Salvia"),
    ]
    effort = [(row["deployment"], row["hour"], row["seconds_read"]) for row in exported(stored, "effort")]
    assert effort == [("lapse", "NA", "20.0"), ("north", "6", "36.0"), ("south", "9", "24.0")]
    (audit,) = stored.recall()["audits"]
    assert (audit["sampled"], audit["undecided"], audit["found"]) == (20, 20, 4)


def test_work_goes_on_in_it(stored):
    assert stored.check() == [] and stored.round(previews=False).imported.batch is None
    (path,) = stored.next(count=1, previews=False) or stored.settle(previews=False)
    stored.import_files(fill(path, lambda _: "hard"))
    assert labels_of(stored)[places(path)[0]] == "hard"
    before = stored.status()["labelled"]
    stored.import_files(fill(stored.folder / "lists" / "001" / "list.csv", lambda _: "no"))
    assert stored.status()["labelled"] == before + 20


def test_each_of_its_folders_stays_a_deployment(stored):
    with closing(sqlite3.connect(stored.folder / "rarefind.sqlite")) as database, database:
        database.execute("UPDATE videos SET path = replace(path, 'south/', 'trail/DCIM/100MEDIA/')")
    assert "trail/DCIM/100MEDIA" in {row["deployment"] for row in stored.clocks()}


def test_a_new_card_joins_its_features_and_the_rescan_is_only_offered(stored, videos, real_backbone):
    def scores():
        return {(row["file"], row["start_s"]): row["score"] for row in exported(stored, "scores")}

    before = scores()
    assert any("--rescan" in warning for warning in stored.status()["warnings"])
    write_video(videos / "west" / "a.mp4", 8, painter([bird(2, 4)]))
    stored.scan(videos)
    after = scores()
    assert all(after[clip] for clip, score in before.items() if score) and len(after) == len(before) + 4
    assert stored.check() == [] and not any("a.mp4" in w for w in stored.status()["warnings"] if "--rescan" in w)
