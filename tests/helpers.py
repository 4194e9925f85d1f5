import csv
import faulthandler
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "rarefind.pipeline.cli"]
ROOT = Path(__file__).parent.parent
FIRST, SECOND, LATER = (f"north/20260531_{time}.mp4" for time in ("060000", "060100", "080000"))
SOUTH = "south/20260531_060000.mp4"
# The shared archive's birds: file, start, end and label. The second visit runs across two files.
BIRDS = [
    (FIRST, 10, 14, "yes"), (FIRST, 16, 18, "hard"), (FIRST, 56, 60, "yes"), (SECOND, 0, 2, "yes"),
    (LATER, 30, 34, "yes"), (SOUTH, 40, 44, "yes"),
]  # fmt: skip
CAMERAS = """deployment,time_zone,latitude,longitude,Plant
north,America/Guayaquil,-0.1,-78.6,Salvia
south,UTC-5,-0.2,-78.6,Inga
"""
STUDY = """[study]
title = "Test"
contributors = ["Field lab"]
sampling_design = "targeted"
scientific_names = { default = "Trochilidae" }
media_public = "no"
"""


def cli(*arguments, expect=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == expect, done.stderr
    return done


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, **dialect):
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def truth(row):
    start_s = float(row["start_s"])
    return next((label for file, a, b, label in BIRDS if file == row["file"] and a <= start_s < b), "no")


def fill(path, answer=truth, to=None):
    return write_rows(to or path, [row | {"label": answer(row)} for row in rows_of(path)])


def label(project, spans, **options):
    """Import (file, start, end, label) rows as a visit log."""
    rows = [dict(zip(("file", "start_s", "end_s", "label"), span, strict=True)) for span in spans]
    return project.import_files(write_rows(project.folder.parent / f"log-{time.time_ns()}.csv", rows), **options)


def exported(project, name, **options):
    project.export(name, path := project.folder.parent / f"{name}.csv", **options)
    return rows_of(path)


def places(path):
    return [(row["file"], float(row["start_s"])) for row in rows_of(path)]


def labels_of(project):
    return {(r["file"], float(r["start_s"])): r["label"] for r in exported(project, "scores") if r["label"]}


def needs(is_present, what):
    if not is_present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed; .ci/run installs it")


def scan_with_faults(task):
    """Stands in for the scan's task, as a decoder that really crashes or hangs on some files."""
    from rarefind.pipeline.scan.tasks import scan_chunk

    if task.recording.path.stem == "crash":
        faulthandler._sigsegv()
    if task.recording.path.stem == "hang":
        time.sleep(600)
    return scan_chunk(task)


def scan_with_a_bad_gpu(task):
    """Stands in for the scan's task, on a GPU with the fault that the file is named after."""
    from rarefind.models.embedding import backbone
    from rarefind.pipeline.scan.tasks import scan_chunk

    def no_kernel(*_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    fault = task.recording.path.stem
    if fault == "error":
        backbone.choose_device = backbone.worker_device = lambda name, **_: name
        backbone.with_torch = no_kernel
        return scan_chunk(task)
    if fault == "crash" and task.device != "cpu":
        faulthandler._sigsegv()
    scanned = scan_chunk(replace(task, device="cpu", hardware_decoding=False))
    return replace(scanned, damaged_frames=5, unread=[(0, 2)]) if task.hardware_decoding else scanned


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def beat_for(requests_folder):
    """A background task with nothing to do."""
    from rarefind.pipeline.runtime.workers import heartbeat, run_in_background
    from rarefind.pipeline.store.scans import cores_requested

    run_in_background(lambda: cores_requested(requests_folder))
    heartbeat()
