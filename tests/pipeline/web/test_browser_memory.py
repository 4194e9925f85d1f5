"""What a list's page keeps in the browser is really kept."""

import threading
import time
from contextlib import contextmanager

import psutil

from rarefind.pipeline.pages import PAGE_FILES

TABS = 10


@contextmanager
def stalling(browser):
    """The browser's main process falls behind its pages, as on a busy computer."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    main = psutil.Process(next(each["id"] for each in processes if each["type"] == "browser"))
    done = threading.Event()

    def stall():
        while not done.wait(0.007):
            main.suspend()
            time.sleep(0.03)
            main.resume()

    thread = threading.Thread(target=stall)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_a_page_that_starts_before_the_browser_is_ready_loses_nothing(page, tmp_path):
    shared = (PAGE_FILES / "shared.js").read_text("utf-8")
    (path := tmp_path / "index.html").write_text(
        '<script type="application/json" id="data">{}</script>'
        f'<script type="module">{shared}\nbrowserMemory("list").set(location.hash, "yes");</script>',
        "utf-8",
    )
    with stalling(page.context.browser):
        for number in range(TABS):
            tab = page.context.new_page()
            tab.goto(f"{path.as_uri()}#{number}")
            tab.wait_for_timeout(100)
            tab.close()
    page.goto(f"{path.as_uri()}#last")
    page.wait_for_function(f"localStorage.length === {TABS + 1}", timeout=10_000)
