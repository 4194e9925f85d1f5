"""The scan's memory on a short and a long video, and a rerun over 50,000 unchanged files beside a bare listing."""

import os
import tempfile
import time
from pathlib import Path

import av

from rarefind.clips.media.discovery import fingerprint
from rarefind.pipeline import Project
from rarefind.pipeline.store.workspace import Workspace

from common import add_as_scanned, arguments, measured


def repeated(source, target, seconds):
    """The source's packets over and over, with no encoding."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(source)) as original, av.open(str(target), "w") as copy:
        given = original.streams.video[0]
        stream, step = copy.add_stream_from_template(given), round(1 / given.average_rate / given.time_base)
        packets = [(bytes(p), p.is_keyframe) for p in original.demux(given) if p.size]
        for number in range(round(seconds * given.average_rate)):
            packet = av.Packet(packets[number % len(packets)][0])
            packet.is_keyframe = packets[number % len(packets)][1]
            packet.stream, packet.time_base, packet.pts, packet.dts = (
                stream,
                given.time_base,
                number * step,
                number * step,
            )
            copy.mux(packet)
    return target


def memory(video, scratch, hours):
    peaks = []
    for seconds in (60, hours * 3600):
        path = repeated(video, scratch / "videos" / f"{seconds:g}.mp4", seconds)
        peaks.append(measured("scan", path, "--project", scratch / f"project-{seconds:g}")[1])
        print(
            f"{seconds:g} s of video: {peaks[-1]:.2f} GB at most ({peaks[-1] / peaks[0]:.2f} times the first)",
            flush=True,
        )


def rerun(video, scratch, count):
    """One file is really scanned. The others are copies with a different tail, recorded as if they had been too."""
    data = repeated(video, scratch / "many" / "0" / "0.mp4", 0.25).read_bytes()
    Project(scratch / "many-project").scan(scratch / "many")
    workspace = Workspace(scratch / "many-project")
    (file,), (piece,), info = workspace.footage.files(), workspace.footage.chunks(), workspace.footage.info(1)
    with workspace.database.transaction():
        for number in range(1, count):
            (path := scratch / "many" / str(number % 100) / f"{number}.mp4").parent.mkdir(exist_ok=True)
            path.write_bytes(data[:2000] + str(number).encode())
            facts = {"size_bytes": path.stat().st_size, "modified_ns": path.stat().st_mtime_ns}
            row = file._replace(path=f"{number % 100}/{number}.mp4", fingerprint=fingerprint(path), **facts)
            add_as_scanned(workspace, row, info)
            workspace.footage.save_chunks([piece._replace(video_id=number + 1)])
    started = time.perf_counter()
    for folder, _, names in os.walk(scratch / "many"):
        for name in names:
            os.stat(os.path.join(folder, name))
    floor_s, (seconds, _) = (
        time.perf_counter() - started,
        measured("scan", scratch / "many", "--project", workspace.folder),
    )
    assert not Project(workspace.folder).status()["problems"]
    print(f"rerun on {count:,} files: {seconds:.1f} s ({seconds / floor_s:.0f} times a bare listing)")


if __name__ == "__main__":
    parser = arguments(__doc__, video="an H.264 file with no B-frames, from make_archive.py")
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--files", type=int, default=50_000)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for check, size in ((memory, args.hours), (rerun, args.files)):
            if size:
                check(args.video, Path(temporary), size)
