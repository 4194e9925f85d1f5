"""Events in the pages: one key answers all their clips, and they can be trimmed and split."""

from playwright.sync_api import expect

from browser import SHOWN, opened, press, saved_csv, serving
from helpers import FIRST, LATER, SOUTH, exported, label, labels_of, rows_of, wait_until, write_rows

SEEK = """(share) => {
  const video = document.querySelector('#stage video');
  video.pause();
  video.currentTime = share * video.duration;
}"""


def leave_only(project, *kept):
    """Everything else is no."""
    files = {row["file"] for row in exported(project, "scores")}
    spans = [(file, 0, 60, "no") for file in files - {file for file, *_ in kept}]
    label(project, spans + [span for file, a, b in kept for span in ((file, 0, a, "no"), (file, b, 60, "no"))])


def test_an_event_is_trimmed_or_split_on_the_spot(project, page):
    (project.folder / "rarefind.toml").write_text('[species]\ndefault = ["Colibri", "Amazilia"]')
    leave_only(project, (LATER, 30, 34), (SOUTH, 40, 44))
    (listed,) = project.next(events=True)
    (first, a), (second, b) = ((row["file"], float(row["start_s"])) for row in rows_of(listed))
    opened(page, listed.with_name("index.html").as_uri()).wait_for_function(SHOWN)
    page.evaluate(SEEK, 0.7)
    press(page, "i", "1")
    page.wait_for_function(SHOWN)
    page.evaluate(SEEK, 0.5)
    press(page, "x", "1", "2")
    project.import_files(saved_csv(page, listed.with_name("labels.csv"), lambda: page.keyboard.press("s")))
    labels = labels_of(project)
    assert [labels[first, a], labels[first, a + 2], labels[second, b], labels[second, b + 2]] == ["no"] + ["yes"] * 3
    assert sorted((v["file"] == second, v["species"]) for v in exported(project, "visits")) == [
        (False, "Colibri"), (True, "Amazilia"), (True, "Colibri"),
    ]  # fmt: skip
    assert project.status()["open_lists"] == []


def test_the_live_page_asks_events_and_learns_to_suggest(project, page):
    (project.folder / "rarefind.toml").write_text('[species]\ndefault = ["Colibri"]')
    leave_only(project, (FIRST, 10, 14), (LATER, 30, 34), (SOUTH, 40, 44))
    with serving(project, "--events") as address:
        press(opened(page, address), "1")
        expect(page.locator("#saved")).to_have_text("Saved")
        press(page, "y", "a")
        wait_until(lambda: project.status()["positives"] == 6)
    assert sorted(visit["species"] for visit in exported(project, "visits")) == ["", "Colibri", "Colibri"]


def test_look_alikes_are_confirmed_in_bulk_and_only_then(project, page, tmp_path):
    finds = [(FIRST, 10, 14, "Colibri"), (LATER, 30, 34, ""), (SOUTH, 40, 44, "")]
    rows = [{"file": file, "start_s": a, "end_s": b, "label": "yes", "species": name} for file, a, b, name in finds]
    project.import_files(write_rows(tmp_path / "log.csv", rows))
    project.import_files(sheet := project.second_pass())
    assert [visit["species"] for visit in exported(project, "visits")] == ["Colibri", "", ""]
    page.goto(sheet.with_name("index.html").as_uri())
    page.get_by_role("button", name="Look-alikes").click()
    page.locator("#alikes input").first.uncheck()
    page.get_by_role("button", name="Confirm the 1 ticked").click()
    project.import_files(saved_csv(page, tmp_path / "saved.csv", lambda: page.click("#save")))
    assert sorted(visit["species"] for visit in exported(project, "visits")) == ["", "Colibri", "Colibri"]
