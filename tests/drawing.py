"""Test footage in any container, with known answers."""

from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from rarefind.pipeline.demo.footage import Appearance, draw_scene, draw_visitor

SIZE = (320, 180)


def bird(start_s, end_s, size=60, origin=(200, 120), drift=(5, 2), kind="bird", faint=False):
    return Appearance(kind, start_s, end_s, size, origin, drift, faint)


def painter(visitors=(), scene=0, seed=0, effect=None, size=SIZE):
    """A function from seconds to a picture. `effect(picture, seconds)` changes it before it is shrunk."""
    background, rng = draw_scene(scene), np.random.default_rng(seed)

    def paint(seconds):
        shift = np.float32([[1, 0, rng.normal(0, 0.5)], [0, 1, rng.normal(0, 0.5)]])
        picture = cv2.warpAffine(background, shift, background.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
        for visitor in visitors:
            if visitor.start_s <= seconds + 1e-6 < visitor.end_s:
                draw_visitor(picture, visitor, seconds)
        return cv2.resize(effect(picture, seconds) if effect else picture, size, interpolation=cv2.INTER_AREA)

    return paint


def counter(rate, size=(160, 96)):
    """Pictures that spell their own frame number in 16 stripes."""

    def paint(seconds):
        bits = np.array([(round(seconds * rate) >> bit) & 1 for bit in range(16)], np.uint8) * 255
        return cv2.resize(np.dstack([bits] * 3), size, interpolation=cv2.INTER_NEAREST)

    return paint


def frame_number(image):
    stripes = cv2.resize(image, (16, 1), interpolation=cv2.INTER_AREA)[0, :, 1]
    return sum(int(value > 100) << bit for bit, value in enumerate(stripes))


def write_video(
    path, seconds=8, paint=None, *, rate=4, codec="libx264", pixels=None, options=None, container=None,
    muxing=None, times=None, offset_s=0, metadata=None, before=None,
):  # fmt: skip
    """`times` replaces the evenly spaced ones. `before(file, stream)` can add tracks or tags."""
    path.parent.mkdir(parents=True, exist_ok=True)
    paint = paint or painter(seed=sum(str(path.name + path.parent.name).encode()))
    time_base = Fraction(1, 1000 if times else rate)
    with av.open(str(path), "w", format=container, options=muxing or {}) as file:
        file.metadata.update(metadata or {})
        usual = {"preset": "ultrafast", "g": str(2 * rate), "crf": "22"} if codec == "libx264" else {"b": "2M"}
        stream = file.add_stream(codec, rate=rate, options=usual | (options or {}))
        context = stream.codec_context
        context.height, context.width = paint(0).shape[:2]
        context.pix_fmt, context.time_base = pixels or ("yuvj420p" if codec == "mjpeg" else "yuv420p"), time_base
        context.thread_count = 1
        if before:
            before(file, stream)
        for moment in times or (np.arange(round(seconds * rate)) / rate).tolist():
            frame = av.VideoFrame.from_ndarray(paint(moment), format="rgb24")
            frame.pts, frame.time_base = round((moment + offset_s) / time_base), time_base
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def read_video(path):
    with av.open(str(path)) as file:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in file.decode(video=0)]


def write_photo(path, taken=None, picture=None, *, offset=None, orientation=None):
    """`taken` is the EXIF time. With no `picture`, each name gets one of its own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if picture is None:
        picture = np.random.default_rng(list(f"{path.name}{taken}".encode())).integers(90, 110, (36, 64, 3), np.uint8)
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769).update({0x9003: f"{taken:%Y:%m:%d %H:%M:%S}"} | ({0x9011: offset} if offset else {}))
    if orientation:
        exif[0x0112] = orientation
    Image.fromarray(picture).save(path, exif=exif)
    return path


def with_banner(text, size=(640, 240)):
    picture = np.full((size[1], size[0], 3), (70, 110, 60), np.uint8)
    picture[-24:] = 0
    return cv2.putText(
        picture, text, (150, size[1] - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (255, 255, 255), 1, cv2.LINE_AA
    )
