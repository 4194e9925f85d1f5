"""What several benchmarks need."""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from rarefind.pipeline.loop.simulation import project_board
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

COMMAND = [sys.executable, "-m", "rarefind.pipeline.cli"]
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ARCHIVE = "a folder written by make_archive.py"
SCANNED = "a project with that archive scanned and no labels"


def arguments(description, **paths):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, text in paths.items():
        parser.add_argument(name, type=Path, help=text)
    return parser


def add_as_scanned(workspace, file, info, **facts):
    """Record a file that is never opened, under a camera that is named after its folder. Returns its medium's id."""
    folder = file.path.rpartition("/")[0]
    known = workspace.database.run("SELECT id FROM cameras WHERE name = ?", [folder])
    camera_id = known[0][0] if known else workspace.footage.add_camera(folder, file.source_id, folder).id
    return workspace.footage.add_video(file, info, camera_id, pictures_key=file.fingerprint, **facts)


def measured(*words):
    """Seconds that a command takes, and the peak memory in GB of its largest process."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen([*COMMAND, *map(str, words)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, *(each.memory_info().rss for each in [process, *process.children()]))
            time.sleep(0.03)
    if process.returncode:
        raise SystemExit(f"rarefind {words[0]} failed")
    return time.perf_counter() - started, peak / 1e9


def rows_of(path, **dialect):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader((line for line in file if not line.startswith("#")), **dialect))


def fill(path, answer):
    rows = rows_of(path)
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"label": answer(row)} for row in rows)
    return path


def scores_of(project):
    project.export("scores", path := project.folder / "scores.csv")
    return rows_of(path)


def board_of(scanned, archive, species=None):
    """With `species`, the others are answered `no`."""
    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for row in rows_of(archive / "truth.csv") if not species or row["species"] == species]
        with (truth := Path(scratch, "truth.csv")).open("w", newline="") as file:
            writer = csv.DictWriter(file, ["file", "start_s", "end_s", "label"], extrasaction="ignore")
            writer.writeheader()
            writer.writerows(rows)
        return project_board(Snapshot(Workspace(scanned)), truth)


def answerer(archive):
    """A function from a list's row to its true label."""
    from play import CLIP_SECONDS, read_truth

    truth = read_truth(archive / "truth.csv")[0]
    return lambda row: truth.get((row["file"], round(float(row["start_s"]) / CLIP_SECONDS)), "no")
