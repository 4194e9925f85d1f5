from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.clips.deployments import Deployment
from rarefind.clips.media.stills.reading import load_photo, probe_photo
from rarefind.clips.media.video.info import UnreadableVideo
from rarefind.clips.moments import ClockSource, Doubt, Reading
from rarefind.clips.timeline.cautions import cautions
from rarefind.labels.visits import find_visits
from rarefind.pipeline.results.doubted import known_duration_s

from drawing import write_photo
from made_up import arranged, file_row, label_set, photo_row, said

SIX = datetime(2026, 5, 31, 6)


def photos_of(seconds, origin=SIX, beside=(), **more):
    """A timeline of photos that were taken so long after the origin, and numbered in that order."""
    rows = [photo_row(f"cam/{n:04}.jpg", origin + timedelta(seconds=s)) for n, s in enumerate(seconds)]
    return arranged(*rows, *beside, **more)


def clocks(timeline):
    return {photo.file: photo.clock(0) for photo in timeline.videos}


def yes(video, species=()):
    return said("ana", 0, "yes", video=video, length_s=0.02, species=species)


def test_each_photo_of_a_time_lapse_stands_for_its_interval():
    timeline = photos_of([30 * n + 43_200 * (n >= 500) for n in range(700)])
    assert (len(timeline.runs), timeline.triggered) == (2, set())
    assert np.flatnonzero(~timeline.linked).tolist() == [499, 699]
    assert sum(photo.real_s for photo in timeline.videos) == pytest.approx(700 * 30)
    photo, _ = timeline.locate(400)
    assert (photo.file, photo.clock(0), photo.in_run(0)) == ("cam/0400.jpg", "2026-05-31T09:20:00", 12_000)


def test_bursts_are_triggers_whose_photos_are_neighbours_and_keep_their_own_times():
    timeline = photos_of([0, 0, 1, 5000, 5001, 5001, 90_000, 90_000, 90_000])
    assert (timeline.triggered, timeline.linked.tolist()) == ({"cam"}, [True, True, False] * 3)
    assert [photo.burst for photo in timeline.videos] == [0, 0, 0, 3, 3, 3, 6, 6, 6]
    assert [clock[11:] for clock in clocks(timeline).values()][:3] == ["06:00:00", "06:00:00", "06:00:01"]


def test_a_burst_and_the_video_that_follows_it_are_one_visit_for_each_species():
    video = file_row("cam/0003.mp4", 30, "2026-05-31T06:00:07")
    timeline = photos_of([0, 1, 2, 4000], beside=[video])
    assert [medium.file[4:] for medium in timeline.videos] == [
        "0000.jpg",
        "0001.jpg",
        "0002.jpg",
        "0003.mp4",
        "0003.jpg",
    ]
    late_in_video = said("ana", 24, "yes", video=5, species=["fox"])
    labels = label_set(timeline, yes(1, ["fox"]), yes(2, ["fox", "hare"]), late_in_video, yes(4))
    visits = [
        (visit.species, visit.video.clock(visit.start_s)[11:], known_duration_s(visit))
        for visit in find_visits(labels, 0)
    ]
    assert sorted(visits) == [("", "07:06:40", None), ("fox", "06:00:00", 33), ("hare", "06:00:01", None)]


def test_a_photo_a_day_among_triggers_is_no_time_lapse():
    noons = [86_400 * day for day in range(16)]
    assert not photos_of(noons).triggered and photos_of(noons).videos[0].real_s == 86_400
    timeline = photos_of(sorted([*noons, 1_000_000, 1_000_001]))
    assert (timeline.triggered, max(photo.real_s for photo in timeline.videos)) == ({"cam"}, 2)


def test_one_photos_true_time_corrects_its_whole_folder():
    reading = Reading(0, datetime(2026, 6, 1, 7, 5), ClockSource.BY_HAND)
    found = clocks(photos_of(range(0, 12_000, 30), readings=[reading], read=11))
    assert (found["cam/0000.jpg"], found["cam/0399.jpg"]) == ("2026-06-01T07:00:00", "2026-06-01T10:19:30")


@pytest.mark.parametrize("numbers", [(9998, 9999, 1, 2), (998, 999, 1000, 1001), (9998, 9999, 0, 1)])
def test_numbered_photos_count_on_where_the_counter_wraps(numbers):
    rows = [photo_row(f"cam/IMG_{number:04}.JPG", frame_interval_s=60) for number in numbers]
    timeline = arranged(*rows, readings=[Reading(0, SIX, ClockSource.BY_HAND)])
    assert [(photo.id, photo.clock(0)[11:16]) for photo in timeline.videos] == [
        (1, "06:00"), (2, "06:01"), (3, "06:02"), (4, "06:03"),
    ]  # fmt: skip
    assert [photo.id for photo in arranged(*rows).videos] == [1, 2, 3, 4]


