"""A rate is NA or unbiased, wherever the search stops."""

import itertools
import shutil
from collections import Counter

import numpy as np
import pytest

from rarefind.labels.entries import Answer, Label
from rarefind.labels.reasons import Reason
from rarefind.pipeline import Project
from rarefind.pipeline.store.workspace import Workspace

from drawing import bird, painter, write_video
from helpers import exported, label

FILES = [f"cam/202605{day}_{hour:02}0000.mp4" for day in (29, 31) for hour in range(6, 11)]
SECONDS = 60
BIRD_CLIPS = (3, 15, 27)  # in every file. Each drawn search takes some of them for its target
CLIPS_A_FILE = SECONDS // 2
CONTINUOUS = "deployment,frame_rate\ncam,2\n"  # or so few frames a second may be time-lapse
TRIGGERED = "deployment,frame_rate,triggered,start,end\ncam,2,yes,2026-05-28 00:00,2026-06-02 00:00\n"


def draw_and_scan(folder):
    for seed, name in enumerate(FILES):
        birds = [bird(2 * clip, 2 * clip + 2) for clip in BIRD_CLIPS]
        write_video(folder / "videos" / name, SECONDS, painter(birds, seed=seed, size=(96, 54)), rate=2)
    (folder / "project").mkdir()
    (folder / "project" / "rarefind.toml").write_text('[scan]\nclose_up_model = ""')
    (folder / "project" / "deployments.csv").write_text(CONTINUOUS)
    Project(folder / "project").scan(folder / "videos")


@pytest.fixture
def ten_hours(made_once, tmp_path):
    return Project(shutil.copytree(made_once("ten-hours", draw_and_scan) / "project", tmp_path / "project"))


def answer(project, clips, visits):
    workspace = Workspace(project.folder)
    labels = []
    for clip in clips:
        video, span = workspace.timeline.locate(clip)
        said = Answer.YES if clip in visits else Answer.NO
        labels.append(Label("default", video.id, *span, "ana", given_at_s=1, answer=said, reason=Reason.SCORE))
    workspace.log.append("answers", labels)
    workspace.database.close()


def share_of_true_rate(rows, visits):
    """The rate of the rows that count, as the manual's model pools them, over the true one. None if all are NA."""
    efforts_s = [float(row.get("seconds_working") or row["seconds_read"]) for row in rows]
    counting = [(int(row["visits"]), s) for row, s in zip(rows, efforts_s, strict=True) if row["visits"] != "NA"]
    if not counting:
        return None
    found, effort_s = np.sum(counting, axis=0)
    return (found / effort_s) / (len(visits) / sum(efforts_s))


@pytest.mark.parametrize("table", [CONTINUOUS, TRIGGERED], ids=["continuous", "triggered"])
@pytest.mark.parametrize("seed", range(4))
def test_a_rate_is_na_or_unbiased_wherever_the_search_stops(ten_hours, seed, table):
    (ten_hours.folder / "deployments.csv").write_text(table)
    rng = np.random.default_rng(seed)
    birds = [CLIPS_A_FILE * file + clip for file in range(len(FILES)) for clip in BIRD_CLIPS]
    visits = set(rng.choice(birds, rng.integers(2, 13), replace=False).tolist())
    # As any good search does, it asks about the visits early, and about what looks like them next.
    clips = np.arange(CLIPS_A_FILE * len(FILES))
    promise = np.isin(clips, list(visits)) + 2 * np.isin(clips, birds) + rng.normal(0, 0.4, len(clips))
    order = np.argsort(-promise).tolist()
    shares = {}
    stops = [0, 2, int(rng.integers(4, 20)), int(rng.integers(30, 100)), 250, len(order)]
    for first, stop in itertools.pairwise(stops):
        answer(ten_hours, order[first:stop], visits)
        shares[stop] = share_of_true_rate(exported(ten_hours, "rates"), visits)
    assert all(share is None or share == pytest.approx(1) for share in shares.values()), shares
    assert shares[2] is None and shares[250] and shares[len(order)]  # by 250, the advice is to stop


def counts(project, name="rates"):
    return [row["visits"] for row in exported(project, name)]


def test_two_finds_in_ten_hours_give_no_rate_and_the_export_and_report_say_why(ten_hours, capsys):
    label(ten_hours, [(FILES[0], 0, SECONDS, "yes"), (FILES[1], 6, 8, "yes")])  # the first fills its hour
    assert counts(ten_hours) == counts(ten_hours, "species-rates") == ["NA"] * 10
    assert capsys.readouterr().err.count("The search of cam is not over") == 2
    assert "The search of cam is not over" in ten_hours.report().read_text("utf-8")


def test_hours_that_were_watched_in_full_count_with_or_without_a_visit(ten_hours):
    label(ten_hours, [(FILES[0], 6, 8, "yes"), (FILES[1], "", "", "")], watched=True)
    label(ten_hours, [(FILES[2], 0, SECONDS, "no"), (FILES[3], 0, SECONDS - 2, "no")])
    assert counts(ten_hours) == ["1", "0", "0", *["NA"] * 7]


def test_a_triggered_cameras_idle_days_wait_for_its_search(ten_hours):
    (ten_hours.folder / "deployments.csv").write_text(TRIGGERED)
    label(ten_hours, [(name, 6, 8, "yes") for name in FILES[:5]], watched=True)
    assert counts(ten_hours) == ["NA"] * 5
    label(ten_hours, [(name, "", "", "") for name in FILES[5:]], watched=True)
    assert Counter(counts(ten_hours)) == {"5": 1, "0": 4}
