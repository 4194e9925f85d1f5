"""Seeded histories of work in three copies of a project, with skewed clocks, which then merge in a random order."""

import sys
import tempfile
import traceback
from pathlib import Path

from common import arguments

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from histories import History, scan_cards

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    args = parser.parse_args()
    failed = []
    with tempfile.TemporaryDirectory() as cards:
        scan_cards(Path(cards).resolve())
        for seed in range(args.first, args.first + args.count):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    History(Path(folder).resolve(), Path(cards).resolve(), seed).play()
                except Exception:
                    failed.append(seed)
                    print(f"Seed {seed}: {traceback.format_exc(limit=-3)}", flush=True)
    print(f"{args.count - len(failed):,} of {args.count:,} histories left all three copies alike, with no act lost.")
    sys.exit(bool(failed))
