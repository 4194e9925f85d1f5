"""How long each of the app's screens takes to open with 5,000 visits in 500 deployments, beside an empty page.

One drawn video of five minutes is scanned, and each deployment gets a copy of it and of its features. The answers are
made up. A screen is open when its content is drawn; pictures and the advice follow by themselves. Each is timed just
after an answer, when all that the server had worked out is stale, and as a whole page, as after a reload.
"""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from rarefind.clips.catalogue import FileRow
from rarefind.clips.media.discovery import fingerprint
from rarefind.labels.entries import Answer, Label
from rarefind.pipeline import Project
from rarefind.pipeline.demo.footage import draw_recording, plan_recording
from rarefind.pipeline.store.workspace import Workspace

from common import COMMAND, QUIET, add_as_scanned, arguments

CAMERAS, VISITS_EACH, FILE, REPEATS = 500, 10, "20260531_060000.mp4", 3
ANSWERS = [Answer.NO, Answer.YES, Answer.YES, Answer.NO]
# What shows that each is open.
SCREENS = {
    "start": "textarea", "cameras": ".tile", "camera?name=camera250": ".view", "scan": ".figure",
    "label": "#stage video", "answers": "tbody tr", "visits": ".tile", "visit": ".player", "team": ".drop",
    "results": ".figure",
}  # fmt: skip


def build(folder, cameras=CAMERAS, species_count=VISITS_EACH):
    draw_recording(plan_recording(first := folder / "videos" / "camera000" / FILE, 0, 0, 300, 3))
    Project(folder / "project").scan(folder / "videos")
    workspace = Workspace(folder / "project")
    (source,), chunks, info = workspace.footage.sources(), workspace.footage.chunks(), workspace.footage.info(1)
    records = [workspace.features.read(np.arange(c.first_row, c.first_row + c.clip_count)) for c in chunks]
    rows_each = max(chunk.first_row + chunk.clip_count for chunk in chunks)
    with workspace.database.transaction():
        copies = []
        for number in range(1, cameras):
            (path := folder / "videos" / f"camera{number:03}" / FILE).parent.mkdir()
            path.write_bytes(first.read_bytes() + b"\0\0\0\x0cfree" + number.to_bytes(4))  # a box that players skip
            name, stat = f"{path.parent.name}/{FILE}", path.stat()
            file = FileRow(source.id, name, stat.st_size, stat.st_mtime_ns, fingerprint(path), None)
            video = add_as_scanned(workspace, file, info)
            copies += [c._replace(video_id=video, first_row=c.first_row + number * rows_each) for c in chunks]
        workspace.features.write((c.first_row, records[n % len(chunks)]) for n, c in enumerate(copies))
        workspace.footage.save_chunks(copies)
        workspace.database.set_fact("features_stamp", workspace.features.stamp())
        labels = [
            Label("default", video, start_s, start_s + 2, "simulated", answer=answer, species=tuple(species))
            for video in range(1, cameras + 1)
            for visit in range(VISITS_EACH)
            for clip, answer in enumerate(ANSWERS)
            for start_s in [30.0 * visit + 2 * clip]
            for species in [[f"Species {(video * VISITS_EACH + visit) % species_count}"] * (answer == Answer.YES)]
        ]
        workspace.log.append("made up", labels)
    workspace.database.close()
    rows = "".join(f"camera{n:03},Plant {n % 40},America/Guayaquil\n" for n in range(cameras))
    (folder / "project" / "deployments.csv").write_text(f"deployment,plant,time_zone\n{rows}")


def seconds_to_open(page, address, sign):
    page.goto("about:blank")
    started = time.perf_counter()
    page.goto(address, wait_until="commit")
    page.wait_for_function("(sign) => document.querySelector(sign)", arg=sign, timeout=120_000)
    return time.perf_counter() - started


def time_screens(page, address):
    base, token = address.split("/?")
    print(f"visits, on starting: {seconds_to_open(page, f'{base}/app?{token}#/visits', SCREENS['visits']):.2f} s")
    visits = page.request.get(f"{base}/api/visits?{token}").json()
    assert (visits["total"], len(visits["by_camera"])) == (CAMERAS * VISITS_EACH, CAMERAS)
    print(f"label, on starting: {seconds_to_open(page, f'{base}/label?{token}', SCREENS['label']):.2f} s")
    clip = page.request.get(f"{base}/api/answers?{token}").json()["rows"][0]["clip"]
    floor_s = statistics.median(seconds_to_open(page, f"{base}/api/app?{token}", "body") for _ in range(REPEATS))
    for screen, sign in SCREENS.items():
        query = f"?name={visits['tiles'][0]['name']}" if screen == "visit" else ""
        own = f"{base}/label?{token}" if screen == "label" else f"{base}/app?{token}#/{screen}{query}"
        times_s = []
        for _ in range(REPEATS):
            note = {"clip": clip, "part": "note", "note": str(time.time())}
            assert page.request.post(f"{base}/api/acts?{token}", data={"acts": [note]}).ok
            times_s.append(seconds_to_open(page, own, sign))
            page.wait_for_timeout(1500)  # a look at it
        middle_s = statistics.median(times_s)
        print(f"{screen}: {middle_s:.2f} s, at worst {max(times_s):.2f} ({middle_s / floor_s:.0f} times an empty page)")


def main():
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which the project is built, and found the next time")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = parser.parse_args().keep or Path(scratch)
        if not (folder / "project").exists():
            build(folder)
        command = [*COMMAND, "app", "--no-browser", "--project", folder / "project"]
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, env=os.environ | {"RAREFIND_HOME": scratch}
        ) as app:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                time_screens(
                    browser.new_page(viewport={"width": 1280, "height": 720}), app.stdout.readline().split()[-1]
                )
            finally:
                app.kill()


if __name__ == "__main__":
    main()
