"""How long it takes to merge 60,000 answers, beside a start-up, which is `rarefind --version`.

The study is that of `app_screens.py`, with 20,000 made-up answers. In the other copy each new one is a batch by itself,
as live answers are. One in ten is a find with a species.
"""

import shutil
import statistics
import tempfile
from contextlib import closing
from pathlib import Path

from app_screens import CAMERAS, build

from rarefind.labels.entries import Answer, Label
from rarefind.pipeline.store.workspace import Workspace

from common import arguments, measured

ANSWERS = 60_000
REPEATS = 3


def answer_in(folder):
    workspace = Workspace(folder)
    with closing(workspace.database), workspace.database.transaction():
        for number in range(ANSWERS):
            clip, video = divmod(number, CAMERAS)
            said = {"answer": Answer.NO} if clip % 10 else {"answer": Answer.YES, "species": ["Species 1"]}
            label = Label("default", video + 1, 2.0 * clip, 2.0 * clip + 2, "simulated b", given_at_s=number, **said)
            workspace.log.append("review by simulated b", [label], is_live=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which the study is built, and found the next time")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        study = (parser.parse_args().keep or scratch) / str(CAMERAS)
        if not (study / "project").exists():
            build(study)
        answer_in(other := shutil.copytree(study / "project", scratch / "other"))
        start_up_s = statistics.median(measured("--version")[0] for _ in range(5))
        print(f"start-up: {start_up_s:.2f} s")
        for number in range(REPEATS):
            ours = shutil.copytree(study / "project", scratch / f"ours {number}")
            for what in ("merge", "again"):
                seconds, gigabytes = measured("merge", other, "--project", ours)
                print(f"{what}: {seconds:.1f} s, {gigabytes:.2f} GB, {seconds / start_up_s:.0f} start-ups")


if __name__ == "__main__":
    main()
