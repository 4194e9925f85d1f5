"""Videos that have lost their start or their end."""

import av
import numpy as np
import pytest

from rarefind.clips.media.video.probing import probe
from rarefind.clips.media.video.timing import FrameReader

from drawing import counter, frame_number, painter, write_video

WITH_SOUND = {"a.mkv": ("libx264", "aac"), "a.flv": ("libx264", "aac"), "a.asf": ("wmv2", "mp2")}


def sound(seconds, codec="aac"):
    def add(file, _):
        track = file.add_stream(codec, rate=16_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 16_000 * seconds), np.int16), "s16", "mono")
        silence.sample_rate = 16_000
        silence.pts = 0
        file.mux([*track.encode(silence), *track.encode()])

    return add


@pytest.mark.parametrize("name", WITH_SOUND)
def test_a_cut_file_with_sound_still_claims_its_length(tmp_path, name):
    codec, sound_codec = WITH_SOUND[name]
    path = write_video(tmp_path / name, 8, painter(), rate=10, codec=codec, before=sound(8, sound_codec))
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    info = probe(path)
    assert info.duration_s < 6
    assert info.claimed_s == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize("name", WITH_SOUND)
@pytest.mark.parametrize(("sound_s", "offset_s"), [(2, 0), (4, 0), (9, 0), (4, 3)])
def test_a_whole_file_claims_no_more_than_it_has_however_long_its_sound(tmp_path, name, sound_s, offset_s):
    codec, sound_codec = WITH_SOUND[name]
    before = sound(sound_s, sound_codec)
    info = probe(write_video(tmp_path / name, 4, counter(10), rate=10, codec=codec, before=before, offset_s=offset_s))
    assert info.claimed_s < info.duration_s + 0.25


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("a.ts", {}),
        ("reordered.ts", {"options": {"bf": "2"}}),
        ("sound.ts", {"before": sound(14, "mp2")}),
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.avi", {}),
        ("a.h264", {}),
    ],
)
def test_frames_keep_their_times_when_the_first_key_frame_is_lost(tmp_path, name, how):
    path = write_video(tmp_path / name, 14, counter(25), rate=25, **how)
    data = path.read_bytes()
    # Make the first key frame's picture an ordinary one's, which cannot be decoded alone.
    slice_at = data.index(b"\x65\x88")
    path.write_bytes(data[:slice_at] + b"\x41\x9a" + data[slice_at + 2 :])
    info = probe(path)
    assert info.duration_s == pytest.approx(14, abs=0.1)
    for start_s in (2, 8, 13):
        seconds, frame = next(FrameReader(path, info).frames(start_s, 14))
        assert seconds == pytest.approx(start_s, abs=0.01)
        assert frame_number(frame.to_ndarray(format="rgb24")) == 25 * start_s
