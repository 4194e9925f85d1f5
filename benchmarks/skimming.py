"""How long each known visit is on screen in the audit's fast video: `skimming.py ARCHIVE [VISITS] [KEEP_IN]`."""

import csv
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from rarefind.clips.media.recording import Recording
from rarefind.clips.media.skimming import FRAMES_PER_SECOND, SPEED_UP, SkimJob, skim
from rarefind.clips.media.video.probing import probe
from rarefind.labels.stretch_audits import STRETCH_S


def main(archive, count, folder):
    visits = defaultdict(list)
    with (archive / "truth.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            visits[row["visit"], row["file"]].append((float(row["start_s"]), float(row["end_s"])))
    print("visit | seconds in the footage, on screen, at an even pace | CPU seconds to cut")
    for (name, file), spans in list(visits.items())[:: max(1, len(visits) // count)]:
        path, first_s = archive / "videos" / file, spans[0][0] // STRETCH_S * STRETCH_S
        recording, started_s = Recording(path, "", probe(path)), time.process_time()
        last_s = min(first_s + STRETCH_S, recording.info.duration_s)
        job = SkimJob(
            recording, (first_s, last_s), 1 / FRAMES_PER_SECOND, (last_s - first_s) / SPEED_UP, folder / f"{name}.mp4"
        )
        shown_s, seconds = np.array(skim(job, lambda: None)).T
        inside = np.any([(seconds >= start_s) & (seconds < end_s) for start_s, end_s in spans], axis=0)
        on_screen_s, real_s = np.diff(shown_s, append=job.length_s)[inside].sum(), inside.mean() * (last_s - first_s)
        print(
            f"{name} | {real_s:.1f} {on_screen_s:.2f} {real_s / SPEED_UP:.2f} | {time.process_time() - started_s:.1f}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), int((sys.argv[2:] or [12])[0]), Path((sys.argv[3:] or [scratch])[0]))
