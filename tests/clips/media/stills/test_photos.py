from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.clips.catalogue import Photo
from rarefind.clips.deployments import Deployment
from rarefind.clips.media.stills.reading import load_photo, probe_photo
from rarefind.clips.media.stills.rolls import StoredRoll, place_photos
from rarefind.clips.media.video.info import UnreadableVideo
from rarefind.clips.moments import ClockSource, Reading
from rarefind.clips.timeline.cautions import cautions

from drawing import write_photo
from made_up import arranged, file_row

SIX = datetime(2026, 5, 31, 6)
SIX_S = SIX.replace(tzinfo=UTC).timestamp()


def rolls_of(seconds, origin_s=SIX_S, beside=(), **more):
    """A timeline of photos that were taken so long after the origin, and numbered in that order."""
    times_s, rows, photos = sorted((origin_s + s, n) for n, s in enumerate(seconds)), [], {}
    for number, placed in enumerate(place_photos([time_s for time_s, _ in times_s], [], set), 1):
        own = zip(placed.places_ms, (times_s[n] for n in placed.numbers), strict=True)
        photos[number] = [Photo(ms, 1, f"cam/{n:04}.jpg", time_s, None, True, False) for ms, (time_s, n) in own]
        rows.append(file_row(photos[number][0].path, roll_origin_s=placed.origin_s, is_timed=True))
    return arranged(*rows, *beside, photos=photos, **more)


def clocks(timeline):
    return {roll.file_at(s): roll.clock(s) for roll in timeline.videos for s, _ in roll.file_spans()}


def test_a_time_lapse_runs_on_across_rolls_and_each_photo_stands_for_its_interval():
    timeline = rolls_of([30 * n + 43_200 * (n >= 500) for n in range(700)])
    assert (len(timeline.videos), len(timeline.runs), timeline.triggered) == (3, 1, set())
    assert np.flatnonzero(~timeline.linked).tolist() == [499, 699]
    assert sum(roll.real_s for roll in timeline.videos) == pytest.approx(700 * 30)
    roll, (start_s, _) = timeline.locate(400)
    assert (roll.file_at(start_s), roll.clock(start_s), roll.in_run(start_s)) == (
        "cam/0400.jpg",
        "2026-05-31T09:20:00",
        12_000,
    )


def test_bursts_are_triggers_whose_photos_are_neighbours_and_keep_their_own_times():
    timeline = rolls_of([0, 0, 1, 5000, 5001, 5001, 90_000, 90_000, 90_000])
    assert (timeline.triggered, timeline.linked.tolist()) == ({"cam"}, [True, True, False] * 3)
    assert [clock[11:] for clock in clocks(timeline).values()][:3] == ["06:00:00", "06:00:00", "06:00:01"]


def test_one_photos_true_time_corrects_its_whole_folder():
    reading = Reading(300, datetime(2026, 6, 1, 7, 5), ClockSource.BY_HAND)
    found = clocks(rolls_of(range(0, 12_000, 30), readings=[reading]))
    assert (found["cam/0000.jpg"], found["cam/0399.jpg"]) == ("2026-06-01T07:00:00", "2026-06-01T10:19:30")


def test_photos_after_a_reset_are_doubted():
    (warning,) = cautions(rolls_of([*range(0, 200, 10), *range(-833_608_800, -833_608_700, 10)]))
    assert warning.startswith("cam/0020.jpg: the camera's clock seems to have been reset")


def test_a_time_lapse_that_shares_its_time_with_video_is_named():
    during, after = (file_row(f"cam/20260531_{time}.mp4", 3600) for time in ("060000", "070000"))
    assert "that time counts twice" in next(cautions(rolls_of(range(0, 600, 30), beside=[during])))
    assert list(cautions(rolls_of(range(0, 600, 30), beside=[after]))) == []


def test_photos_in_the_repeated_hour_are_told_apart_by_their_order():
    origin_s, table = (
        datetime(2026, 10, 25, 2, tzinfo=UTC).timestamp(),
        [Deployment("cam", "cam", zone=ZoneInfo("Europe/Berlin"))],
    )
    found = clocks(rolls_of([-600, 600, 2400, 900, 4000], origin_s, table=table))
    assert [found[f"cam/000{n}.jpg"][11:] for n in range(5)] == [
        "01:50:00+02:00", "02:10:00+02:00", "02:40:00+02:00", "02:15:00+01:00", "03:06:40+01:00",
    ]  # fmt: skip


@given(st.lists(st.lists(st.integers(0, 40), min_size=1, max_size=30).map(sorted), max_size=4))
def test_however_photos_arrive_each_gets_a_place_of_its_own_near_its_time(arrivals):
    rolls = {}
    for times_s in arrivals:
        stored = [
            StoredRoll(n, origin_s, origin_s + min(ms) / 1000, origin_s + max(ms) / 1000, len(ms), False)
            for n, (origin_s, ms) in rolls.items()
        ]
        for placed in place_photos(times_s, stored, lambda roll: set(rolls[roll][1])):
            rolls.setdefault(placed.roll_id or len(rolls) + 1, (placed.origin_s, []))[1].extend(placed.places_ms)
            for number, ms in zip(placed.numbers, placed.places_ms, strict=True):
                assert ms >= 0 and 0 <= placed.origin_s + ms / 1000 - times_s[number] < 3
    assert sum(len(set(places_ms)) for _, places_ms in rolls.values()) == sum(map(len, arrivals))


def test_exif_outweighs_the_name_which_stands_in_for_it(tmp_path):
    def facts(name, *taken, **more):
        return probe_photo(write_photo(tmp_path / name, *taken, **more), name, "")[4:]

    assert facts("20260531_060001.jpg", SIX, offset="-05:00") == (SIX_S, -18_000, True, False)
    assert facts("20260601_060000.jpg", SIX) == (SIX_S, None, True, True)
    assert facts("20260531_060000.png") == (SIX_S, None, False, False)
    assert facts("a.jpg") == (None, None, False, False)


def test_a_photo_is_stood_upright_and_decoded_no_larger_than_needed(tmp_path):
    picture = np.zeros((800, 1600, 3), np.uint8)
    picture[:400, :800] = 255
    small = np.asarray(load_photo(write_photo(tmp_path / "a.jpg", SIX, picture, orientation=6), 200 * 100))
    assert (small.shape, small[10, -10, 0], small[10, 10, 0]) == ((200, 100, 3), 255, 0)


def test_only_photo_formats_are_opened(tmp_path):
    (tmp_path / "a.jpg").write_text("%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n")
    with pytest.raises(UnreadableVideo, match="not a photo"):
        probe_photo(tmp_path / "a.jpg", "a.jpg", "")
