"""Opening a project of 100,000 photos and of 1,000,000, and writing a list.

A thousand drawn photos are scanned. The rest are recorded with copies of their features, for 50 cameras: half take
bursts of three at random times, and half a photo every 5 minutes.
"""

import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from many_photos import draw_photos

from rarefind.clips.catalogue import FileRow
from rarefind.clips.media.video.info import photo_info
from rarefind.pipeline import Project
from rarefind.pipeline.store.workspace import Workspace

from common import add_as_scanned, arguments, fill, measured

SCANNED, CAMERAS = 1000, 50


def times_s(camera, count, rng):
    if camera % 2:
        return 300 * np.arange(count)
    return np.cumsum(np.where(np.arange(count) % 3, 1, 100 + rng.exponential(2000, count).round()))


def build(folder, scanned, count):
    workspace, rng = Workspace(shutil.copytree(scanned, folder)), np.random.default_rng(0)
    chunks = workspace.footage.chunks()
    records = workspace.features.read(np.array([chunk.first_row for chunk in chunks]))
    row = SCANNED
    for camera in range(CAMERAS):
        copies, first_row = [], row
        with workspace.database.transaction():
            for number, seconds in enumerate(times_s(camera, (count - SCANNED) // CAMERAS, rng).tolist()):
                taken = datetime(2025, 2, 1) + timedelta(seconds=seconds)
                path = f"camera{camera:02}/IMG_{number:06}.JPG"
                file = FileRow(1, path, 1, 1, rng.bytes(8).hex(), None)
                photo_id = add_as_scanned(workspace, file, photo_info(64, 48, taken.isoformat()), is_photo=True)
                copies.append(chunks[row % SCANNED]._replace(video_id=photo_id, first_row=row))
                row += 1
            workspace.features.write([(first_row, records[np.arange(first_row, row) % SCANNED])])
            workspace.footage.save_chunks(copies)
            workspace.database.set_fact("features_stamp", workspace.features.stamp())
    workspace.database.close()


def costs(folder):
    found = {}
    ask = "next", "--no-previews", "--out", folder / "list.csv"
    for name, words in (("first list", ask), ("import", ("import", folder / "list.csv")), ("next list", ask)):
        if name == "import":
            fill(folder / "list.csv", lambda row: "yes" if row["file"].endswith("0.JPG") else "no")
        found[name] = measured(*words, "--project", folder)
    found["status"] = measured("status", "--project", folder)
    return found


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--counts", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, help="build here, and leave the projects for profiling")
    args, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary:
        scratch = args.keep or Path(temporary)
        draw_photos(scratch / "photos", SCANNED)
        Project(scratch / "scanned").scan(scratch / "photos")
        for count in args.counts:
            build(scratch / f"project-{count}", scratch / "scanned", count)
            results.append(costs(scratch / f"project-{count}"))
            for name, (seconds, memory_gb) in results[-1].items():
                growth = seconds / results[0][name][0]
                print(f"{count:,} photos, {name}: {seconds:.1f} s ({growth:.1f} times), {memory_gb:.2f} GB", flush=True)
