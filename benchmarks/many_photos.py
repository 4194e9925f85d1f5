"""Drawn photos in one folder: the scan's memory at two sizes, and a rerun beside a bare listing."""

import io
import os
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from rarefind.pipeline import Project

from common import arguments, measured


def draw_photos(folder, count):
    """A time-lapse of 64x48 photos, 10 s apart. Only their EXIF times differ within each hundred."""
    folder.mkdir(parents=True)
    rng, pictures = np.random.default_rng(0), []
    scene, exif = rng.integers(60, 160, (48, 64, 3)), Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = placeholder = "1999:09:09 09:09:09"
    for _ in range(100):
        picture = Image.fromarray((scene + rng.integers(0, 8, scene.shape)).astype(np.uint8))
        picture.save(data := io.BytesIO(), "JPEG", exif=exif)
        pictures.append(data.getvalue())
    for number in range(count):
        taken = f"{datetime(2026, 5, 1) + timedelta(seconds=10 * number):%Y:%m:%d %H:%M:%S}"
        data = pictures[number % 100].replace(placeholder.encode(), taken.encode())
        (folder / f"IMG_{number:06}.JPG").write_bytes(data)


def scan_and_rerun(scratch, count):
    photos, project = scratch / f"photos-{count}", scratch / f"project-{count}"
    draw_photos(photos, count)
    scan_s, peak_gb = measured("scan", photos, "--project", project)
    started = time.perf_counter()
    for name in os.listdir(photos):
        os.stat(photos / name)
    floor_s = time.perf_counter() - started
    rerun_s, rerun_gb = measured("scan", photos, "--project", project)
    facts = Project(project).status()
    assert (facts["photos"], facts["seconds_read"], facts["problems"]) == (count, 10 * count, [])
    print(
        f"{count:,} photos: scanned in {scan_s:.0f} s with {peak_gb:.2f} GB at most; rerun in {rerun_s:.1f} s "
        f"({rerun_s / floor_s:.0f} times a bare listing) with {rerun_gb:.2f} GB",
        flush=True,
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="a folder to leave the photos and projects in")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for size in args.counts:
            scan_and_rerun(args.keep or Path(temporary), size)
