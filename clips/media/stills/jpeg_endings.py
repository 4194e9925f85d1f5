"""JPEGs that lack their end marker. One whose pixels are all there can be read; one that is cut short cannot.

Adding the marker would not tell them apart, since the decoder then fills what is missing with grey and says nothing.
"""

import io
import re

from PIL import Image

END_MARKER = b"\xff\xd9"
# The decoder reads this far ahead of the last block, and waits if nothing is there. It is too little to fill a block.
READ_AHEAD = bytes(8)
# The header of a progressive scan of detail: its channel, its first and last coefficient, and their bit positions.
DETAIL_SCAN = re.compile(rb"\xff\xda\x00\x08\x01(.).([\x01-\x3f])([\x01-\x3f])(.)", re.DOTALL)
DETAIL_COEFFICIENTS = 63


def with_ending(jpeg: bytes) -> bytes:
    """The JPEG, ended so that decoding succeeds if all its pixels are there, and fails if they are not."""
    written = jpeg.rstrip(b"\0")  # space that was set aside and never filled would decode as picture
    if written.endswith(END_MARKER):
        return jpeg
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        is_progressive = bool(image.info.get("progressive"))
        channel_count = len(image.getbands())
    if not is_progressive:
        return written + READ_AHEAD
    # A progressive JPEG gives no pixels until its end marker.
    if _has_every_scan(written, channel_count) and _last_scan_is_whole(written):
        return written + END_MARKER
    return written


def _has_every_scan(jpeg: bytes, channel_count: int) -> bool:
    finished = set()
    for channel, first, last, bits in DETAIL_SCAN.findall(jpeg):
        if ord(bits) & 0x0F == 0:  # down to the lowest bit
            finished |= {(channel, coefficient) for coefficient in range(ord(first), ord(last) + 1)}
    return len(finished) >= channel_count * DETAIL_COEFFICIENTS


def _last_scan_is_whole(jpeg: bytes) -> bool:
    """If it is, then no pixel depends on what follows it."""
    pictures = []
    for filler in (b"", bytes(range(255)) * 4):
        with Image.open(io.BytesIO(jpeg + filler + END_MARKER), formats=["JPEG"]) as image:
            pictures.append(image.tobytes())
    return pictures[0] == pictures[1]
