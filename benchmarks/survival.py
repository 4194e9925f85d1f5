"""Kills at random moments of a scan and of next and import beside it, and damaged videos. It draws its own footage."""

import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.detectors import learned
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from common import COMMAND, arguments, fill, measured, rows_of, scores_of

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from drawing import bird, painter, write_video


class Shaken:
    """A project in which a scan and the labelling run together, and either is killed at random."""

    def __init__(self, folder, videos, seconds, rng):
        self.project, self.videos, self.seconds, self.rng = Project(folder), videos, seconds, rng
        self.landed, self.accepted, self.scan = Counter(), {}, self.start("scan", videos)

    def start(self, *words):
        return subprocess.Popen([*COMMAND, *map(str, words), "--project", self.project.folder], **QUIET)

    def kill(self, process, name):
        """Returns whether the command had finished first."""
        time.sleep(self.rng.uniform(0.3, 1) * self.seconds[name])  # the first third is only Python starting
        finished = process.poll() is not None
        process.kill()
        if process.wait() and finished:
            raise SystemExit(f"{name} failed after a kill")
        self.landed[name] += not finished
        return finished

    def labels(self):
        self.project.export("labels", path := self.project.folder / "labels.csv")
        return {(row["file"], row["start_s"]): row["label"] for row in rows_of(path)}

    def turn(self):
        """Returns whether the scan is still running."""
        if not self.kill(self.scan, "scan"):
            self.scan = self.start("scan", self.videos)
        try:
            (path,) = self.project.next(count=2, out=self.videos.with_name(f"{time.time_ns()}.csv"), previews=False)
        except RarefindError:
            assert not self.accepted  # nothing has been read yet
            return self.scan.poll() is None
        fill(path, lambda row: "yes" if row["start_s"] in ("10.0", "12.0") else "no")
        after = self.accepted | {(row["file"], row["start_s"]): row["label"] for row in rows_of(path)}
        finished = self.kill(self.start("import", path), "import")
        assert self.labels() in ([after] if finished else [self.accepted, after])
        self.project.import_files(path)
        self.accepted = after
        self.kill(self.start("next", "--count", 1), "next")
        assert self.labels() == after
        return self.scan.poll() is None


def unlabelled_scores(folder):
    """Those of a target with no labels, which depend on the scan alone."""
    scores = learned.scores_of(Snapshot(Workspace(folder), "untouched")).values
    assert np.isfinite(scores).all()
    return scores.tolist()


def kills(scratch, count, rng):
    videos, calm, landed = scratch / "videos", scratch / "calm", Counter()
    for number in range(24):
        write_video(videos / f"{number}.mp4", 40, painter([bird(10, 14)], seed=number, size=(192, 108)))
    seconds = {"scan": measured("scan", videos, "--project", calm)[0] / 6}
    untouched = unlabelled_scores(calm)
    seconds["next"] = measured("next", "--count", 1, "--out", scratch / "a.csv", "--project", calm)[0]
    seconds["import"] = measured("import", fill(scratch / "a.csv", lambda _: "no"), "--project", calm)[0]
    while landed.total() < count:
        shaken = Shaken(scratch / str(time.time_ns()), videos, seconds, rng)
        while shaken.turn() and (landed + shaken.landed).total() < count:
            pass
        assert shaken.scan.wait() == 0 and shaken.labels() == shaken.accepted
        assert unlabelled_scores(shaken.project.folder) == untouched and shaken.project.check() == []
        landed += shaken.landed
    print(f"{landed.total()} kills {dict(landed)}: no accepted label lost, and the scores of an undisturbed scan")


def damage(scratch, count, rng):
    kinds = {
        "mp4": {},
        "avi": {},
        "jpeg.avi": {"codec": "mjpeg"},
        "ts": {},
        "mkv": {},
        "h264": {},
        "wmv": {"codec": "wmv2"},
    }
    clean = {k: write_video(scratch / f"a.{k}", 6, painter(size=(96, 54)), rate=10, **how) for k, how in kinds.items()}
    for number in range(count):
        kind = list(kinds)[number % len(kinds)]
        data = np.fromfile(clean[kind], np.uint8)
        place, length = rng.integers(len(data)), 4 ** rng.integers(1, 7)
        match rng.integers(5):
            case 0:
                data = data[:place]
            case 1:
                data[place : place + length] = 0
            case 2:
                data = np.delete(data, slice(place, place + length))
            case 3:
                data[rng.integers(len(data), size=length)] = rng.integers(256, size=length)
            case 4:  # headers and indexes lie at the ends
                data[rng.integers(-900, 900, 12)] = rng.integers(256, size=12)
        (scratch / "damaged" / str(number)).mkdir(parents=True)
        data.tofile(scratch / "damaged" / str(number) / f"a.{kind}")
    project = Project(scratch / "project")
    problems = project.scan(scratch / "damaged")["problems"]
    named = {problem["file"] for problem in problems}
    assert len(named | {row["file"] for row in scores_of(project) if row["score"]}) == count
    odd = [p["reason"] for p in problems if any(word in p["reason"] for word in ("hang", "crash", "Error"))]
    print(f"{count} damaged videos: {len(named)} named, the rest read; hangs, crashes and unforeseen errors: {odd}")


QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--damaged", type=int, default=500)
    args = parser.parse_args()
    for check, number in ((damage, args.damaged), (kills, args.kills)):
        with tempfile.TemporaryDirectory() as folder:
            if number:
                check(Path(folder), number, np.random.default_rng(0))
