"""The wait of `review_latency.py` on other kinds of footage, made from the hd archive, and in a large study."""

from datetime import datetime, timedelta
from itertools import islice

import av
from app_screens import build
from PIL import Image
from recoding import recode, repeat
from review_latency import measure
from scan_kinds import EXIF, TAKEN

from rarefind.pipeline import Project

from common import ARCHIVE, arguments

PHOTOS_A_BURST, BURSTS, LABELS = 5, 45, 40


def recoded(source, folder, codec, options, suffix, pixels="yuv420p"):
    """Half a minute, five times over: encoding more takes too long."""
    recode(source, once := folder / f"once{suffix}", codec, options, pixels=pixels, frame_count=900)
    repeat(once, folder / "videos" / f"20260531_060000{suffix}", 5)


def hevc(source, folder):
    settings = "keyint=60:open-gop=0:scenecut=0:log-level=none"
    recoded(source, folder, "libx265", {"preset": "ultrafast", "b": "3M", "x265-params": settings}, ".mp4")


def mjpeg(source, folder):
    recoded(source, folder, "mjpeg", {"qmin": "5", "qmax": "5"}, ".mov", "yuvj420p")


def bursts(source, folder):
    """Frames enlarged to 8 megapixels, a second apart within a burst."""
    (folder / "videos").mkdir(parents=True)
    with av.open(str(source)) as video:
        for number, frame in enumerate(islice(video.decode(video=0), 0, 10 * PHOTOS_A_BURST * BURSTS, 10)):
            hours, seconds = divmod(number, PHOTOS_A_BURST)
            exif = Image.Exif()
            exif.get_ifd(EXIF)[TAKEN] = (
                f"{datetime(2026, 5, 31) + timedelta(hours=hours, seconds=seconds):%Y:%m:%d %H:%M:%S}"
            )
            frame.to_image(width=3840, height=2160).save(folder / "videos" / f"{number:04}.jpg", quality=90, exif=exif)


MAKERS = {
    "hevc": hevc,
    "mjpeg": mjpeg,
    "bursts": bursts,
    "3-species": lambda _, folder: build(folder, 450, 3),
    "30-species": lambda _, folder: build(folder, 450, 30),
}


def main():
    parser = arguments(__doc__, archive=ARCHIVE, keep="a folder in which the footage is made, and found the next time")
    parser.add_argument("--kinds", nargs="+", choices=MAKERS, default=list(MAKERS))
    parser.add_argument("--apart", type=float, default=0.9, help="seconds between keys")
    parser.add_argument("--only-make", action="store_true")
    args = parser.parse_args()
    for kind in args.kinds:
        if not (folder := args.keep / kind).exists():
            MAKERS[kind](min(args.archive.glob("videos/*/*.mp4")), folder)
        if not (folder / "project").exists():
            Project(folder / "project").scan(folder / "videos")
        if not args.only_make:
            print(f"{kind}: {measure(folder / 'project', LABELS, kind == 'bursts', apart_s=args.apart)}", flush=True)


if __name__ == "__main__":
    main()
