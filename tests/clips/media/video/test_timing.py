import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.clips.grid import ClipGrid
from rarefind.clips.media.video.info import UnreadableVideo, fitted_size
from rarefind.clips.media.video.pictures import to_i420, to_rgb
from rarefind.clips.media.video.probing import probe
from rarefind.clips.media.video.timing import FrameReader

from drawing import counter, frame_number, write_video

B_FRAMES = {"preset": "veryfast", "bf": "3", "x264-params": "b-adapt=0:scenecut=0"}
KINDS = {
    "plain.mp4": {},
    "reordered.mp4": {"options": B_FRAMES},
    "open-gop.mp4": {"options": B_FRAMES | {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}},
    "reordered.avi": {"options": B_FRAMES},
    "reordered.mkv": {"options": B_FRAMES},
    "late.mts": {"options": B_FRAMES, "container": "mpegts", "offset_s": 5000},
    "wrapping.ts": {"offset_s": 2**33 / 90_000 - 15},
    "raw.h264": {"options": B_FRAMES},
    "jpeg.avi": {"codec": "mjpeg"},
    "mpeg4.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "program.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "windows.wmv": {"codec": "wmv2"},
}


@pytest.mark.parametrize("name", KINDS)
def test_every_frame_has_its_true_time_wherever_reading_starts(tmp_path, name):
    path = write_video(tmp_path / name, 30, counter(25), rate=25, **KINDS[name])
    info = probe(path)
    assert info.duration_s == pytest.approx(30, abs=0.05)
    for start_s in (0, 2, 3.4, 12, 21, 28):
        read = list(FrameReader(path, info).frames(start_s, start_s + 2))
        numbers = [frame_number(frame.to_ndarray(format="rgb24")) for _, frame in read]
        assert numbers == list(range(round(start_s * 25), round(start_s * 25) + 50))
        assert [seconds * 25 for seconds, _ in read] == pytest.approx(numbers, abs=0.1)
    sampled = [frame_number(f.to_ndarray(format="rgb24")) for _, f in FrameReader(path, info).frames(12, 14, 0.25)]
    assert sampled == [300, 307, 313, 319, 325, 332, 338, 344]
    rough = list(FrameReader(path, info, rough=True).frames(12, 16, 0.25))
    assert [int(4 * seconds + 0.001) for seconds, _ in rough] == list(range(48, 64))
    assert [s * 25 for s, _ in rough] == pytest.approx([frame_number(f.to_ndarray(format="rgb24")) for _, f in rough])
    keys = list(FrameReader(path, info).frames(10, 20, 1, keys_only=True))
    assert len(keys) >= 4
    assert [s * 25 for s, _ in keys] == pytest.approx(
        [frame_number(f.to_ndarray(format="rgb24")) for _, f in keys], abs=2.1
    )


def test_timestamps_that_start_again_in_a_joined_stream_keep_rising(tmp_path):
    part = write_video(tmp_path / "part.ts", 12, counter(25), rate=25).read_bytes()
    (path := tmp_path / "joined.ts").write_bytes(part * 3)
    info = probe(path)
    assert info.duration_s == pytest.approx(36, abs=0.05)
    _, frame = next(FrameReader(path, info).frames(35, 36))
    assert frame_number(frame.to_ndarray(format="rgb24")) == 11 * 25


@pytest.mark.slow
def test_the_end_of_a_ten_hour_file_is_found_exactly(tmp_path):
    path = write_video(tmp_path / "long.mp4", 36_000, counter(1, (32, 16)), rate=1, options={"g": "60"})
    seconds, frame = next(FrameReader(path, info := probe(path)).frames(35_990, 36_000))
    assert (info.duration_s, seconds, frame_number(frame.to_ndarray(format="rgb24"))) == (36_000, 35_990, 35_990)


