"""From a key press to the next clip playing in the live page, at one label a second, with true answers.

With --while-scanning, a scan of that other footage runs in the same project throughout.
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
  addEventListener("keydown", (event) => {
    const before = document.querySelector("#stage video");
    let floor;
    const look = () => {
      const video = document.querySelector("#stage video"), wait = performance.now() - event.timeStamp;
      floor ??= wait;
      const isPlaying = video && video.readyState >= 2 && !video.seeking && !video.paused;
      if (isPlaying && video !== before) waits.push([wait, floor]);
      else requestAnimationFrame(look);
    };
    requestAnimationFrame(look);
  }, true);
}"""


def main():
    parser = arguments(__doc__, archive=ARCHIVE, scanned=SCANNED)
    parser.add_argument("--labels", type=int, default=100)
    parser.add_argument("--screenshot", type=Path)
    parser.add_argument("--while-scanning", type=Path, metavar="VIDEOS", help="enough to last, under other file names")
    parser.add_argument("--events", action="store_true")
    args = parser.parse_args()
    answer = answerer(args.archive)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        where, scan = ["--project", shutil.copytree(args.scanned, Path(scratch, "p"))], None
        command = [*COMMAND, "review", "--no-browser", "--events" if args.events else "--no-events", *where]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                if args.while_scanning:
                    scan = subprocess.Popen([*COMMAND, "scan", args.while_scanning, *where], stdout=subprocess.DEVNULL)
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                page = browser.new_page(viewport={"width": 1366, "height": 700})
                page.goto(server.stdout.readline().split()[-1])
                page.wait_for_timeout(8000)  # reading the help
                page.keyboard.press("Enter")
                page.evaluate(WATCH)
                for number in range(args.labels):
                    page.wait_for_function(
                        f"waits.length == {number} && document.querySelector('#stage[aria-busy=false]')"
                    )
                    file, time = page.inner_text("#where").split(" at ")
                    start_s = np.dot([int(part) for part in time.split(":")], [3600, 60, 1])
                    page.keyboard.press(answer({"file": file, "start_s": start_s})[0])
                    page.wait_for_timeout(900)
                waits, floors = np.array(page.evaluate("waits")).T
                if args.screenshot:
                    page.screenshot(path=args.screenshot)
                print(page.text_content("#curve"))
                assert not scan or scan.poll() is None, "the scan ended too soon: give it more footage"
            finally:
                if scan:
                    scan.kill()
                server.kill()
    high, floor = np.percentile(waits, 95), np.percentile(floors, 95)
    print(f"median {np.median(waits):.0f} ms, 95th percentile {high:.0f} ms ({high / floor:.1f} times the floor)")


if __name__ == "__main__":
    main()
