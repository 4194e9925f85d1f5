"""A night with nothing new, in a project that has had 30 lists and in one that has had 300.

The footage is that of `app_screens.py`, for 60 cameras. Each list has 20 rows, which a script answers with no.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

from app_screens import build

from rarefind.pipeline import Project

from common import arguments, fill, measured

COUNTS = (30, 300)
ROWS = 20
REPEATS = 5


def main():
    arguments(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        build(scratch, cameras=60)
        Project(scratch / "project").scan(scratch / "videos")
        nights = {}
        for count in COUNTS:
            project = Project(shutil.copytree(scratch / "project", scratch / str(count)))
            people = [f"simulated {number}" for number in range(30)]
            for _ in range(count // len(people)):
                for path in project.next(count=ROWS * len(people), selector="uniform", people=people, previews=False):
                    fill(path, lambda _: "no")
            nights[count] = ["run", scratch / "videos", "--project", project.folder, "--no-previews"]
            for _ in range(2):  # the night that imports them, and the one that reads the list that it wrote
                measured(*nights[count])
        seconds = [[measured(*night)[0] for night in nights.values()] for _ in range(REPEATS)]
        few_s, many_s = map(statistics.median, zip(*seconds, strict=True))
        print(f"{few_s:.2f} s with {COUNTS[0]} lists, {many_s:.2f} s with {COUNTS[1]}: {many_s / few_s:.2f} times")


if __name__ == "__main__":
    main()
