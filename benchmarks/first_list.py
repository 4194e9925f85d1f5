"""How soon after a scan starts a first list can be written, on an hour of 1080p: the hd archive's videos, repeated."""

import subprocess
import tempfile
import time
from pathlib import Path

import av
from recoding import repeat
from scan_kinds import decode_all, footage_in, timed

from common import COMMAND, arguments, rows_of

LIST_CLIPS = 25
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def main():
    parser = arguments(__doc__, hd="the hd archive")
    parser.add_argument("--hours", type=float, default=1)
    parser.add_argument("--to-the-end", action="store_true", help="time the whole scan too, with no list meanwhile")
    args = parser.parse_args()
    sources = footage_in(args.hd / "videos")
    with av.open(str(sources[0])) as video:
        times = round(args.hours * 3600 / len(sources) / (video.duration / av.time_base))
    bare_s = times * timed(decode_all, args.hd / "videos")[0]
    with tempfile.TemporaryDirectory() as scratch:
        videos, out, project = Path(scratch, "videos"), Path(scratch, "list.csv"), ["--project", Path(scratch, "p")]
        for number, source in enumerate(sources):
            repeat(source, videos / f"camera{number}" / source.name, times)
        started = time.perf_counter()
        with subprocess.Popen([*COMMAND, "scan", videos, *project], **QUIET) as scan:
            while not args.to_the_end and not (out.exists() and len(rows_of(out)) == LIST_CLIPS):
                if scan.poll() is not None:
                    raise SystemExit("The scan ended before there was a list.")
                time.sleep(2)
                out = out.with_name(f"{time.time_ns()}.csv")
                subprocess.run([*COMMAND, "next", "--count", str(LIST_CLIPS), "--out", out, *project], **QUIET)
            if not args.to_the_end:
                scan.kill()
        took_s = time.perf_counter() - started
    what = "The whole scan" if args.to_the_end else f"A list of {LIST_CLIPS} clips, with its previews,"
    print(f"{what} took {took_s:.0f} s, {took_s / bare_s:.2f} times the {bare_s:.0f} s of a bare decode.")


if __name__ == "__main__":
    main()
