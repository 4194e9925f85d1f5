"""Files whose times or contents are not what a plain reading gives."""

import re

import av
import numpy as np
import pytest

from rarefind.clips.media.frame_numbers import frame_numbers, frame_seconds, packed
from rarefind.clips.media.recording import Recording
from rarefind.clips.media.video.info import UnreadPart
from rarefind.clips.media.video.probing import probe
from rarefind.clips.media.video.timing import FrameReader

from drawing import counter, frame_number, painter, write_video


def numbers(path, start_s, end_s):
    frames = Recording(path, "", probe(path)).frames((start_s, end_s), (160, 96))
    return [frame_number(image) for _, image in frames]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_frame_numbers_follow_a_varying_rate(tmp_path, name):
    times = [n / 25 for n in range(100)] + [4 + n / 5 for n in range(50)]
    info = probe(write_video(tmp_path / name, paint=counter(25), times=times, rate=25, options={"bf": "2"}))
    marks = packed(info.frame_marks, info.lead_s)
    assert frame_seconds(range(150), marks, info.frame_rate) == pytest.approx(times, abs=0.002)
    assert frame_numbers(times, marks, info.frame_rate) == list(range(150))
    assert len(info.frame_marks) <= 4


def test_a_long_pause_in_a_stream_is_recorded(tmp_path):
    parts = [write_video(tmp_path / f"{s}.ts", 4, counter(10), rate=10, offset_s=s).read_bytes() for s in (0, 7204)]
    (path := tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert (probe(path).duration_s, probe(path).pauses) == (8, [(4, 7200)])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_picture_that_starts_after_the_sound_keeps_the_players_times(tmp_path, name):
    def add_sound(file, _):
        sound = file.add_stream("mp2" if name == "a.ts" else "aac", rate=16_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 16_000, 0
        file.mux([*sound.encode(silence), *sound.encode()])

    path = write_video(tmp_path / name, 26, counter(10), rate=10, offset_s=4, before=add_sound)
    assert probe(path).duration_s == pytest.approx(30, abs=0.1)
    assert [numbers(path, start_s - 0.01, start_s + 0.09) for start_s in (1, 5, 15, 27)] == [[], [10], [110], [230]]


def test_a_raw_stream_that_states_no_rate_is_marked(tmp_path):
    def without_timing(match):
        """The sequence header, cut off before its optional part."""
        bits, at = "".join(f"{byte:08b}" for byte in match[1].replace(b"\0\0\3", b"\0\0")), 24
        for skipped in (0, 0, 0, 0, 1, 0):  # id, frame number size, order type, references; a flag; width, height
            at += skipped
            at += 2 * (bits.index("1", at) - at) + 1
        kept = bits[: at + 3] + "01"
        kept += "0" * (-len(kept) % 8)
        return b"\0\0\1\x67" + int(kept, 2).to_bytes(len(kept) // 8)

    path = write_video(tmp_path / "a.h264", 2, counter(25), rate=25)
    assert not probe(path).rate_is_guess
    path.write_bytes(
        re.sub(rb"\x00\x00\x01\x67(.*?)(?=\x00\x00\x00?\x01)", without_timing, path.read_bytes(), flags=re.S)
    )
    assert probe(path).rate_is_guess


@pytest.mark.parametrize("seconds", [4, 40])
def test_pictures_under_a_second_stream_id_are_noticed(tmp_path, seconds):
    paint = painter(size=(160, 96))
    first = write_video(tmp_path / "1.ts", seconds, paint)
    second = write_video(tmp_path / "2.ts", seconds, paint, offset_s=seconds, muxing={"mpegts_start_pid": "300"})
    (path := tmp_path / "a.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert probe(path).unread_part and not probe(first).unread_part


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_files_joined_byte_for_byte_are_noticed(tmp_path, name):
    path = write_video(tmp_path / name, 2, counter(4))
    assert not probe(path).unread_part
    path.write_bytes(path.read_bytes() * 2)
    assert probe(path).unread_part == UnreadPart.JOINED_FILE


def test_interlaced_frames_come_without_combs(tmp_path):
    def combed(seconds):
        picture = np.zeros((96, 160, 3), np.uint8)
        for field in (0, 1):
            left = round(seconds * 25) * 20 + 10 * field
            picture[field::2, left : left + 10] = 255
        return picture

    path = write_video(tmp_path / "a.ts", 0.24, combed, rate=25, options={"flags": "+ildct+ilme", "crf": "10"})
    frames = list(Recording(path, "", probe(path)).frames((0, 1), (160, 96)))
    assert [round(seconds * 25) for seconds, _ in frames] == list(range(6))
    assert max(np.abs(np.diff(image[4:-4].astype(int), axis=0)).max() for _, image in frames[1:-1]) < 60


def test_av1_keeps_every_frame_after_a_seek(tmp_path):
    path = write_video(tmp_path / "a.mp4", 4, counter(25), rate=25, codec="libsvtav1", options={"b": "0", "g": "50"})
    assert numbers(path, 2.6, 3.6) == list(range(65, 90))


@pytest.mark.parametrize(("codec", "options"), [("libx264", {"g": "900"}), ("libx265", {"x265-params": "log-level=0"})])
def test_rough_decoding_does_not_drift_over_a_long_group(tmp_path, codec, options):
    options = options | {"preset": "veryfast", "crf": "32", "b": "0"}
    path = write_video(tmp_path / "a.mp4", 4, painter(size=(128, 72)), rate=25, codec=codec, options=options)
    exact, rough = (list(FrameReader(path, probe(path), rough=r).frames(3.5, 4)) for r in (False, True))
    # Frames that no other is built on may still differ a little, since their errors go no further.
    pairs = zip(exact, rough, strict=True)
    assert any(np.array_equal(one.to_ndarray(), other.to_ndarray()) for (_, one), (_, other) in pairs)
