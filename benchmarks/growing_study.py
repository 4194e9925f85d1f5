"""What a live answer costs, and the advice after it, in a study of 500 visits and in one of 5,000.

The studies are those of `app_screens.py`: drawn footage and made-up answers, with ten species. Both are served at once
and answered in turn, each time for the clip that the server offers. Every third answer names a species.
"""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack
from pathlib import Path

from app_screens import build

from common import COMMAND, arguments

SIZES = (50, 500)  # in cameras
ANSWERS = 210  # so that the estimate is fitted anew in both, as it is whenever the answers have grown by 1%
SETTLING_S = 0.5  # for what the server does behind the key, so that it is charged to neither


class Served:
    def __init__(self, stack, project, home):
        command = [*COMMAND, "app", "--no-browser", "--project", project]
        app = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"RAREFIND_HOME": home})
        stack.enter_context(app)
        stack.callback(app.kill)
        self._base, self._token = app.stdout.readline().split()[-1].split("/?")
        self.answer_s = []
        self.advice_s = []

    def ask(self, path, body=None):
        data = body and json.dumps(body).encode()
        address = f"{self._base}/api/{path}?{self._token}"
        with urllib.request.urlopen(
            urllib.request.Request(address, data, {"Content-Type": "application/json"})
        ) as reply:
            return json.load(reply)

    def offered(self):
        while not (upcoming := self.ask("state")["upcoming"]):
            time.sleep(0.2)
        return upcoming[0]["row"]["clip"]

    def answer(self, number):
        said = {"label": "no"} if number % 3 else {"label": "yes", "species": f"Species {number % 10}"}
        act = {"clip": self.offered(), "part": "label", **said}
        time.sleep(SETTLING_S)
        started = time.perf_counter()
        self.ask("acts", {"acts": [act]})
        answered = time.perf_counter()
        self.ask("totals")
        self.ask("advice")
        self.answer_s.append(answered - started)
        self.advice_s.append(time.perf_counter() - answered)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--keep", type=Path, help="a folder in which the studies are built, and found the next time")
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        studies = []
        for cameras in SIZES:
            folder = (parser.parse_args().keep or Path(scratch)) / str(cameras)
            if not (folder / "project").exists():
                build(folder, cameras)
            project = shutil.copytree(folder / "project", Path(scratch, f"served {cameras}"))
            studies.append(Served(stack, project, scratch))
            studies[-1].offered()
            studies[-1].ask("advice")
        for number in range(ANSWERS):
            for study in studies:
                study.answer(number)
        for name, (small, large) in {
            "answer": [study.answer_s for study in studies],
            "advice": [study.advice_s for study in studies],
        }.items():
            for measure in (statistics.median, statistics.mean, max):
                small_ms = 1000 * measure(small)
                large_ms = 1000 * measure(large)
                print(
                    f"{name}, {measure.__name__}: {small_ms:.0f} and {large_ms:.0f} ms, {large_ms / small_ms:.1f} times"
                )


if __name__ == "__main__":
    main()
