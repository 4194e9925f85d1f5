import subprocess
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.runtime.workers import LocalPool
from rarefind.pipeline.scan import planning, reading, scanning
from rarefind.pipeline.scan.order import promise_order, spread_order
from rarefind.pipeline.store.features import FeatureFile
from rarefind.pipeline.store.footage import Footage
from rarefind.pipeline.store.workspace import Workspace

from drawing import bird, painter, write_video
from helpers import COMMAND, beat_for, cli, exported, fill, label, rows_of, wait_until

SMALL = (160, 90)
BIRD_FILE, QUIET_FILE = "north/20260531_060000.mp4", "south/20260531_060000.mp4"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two videos of 96 s, so eight parts of 24 s. One bird, in the third."""
    videos = tmp_path_factory.mktemp("study") / "videos"
    write_video(videos / BIRD_FILE, 96, painter([bird(56, 62, 90)], size=SMALL))
    write_video(videos / QUIET_FILE, 96, painter(scene=1, size=SMALL))
    return videos


@pytest.fixture(scope="module")
def straight_scores(study):
    project = Project(study.parent / "straight")
    project.scan(study)
    return exported(project, "scores")


@pytest.fixture
def one_at_a_time(fresh, monkeypatch):
    """Eight chunks and one worker, which makes it a long scan. Returns the tasks, as they are handed out."""
    fresh.folder.mkdir()
    (fresh.folder / "rarefind.toml").write_text("[scan]\nworkers = 1")
    handed_out, task_for = [], reading.task_for
    monkeypatch.setattr(planning, "CHUNK_FRAMES", 96)
    monkeypatch.setattr(reading, "REORDERING_SHARE", 1e6)
    monkeypatch.setattr(reading, "task_for", lambda *given: handed_out.append(task_for(*given)) or handed_out[-1])
    return handed_out


def places(tasks):
    return [(task.recording.path.parent.name, task.span[0]) for task in tasks]


def read_in_full(project):
    timeline = Workspace(project.folder).timeline
    return {video.file: timeline.read_spans(video) for video in timeline.videos if timeline.read_spans(video)}


@given(st.lists(st.integers(1, 200), min_size=1, max_size=5), st.integers(1, 40))
def test_any_start_of_the_order_is_spread_over_cameras_and_time(lengths, turns):
    cameras = [camera for camera, length in enumerate(lengths) for _ in range(length)]
    order = spread_order(cameras)
    assert sorted(order) == list(range(len(cameras)))
    start = order[: sum(min(turns, length) for length in lengths)]
    for camera, length in enumerate(lengths):
        own = sorted(number - cameras.index(camera) for number in start if cameras[number] == camera)
        assert len(own) == min(turns, length)
        assert np.diff([0, *own, length - 1]).max() <= 2 + 2.7 * length / len(own)


def test_the_stretch_with_the_best_clip_comes_first():
    promise = np.float32([0.1, 0.1, 0.5, 0.5, 0, 0.9, 0.5, 0])
    assert promise_order([range(6, 8), range(2), range(4, 6), range(2, 4)], promise) == [2, 3, 0, 1]


def test_a_share_goes_where_the_bird_is_then_where_the_finds_are_and_ends_as_any_scan(fresh, study, straight_scores):
    facts = fresh.scan(study, share=0.125)
    assert (facts["seconds_read"], facts["seconds_key_frames_only"]) == (24, 168)
    assert read_in_full(fresh) == {BIRD_FILE: [(48, 72)]}
    assert fresh.scan(study, share=0.125)["seconds_read"] == fresh.scan(study, quick=True)["seconds_read"] == 24
    size = (fresh.folder / "cache" / "features.bin").stat().st_size
    label(fresh, [(QUIET_FILE, 80, 82, "hard")])
    fresh.scan(study, share=0.25)
    assert read_in_full(fresh) == {BIRD_FILE: [(48, 72)], QUIET_FILE: [(72, 96)]} and fresh.check() == []
    fresh.undo()
    assert fresh.scan(study)["seconds_read"] == 192 and exported(fresh, "scores") == straight_scores
    assert (fresh.folder / "cache" / "features.bin").stat().st_size == size and fresh.check() == []


@pytest.mark.parametrize(
    ("words", "cause"), [(["20"], "from 0 to 1"), (["nan"], "0 to 1"), ([0.2, "--quick"], "no share")]
)
def test_a_share_that_means_nothing_is_refused_and_leaves_no_project(tmp_path, study, words, cause):
    assert cause in cli("scan", study, "--project", tmp_path / "p", "--share", *words, expect=1).stderr
    assert not (tmp_path / "p").exists()


def test_a_long_scan_looks_everywhere_first_and_follows_labels_given_meanwhile(fresh, study, one_at_a_time):
    seen = {}

    def work_meanwhile(now):
        if now.title == "Scanning" and now.share_done == 1 / 8:
            seen["status"], seen["progress"] = fresh.status(), Workspace(fresh.folder).scans.progress()
            (seen["list"],) = fresh.run(study, count=1, previews=False).lists
            fresh.import_files(fill(seen["list"], lambda _: "yes"))
            label(fresh, [(QUIET_FILE, 4, 14, "hard")])
            with pytest.raises(RarefindError, match="A scan is running"):
                fresh.scan(study)
            seen["visits"], seen["handed out"] = exported(fresh, "visits"), len(one_at_a_time)

    assert Project(fresh.folder, on_progress=work_meanwhile).scan(study)["seconds_read"] == 192
    assert [task.quick for task in one_at_a_time] == [True] * 8 + [False] * 8
    assert [camera for camera, _ in places(one_at_a_time[:8])] == ["north", "south"] * 4
    assert places(one_at_a_time)[8] == ("north", 48) and places(one_at_a_time)[seen["handed out"]] == ("south", 0)
    assert seen["status"]["seconds_key_frames_only"] >= 168 and seen["progress"].title == "Scanning"
    assert all(56 <= float(row["start_s"]) < 62 for row in rows_of(seen["list"])) and len(seen["visits"]) == 2
    assert Workspace(fresh.folder).scans.progress() is None and fresh.check() == []


def test_a_mask_drawn_during_a_scan_applies_to_all_of_it(fresh, study, one_at_a_time):
    def mask_meanwhile(now):
        if now.title == "Scanning" and now.share_done == 1 / 8:
            fresh.mask("north", [[0, 0, 100, 100]])

    assert Project(fresh.folder, on_progress=mask_meanwhile).scan(study)["seconds_read"] == 192
    assert max(float(row["score"]) for row in exported(fresh, "scores") if row["file"] == BIRD_FILE) < 0.01
    assert sum(not task.quick and not task.masks and "north" in str(task.recording.path) for task in one_at_a_time) <= 2


@pytest.mark.parametrize("step", [(FeatureFile, "write"), (Footage, "remove_chunks")])
def test_a_scan_that_dies_while_replacing_features_leaves_a_usable_project(
    fresh, study, straight_scores, monkeypatch, step
):
    def die(*_):
        raise SystemExit

    fresh.scan(study, quick=True)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(*step, die)
        fresh.scan(study)
    assert fresh.status()["seconds_read"] == 0 and fresh.next(count=1, previews=False)
    fresh.scan(study)
    assert exported(fresh, "scores") == straight_scores and fresh.check() == []


def test_a_killed_scan_is_not_taken_for_a_running_one(fresh, study):
    with subprocess.Popen([*COMMAND, "scan", study, "--project", fresh.folder]) as scan:
        wait_until((fresh.folder / "cache" / "scan-progress.json").exists)
        assert Workspace(fresh.folder).scans.progress() is not None
        scan.kill()
    wait_until(lambda: Workspace(fresh.folder).scans.progress() is None)
    assert fresh.scan(study, quick=True)["seconds_key_frames_only"] > 0


def test_a_few_videos_of_a_large_archive_can_be_labelled_before_the_rest_are_opened(
    fresh, study, straight_scores, monkeypatch
):
    monkeypatch.setattr(scanning, "FIRST_LOOK_VIDEOS", 1)
    monkeypatch.setattr(scanning, "FIRST_LOOK_ABOVE_BYTES", 0)
    steps = []

    def note(now):
        if now.title == "Opening videos" and not now.share_done:
            workspace = Workspace(fresh.folder)
            steps.append((workspace.footage.unopened_count(), int(workspace.timeline.seen.sum())))

    Project(fresh.folder, on_progress=note).scan(study)
    assert steps == [(2, 0), (1, 48)]
    columns = ("file", "start_s", "score")
    assert [[r[c] for c in columns] for r in exported(fresh, "scores")] == [
        [r[c] for c in columns] for r in straight_scores
    ]


def test_several_folders_are_one_scan(fresh, study):
    facts = fresh.scan(study / "north", study / "south", share=0.125)
    assert (facts["videos"], facts["seconds_read"]) == (2, 24)


def test_a_worker_waits_while_a_preview_wants_its_core(project):
    scans, done = Workspace(project.folder).scans, threading.Event()
    with LocalPool(1, 60) as pool:
        list(pool.run(beat_for, [scans.requests_folder]))  # it has started, and with no request it does not wait
        with scans.giving_way():
            threading.Thread(target=lambda: (list(pool.run(beat_for, [scans.requests_folder])), done.set())).start()
            time.sleep(1)
            assert not done.is_set()
        assert done.wait(60)
