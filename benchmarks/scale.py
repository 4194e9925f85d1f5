"""Rounds on a project of made-up features, beside the time to read its feature files once, or to start up.

Embeddings are drawn around 2,000 centres. Slots are filled as in a real scan: 100, 75, 45 and 20% of clips,
and a fifth have a close-up.
"""

import shutil
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from rarefind.clips.catalogue import Chunk, FileRow
from rarefind.clips.media.video.info import VideoInfo
from rarefind.labels.entries import Answer, Label
from rarefind.models.regions import CLIP_RECORD, EMBEDDING_SIZE, REGION, SLOTS, pack_embeddings
from rarefind.pipeline.store.features import checksum_of
from rarefind.pipeline.store.workspace import Workspace

from common import add_as_scanned, arguments, fill, measured

VIDEO_CLIPS, PIECE_CLIPS, CAMERAS = 300, 100, 40
LABELS, POSITIVES = 60_000, 7_500
INFO = VideoInfo(600, 600, 30, 1920, 1080, 0, False, "", "pts", 0, 0, None)


def build(folder, clips, rng):
    workspace, centres = Workspace(folder, create=True), np.zeros(2000, REGION)
    pack_embeddings(
        centres, (rng.gamma(1, size=(2000, 30)) @ rng.gamma(0.2, size=(30, EMBEDDING_SIZE))).astype(np.float32) ** 3
    )
    centres["box"], videos, pieces = (100, 100, 120, 130), clips // VIDEO_CLIPS, []
    noise = rng.integers(256, size=(1 << 16, EMBEDDING_SIZE // 2), dtype=np.uint8) & 0x11
    with workspace.database.transaction():
        source = workspace.footage.add_source("made-up", str(folder))
        for number in range(videos):
            start = datetime(2026, 1, 1) + timedelta(minutes=10 * (number // CAMERAS))
            file = FileRow(
                source.id, f"{number % CAMERAS}/{start:%Y%m%d_%H%M%S}.mp4", 1, 1, f"{number:016x}"[::-1], None
            )
            add_as_scanned(workspace, file, INFO)

        def blocks():
            for row in range(0, videos * VIDEO_CLIPS, PIECE_CLIPS):
                shape = PIECE_CLIPS, SLOTS
                regions = centres[rng.integers(len(centres), size=shape)]
                regions["embedding"] ^= noise[rng.integers(len(noise), size=shape)]
                regions["change"] = (2 + rng.exponential(0.6, shape)) * (
                    rng.random((PIECE_CLIPS, 1)) < (1, 0.75, 0.45, 0.2)
                )
                records, (video, first) = np.zeros(PIECE_CLIPS, CLIP_RECORD), divmod(row, VIDEO_CLIPS)
                records["regions"], close_ups = regions, records["details"][::5]
                close_ups["close_up_slot"] = 1
                close_ups["close_up"] = rng.integers(256, size=close_ups["close_up"].shape)
                pieces.append(
                    Chunk(video + 1, first, PIECE_CLIPS, 2.0, "", "b", False, row, checksum_of(records), "", "", "c")
                )
                yield row, records

        workspace.features.write(blocks())
        workspace.footage.save_chunks(pieces)
        workspace.database.set_fact("backbone", "b")
        workspace.database.set_fact("close_ups", "c")
        workspace.database.set_fact("features_stamp", workspace.features.stamp())
        # Visits of five clips, each amid 35 rejected ones.
        places = rng.choice(videos * 7, POSITIVES // 5, replace=False).tolist()
        answers = [Answer.NO] * 17 + [Answer.HARD, Answer.YES, Answer.YES, Answer.YES, Answer.HARD] + [Answer.NO] * 18
        entries = [
            Label("default", place // 7 + 1, start_s, start_s + 2, "simulated", answer=answer)
            for place in places
            for clip, answer in enumerate(answers)
            for start_s in [2.0 * (place % 7 * 42 + clip)]
        ]
        assert len(entries) == LABELS
        workspace.log.append("made up", entries)
    workspace.database.close()


@contextmanager
def being_scanned(folder):
    """Four fifths have only key frames, and a chunk is written over every second. Nothing is decoded."""
    workspace, stop = Workspace(folder), threading.Event()
    footage, database = workspace.footage, workspace.database
    glanced = [chunk for number, chunk in enumerate(footage.chunks()) if number % 5]

    def save_more():
        for chunk in glanced:
            records = workspace.features.read(chunk.first_row + np.arange(chunk.clip_count))[::-1].copy()
            footage.save_chunks([chunk._replace(quick=True, checksum=None)])
            workspace.features.write([(chunk.first_row, records)])
            with database.transaction():
                footage.save_chunks([chunk._replace(checksum=checksum_of(records))])
                database.set_fact("features_stamp", workspace.features.stamp())
            if stop.wait(1):
                return

    with workspace.scans.running(), ThreadPoolExecutor(1) as thread:
        footage.save_chunks(chunk._replace(quick=True) for chunk in glanced)
        footage.save_ranked(video.id for video in footage.videos())
        saving = thread.submit(save_more)
        try:
            yield
        finally:
            stop.set()
            saving.result()
            footage.save_chunks(chunk._replace(quick=False) for chunk in footage.chunks())
    database.close()


def reading_s(folder):
    started, buffer = time.perf_counter(), bytearray(1 << 22)
    for path in (folder / "cache").glob("*.bin"):
        with path.open("rb", buffering=0) as file:
            while file.readinto(buffer):
                pass
    return time.perf_counter() - started


class Rounds:
    """Each command is timed whole, and shown beside its floor."""

    def __init__(self, folder, rng):
        self.folder, self.rng, self.seconds = folder, rng, {}
        self.floors_s = {"reading the features": reading_s(folder), "starting up": measured("--version")[0]}
        print("  floors:", ", ".join(f"{name} {seconds:.2f} s" for name, seconds in self.floors_s.items()))

    def time(self, name, floor, *words):
        seconds, memory_gb = measured(*words, "--project", self.folder)
        self.seconds[name], ratio = seconds, seconds / self.floors_s[floor]
        print(f"  {name}: {seconds:.1f} s ({ratio:.1f} times {floor}), {memory_gb:.2f} GB", flush=True)

    def status(self, when):
        self.time(f"status {when}", "starting up", "status", "--json")

    def ask(self, selector, when=""):
        words = "next", "--selector", selector, "--no-previews", "--out", self.folder / "list.csv"
        self.time(f"next, {selector}{when}", "reading the features", *words)

    def answer(self, when=""):
        path = fill(self.folder / "list.csv", lambda _: "yes" if self.rng.random() < POSITIVES / LABELS else "no")
        self.time(f"import{when}", "starting up", "import", path)

    def at_rest(self):
        self.ask("auto", ", the first time")
        self.answer(", the first time")
        self.status("after import")
        self.ask("auto")
        self.status("after next")
        self.answer()
        for path in [*self.folder.glob("cache/status-*"), *self.folder.glob("cache/estimate-*")]:
            path.unlink()
        self.status("with nothing kept")

    def beside_a_scan(self):
        with being_scanned(self.folder):
            self.ask("auto", ", beside a scan")
            self.answer(", beside a scan")
            self.status("beside a scan")

    def with_selector(self, selector):
        for when in (", the first time", ""):
            self.ask(selector, when)
            self.answer()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[800_000, 8_000_000])
    parser.add_argument("--selectors", nargs="+", default=[], help="others to time too, such as ezmode and daa")
    parser.add_argument("--keep", type=Path, help="build here, and leave the project for profiling")
    args, results = parser.parse_args(), []
    for clips in args.clips:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.rmtree(folder := (args.keep or Path(scratch)) / f"made-up-{clips}", ignore_errors=True)
            build(folder, clips, rng := np.random.default_rng(0))
            print(f"{clips:,} clips", flush=True)
            rounds = Rounds(folder, rng)
            rounds.at_rest()
            for selector in args.selectors:
                rounds.with_selector(selector)
            rounds.beside_a_scan()
            results.append(rounds.seconds)
            print(
                f"  cache: {sum(file.stat().st_size for file in (folder / 'cache').iterdir()) / clips:.0f} bytes a clip"
            )
    print("growth:", {name: round(results[-1][name] / seconds, 1) for name, seconds in results[0].items()})


if __name__ == "__main__":
    main()