def corner(size):
    """Grey, with a red top left corner."""
    picture = np.full((size[1], size[0], 3), 60, np.uint8)
    picture[: size[1] // 2, : size[0] // 2] = (200, 40, 40)
    return lambda _: picture


def both_readings(path, start_s=0):
    import cv2

    info = probe(path)
    _, frame = next(FrameReader(path, info).frames(start_s, 99))
    size = fitted_size(info, 640 * 360, 4)
    return to_rgb(frame, info, size), cv2.cvtColor(to_i420(frame, info, size), cv2.COLOR_YUV2RGB_I420)


@pytest.mark.parametrize(
    ("name", "size", "how"),
    [
        ("ten-bit.mp4", (160, 96), {"pixels": "yuv420p10le"}),
        ("odd.mp4", (161, 97), {"pixels": "yuv444p"}),
        ("interlaced.ts", (160, 96), {"options": {"flags": "+ildct+ilme"}}),
        ("full-range.avi", (160, 96), {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("large.mp4", (1920, 1080), {}),
    ],
)
def test_colours_are_right_in_every_pixel_format(tmp_path, name, size, how):
    for image in both_readings(write_video(tmp_path / name, 1, corner(size), **how)):
        assert image[10, 10].tolist() == pytest.approx([200, 40, 40], abs=7)
        assert image[-10, -10].tolist() == pytest.approx([60, 60, 60], abs=5)


def test_grey_video_stays_grey(tmp_path):
    for image in both_readings(write_video(tmp_path / "grey.mkv", 1, corner((160, 96)), codec="ffv1", pixels="gray")):
        assert image[-10, -10].tolist() == pytest.approx([60, 60, 60], abs=5)


def test_a_rotation_tag_stands_the_picture_upright(tmp_path):
    data = bytearray(write_video(tmp_path / "a.mp4", 1, corner((160, 96))).read_bytes())
    matrix = data.index(b"tkhd") + 44
    data[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()  # a quarter turn clockwise
    (tmp_path / "turned.mp4").write_bytes(data)
    for image in both_readings(tmp_path / "turned.mp4"):
        assert image.shape == (160, 96, 3)
        assert image[10, -10, 0] > 180 > image[10, 10, 0]


def test_a_change_of_size_and_format_midway_is_read_at_the_first_size(tmp_path):
    first = write_video(tmp_path / "a.ts", 2, corner((160, 96))).read_bytes()
    second = write_video(tmp_path / "b.ts", 2, corner((320, 240)), pixels="yuv422p").read_bytes()
    (tmp_path / "both.ts").write_bytes(first + second)
    for image in both_readings(tmp_path / "both.ts", 3):
        assert image.shape == (96, 160, 3)
        assert image[10, 10].tolist() == pytest.approx([200, 40, 40], abs=7)


def test_data_tracks_and_tags_that_are_not_utf8_are_ignored(tmp_path):
    tags = {"title": "caféXX", "timecode": "01:00:00:00"}  # a timecode makes a data track
    path = write_video(tmp_path / "a.mov", 3, metadata=tags)
    assert b"tmcd" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"XX", b"\xff\xfe", 1))
    assert probe(path).duration_s == 3


def test_cover_art_is_not_taken_for_the_video(tmp_path):
    import cv2

    art = cv2.imencode(".jpg", np.zeros((600, 600, 3), np.uint8))[1].tobytes()
    path = write_video(
        tmp_path / "a.mkv", 3, before=lambda file, _: file.add_attachment("cover.jpg", "image/jpeg", art)
    )
    assert (probe(path).width, probe(path).duration_s) == (320, 3)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.mp4\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\nreal.mp4\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_cannot_open_another_file(tmp_path, text):
    write_video(tmp_path / "real.mp4")
    (tmp_path / "playlist.mp4").write_text(text)
    with pytest.raises(UnreadableVideo, match="not a video"):
        probe(tmp_path / "playlist.mp4")


def test_pictures_over_the_limit_are_refused(tmp_path):
    path = write_video(tmp_path / "huge.avi", 1, lambda _: np.zeros((6400, 6400, 3), np.uint8), rate=1, codec="mjpeg")
    with pytest.raises(UnreadableVideo, match="limit of 37 megapixels"):
        probe(path)


def test_hardware_decoding_falls_back_to_software(tmp_path):
    path = write_video(tmp_path / "a.mp4", 2)
    assert len(list(FrameReader(path, probe(path), hardware="cuda").frames(0, 2))) == 8


@given(st.floats(0.1, 1e5), st.sampled_from([1, 10, 25, 29.97, 60]), st.sampled_from([None, 0.5, 1, 3, 30]), st.data())
def test_a_clip_written_to_the_millisecond_names_that_clip_alone(duration_s, rate, interval_s, data):
    grid = ClipGrid.of(duration_s, rate, 2, interval_s, None)
    clip = data.draw(st.integers(0, grid.count - 1))
    start_s, end_s = (round(seconds, 3) for seconds in grid.span(clip))
    assert grid.overlapping(start_s, end_s) == grid.within(start_s, end_s) == range(clip, clip + 1)


def test_commands_that_need_no_model_do_not_import_torch_or_the_decoder():
    code = "import sys, rarefind.pipeline.cli.app; print({'torch', 'av', 'cv2', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
