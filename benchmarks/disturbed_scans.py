"""Scans with a drive, workers or memory taken away at a random moment, each followed by one plain scan."""

import sys
import tempfile
import traceback
from pathlib import Path

from common import arguments

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from disturbing import disturb_and_check, draw_and_scan

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    harmed = []
    with tempfile.TemporaryDirectory() as undisturbed:
        draw_and_scan(Path(undisturbed).resolve())
        for seed in range(args.first, args.first + args.count):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    harmed.append(disturb_and_check(Path(undisturbed).resolve(), Path(folder).resolve(), seed))
                except Exception:
                    print(f"Seed {seed}: {traceback.format_exc(limit=-2)}", flush=True)
    print(
        f"{len(harmed)} of {args.count} equal an undisturbed scan. In {sum(harmed)}, the first scan had fallen short."
    )
    sys.exit(len(harmed) < args.count)
