#!/usr/bin/env python3
"""Build a video archive with known answers: photographed birds pasted into real field footage.

Each scene becomes one camera. Its frames are replayed under gusts of wind, drifting light and sensor noise,
so no two moments are alike. Insects and leaves are pasted in the same way as birds, and far more often, so
neither "something moved" nor "something was pasted" gives the answer. A visit mixes easy stretches (large,
sharp) with hard ones (small, blurred, dim) and short absences.

Writes OUT/videos/<camera>/<start time>.mp4 and OUT/truth.csv (file, start_s, end_s, label = yes | hard, visit).
The footage is synthetic: say so beside every figure measured on it. Needs av, numpy and OpenCV.
"""

import argparse
import csv
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import av
import cv2
import numpy as np

SCENES = ["plotwatcher_FL099_nobird.avi", "plotwatcher_Betts_nobird.avi"]
FIRST_START = datetime(2021, 5, 1, 6)
SCENE_FRAMES = 120
DISTRACTORS_PER_HOUR = 80


@dataclass(frozen=True)
class Stretch:
    """One cut-out on screen for frames [first, stop). Sizes and positions are fractions of the picture."""

    cutout: Path
    label: str  # "yes", "hard", or "" for a distractor
    first: int
    stop: int
    size: float
    origin: np.ndarray
    destination: np.ndarray
    angle: float
    mirrored: bool
    blur: float
    opacity: float
    tint: np.ndarray
    visit: int = 0  # counted within the file


def plan_stretch(rng, cutout: Path, label: str, first: int, frames: int, faint: bool) -> Stretch:
    origin = rng.uniform(0.03, 0.97, 2) if faint else rng.uniform(0.15, 0.85, 2)
    return Stretch(
        cutout, label, first, first + frames,
        size=rng.uniform(0.07, 0.13) if faint else rng.uniform(0.14, 0.28),
        origin=origin,
        destination=np.clip(origin + rng.normal(0, 0.15 if faint else 0.05, 2), 0.03, 0.97),
        angle=rng.uniform(-40, 40),
        mirrored=bool(rng.integers(2)),
        blur=rng.uniform(0.08, 0.25) if faint else rng.uniform(0, 0.05),
        opacity=rng.uniform(0.65, 0.9) if faint else 1.0,
        tint=rng.uniform(0.6, 1.0) * rng.uniform(0.88, 1.12, 3),
    )  # fmt: skip


def plan_visit(rng, cutout: Path, first: int, fps: int) -> list[Stretch]:
    """Two to four appearances of one bird. One visit in six never shows it clearly."""
    count = int(rng.integers(2, 5))
    clear = rng.random(count) < 0.35
    clear[rng.integers(count)] = True
    clear &= rng.random() > 1 / 6
    stretches = []
    for is_clear in clear:
        frames = round(fps * (rng.uniform(1.5, 5) if is_clear else rng.uniform(0.75, 2.5)))
        stretches.append(plan_stretch(rng, cutout, "yes" if is_clear else "hard", first, frames, not is_clear))
        first += frames + (round(fps * rng.uniform(2, 10)) if rng.random() < 0.4 else 0)
    return stretches


