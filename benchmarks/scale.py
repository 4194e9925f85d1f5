"""Rounds on a project of made-up features, beside the time to read its feature file once.

Embeddings are drawn around 2,000 centres. Slots are filled as in a real scan: 100, 75, 45 and 20% of clips,
and a fifth have a close-up.
"""

import shutil
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from rarefind.clips.catalogue import Chunk, FileRow
from rarefind.clips.video.info import VideoInfo
from rarefind.labels.entries import Answer, Label
from rarefind.models.regions import CLIP_RECORD, EMBEDDING_SIZE, REGION, SLOTS, pack_embeddings
from rarefind.pipeline.store.features import checksum_of
from rarefind.pipeline.store.workspace import Workspace

from common import arguments, fill, measured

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
            workspace.footage.save_files([file])
            workspace.footage.add_video(file, INFO, None)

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


def rounds(folder, rng):
    where, results = ("--project", folder), {}
    started = time.perf_counter()
    for path in (folder / "cache").glob("*.bin"):
        with path.open("rb") as file:
            while file.read(1 << 24):
                pass
    floor_s = time.perf_counter() - started

    def ask(selector):
        cost = measured("next", "--selector", selector, "--no-previews", "--out", path := folder / "list.csv", *where)
        fill(path, lambda _: "yes" if rng.random() < POSITIVES / LABELS else "no")
        results["import"] = measured("import", path, *where)
        return cost

    results["daa, the first time"] = ask("daa")
    for selector in ("auto", "ezmode", "daa"):
        results[selector] = ask(selector)
    results["status"] = measured("status", "--json", *where)
    for name, (seconds, memory_gb) in results.items():
        print(
            f"  {name}: {seconds:.1f} s ({seconds / floor_s:.1f} times reading the features), {memory_gb:.2f} GB",
            flush=True,
        )
    return results


def main():
    parser = arguments(__doc__)
    parser.add_argument("--clips", type=int, nargs="+", default=[800_000, 8_000_000])
    parser.add_argument("--keep", type=Path, help="build here, and leave the project for profiling")
    args, results = parser.parse_args(), []
    for clips in args.clips:
        with tempfile.TemporaryDirectory() as scratch:
            shutil.rmtree(folder := (args.keep or Path(scratch)) / f"made-up-{clips}", ignore_errors=True)
            build(folder, clips, rng := np.random.default_rng(0))
            print(f"{clips:,} clips", flush=True)
            results.append(rounds(folder, rng))
            print(
                f"  cache: {sum(file.stat().st_size for file in (folder / 'cache').iterdir()) / clips:.0f} bytes a clip"
            )
    print("growth:", {name: round(results[-1][name][0] / seconds, 1) for name, (seconds, _) in results[0].items()})


if __name__ == "__main__":
    main()
