"""A large project's status is kept, and must never differ from one that is worked out afresh."""

import shutil

import numpy as np
import pytest

from rarefind.pipeline import Project
from rarefind.pipeline.detectors import learned
from rarefind.pipeline.detectors.learned import scores_of
from rarefind.pipeline.results import kept_status
from rarefind.pipeline.results.status import status, waiting_for_a_person
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from helpers import BIRDS, FIRST, LATER, fill, label


@pytest.fixture(autouse=True)
def large(project, monkeypatch):
    monkeypatch.setattr(learned, "MOST_CLIPS_TO_RESCORE", 100)
    label(project, BIRDS[:1])


@pytest.fixture
def workspace(project):
    yield (workspace := Workspace(project.folder))
    workspace.database.close()


def afresh(project):
    workspace = Workspace(project.folder)
    facts = status(Snapshot(workspace))
    facts |= waiting_for_a_person(workspace, facts["open_lists"])
    workspace.database.close()
    return facts


def kept(project):
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(kept_status, "Snapshot")
        return Project(project.folder).status()


def test_a_status_is_worked_out_once_for_each_import_and_outlives_a_new_list(project):
    assert project.status() == kept(project) == afresh(project) and kept(project)["remaining"]["visits"] is None
    (path,) = project.next(count=10, previews=False)
    assert project.status() == afresh(project) and kept(project)["remaining"]["visits"] > 0  # now there are scores
    project.import_files(fill(path))
    assert project.status() == kept(project) == afresh(project) and not kept(project)["open_lists"]
    project.next(count=7, previews=False)
    assert kept(project) == afresh(project) and kept(project)["open_lists"][0]["unanswered"] == 7


CHANGES = {
    "an undo": lambda project, _: project.undo(),
    "a released list": lambda project, _: project.release(1),
    "a setting": lambda project, _: (project.folder / "rarefind.toml").write_text("[covering]\nrisk = 0.2\n"),
    "a table": lambda project, _: (project.folder / "deployments.csv").write_text("deployment\nwest\n"),
    "other footage": lambda _, workspace: workspace.footage.forget_scan(workspace.timeline.find_video(LATER).id),
    "lost features": lambda project, _: [path.unlink() for path in project.folder.glob("cache/[ef]*.*")],
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_shows_at_once(project, workspace, change):
    project.next(count=10, previews=False)
    before = project.status()
    CHANGES[change](project, workspace)
    assert before != project.status() == afresh(project) == kept(project)


def test_an_unplugged_drive_shows_at_once(project, workspace, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    workspace.footage.save_source(workspace.footage.sources()[0]._replace(path=str(drive)))
    before = project.status()
    shutil.rmtree(drive)
    assert before != project.status() == afresh(project)


def test_nothing_is_kept_or_reused_beside_a_scan(project, workspace):
    before = project.status()
    with workspace.scans.running():
        assert project.status()["scan"] == {"title": "Starting", "share_done": 0, "seconds_left": None}
    assert kept(project) == before


def test_a_status_that_another_command_overtook_is_not_kept(project, workspace):
    slow = kept_status.KeptStatus(workspace, None)
    assert workspace.timeline.find_video(FIRST).start_epoch_s
    (project.folder / "deployments.csv").write_text("deployment,path\nwest,*\n")
    slow._work_out()
    assert project.status() == afresh(project)
    workspace.refresh()
    slow, other = kept_status.KeptStatus(workspace, None), Workspace(project.folder)
    other.footage.forget_scan(workspace.timeline.find_video(LATER).id)
    other.database.close()
    slow._work_out()
    assert project.status()["seconds_not_yet_read"] == 60


def test_scores_follow_rows_that_a_scan_is_writing_over(project, workspace):
    def scores():
        return scores_of(Snapshot(workspace.as_now())).values[workspace.timeline.find_video(LATER).clips].tolist()

    (chunk,) = workspace.footage.chunks([workspace.timeline.find_video(LATER).id])
    records = workspace.features.read(chunk.first_row + np.arange(chunk.clip_count))
    with workspace.scans.running():
        workspace.footage.save_chunks([chunk._replace(checksum=None)])
        before = scores()
        workspace.features.write([(chunk.first_row, records[::-1].copy())])
        assert before != scores() == pytest.approx(before[::-1], abs=0.05)
