import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from browser import QUIET
from helpers import needs


@pytest.fixture
def page():
    needs(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        context, errors = browser.new_context(viewport={"width": 1280, "height": 700}), []
        context.on("weberror", lambda event: errors.append(event.error))
        expect.set_options(timeout=30_000)
        yield context.new_page()
        browser.close()
        assert errors == []
