"""`status` on 20,000 made-up files with a table of 1,000 deployments, beside the same with no table. In CPU seconds."""

import subprocess
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import psutil

from rarefind.clips.catalogue import Chunk, FileRow
from rarefind.clips.media.video.info import VideoInfo
from rarefind.pipeline import Project
from rarefind.pipeline.store.workspace import Workspace

from common import COMMAND, add_as_scanned

CAMERAS, FILES_EACH = 1000, 20


def start_of(camera, file=0):
    return datetime(2023, 1, 1) + timedelta(days=camera, minutes=10 * file)


TABLES = {
    "a folder each": lambda n: f"cam{n:04},,",
    "wildcards": lambda n: f"*/cam{n:04}*,,",
    "one path, parted by time": lambda n: f"*,{start_of(n)},{start_of(n + 1)}",
}


def make_project(folder):
    workspace = Workspace(folder, create=True)
    source, info = (
        workspace.footage.add_source("cards", str(folder)),
        VideoInfo(600, 600, 30, 64, 48, 0, False, "", "pts", 0, 0, None),
    )
    with workspace.database.transaction():
        for number in range(CAMERAS * FILES_EACH):
            camera, file = divmod(number, FILES_EACH)
            row = FileRow(
                source.id, f"cam{camera:04}/{start_of(camera, file):%Y%m%d_%H%M%S}.mp4", 1, 1, f"{number:016x}", None
            )
            video_id = add_as_scanned(workspace, row, info)
            workspace.footage.save_chunks([Chunk(video_id, 0, 300, 2.0, "", "", False, None, None, "", "")])


def status_s(folder):
    """The least of three runs."""
    times_s = []
    for _ in range(3):
        before = psutil.Process().cpu_times()
        subprocess.run([*COMMAND, "status", "--project", folder], check=True, stdout=subprocess.DEVNULL)
        after = psutil.Process().cpu_times()
        times_s.append(after.children_user + after.children_system - before.children_user - before.children_system)
    return min(times_s)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make_project(project := Path(temporary))
        print(f"no table: {(floor_s := status_s(project)):.2f} s")
        for name, cells in TABLES.items():
            rows = "".join(f"plant{n},{cells(n)},America/Guayaquil\n" for n in range(CAMERAS))
            (project / "deployments.csv").write_text(f"deployment,path,start,end,time_zone\n{rows}")
            assert {row["deployment"] for row in Project(project).clocks()} == {f"plant{n}" for n in range(CAMERAS)}
            print(f"{name}: {(seconds := status_s(project)):.2f} s ({seconds / floor_s:.2f} times)")
