"""What `scan --quick` misses: the bird appearances and visits that no key frame shows, and the labels that it costs."""

import tempfile
from pathlib import Path

from rarefind.clips.media.video.probing import probe
from rarefind.clips.media.video.timing import FrameReader
from rarefind.pipeline import Project

from common import ARCHIVE, arguments, rows_of


def main():
    archive = arguments(__doc__, archive=ARCHIVE).parse_args().archive
    truth, seen = rows_of(archive / "truth.csv"), []
    for row in truth:
        path = archive / "videos" / row["file"]
        frames = FrameReader(path, probe(path)).frames(float(row["start_s"]), float(row["end_s"]), keys_only=True)
        seen += [row] * bool(list(frames))
    visits = [len({row["visit"] for row in rows}) for rows in (seen, truth)]
    print(f"Key frames show {len(seen)} of {len(truth)} appearances, and {visits[0]} of {visits[1]} visits.")
    with tempfile.TemporaryDirectory() as scratch:
        (project := Project(Path(scratch, "p"))).scan(archive / "videos", quick=True)
        print(project.simulate(archive / "truth.csv", ["auto"], budget=800).rows())


if __name__ == "__main__":
    main()
