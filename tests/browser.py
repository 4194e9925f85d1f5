"""Driving the pages in Chromium."""

import os
import subprocess
from contextlib import contextmanager

import httpx

from helpers import COMMAND

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


PLAYING = "document.querySelector('#stage video')?.readyState >= 2 && !document.querySelector('#stage video').paused"


SHOWN = "document.querySelector('#stage[aria-busy=false] :is(video, img)') && !document.querySelector('#single').hidden"


def opened(page, address):
    page.goto(address)
    if page.locator("#help").is_visible():
        page.keyboard.press("Enter")
    return page


def press(page, *keys):
    for key in keys:
        # Not by a function, which the policy of a served list's page forbids.
        page.wait_for_selector(
            "body:has(#single:not([hidden])) #stage[aria-busy=false] :is(video, img)", state="attached"
        )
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


@contextmanager
def running_app(home, *options):
    """`home` stands in for the person's home folder."""
    environment = os.environ | {"HOME": str(home), "USERPROFILE": str(home), "RAREFIND_HOME": str(home / ".rarefind")}
    command = [*COMMAND, "app", "--no-browser", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()


def click(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).last.click()


def go_to(page, screen):
    page.locator("#bar").get_by_role("link", name=screen, exact=True).click()


@contextmanager
def client_of(address):
    base, token = address.split("/?token=")
    with httpx.Client(base_url=base, params={"token": token}, trust_env=False, timeout=60) as client:
        yield client
