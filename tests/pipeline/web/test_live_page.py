"""The live page keeps up: with open lists, the project's totals, skipping, and footage that comes and goes."""

import shutil

from playwright.sync_api import expect

from browser import SHOWN, click, client_of, opened, press, serving, showing
from drawing import write_video
from helpers import FIRST, LATER, SECOND, SOUTH, label, places, rows_of, wait_until


def upcoming(client, count=1):
    def state():
        return client.get("/api/state", params=client.params.set("at_least", count))

    def enough():
        rows = [item["row"] for item in state().json()["upcoming"]]
        return len(rows) >= count and [(row["file"], row["start_s"]) for row in rows]

    return wait_until(enough)


def test_an_open_lists_clips_come_first_unless_it_is_somebodys(project):
    (own,), (bens,) = project.next(count=3, previews=False), project.next(count=3, people=["ben"], previews=False)
    with serving(project) as address, client_of(address) as client:
        asked = upcoming(client, 6)
    assert asked[:3] == places(own) and not set(asked) & set(places(bens))


def test_totals_advice_and_the_visits_table_follow_the_answers_and_every_find_can_be_reached(project, page):
    finds = [(file, s, s + 2, "yes") for file in (FIRST, SECOND, LATER) for s in range(0, 60, 2) if s != 30]
    label(project, [*finds, (SOUTH, 0, 2, "no")], person="ana")
    with serving(project) as address:
        opened(page, address)
        expect(page.locator("#totals")).to_have_text("2 visits found · 88 clips labelled in all")
        expect(page.locator("#advice")).to_contain_text("Go on. Label more.")
        assert page.locator("#timelines rect.no").bounding_box()["width"] >= 4
        click(page, "87 finds")
        click(page, "More →")
        expect(page.locator("tbody tr")).to_have_count(87 - 50)
        click(page, f"{FIRST} at 0:00:04")
        assert showing(page) == (FIRST, 4)
        page.reload()
        assert showing(page) == (FIRST, 4)
        press(page, "n")
        label(project, [(SOUTH, 40, 44, "yes")], person="ben")  # a command, beside the server
        expect(page.locator("#totals")).to_have_text("3 visits found · 90 clips labelled in all")
        wait_until(lambda: (table := project.folder / "visits.csv").exists() and len(rows_of(table)) == 3)
        fresh = page.context.browser.new_page()
        fresh.goto(address)
        fresh.wait_for_function(SHOWN)
        expect(fresh.locator("#help")).to_be_hidden()


def test_skipping_never_stalls_and_every_grid_is_full(project, page):
    with serving(project, "--count", "15") as address:
        opened(page, address)
        seen = set()
        for _ in range(21):
            seen.add(showing(page))
            page.keyboard.press("ArrowRight")
        assert len(seen) == 21
        press(page, "g")
        for rejected in (12, 24):
            expect(page.locator("#tiles [aria-busy=false]")).to_have_count(12)
            page.keyboard.press("r")
            expect(page.locator("#count")).to_have_text(f"{rejected} on this page")


def test_footage_joins_as_a_scan_brings_it_and_a_drive_that_is_back_is_noticed(fresh, videos, tmp_path):
    write_video(videos / "north" / "a.mp4", 4)
    fresh.scan(videos)
    away = shutil.move(videos, tmp_path / "unplugged")
    with serving(fresh) as address, client_of(address) as client:
        assert "Plug in its drive" in wait_until(lambda: client.get("/api/state").json()["problem"])
        shutil.move(away, videos)
        assert sorted(upcoming(client, 2)) == [("north/a.mp4", 0), ("north/a.mp4", 2)]
        assert client.get("/api/state").json()["problem"] == ""
        write_video(videos / "east" / "b.mp4", 4)
        fresh.scan(videos)
        assert sorted(upcoming(client, 4))[:2] == [("east/b.mp4", 0), ("east/b.mp4", 2)]
