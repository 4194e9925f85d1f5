import json

import pytest
from playwright.sync_api import expect

from rarefind.pipeline.detectors import learned
from rarefind.pipeline.detectors.default import DefaultDetector

from browser import press, serving
from helpers import BIRDS, cli, exported, fill, label, labels_of


@pytest.mark.slow
def test_the_estimate_starts_with_the_first_find_and_falls_until_run_stops_writing_lists(project, archive):
    first = project.status()["remaining"]
    assert [first[key] for key in ("visits", "low", "high", "advice")] == [None, None, None, "go on"]
    (project.folder / "rarefind.toml").write_text("[lists]\ncount = 20")
    estimates = []
    while lists := project.round(previews=False).lists:
        project.import_files(fill(lists[0]))
        estimates.append(left := project.status()["remaining"])
        assert left["low"] <= 4 - project.status()["visits"] <= left["high"]
    assert estimates[0]["advice"] == "go on" and estimates[0]["visits"] > left["visits"]
    assert left["advice"] == "stop" and project.status()["visits"] == 4 and len(labels_of(project)) < 120
    assert sum(each["visits"] for each in left["deployments"]) == pytest.approx(left["visits"], abs=0.02)
    assert "NA" not in {row["visits"] for row in exported(project, "rates")}
    said = cli("run", archive, "--project", project.folder).stdout
    assert left["text"] in said and "No new list" in said
    assert json.loads(cli("status", "--json", "--project", project.folder).stdout)["remaining"] == left
    assert project.round(count=5, previews=False).lists  # asked for outright


def test_the_status_of_a_large_archive_never_scores_it(project, monkeypatch):
    monkeypatch.setattr(learned, "MOST_CLIPS_TO_RESCORE", 100)
    label(project, BIRDS[:1])
    assert project.status()["remaining"]["visits"] is None
    project.import_files(fill(project.next(count=10, previews=False)[0]))
    monkeypatch.delattr(DefaultDetector, "_rate_all")
    assert project.status()["remaining"]["visits"] > 0


def test_lost_features_give_no_estimate_and_no_advice_to_stop(project):
    label(project, BIRDS)
    project.import_files(fill(project.next(count=100, previews=False)[0]))
    assert project.status()["remaining"]["advice"] == "stop"
    for path in (project.folder / "cache").glob("*.*"):
        path.unlink()
    left = project.status()["remaining"]
    assert (left["visits"], left["advice"]) == (None, "go on") and "rarefind run" in left["next_step"]


def test_the_live_page_gives_the_same_advice_and_follows_the_answers(project, page):
    def shows_the_status():
        remaining = project.status()["remaining"]
        reason = remaining["text"].removeprefix("Go on: ").partition("\nNext:")[0]
        expect(page.locator("#advice summary")).to_contain_text(f"({remaining['low']} to {remaining['high']})")
        expect(page.locator("#advice details p")).to_have_text(reason, ignore_case=True)

    label(project, BIRDS[:1])
    with serving(project) as address:
        page.goto(address)
        page.keyboard.press("Enter")
        shows_the_status()
        press(page, "y")
        expect(page.locator("#saved")).to_have_text("Saved")
        shows_the_status()
