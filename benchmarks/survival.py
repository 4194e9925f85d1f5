"""Kills at random moments of scan, next and import, and randomly damaged videos. It draws its own footage."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from rarefind.pipeline import Project

from common import COMMAND, arguments, fill, measured, scores_of

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from drawing import bird, painter, write_video


def kills(scratch, count, rng):
    videos = scratch / "videos"
    for number in range(6):
        write_video(videos / f"{number}.mp4", 40, painter([bird(10, 14)], seed=number, size=(192, 108)))
    calm, shaken, landed = Project(scratch / "calm"), Project(scratch / "shaken"), 0
    seconds = {"scan": measured("scan", videos, "--project", calm.folder)[0]}

    def kill(*words):
        """Returns whether the command had finished first."""
        nonlocal landed
        with subprocess.Popen([*COMMAND, *map(str, words), "--project", shaken.folder], **QUIET) as process:
            time.sleep(rng.uniform(0.3, 1) * seconds[words[0]])  # the first third is only Python starting
            finished = process.poll() is not None
            process.kill()
        if finished and process.returncode:
            raise SystemExit(f"{words[0]} failed after a kill")
        landed += not finished
        return finished

    untouched = scores_of(calm)
    while landed < count // 3:
        shutil.rmtree(shaken.folder, ignore_errors=True)
        while not kill("scan", videos) and landed < count // 3:
            pass
        shaken.scan(videos)
        assert scores_of(shaken) == untouched
    calm = Project(shutil.copytree(shaken.folder, scratch / "twin"))  # so that the same lists fit both
    while landed < count:
        (path,) = shaken.next(count=1, out=scratch / f"{time.time_ns()}.csv", previews=False)
        fill(path, lambda row: "yes" if row["start_s"] in ("10.0", "12.0") else "no")
        before = shaken.status()["labelled"]
        seconds["import"] = measured("import", path, "--project", calm.folder)[0]
        accepted = kill("import", path)
        assert shaken.status()["labelled"] in (before + accepted, before + 1)
        shaken.import_files(path)
        if "next" not in seconds:
            seconds["next"] = measured("next", "--count", 1, "--project", calm.folder)[0]
        kill("next", "--count", 1)
        assert shaken.status()["labelled"] == before + 1
    assert scores_of(shaken) == scores_of(calm) and shaken.check() == []
    print(f"{landed} kills: no accepted label lost, and the same scores as an undisturbed run")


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
