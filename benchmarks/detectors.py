"""After 200 labels: each detector's average precision on the default detector's 500 best unlabelled clips."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score

from rarefind.pipeline import Project

from common import ARCHIVE, SCANNED, answerer, arguments, fill, scores_of

TOP, CLIPS_AN_HOUR, SAMPLED_FRAMES = 500, 1800, 8


def main():
    parser = arguments(__doc__, archive=ARCHIVE, scanned=SCANNED)
    parser.add_argument("--frames-per-clip", type=int, default=1)
    parser.add_argument("--selector", default="ezmode", help="`auto` leaves too few birds after 200 labels to rank")
    args = parser.parse_args()
    answer = answerer(args.archive)
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(shutil.copytree(args.scanned, Path(scratch, "p")))
        for _ in range(8):
            project.import_files(fill(project.next(count=25, selector=args.selector, previews=False)[0], answer))
        rows = scores_of(project)
        top = np.argsort([-float(row["score"]) * (not row["label"]) for row in rows], kind="stable")[:TOP]
        truth = [answer(rows[clip]) != "no" for clip in top]

        def precision():
            return average_precision_score(truth, np.array([float(row["score"]) for row in scores_of(project)])[top])

        print(f"{sum(truth)} birds among the {TOP}. default: average precision {precision():.3f}", flush=True)
        started = time.perf_counter()
        print(project.train("faster-rcnn"), f"That took {time.perf_counter() - started:.0f} s.", flush=True)
        for name in ("faster-rcnn", "detr"):
            started = time.perf_counter()
            project.detect(name, top=TOP, frames_per_clip=args.frames_per_clip)
            frame_s = (time.perf_counter() - started) / TOP / (args.frames_per_clip or SAMPLED_FRAMES)
            print(
                f"{name}: average precision {precision():.3f}; {frame_s:.2f} s a frame, so "
                f"{frame_s * CLIPS_AN_HOUR * SAMPLED_FRAMES / 3600:.1f} h for every sampled frame of an hour",
                flush=True,
            )


if __name__ == "__main__":
    main()
