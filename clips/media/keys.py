"""Keys that know a photo or a video by its pictures alone, whatever is written into its tags."""

import hashlib
import os
from array import array
from dataclasses import dataclass, field
from typing import BinaryIO

JPEG_END = b"\xff\xd9"
START_OF_SCAN = 0xDA
SEVERAL_PICTURES = b"MPF\0"
JPEG_BLOCK_BYTES = 16_384
UNFINISHED_PACKETS = 2  # a copy that was cut short may end within a packet


def short_hash(*parts: bytes | memoryview) -> str:
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:16]


def jpeg_key(file: BinaryIO) -> str:
    """A hash of the length and both ends of a JPEG's coded picture. A change anywhere in that shifts all after it."""
    file.seek(2)
    holds_several = False
    while len(segment := file.read(8)) == 8 and segment[1] != START_OF_SCAN:
        holds_several |= segment[4:] == SEVERAL_PICTURES
        is_padding = segment[0] != 0xFF or segment[1] in (0, 0xFF)
        file.seek(-7 if is_padding else int.from_bytes(segment[2:4]) - 6, os.SEEK_CUR)
    start = file.tell()
    opening = file.read(JPEG_BLOCK_BYTES)
    size = file.seek(0, os.SEEK_END)
    file.seek(max(start, size - JPEG_BLOCK_BYTES - len(JPEG_END)))
    coded = file.read()
    if coded.endswith(JPEG_END) and coded.count(JPEG_END) == 1 and not holds_several:
        length = size - start - len(JPEG_END)
        coded = coded.removesuffix(JPEG_END)
    else:  # something follows the picture, which a program that writes tags may drop
        file.seek(start)
        coded = file.read().partition(JPEG_END)[0]
        length = len(coded)
    return short_hash(str(length).encode(), opening[:length], coded[-JPEG_BLOCK_BYTES:])


@dataclass
class PacketPrint:
    """A video's first packet and the sizes of all, which no two recordings share."""

    first_packet_hash: str = ""
    sizes: "array[int]" = field(default_factory=lambda: array("I"))

    def key(self) -> str:
        """Empty where the sizes say nothing, as in uncompressed video."""
        return self._key_of_first(len(self.sizes) - UNFINISHED_PACKETS)

    def goes_on_from(self, key: str) -> bool:
        """Whether the video with that key is the start of this one."""
        count, dash, _ = key.partition("-")
        return bool(dash) and self._key_of_first(int(count)) == key

    def _key_of_first(self, count: int) -> str:
        sizes = self.sizes[: max(0, count)]
        if not sizes or sizes.count(sizes[0]) == len(sizes):
            return ""
        return f"{len(sizes)}-{short_hash(self.first_packet_hash.encode(), memoryview(sizes))}"
