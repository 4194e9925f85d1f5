"""Scans from which a drive, a worker or memory is taken away, and what one plain scan then makes of them."""

import random
import shutil
import subprocess
import time
from contextlib import suppress
from datetime import datetime, timedelta

import psutil

from rarefind.pipeline import Project

from drawing import bird, painter, write_photo, write_video
from helpers import COMMAND, exported


def draw_and_scan(folder):
    """Also notes how long an undisturbed scan keeps its workers."""
    for number in range(3):
        paint = painter([bird(2, 5, 60)], seed=number)
        write_video(folder / "drive" / "north" / f"20260531_0{number}0000.mp4", 8, paint)
    for number in range(6):
        moment = datetime(2026, 5, 31, 6) + timedelta(seconds=7 * number * number)
        write_photo(folder / "drive" / "trail" / f"IMG_{number}.JPG", moment, paint(number))
    (folder / "drive" / "north" / "20260531_090000.mp4").write_bytes(b"not a video" * 1000)
    with scanning(folder / "drive", folder / "project") as scan:
        workers_of(scan)
        started_s = time.monotonic()
    (folder / "seconds").write_text(str(time.monotonic() - started_s))


def scanning(drive, project):
    return psutil.Popen(
        [*COMMAND, "scan", drive, "--project", project], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )


def workers_of(scan):
    """Waits for the first."""
    while scan.poll() is None:
        with suppress(psutil.Error):
            if workers := [child for child in scan.children() if "spawn_main" in " ".join(child.cmdline())]:
                return workers
        time.sleep(0.01)
    return []


def take_the_drive(scan, drive, rng):
    away = drive.rename(drive.with_name("away"))
    with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
        scan.wait(rng.choice([0.01, 0.1, 0.5, 60]))
    away.rename(drive)


def take_workers(scan, _, rng):
    for _ in range(rng.choice([1, 2, 6])):
        for worker in workers_of(scan):
            with suppress(psutil.Error):
                worker.kill()
        time.sleep(rng.random() / 2)


def take_memory(scan, _, rng):
    """From its workers, and half of the time from the scan itself, whose new workers then have as little."""
    for process in [*workers_of(scan), *[scan] * rng.randrange(2)]:
        with suppress(psutil.Error):
            limit_bytes = process.memory_info().vms + rng.choice([0, 5, 50]) * 10**6
            process.rlimit(psutil.RLIMIT_CORE, (0, 0))
            process.rlimit(psutil.RLIMIT_AS, (limit_bytes, limit_bytes))


DISTURBANCES = [take_the_drive, take_workers, *[take_memory] * hasattr(psutil, "RLIMIT_AS")]


def results_of(project):
    facts = project.status()
    kept = [facts[key] for key in ("videos", "photos", "seconds_read", "problems", "left_unread")]
    return kept, exported(project, "scores")


def disturb_and_check(undisturbed, folder, seed):
    """Returns whether the disturbance had cost the first scan anything."""
    rng = random.Random(seed)
    drive = shutil.copytree(undisturbed / "drive", folder / "drive")
    with scanning(drive, folder / "project") as scan:
        workers_of(scan)
        time.sleep(0.8 * rng.random() * float((undisturbed / "seconds").read_text()))
        DISTURBANCES[seed % len(DISTURBANCES)](scan, drive, rng)
        said = scan.communicate(timeout=300)[1].decode()
    assert "rarefind/pipeline/cli" not in said, said  # a worker that is starved may print a traceback, but not the scan
    project = Project(folder / "project", on_notice=len)
    wanted = results_of(Project(shutil.copytree(undisturbed / "project", folder / "undisturbed")))
    was_harmed = results_of(project) != wanted
    blamed = [each["file"] for each in project.status()["problems"] if "Try copying" in each["reason"]]
    assert set(blamed) <= {"north/20260531_090000.mp4"}, blamed
    project.scan(drive)
    assert results_of(project) == wanted
    return was_harmed
