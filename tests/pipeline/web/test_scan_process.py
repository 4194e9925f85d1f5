from datetime import datetime
from types import SimpleNamespace

from rarefind.pipeline.web import scan_process

from drawing import bird, painter, write_photo, write_video


def test_photos_get_the_closer_look_when_words_come_before_the_scan(fresh, videos, monkeypatch):
    for number in range(4):
        write_photo(videos / "cam" / f"{number}.jpg", datetime(2026, 5, 1, number), painter([bird(1, 2)])(number))
    write_video(videos / "video" / "a.mp4", 8)
    read_when_matched = []

    def note_what_is_read(project, looks_like):
        with project._open() as workspace:
            read_when_matched.append((int(workspace.timeline.seen.sum()), int(workspace.timeline.read.sum())))

    monkeypatch.setattr(scan_process, "follow_parent", lambda: None)
    monkeypatch.setattr(scan_process.ProjectBase, "head_start", note_what_is_read)
    order = scan_process.ScanOrder(fresh.folder, "default", [videos], "a bird")
    scan_process._scan(order, SimpleNamespace(send=lambda news: None))
    assert read_when_matched == [(8, 4), (8, 8)]  # the words still do not wait for the video
    assert not [warning for warning in fresh.status()["warnings"] if "--rescan" in warning]
