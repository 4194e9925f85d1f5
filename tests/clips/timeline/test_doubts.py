"""What is in doubt about a time has one owner, which the warnings and the tables both ask."""

from datetime import datetime

import pytest

from rarefind.clips.deployments import Deployment
from rarefind.clips.moments import Doubt
from rarefind.clips.timeline import doubts
from rarefind.clips.timeline.cautions import cautions

from made_up import arranged, file_row


@pytest.mark.parametrize("kind", Doubt)
def test_every_doubt_has_a_mark_and_a_step(kind):
    timeline = arranged(file_row("cam/20260531_060000.mp4"))
    (video,) = timeline.videos
    assert (doubts.time_doubts(video), doubts.marked_clock(video, 1)) == ([], "2026-05-31T06:00:01")
    video.doubts = frozenset({kind})
    (doubt,) = doubts.time_doubts(video)
    assert list(cautions(timeline)) == [f"cam/20260531_060000.mp4: {doubt.advice}"]
    assert doubt.mark and doubts.marked_clock(video, 1) == "2026-05-31T06:00:01 (in doubt)"


@pytest.mark.parametrize(
    ("row", "mark"),
    [
        (file_row("cam/20260531_060000.tlv"), "may be time-lapse"),
        (file_row("cam/20260531_060000.avi", looks_time_lapse=True), "may be time-lapse"),
        (file_row("cam/20260531_060000.h264", rate_is_guess=True), "no frame rate"),
    ],
)
@pytest.mark.parametrize("given", [{"frame_rate": 30}, {"frame_interval_s": 5}])
def test_there_is_no_clock_time_until_the_pace_is_given(row, mark, given):
    (video,) = arranged(row).videos
    assert (doubts.marks(doubts.time_doubts(video)), doubts.known_clock(video, 1)) == (mark, "")
    (video,) = arranged(row, table=[Deployment("cam", "cam", **given)]).videos
    assert (doubts.time_doubts(video), doubts.known_clock(video, 0)) == ([], "2026-05-31T06:00:00")


def test_the_rate_that_the_warning_names_for_ordinary_video_needs_no_new_scan():
    row = file_row("cam/20260531_060000.avi", looks_time_lapse=True, frame_rate=30_000 / 1001)
    before = arranged(row)
    assert "If it is ordinary video, give the frame rate as 29.97002997" in next(cautions(before))
    (video,) = arranged(row, table=[Deployment("cam", "cam", frame_rate=29.97002997)]).videos
    assert video.is_cut_into(before.videos[0].grid.clip_s)


@pytest.mark.parametrize("name", ["card/a.mp4", "card/20000101_000010.mp4"])
def test_footage_with_no_sure_clock_may_be_of_any_dated_row_that_names_it(name):
    moved = datetime(2026, 5, 14)
    table = [Deployment("salvia", "card", end=moved), Deployment("inga", "card", moved), Deployment("far", "x", moved)]
    timeline = arranged(file_row(name), file_row("card/20260501_060000.mp4"), table=table)
    doubted, sure = timeline.by_id[1], timeline.by_id[2]
    others = doubts.other_possible_deployments([(doubted, 0)], table)
    assert {row.name for row in others} == {"salvia", "inga"} - {doubted.deployment.name}
    assert doubts.other_possible_deployments([(sure, 0)], table) == []