def plan_file(rng, args, visits: int) -> list[Stretch]:
    frames = args.file_minutes * 60 * args.fps
    stretches = []
    for visit in range(visits):
        first = int(rng.integers(frames - min(50 * args.fps, frames // 2)))
        bird = args.birds[rng.integers(len(args.birds))]
        stretches += [replace(stretch, visit=visit) for stretch in plan_visit(rng, bird, first, args.fps)]
    for _ in range(rng.poisson(DISTRACTORS_PER_HOUR * args.file_minutes / 60)):
        cutout = args.distractors[rng.integers(len(args.distractors))]
        length = round(args.fps * rng.uniform(1, 6))
        stretches.append(plan_stretch(rng, cutout, "", int(rng.integers(frames)), length, rng.random() < 0.5))
    return [stretch for stretch in stretches if stretch.stop <= frames]


def paste(rng, picture: np.ndarray, stretch: Stretch, index: int) -> None:
    height, width = picture.shape[:2]
    cutout = cv2.imread(str(stretch.cutout), cv2.IMREAD_UNCHANGED).astype(np.float32)
    cutout[..., 3] *= stretch.opacity / 255
    cutout[..., :3] *= stretch.tint * cutout[..., 3:]  # premultiplied, so blurring leaves no halo
    length = stretch.size * height * rng.uniform(0.95, 1.05)
    scale = length / max(cutout.shape[:2])
    cutout = cv2.resize(cutout[:, ::-1] if stretch.mirrored else cutout, None, fx=scale, fy=scale,
                        interpolation=cv2.INTER_AREA)  # fmt: skip
    progress = (index - stretch.first) / max(1, stretch.stop - stretch.first - 1)
    centre = stretch.origin + progress * (stretch.destination - stretch.origin) + rng.normal(0, 0.004, 2)
    middle = np.array(cutout.shape[1::-1]) / 2
    placement = cv2.getRotationMatrix2D(tuple(middle), stretch.angle + rng.normal(0, 6), 1)
    placement[:, 2] += centre * (width, height) - middle
    layer = cv2.blur(cv2.warpAffine(cutout, placement, (width, height)), (1 + int(stretch.blur * length), 2))
    picture[:] = np.clip(picture * (1 - layer[..., 3:]) + layer[..., :3], 0, 255)


def read_scene(path: Path, size: tuple[int, int]) -> list[np.ndarray]:
    with av.open(str(path)) as container:
        frames = zip(range(SCENE_FRAMES), container.decode(video=0), strict=False)
        return [cv2.resize(f.to_ndarray(format="bgr24"), size, interpolation=cv2.INTER_AREA) for _, f in frames]


def drift(rng, shape, seconds: float, fps: int):
    """Endless unit-variance noise that forgets its past in about `seconds`."""
    keep = np.exp(-1 / (seconds * fps))
    value = rng.normal(size=shape)
    while True:
        value = keep * value + np.sqrt(1 - keep**2) * rng.normal(size=shape)
        yield np.asarray(value, np.float32)


def render(args, scene_path: Path, target: Path, stretches: list[Stretch], seed: list[int]) -> None:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    width, height = size = args.height * 16 // 9, args.height
    scene = read_scene(scene_path, size)
    grid = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
    grain = rng.integers(0, 6, (height + 64, width + 64, 3), np.uint8)
    gusts, sway = drift(rng, (), 40, args.fps), drift(rng, (9, 16, 2), 0.7, args.fps)
    clouds, flecks = drift(rng, (), 90, args.fps), drift(rng, (9, 16), 12, args.fps)
    shown = int(rng.integers(len(scene)))
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(target), "w") as container:
        stream = container.add_stream("libx264", rate=args.fps)
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt, codec.gop_size = width, height, "yuv420p", 2 * args.fps
        quality = {"b": f"{args.mbps}M"} if args.mbps else {"crf": "27"}
        codec.thread_count, codec.options = 1, {"preset": "superfast", "bf": "0", **quality}
        for index in range(args.file_minutes * 60 * args.fps):
            wind = float(np.exp(0.8 * next(gusts)))
            if rng.random() < 0.6 * wind / args.fps:
                shown = int(np.clip(shown + rng.choice([-2, -1, 1, 2]), 0, len(scene) - 1))
            bend = cv2.resize(next(sway) * np.float32(min(wind, 4) * height / 500), size)
            picture = cv2.remap(scene[shown], grid + bend, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
            for stretch in stretches:
                if stretch.first <= index < stretch.stop:
                    paste(rng, picture, stretch, index)
            light = np.clip(128 * np.exp(0.15 * next(clouds) + 0.08 * next(flecks)), 0, 255).astype(np.uint8)
            picture = cv2.multiply(picture, cv2.cvtColor(cv2.resize(light, size), cv2.COLOR_GRAY2BGR), scale=1 / 128)
            top, left = rng.integers(64, size=2)
            picture = cv2.add(picture, grain[top : top + height, left : left + width])
            planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
        container.mux(stream.encode())


def parse_args() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--hours", type=float, default=3)
    parser.add_argument("--visits", type=int, default=24)
    parser.add_argument("--file-minutes", type=int, default=10)
    parser.add_argument("--height", type=int, default=360)
    parser.add_argument("--fps", type=int, default=4)
    parser.add_argument("--mbps", type=float, help="fixed bit rate (default: fixed quality)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, required=True, help="where the default scenes and cut-outs are")
    parser.add_argument("--scenes", type=Path, nargs="+", help="videos with no bird in them")
    parser.add_argument("--birds", type=Path, nargs="+", help="PNG cut-outs with transparency")
    parser.add_argument("--distractors", type=Path, nargs="+")
    args = parser.parse_args()
    args.scenes = args.scenes or [args.data / "empty" / name for name in SCENES]
    args.birds = args.birds or sorted(args.data.glob("cutouts/bird_*.png"))
    args.distractors = args.distractors or sorted(args.data.glob("cutouts/distractor_*.png"))
    if not (args.birds and args.distractors):
        parser.error(f"no cut-outs in {args.data}: give --data")
    return args


def main() -> None:
    args = parse_args()
    rng = np.random.default_rng(args.seed)
    files = round(args.hours * 60 / args.file_minutes)
    truth, jobs = [], []
    with ProcessPoolExecutor() as pool:
        for number, visits in enumerate(rng.multinomial(args.visits, np.full(files, 1 / files))):
            position, camera = divmod(number, len(args.scenes))
            start = FIRST_START + timedelta(minutes=position * args.file_minutes)
            name = f"camera{camera + 1}/{start:%Y%m%d_%H%M%S}.mp4"
            stretches = plan_file(rng, args, visits)
            birds = (stretch for stretch in stretches if stretch.label)
            truth += [(name, s.first / args.fps, s.stop / args.fps, s.label, f"v{number}-{s.visit}") for s in birds]
            target = args.out / "videos" / name
            jobs.append(pool.submit(render, args, args.scenes[camera], target, stretches, [args.seed, number]))
        for job in jobs:
            job.result()
    with (args.out / "truth.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "start_s", "end_s", "label", "visit"), *sorted(truth)])
    print(f"{files} videos and {len(truth)} bird appearances in {args.out}")


if __name__ == "__main__":
    main()
