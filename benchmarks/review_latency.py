"""From a key press to the next clip playing in the live page, at one label a second, with true answers."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from common import ARCHIVE, COMMAND, SCANNED, answerer, arguments

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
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
    args = parser.parse_args()
    answer = answerer(args.archive)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        command = [*COMMAND, "review", "--no-browser", "--project", shutil.copytree(args.scanned, Path(scratch, "p"))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
                page = browser.new_page(viewport={"width": 1366, "height": 700})
                page.goto(server.stdout.readline().split()[-1])
                page.wait_for_timeout(4000)  # reading the help
                page.keyboard.press("Enter")
                page.evaluate(WATCH)
                for number in range(args.labels):
                    page.wait_for_function(f"waits.length == {number} && document.querySelector('#stage video')")
                    file, time = page.inner_text("#where").split(" at ")
                    start_s = np.dot([int(part) for part in time.split(":")], [3600, 60, 1])
                    page.keyboard.press(answer({"file": file, "start_s": start_s})[0])
                    page.wait_for_timeout(950)
                waits, floors = np.array(page.evaluate("waits")).T
                if args.screenshot:
                    page.screenshot(path=args.screenshot)
                print(page.text_content("#curve"))
            finally:
                server.kill()
    high, floor = np.percentile(waits, 95), np.percentile(floors, 95)
    print(f"median {np.median(waits):.0f} ms, 95th percentile {high:.0f} ms ({high / floor:.1f} times the floor)")


if __name__ == "__main__":
    main()
