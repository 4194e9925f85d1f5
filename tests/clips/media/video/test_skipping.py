import av
import numpy as np
import pytest

from rarefind.clips.media.video import timing
from rarefind.clips.media.video.probing import probe
from rarefind.clips.media.video.skipping import starts_afresh
from rarefind.clips.media.video.timing import FrameReader

from drawing import bird, painter, write_video

H264 = {"preset": "veryfast", "bf": "0", "g": "30"}
HEVC = "keyint=30:scenecut=0:no-deblock=1:no-sao=1:log-level=none:pools=none:frame-threads=1"
KINDS = {  # how it is written, and whether its later key frames start afresh
    "plain.mp4": ({"options": H264 | {"x264-params": "no-deblock=1:scenecut=0"}}, True),
    "plain.ts": ({"options": H264 | {"x264-params": "no-deblock=1:scenecut=0"}}, True),
    "reordered.mkv": ({"options": H264 | {"bf": "3", "x264-params": "no-deblock=1:scenecut=0:b-adapt=0"}}, True),
    "open.mp4": ({"options": H264 | {"bf": "3", "x264-params": "no-deblock=1:scenecut=0:b-adapt=0:open-gop=1"}}, False),
    "refreshing.mp4": ({"options": H264 | {"x264-params": "no-deblock=1:scenecut=0:intra-refresh=1"}}, False),
    "closed.mov": ({"codec": "libx265", "options": {"x265-params": f"{HEVC}:open-gop=0"}}, True),
    "open.mov": ({"codec": "libx265", "options": {"x265-params": f"{HEVC}:open-gop=1"}}, False),
}


@pytest.mark.parametrize("name", KINDS)
def test_skipping_changes_no_pixel_of_a_sampled_frame(tmp_path, name):
    how, is_closed = KINDS[name]
    path = write_video(tmp_path / name, 4, painter([bird(0.5, 3.5)], size=(128, 72)), rate=30, **how)
    with av.open(str(path)) as file:
        codec = file.streams.video[0].codec_context
        keys = [bytes(packet) for packet in file.demux(video=0) if packet.is_keyframe]
        assert {starts_afresh(key, codec.name, codec.extradata or b"") for key in keys[1:]} == {is_closed}
    info = probe(path)
    whole = {round(seconds, 3): frame.to_ndarray() for seconds, frame in FrameReader(path, info).frames(0, 4)}
    sampled = list((reader := FrameReader(path, info, rough=True)).frames(0, 4, 0.25))
    assert len(sampled) == 16 and not reader.damaged
    assert all(np.array_equal(frame.to_ndarray(), whole[round(seconds, 3)]) for seconds, frame in sampled)


def test_frames_after_a_groups_last_sample_are_not_decoded(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.mp4", 2, painter(size=(64, 36)), rate=30, options={"g": "15"})
    passed, skip = [], timing.without_idle_tails
    monkeypatch.setattr(timing, "without_idle_tails", lambda *given: passed.extend(skip(*given)) or passed)
    assert len(list(FrameReader(path, probe(path), rough=True).frames(0, 2, 0.25))) == 8
    assert len(passed) == 4 * 9  # frames 0 and 8 of every 15 are sampled


def test_a_rate_that_drops_still_gives_a_frame_for_every_spacing(tmp_path):
    times = [*np.arange(0, 2, 1 / 50).tolist(), *np.arange(2.1, 6, 0.2).tolist()]
    path = write_video(tmp_path / "a.mp4", paint=painter(size=(64, 36)), times=times, options={"g": "3"})
    sampled = FrameReader(path, probe(path), rough=True).frames(0, 6, 0.25)
    assert [int(4 * seconds + 0.001) for seconds, _ in sampled] == list(range(24))