def test_photos_after_a_reset_are_doubted():
    (warning,) = cautions(photos_of([*range(0, 200, 10), *range(-833_608_800, -833_608_700, 10)]))
    assert warning.startswith("cam/0020.jpg, cam/0021.jpg, cam/0022.jpg and 7 more: the camera's clock seems to")


def test_a_reset_of_a_few_weeks_is_doubted_and_is_corrected_by_itself():
    days, new_year = [32, 33, 39, 0.5, 1.25], datetime(2026, 1, 1)
    timeline = photos_of([86_400 * day for day in days], new_year)
    assert sorted(photo.id for photo in timeline.videos if Doubt.RESET in photo.doubts) == [4, 5]
    reading = Reading(0, datetime(2026, 2, 10, 12), ClockSource.BY_HAND)
    timeline = photos_of([86_400 * day for day in days], new_year, readings=[reading], read=4)
    assert [clock[5:13] for clock in clocks(timeline).values()] == [
        "02-02T00", "02-03T00", "02-09T00", "02-10T12", "02-11T06",
    ]  # fmt: skip
    assert not any(photo.doubts for photo in timeline.videos)


def test_a_time_lapse_that_shares_its_time_with_video_is_named():
    during, after = (file_row(f"cam/20260531_{time}.mp4", 3600) for time in ("060000", "070000"))
    assert "that time counts twice" in next(cautions(photos_of(range(0, 600, 30), beside=[during])))
    assert list(cautions(photos_of(range(0, 600, 30), beside=[after]))) == []


def test_photos_in_the_repeated_hour_are_told_apart_by_their_order():
    table = [Deployment("cam", "cam", zone=ZoneInfo("Europe/Berlin"))]
    found = clocks(photos_of([-600, 600, 2400, 900, 4000], datetime(2026, 10, 25, 2), table=table))
    assert [found[f"cam/000{n}.jpg"][11:] for n in range(5)] == [
        "01:50:00+02:00", "02:10:00+02:00", "02:40:00+02:00", "02:15:00+01:00", "03:06:40+01:00",
    ]  # fmt: skip


@given(st.lists(st.integers(0, 40), min_size=1, max_size=60))
def test_however_photos_fall_each_has_a_place_of_its_own_near_its_time(seconds):
    timeline = photos_of(seconds)
    for run in timeline.runs.values():
        for photo, following in pairwise(run):
            assert photo.in_run(0) < photo.in_run(photo.grid.duration_s) <= following.in_run(0) + 1e-6
            assert abs(following.in_run(0) - (following.start_epoch_s - run[0].start_epoch_s)) < 3
    assert timeline.clip_count == len(seconds)


def test_exif_outweighs_the_name_which_stands_in_for_it(tmp_path):
    def clock(name, *taken, **more):
        created = probe_photo(write_photo(tmp_path / name, *taken, **more)).info.created
        row = photo_row(name)._replace(created=created)
        (photo,) = arranged(row, table=[Deployment("cam", "*", zone=ZoneInfo("Europe/Berlin"))]).videos
        return photo.clock(0), photo.clock_origin

    assert clock("20260531_060001.jpg", SIX, offset="-05:00") == ("2026-05-31T13:00:00+02:00", "EXIF")
    assert clock("20260601_060000.jpg", SIX) == ("2026-05-31T06:00:00+02:00", "EXIF, in doubt")
    assert clock("20260531_060000.png") == ("2026-05-31T06:00:00+02:00", "file name")
    assert clock("a.jpg") == ("", "")


def test_a_photo_is_stood_upright_and_decoded_no_larger_than_needed(tmp_path):
    picture = np.zeros((800, 1600, 3), np.uint8)
    picture[:400, :800] = 255
    small = np.asarray(load_photo(write_photo(tmp_path / "a.jpg", SIX, picture, orientation=6), 200 * 100))
    assert (small.shape, small[10, -10, 0], small[10, 10, 0]) == ((200, 100, 3), 255, 0)


def test_only_photo_formats_are_opened(tmp_path):
    (tmp_path / "a.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    with pytest.raises(UnreadableVideo, match="not a photo"):
        probe_photo(tmp_path / "a.jpg")
