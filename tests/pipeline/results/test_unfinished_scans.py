"""Footage that was read because it looked promising is no fair sample."""

from contextlib import contextmanager

import numpy as np
import pytest

from rarefind.clips.catalogue import FileRow
from rarefind.labels.entries import Answer
from rarefind.pipeline import Project
from rarefind.pipeline.detectors.learned import scores_of
from rarefind.pipeline.results.status import in_words
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from helpers import BIRDS, CAMERAS, FIRST, LATER, SECOND, SOUTH, STUDY, exported, fill, label, rows_of


@contextmanager
def part_way(project, glanced=(), unread=(), ranked=(FIRST, SECOND, LATER, SOUTH)):
    """The project as a scan left it, which finishes at the end of the block."""
    workspace = Workspace(project.folder)
    footage, ids = workspace.footage, {video.file: video.id for video in workspace.timeline.videos}
    finished = footage.chunks()
    with workspace.database.transaction():
        footage.save_ranked(ids[file] for file in ranked)
        footage.save_chunks(chunk._replace(quick=True) for chunk in footage.chunks(ids[file] for file in glanced))
        footage.remove_chunks(footage.chunks(ids[file] for file in unread))
    yield
    with workspace.database.transaction():
        footage.save_chunks(finished)
    workspace.database.close()


def watch(project, *files):
    label(project, [bird for bird in BIRDS if bird[0] in files], watched=True)


def counts(project, name="rates"):
    return [(row["deployment"], row["hour"], row["visits"]) for row in exported(project, name)]


def test_an_hour_that_is_wholly_read_has_no_rate_until_its_deployment_is(project):
    watch(project, FIRST, SECOND, SOUTH)
    told = []
    project = Project(project.folder, on_notice=told.append)
    (project.folder / "deployments.csv").write_text(CAMERAS)
    (project.folder / "rarefind.toml").write_text(STUDY)
    with part_way(project, glanced=[LATER]):
        expected = [("north", "6", "NA"), ("north", "8", "NA"), ("south", "6", "1")]
        assert counts(project) == counts(project, "species-rates") == expected
        assert [list(row.items())[-1][1] for row in exported(project, "effort")] == ["120.0", "0", "0"]
        exported(project, "matrix")
        project.export("camtrap-dp", package := project.folder.parent / "package")
        assert ["no fair sample" in row["deploymentComments"] for row in rows_of(package / "deployments.csv")] == [
            True,
            False,
        ]
        assert told.pop(-2).startswith("Coordinates are rounded")
        assert len(told) == 5 and all(words.startswith("In north, only the most promising") for words in told)
        page = project.report().read_text(encoding="utf-8")
        assert "0.03 hours were chosen for high scores" in page and "We did not estimate" in page
    assert counts(project)[0] == ("north", "6", "2") and "seconds_picked" not in exported(project, "rates")[0]


@pytest.mark.parametrize("state", [{"glanced": [LATER]}, {"unread": [LATER]}])
@pytest.mark.parametrize("ranked", [[], [LATER]])
def test_a_finished_card_keeps_its_rates_beside_a_new_one(project, state, ranked):
    watch(project, FIRST, SECOND)
    with part_way(project, ranked=ranked, **state):
        assert counts(project)[:2] == [("north", "6", "2"), ("north", "8", "NA")]


@pytest.mark.parametrize("ranked", [[], [LATER]])
def test_a_triggered_cameras_idle_days_give_no_rate_by_themselves(project, ranked):
    table = "deployment,triggered,start,end\nnorth,yes,2026-05-30 00:00,2026-06-01 00:00\n"
    (project.folder / "deployments.csv").write_text(table)
    watch(project, FIRST, SECOND, LATER)
    with part_way(project, glanced=[LATER], ranked=ranked):
        assert [visits for name, _, visits in counts(project) if name == "north"] == ["NA", "NA"]
    assert [visits for name, _, visits in counts(project) if name == "north"] == ["0", "3"]


def test_the_advice_is_to_scan_on_and_the_estimate_is_only_for_what_is_read(project):
    with part_way(project, glanced=[SECOND], unread=[LATER]):
        project.import_files(fill(project.next(count=75, previews=False)[0]))
        facts = project.status()
        left = facts["remaining"]
        assert "0:02:00 read in full, 0:01:00 by key frames only, 0:01:00 not yet." in in_words(facts)
        assert (facts["seconds_picked"], left["advice"], left["high"]) == (60, "go on", None)
        assert left["so_far"]["visits"] < 3 and "no fair sample" in left["text"]
        assert [row["visits"] is None for row in left["deployments"]] == [True, False]
        project.import_files(fill(project.next(count=75, previews=False)[0]))
        left = project.status()["remaining"]
        assert left["advice"] == "go on" and left["next_step"].startswith("Carry on scanning")
        assert "25% of the footage has still to be read" in left["text"]
        project.exclude(LATER, "the card is lost")
        assert project.status()["remaining"]["advice"] == "stop"


