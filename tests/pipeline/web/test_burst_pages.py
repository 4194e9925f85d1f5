"""Bursts in the pages: photos as photos, their marks, the empty ones, a split and a count."""

import pytest
from playwright.sync_api import expect
from trail import SCENE_WIDTH, SIZE, TIME_LAPSE, WITH_ANIMAL, name

from browser import SHOWN, click, go_to, opened, press, saved_csv, serving
from helpers import exported, wait_until, write_rows

CURRENT = "#photos .current span"


@pytest.fixture
def one_burst(trail, tmp_path):
    """Only the first burst is left to label."""
    others = [name(number, "lapse") for number in TIME_LAPSE] + [name(number) for number in (11, 12, 13, 21)]
    trail.import_files(write_rows(tmp_path / "no.csv", [{"file": file, "label": "no"} for file in others]))
    (trail.folder / "rarefind.toml").write_text('[species]\ndefault = ["paca", "agouti"]')
    return trail


def go_to_photo(page, number):
    page.wait_for_function(SHOWN)
    page.locator("#photos button").nth(number - 1).click()
    expect(page.locator(CURRENT)).to_have_text(str(number))


def first_burst(project):
    return [row["label"] for row in exported(project, "scores") if name(1) <= row["file"] <= name(6)]


def visits(project):
    return [
        (visit["file"], visit["end_file"], visit["species"], visit["count"]) for visit in exported(project, "visits")
    ]


def test_the_best_photo_comes_first_and_each_has_its_own_mark(one_burst, page):
    with serving(one_burst, "--events") as address:
        opened(page, address).wait_for_function(SHOWN)
        expect(page.locator("#why")).to_contain_text("a burst of 6 photos")
        assert int(page.locator(CURRENT).inner_text()) in WITH_ANIMAL
        assert page.evaluate("document.querySelector('#stage img').naturalWidth") == SIZE[0]
        go_to_photo(page, 1)
        expect(page.locator("#mark")).to_be_hidden()
        for number in (2, 3, 4):
            page.keyboard.press("ArrowDown")
            expect(page.locator(CURRENT)).to_have_text(str(number))
            expect(page.locator("#where")).to_contain_text(name(number))
            frame, mark = page.locator("#frame").bounding_box(), page.locator("#mark").bounding_box()
            middle = (mark["x"] + mark["width"] / 2 - frame["x"]) / frame["width"]
            assert middle == pytest.approx(WITH_ANIMAL[number][0] / SCENE_WIDTH, abs=0.08)
        page.keyboard.press(" ")
        expect(page.locator(CURRENT)).to_have_text("1")


def label_with_empties_and_a_count(page):
    for number in (1, 5, 6):
        go_to_photo(page, number)
        press(page, "e")
    press(page, "ArrowUp", "ArrowUp", "e", "z")
    page.reload()
    expect(page.locator("#photos .empty span")).to_have_text(["1", "5", "6"])
    press(page, "c", "3", "1")


def test_empty_photos_and_a_count_are_kept_live_and_can_be_corrected_after_a_restart(one_burst, page):
    with serving(one_burst, "--events") as address:
        label_with_empties_and_a_count(opened(page, address))
        wait_until(lambda: first_burst(one_burst) == ["no", "yes", "yes", "yes", "no", "no"])
    assert visits(one_burst) == [(name(2), name(4), "paca", "3")]
    with serving(one_burst, "--events") as address:
        opened(page, address)
        click(page, "Earlier answers")
        page.locator("tr", has_text="6 photos").get_by_role("link").first.click()
        expect(page.locator("#photos .empty")).to_have_count(3)
        expect(page.locator("#animals")).to_have_value("3")
        go_to_photo(page, 5)
        press(page, "e", "c", "0")
        page.keyboard.type("12\n")
        wait_until(lambda: visits(one_burst) == [(name(2), name(5), "paca", "12")])
        press(page, "z", "z")
        wait_until(lambda: visits(one_burst) == [(name(2), name(4), "paca", "3")])
        go_to(page, "Visits")
        expect(page.locator(".tile")).to_have_count(1)


def test_a_list_of_bursts_comes_back_from_its_page_also_after_a_split(one_burst, page, tmp_path):
    (listed,) = one_burst.next(events=True)
    label_with_empties_and_a_count(opened(page, listed.with_name("index.html").as_uri()))
    one_burst.import_files(saved_csv(page, tmp_path / "first.csv", lambda: page.keyboard.press("s")))
    assert visits(one_burst) == [(name(2), name(4), "paca", "3")]
    page.keyboard.press("ArrowLeft")
    go_to_photo(page, 4)
    press(page, "x", "ArrowRight", "c", "1", "2")
    page.reload()
    one_burst.import_files(saved_csv(page, tmp_path / "second.csv", lambda: page.keyboard.press("s")))
    assert first_burst(one_burst) == ["no", "yes", "yes", "yes", "no", "no"]
    assert visits(one_burst) == [(name(2), name(3), "paca", "3"), (name(4), name(4), "agouti", "1")]
    assert one_burst.import_files(tmp_path / "first.csv").batch is None


def test_a_mark_goes_on_the_photo_that_was_chosen_also_if_that_cannot_be_loaded(one_burst, page):
    with serving(one_burst, "--events") as address:
        opened(page, address).wait_for_function(SHOWN)
        page.route("**/photos/*", lambda route: route.abort())
        go_to_photo(page, 6)
        expect(page.locator("#stage")).to_contain_text("is not at hand")
        page.wait_for_timeout(1000)  # the page draws itself anew meanwhile
        page.keyboard.press("e")
        expect(page.locator("#photos .empty span")).to_have_text(["6"])
