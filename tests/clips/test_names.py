import pytest

from rarefind.clips.names import camera_folder, start_from_path


@pytest.mark.parametrize(
    ("path", "start"),
    {
        "Feeder - 2026-05-31 03.21.12 PM.mp4": "2026-05-31T15:21:12",
        "Feeder 2026-05-31 at 12.21.12 AM.mp4": "2026-05-31T00:21:12",
        "Screen 2026-05-31 at 3.21.12\u202fp.m..mov": "2026-05-31T15:21:12",
        "20260531_032112_amazilia.mp4": "2026-05-31T03:21:12",
        "2026-05-31/3.21.12 PM.mp4": "2026-05-31T15:21:12",
        "PXL_20260531_110000123.mp4": "2026-05-31T11:00:00+00:00",
        "cam_20260531T110000Z.mp4": "2026-05-31T11:00:00+00:00",
        "2026-05-31_11-00-00_UTC.mp4": "2026-05-31T11:00:00+00:00",
        "20260531_110000_zone2.mp4": "2026-05-31T11:00:00",
        "20260531T060000-0500.mp4": "2026-05-31T06:00:00-05:00",
        "2026-05-31 06.00.00+0530.mp4": "2026-05-31T06:00:00+05:30",
        "20260531_060000-0700.mp4": "2026-05-31T06:00:00",  # the end time, not an offset
        "record/20260531/06/02.mp4": "2026-05-31T06:02:00",
        "2026Y05M31D06H/02M11S60.mp4": "2026-05-31T06:02:11",
        "recordings/2026-05-31/11/feeder/02.11.mp4": "2026-05-31T11:02:11+00:00",
        "31-05-2026 06.02.11.mp4": "2026-05-31T06:02:11",
        "05-31-2026_06-02-11.mp4": "2026-05-31T06:02:11",
        "31May2026_060211.mp4": "2026-05-31T06:02:11",
        "pi2_2025_02_21_11_57_36.jpg": "2025-02-21T11:57:36",
        "cam_1780225331.mp4": "2026-05-31T11:02:11+00:00",
        "06-05-2026 06.02.11.mp4": None,
        "2013-07-20/FL066/130709AA.TLV": None,
    }.items(),
)
def test_a_name_gives_its_true_time_or_none(path, start):
    stamp = start_from_path(path)
    assert (stamp and stamp.moment.isoformat()) == start


def test_the_users_pattern_heeds_pm():
    assert start_from_path("31.05.26 3h02 PM.mp4", "%d.%m.%y %Hh%M").moment.hour == 15


@pytest.mark.parametrize(
    ("source", "folder", "camera"),
    [
        ("v", "trail/DCIM/100MEDIA", "trail"), ("v", "trail/101EK113", "trail"), ("v", "DCIM/100_BTCF", ""),
        ("v", "a/PRIVATE/AVCHD/BDMV/STREAM", "a"), ("v", "record/20260531/06", "record"), ("v", "a/2026/05/31", "a"),
        ("v", "2013-07-20/FL066", "FL066"), ("20260531", "06", ""), ("DCIM", "100ABCDE", ""),
        ("v", "site/01", "site/01"), ("v", "101NORTH", "101NORTH"), ("v", "2026", "2026"), ("v", "v", "v"),
    ],
)  # fmt: skip
def test_a_camera_is_its_folder_without_cards_dates_and_hours(source, folder, camera):
    assert camera_folder(source, folder) == camera
