"""Seeded sequences of tagging, stripping, re-timing, renaming, sorting, copying, deleting and adding drawn files."""

import sys
import tempfile
import traceback
from pathlib import Path

from common import arguments

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from file_acts import Season

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    failed = []
    for seed in range(args.first, args.first + args.count):
        with tempfile.TemporaryDirectory() as folder:
            try:
                Season(Path(folder).resolve(), seed).play()
            except AssertionError:
                failed.append(seed)
                print(f"Seed {seed}: {traceback.format_exc(limit=-1)}", flush=True)
    print(f"{args.count - len(failed):,} of {args.count:,} sequences kept every answer, visit, camera and second.")
    sys.exit(bool(failed))
