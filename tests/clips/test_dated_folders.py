import pytest

from rarefind.clips.names import start_from_path


@pytest.mark.parametrize(
    ("path", "start"),
    {
        "download_2026-06-15/2026-05-31/060211.mp4": "2026-05-31 06:02:11",
        "20260615/cam/2026/05/31/06.02.11.mp4": "2026-05-31 06:02:11",
        "2026-06-15/20260531/cam/6.02.11 PM.mp4": "2026-05-31 18:02:11",
        "2026-06-15/2026053106/02M11S.mp4": "2026-05-31 06:02:11",
        "2026-05-31/cam2012/060211.mp4": "2026-05-31 06:02:11",
        "2026-05-31/serial20991399/060211.mp4": "2026-05-31 06:02:11",
        "2026-05-01 to 2026-06-15/2026-05-31/060211.mp4": "2026-05-31 06:02:11",
        "2026-05-01 to 2026-06-15/060211.mp4": None,
        "2026-06-15/03-05-2026/060211.mp4": None,
    }.items(),
)
def test_only_the_date_nearest_the_file_is_the_day_of_filming(path, start):
    stamp = start_from_path(path)
    assert (stamp and str(stamp.moment)) == start
