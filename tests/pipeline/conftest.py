import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from browser import QUIET
from helpers import needs

OFFLINE = {"network.dns.disabled": True}  # or its own services would reach for the network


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


@pytest.fixture
def firefox(tmp_path):
    from selenium import webdriver  # which the tests under Wine do without

    needs(shutil.which("firefox-esr") and shutil.which("geckodriver"), "firefox-esr with geckodriver")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("-headless")
    for name, value in (OFFLINE | {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path)}).items():
        options.set_preference(name, value)
    with webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver"))) as browser:
        yield browser
