"""The other browser engine that users have: it plays the previews, labels and saves."""

from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from browser import SHOWN, serving
from helpers import labels_of, places, wait_until


def press(firefox, *keys):
    for key in keys:
        wait_until(lambda: firefox.execute_script(f"return Boolean({SHOWN})"))
        webdriver.ActionChains(firefox).send_keys(key).perform()


def test_firefox_labels_and_saves_from_a_file_and_live(project, firefox, tmp_path):
    (listed,) = project.next(count=2)
    firefox.get(listed.with_name("index.html").as_uri())
    press(firefox, Keys.ENTER, "y")
    firefox.refresh()
    press(firefox, "n")
    webdriver.ActionChains(firefox).send_keys("s").perform()
    saved = tmp_path / "list-001-labels.csv"
    wait_until(lambda: saved.exists() and saved.stat().st_size)
    project.import_files(saved)
    assert [labels_of(project)[place] for place in places(listed)] == ["yes", "no"]
    with serving(project) as address:
        firefox.get(address)
        press(firefox, Keys.ENTER, "h", "u")
        wait_until(lambda: "4 clips labelled" in firefox.find_element("id", "totals").text)
        firefox.find_element("link text", "Visits").click()
        wait_until(lambda: firefox.find_elements("css selector", ".tile"))
    assert sorted(labels_of(project).values()) == ["hard", "no", "unsure", "yes"]
