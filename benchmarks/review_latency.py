"""From a key press to the next clip playing, or the next photo showing, in the live page. A key comes every 0.9 s.

With --while-scanning, a scan of that other footage runs in the same project throughout. The answers are true where the
archive has a truth.csv. Otherwise every fifth is a find, with a species if the project has any.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from common import ARCHIVE, COMMAND, QUIET, SCANNED, answerer, arguments

# The floor is the wait for the browser's next frame, which any change on a page has.
WATCH = """() => {
  window.waits = [];
  const shown = () => document.querySelector("#stage video, #stage img");
  const isPlaying = (video) => video.readyState >= 2 && !video.seeking && !video.paused && !video.style.visibility;
  addEventListener("keydown", (event) => {
    const before = shown(), isSteered = document.body.dataset.order !== "changing";
    let floor;
    const look = () => {
      const now = shown(), wait = performance.now() - event.timeStamp;
      floor ??= wait;
      const note = () => waits.push([performance.now() - event.timeStamp, floor, isSteered]);
      if (!now || now === before || (now.tagName === "VIDEO" && !isPlaying(now))) requestAnimationFrame(look);
      else if (now.tagName === "VIDEO") note();
      // A photo is decoded as it is painted, and a frame waits for the one before it.
      else requestAnimationFrame(() => requestAnimationFrame(note));
    };
    requestAnimationFrame(look);
  }, true);
}"""


def key_for(page, number, answer):
    if not answer:
        return "n" if number % 5 else "1" if page.locator("#species button").count() else "y"
    file, time = page.inner_text("#where").split(" at ")
    return answer({"file": file, "start_s": np.dot([int(part) for part in time.split(":")], [3600, 60, 1])})[0]


def measure(scanned, labels, events=False, answer=None, while_scanning=None, screenshot=None, apart_s=0.9):
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        where, scan = ["--project", shutil.copytree(scanned, Path(scratch, "p"))], None
        command = [*COMMAND, "review", "--no-browser", "--events" if events else "--no-events", *where]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if while_scanning:
                    scan = subprocess.Popen([*COMMAND, "scan", while_scanning, *where], stdout=subprocess.DEVNULL)
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                page = browser.new_page(viewport={"width": 1366, "height": 700})
                page.goto(server.stdout.readline().split()[-1])
                page.wait_for_timeout(8000)  # reading the help
                page.keyboard.press("Enter")
                page.evaluate(WATCH)
                for number in range(labels):
                    page.wait_for_function(
                        f"waits.length == {number} && document.querySelector('#stage[aria-busy=false]')"
                    )
                    page.keyboard.press(key_for(page, number, answer))
                    page.wait_for_timeout(1000 * apart_s)
                waits, floors, steered = np.array(page.evaluate("waits"), float).T
                if screenshot:
                    page.screenshot(path=screenshot)
                assert not scan or scan.poll() is None, "the scan ended too soon: give it more footage"
            finally:
                if scan:
                    scan.kill()
                server.kill()
    figures = [
        f"{words} {wait_ms:.0f} ms ({wait_ms / np.percentile(floors, at):.1f} times the floor)"
        for words, at in (("median", 50), ("95th percentile", 95))
        for wait_ms in [np.percentile(waits, at)]
    ]
    return f"{', '.join(figures)}; at {steered.mean():.0%} of keys, the order had followed all earlier answers"


def main():
    parser = arguments(__doc__, archive=ARCHIVE, scanned=SCANNED)
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--screenshot", type=Path)
    parser.add_argument("--while-scanning", type=Path, metavar="VIDEOS", help="enough to last, under other file names")
    parser.add_argument("--events", action="store_true")
    args = parser.parse_args()
    answer = answerer(args.archive) if (args.archive / "truth.csv").exists() else None
    print(measure(args.scanned, args.labels, args.events, answer, args.while_scanning, args.screenshot))


if __name__ == "__main__":
    main()
