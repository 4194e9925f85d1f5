import math
from datetime import UTC, datetime, timedelta

import pytest

from rarefind.clips.clocks.banners.printed import DateOrder, parse_banner, settle_orders
from rarefind.clips.clocks.banners.tracing import orders_that_fit, trace_clock

START = datetime(2026, 5, 31, 17)


@pytest.mark.parametrize(
    ("text", "moment"),
    {
        "2012-05-06 12:45:33 AM M 2/3 79F": "2012-05-06T00:45:33",
        "2015-07-308:19:09 PM M6/10": "2015-07-30T20:19:09",
        "2016-02-0310:45:00 M 5/5": "2016-02-03T10:45:00",
        "096F 08-24-201304:36:00": "2013-08-24T04:36:00",
        "Cuddeback 6/18/2018 4:21PM KNP25": "2018-06-18T16:21:00",
        "PRO 3 18/02/2016 05:53:27 56% 14C": "2016-02-18T05:53:27",
        "29.91 inHg 07:15PM 31 MAY 2026 CAM1": "2026-05-31T19:15:00",
        "05-31-2026 Sun 06:02:11": "2026-05-31T06:02:11",
        "2026/O5/31 06:02:11": "2026-05-31T06:02:11",
        "2026年05月31日 星期日 06:02:11": "2026-05-31T06:02:11",
        "05/31/26 06:02 AM": "2026-05-31T06:02:00",
        "WINGSCAPES Mar.21,23 10:26 AM": "2023-03-21T10:26:00",
        "17-Jul-22 00:37:31": None,
        "06-08-2015 18:37:03": None,
        "21/05/22 18:37:03": None,
        "08714/2013 11:44:04AM": None,
        "2026-05-31 06:02:1": None,
        "2026-05-31 26:02:11": None,
        "2026-05-31 06:02:11 P": None,
    }.items(),
)
def test_a_banner_gives_its_time_only_if_it_reads_one_way(text, moment):
    found = (printed := parse_banner(text)) and printed.read(DateOrder)
    assert (found and found.isoformat()) == moment


def test_the_order_comes_from_the_cameras_other_files_or_the_files_own_date():
    open_one, clear, years_on = map(parse_banner, ["06/08/2015 10:00", "06/13/2015 10:00", "13/06/2021 10:00"])
    assert settle_orders([(open_one, None), (clear, None), (years_on, None)])[0] == {DateOrder.MONTH_FIRST}
    assert settle_orders([(open_one, datetime(2015, 8, 6, 15))]) == [{DateOrder.DAY_FIRST}]
    assert len(settle_orders([(open_one, None), (years_on, None)])[0]) == 2


def traced(seconds_of, frames, step_s=1 / 30, form="%d/%m/%Y %H:%M:%S", misread=None, start=START):
    asked = []

    def read(frame):
        asked.append(frame)
        text = (start + timedelta(seconds=math.floor(seconds_of(frame)))).strftime(form)
        return parse_banner((misread or {}).get(frame, text))

    trace = trace_clock(read, frames, step_s)
    origin_s = start.replace(tzinfo=UTC).timestamp()
    return trace, [(frame, s - origin_s) for frame, s in trace.pieces(DateOrder.DAY_FIRST, step_s)], len(asked)


@pytest.mark.parametrize("interval_s", [0.5, 1, 5, 300])
def test_a_time_lapses_interval_and_sleeps_are_found_from_few_frames(interval_s):
    def seconds_of(frame):
        return frame * interval_s + 40_000 * ((frame >= 1234) + (frame >= 4000))

    trace, pieces, reads = traced(seconds_of, 5000)
    assert (trace.interval_s, pieces) == (interval_s, [(frame, seconds_of(frame)) for frame in (0, 1234, 4000)])
    assert trace.is_complete and reads < 70


def test_many_nights_do_not_hide_the_interval():
    trace, pieces, _ = traced(lambda frame: 60 * frame + 43_200 * (frame // 720), 720 * 12)
    assert (trace.interval_s, [frame for frame, _ in pieces]) == (60, list(range(0, 720 * 12, 720)))


def test_a_banner_with_no_seconds_still_gives_the_interval():
    trace, pieces, _ = traced(lambda frame: 10 * frame, 600, form="%d/%m/%Y %I:%M %p")
    assert (trace.interval_s, pieces) == (10, [(0, 0)])


def test_ordinary_video_keeps_its_pace_and_a_wrong_rate_shows():
    trace, pieces, reads = traced(lambda frame: 0.4 + frame / 30, 900)
    assert (trace.interval_s, pieces, reads) == (None, [(0, 0)], 3)
    assert traced(lambda frame: frame / 30, 18_000, step_s=1 / 25)[0].interval_s == 1 / 30


@pytest.mark.parametrize("frame", [0, 300, 599])
@pytest.mark.parametrize("text", ["31/05/2020 17:00:00", "31/05/2028 17:00:00", "no clock"])
def test_a_misread_frame_is_outvoted(frame, text):
    trace, pieces, _ = traced(lambda frame: 5 * frame, 600, misread={frame: text})
    assert (trace.interval_s, pieces) == (5, [(0, 0)])


def test_midnight_within_a_file_settles_which_number_is_the_day():
    assert orders_that_fit(traced(lambda frame: 600 * frame, 100, start=datetime(2026, 6, 8, 17))[0]) == {
        DateOrder.DAY_FIRST
    }
