"""The same footage as other cameras would have written it."""

from fractions import Fraction
from itertools import islice

import av


def recode(source, target, codec, options, size=None, pixels="yuv420p", every=1, frame_count=None):
    """Keeps one frame in `every`, and plays them at the source's rate. A target that exists is left as it is."""
    if target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    unfinished = target.with_name(f".{target.name}")
    with av.open(str(source)) as given, av.open(str(unfinished), "w") as made:
        original = given.streams.video[0]
        stream = made.add_stream(codec, rate=original.average_rate, options=options)
        stream.width, stream.height = size or (original.width, original.height)
        stream.pix_fmt, stream.thread_count = pixels, 1
        for number, frame in enumerate(islice(islice(given.decode(original), 0, None, every), frame_count)):
            frame = frame.reformat(stream.width, stream.height, pixels)
            frame.pts, frame.time_base = number, 1 / Fraction(original.average_rate)
            frame.pict_type = av.video.frame.PictureType.NONE
            made.mux(stream.encode(frame))
        made.mux(stream.encode(None))
    unfinished.rename(target)


def repeat(source, target, times):
    """One video played several times over, without encoding it again."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(target), "w") as made:
        for turn in range(times):
            with av.open(str(source)) as given:
                original = given.streams.video[0]
                if not turn:
                    stream = made.add_stream_from_template(original)
                for packet in given.demux(original):
                    if packet.size:
                        packet.pts += turn * original.duration
                        packet.dts += turn * original.duration
                        packet.stream = stream
                        made.mux(packet)
