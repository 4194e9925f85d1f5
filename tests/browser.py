"""Driving the pages in Chromium."""

import subprocess
from contextlib import contextmanager

from helpers import COMMAND

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


PLAYING = "document.querySelector('#stage video')?.readyState >= 2 && !document.querySelector('#stage video').paused"


SHOWN = "document.querySelector('#stage[aria-busy=false] video') && !document.querySelector('#single').hidden"


def opened(page, address):
    page.goto(address)
    if page.locator("#help").is_visible():
        page.keyboard.press("Enter")
    return page


def press(page, *keys):
    for key in keys:
        page.wait_for_function(SHOWN)
        page.keyboard.press(key)


def saved_csv(page, path, action):
    with page.expect_download() as download:
        action()
    download.value.save_as(path)
    return path


@contextmanager
def serving(project, *options):
    command = [*COMMAND, "review", "--no-browser", "--person", "Ana", "--project", project.folder, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def showing(page):
    page.wait_for_function(SHOWN)
    file, time = page.locator("#where").inner_text().split(" at ")
    return file, float(time[-2:])