@pytest.mark.parametrize("size", [{"count": 20}, {"minutes": 5}])
def test_an_audit_speaks_for_what_was_read_when_it_was_drawn(project, capsys, size):
    label(project, BIRDS[:1])
    with part_way(project, glanced=[SECOND, LATER], unread=[SOUTH]):
        (path,) = project.audit(previews=False, seed=0, **size)
        assert {row["file"] for row in rows_of(path)} == {FIRST}
        project.import_files(fill(path, lambda _: "no"))
        texts = [capsys.readouterr().out, project.recall()["audits"][0]["text"]]
    label(project, BIRDS[-1:])
    (audit,) = project.recall()["audits"]
    assert audit["found"] == (2 if "count" in size else 1)
    for text in [*texts, audit["text"]]:
        assert "only for the 25% of today's footage" in text and "no fair sample" in text


def test_a_yes_that_key_frames_do_not_show_is_not_learned_until_the_clip_is_read(project):
    def learned():
        snapshot = Snapshot(Workspace(project.folder))
        answers = scores_of(snapshot).default.for_training(snapshot.labels.answers)
        snapshot.workspace.database.close()
        return np.flatnonzero(answers == Answer.YES).tolist()

    label(project, [(FIRST, 10, 12, "yes"), (FIRST, 36, 38, "yes")])
    with part_way(project, glanced=[FIRST]):
        assert learned() == [5]
    assert learned() == [5, 18]


def test_a_video_that_is_not_yet_opened_is_never_taken_for_empty(project):
    table = "deployment,triggered,start,end\nnorth,yes,2026-05-30 00:00,2026-06-01 00:00\n"
    (project.folder / "deployments.csv").write_text(table)
    watch(project, FIRST, SECOND, LATER, SOUTH)
    assert project.status()["remaining"]["advice"] == "stop"
    workspace, told = Workspace(project.folder), []
    with workspace.scans.running():
        facts = project.status()
        assert "A scan is running. Starting: 0%." in in_words(facts)
        assert (facts["remaining"]["advice"], facts["remaining"]["next_step"]) == ("go on", "Let the scan finish.")
    workspace.footage.save_files([FileRow(1, "new.mp4", 1, 1, "new", None)])
    workspace.database.close()
    facts = project.status()
    left = facts["remaining"]
    assert (facts["videos_not_yet_opened"], facts["seconds_not_yet_read"], facts["scan"]) == (1, None, None)
    assert (left["advice"], left["visits"], left["so_far"]["visits"]) == ("go on", None, 0)
    assert [row["high"] for row in left["deployments"]] == [None, None]
    assert "No total includes the 1 video, of unknown length" in in_words(facts)
    project = Project(project.folder, on_notice=told.append)
    assert [visits for _, _, visits in counts(project)] == ["NA", "NA", "1"]
    exported(project, "visits")
    assert len(told) == 2 and all("No total includes" in words and "triggered camera" in words for words in told)


def test_an_audit_says_nothing_of_videos_that_are_not_yet_opened(project, capsys):
    workspace = Workspace(project.folder)
    workspace.footage.save_files([FileRow(1, "new.mp4", 1, 1, "new", None)])
    workspace.database.close()
    label(project, BIRDS[:1])
    project.import_files(fill(project.audit(20, previews=False, seed=0)[0], lambda _: "no"))
    for text in (capsys.readouterr().out, project.recall()["audits"][0]["text"]):
        assert "nothing of the 1 video that the scan has not opened" in text


def test_a_scan_that_has_only_begun_is_not_taken_for_an_empty_archive(tmp_path):
    workspace, told = Workspace(tmp_path / "new", create=True), []
    (workspace.folder / "deployments.csv").write_text(CAMERAS)
    project = Project(workspace.folder, on_notice=told.append)
    with workspace.scans.running():
        facts = project.status()
        exported(project, "effort")
    workspace.database.close()
    assert (facts["warnings"], facts["remaining"]["next_step"]) == ([], "Wait for its first clips.")
    assert told == ["A scan is running, which may add footage."]
