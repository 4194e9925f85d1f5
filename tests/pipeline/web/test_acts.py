"""The pages lose nothing, and record each act as what it was."""

import shutil

import pytest
from playwright.sync_api import expect

from rarefind.labels.entries import Answer
from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.state.privacy import privacy_of
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from browser import PLAYING, SHOWN, click, opened, press, saved_csv, serving, showing
from helpers import FIRST, LATER, exported, label, labels_of, places, wait_until


def snapshot_of(project):
    return Snapshot(Workspace(project.folder))


def test_save_import_edit_save_import_and_run_with_two_tabs(project, page):
    (listed,) = project.next(count=4)
    first = opened(page, listed.with_name("index.html").as_uri())
    press(first, "n", "p", "n")
    older = saved_csv(first, listed.with_name("labels.csv"), lambda: first.keyboard.press("s"))
    project.import_files(older)
    second = opened(page.context.new_page(), first.url)
    second.click("#who")
    second.fill("#name", "Ana")
    second.keyboard.press("Enter")
    press(second, "h", "ArrowLeft", "ArrowLeft", "p", "y", "t")
    second.keyboard.type("half a no")
    second.reload()
    newer = saved_csv(first, listed.with_name("labels (1).csv"), lambda: first.keyboard.press("s"))
    project.import_files(newer, older)
    assert project.round(previews=False).imported.batch is None
    assert [labels_of(project).get(place) for place in places(listed)] == ["no", "yes", "hard", None]
    snapshot = snapshot_of(project)
    assert {entry.person for entry in snapshot.labels.entries} == {"ana"} and not privacy_of(snapshot).people.any()
    assert [note.note for notes in snapshot.labels.notes.values() for note in notes] == ["half a no"]


def test_no_double_press_or_click_answers_a_clip_unseen(project, page):
    opened(page, project.next(count=16)[0].with_name("index.html").as_uri()).wait_for_function(SHOWN)
    page.dblclick(".answers [data-answer=no]", delay=150)
    page.wait_for_function(SHOWN)
    twice = "(key) => [1, 2].forEach(() => dispatchEvent(new KeyboardEvent('keydown', { key })))"
    page.evaluate(twice, "n")
    press(page, "g")
    expect(page.locator("#tiles [aria-busy=false]")).to_have_count(12)
    page.evaluate(twice, "r")
    expect(page.locator("#tiles [aria-busy=false]")).to_have_count(2)
    expect(page.locator("#count")).to_have_text("14 of 16 labelled")
    assert page.locator("#save").bounding_box()["x"] + page.locator("#save").bounding_box()["width"] <= 1280


def test_what_is_said_while_the_server_is_down_is_saved_when_it_is_back(project, page, tmp_path):
    with serving(project) as address:
        first = showing(opened(page, address))
        press(page, "n")
        second = showing(page)
        expect(page.locator("#saved")).to_have_text("Saved")
    press(page, "p", "y")
    expect(page.locator("#alert")).to_contain_text("Not saved yet: 2 changes")
    twin = Project(shutil.copytree(project.folder, tmp_path / "twin"))
    twin.import_files(saved_csv(page, tmp_path / "unsaved.csv", page.locator("#save").click))
    with serving(project) as again:
        expect(page.locator("#saved")).to_have_text("Saved")
        press(page, "t")
        page.keyboard.type("wet le")
        page.reload()
        ((note,),) = wait_until(lambda: snapshot_of(project).labels.notes).values()
        assert note.note == "wet le"
    assert again == address and labels_of(project) == labels_of(twin) == {first: "no", second: "yes"}
    assert (
        privacy_of(snapshot_of(project)).people.sum() == 1
        and project.import_files(tmp_path / "unsaved.csv").batch is None
    )


def test_notes_flags_boxes_and_a_final_say_are_separate_acts_also_in_two_tabs(project, page):
    label(project, [(FIRST, 10, 12, "yes")], person="ben")
    label(project, [(FIRST, 10, 14, "hard")], person="cy")

    def state():
        expect(page.locator("#saved")).to_have_text("Saved")
        snapshot = snapshot_of(project)
        labels = snapshot.labels
        return (
            Answer(labels.answers[5]).word,
            len(labels.notes),
            int(privacy_of(snapshot).people.sum()),
            list(labels.boxes),
        )

    def look_again(tab):
        tab.locator("#timelines rect.no").first.dispatch_event("click")
        expect(tab.locator("#others")).to_contain_text("ben: yes")

    with serving(project) as address:
        look_again(opened(page, address))
        press(page, "p", "t")
        page.keyboard.type("dark")
        page.keyboard.press("Enter")
        page.evaluate("const video = document.querySelector('#stage video'); video.pause(); video.currentTime = 0.2")
        press(page, "b")
        page.mouse.move(300, 200), page.mouse.down(), page.mouse.move(400, 300), page.mouse.up()
        expect(page.locator("#kept-box")).to_be_visible()
        assert state() == ("unsure", 1, 1, [5])
        press(page, "z")
        assert state() == ("unsure", 1, 1, [])
        press(page, "n", "z")
        assert state() == ("unsure", 1, 1, [])
        look_again(other := opened(page.context.new_page(), address))
        press(other, "p")
        expect(page.locator("#person")).not_to_be_checked()
        press(page, "f", "y")
        assert state() == ("yes", 1, 0, [])
        press(page, "z")
        assert state() == ("unsure", 1, 0, [])


def test_a_species_is_one_key_and_can_be_added_while_labelling(project, page, tmp_path):
    (project.folder / "rarefind.toml").write_text('[species]\ndefault = ["Colibri coruscans"]\nbees = ["Apis"]')
    opened(page, project.next(count=4)[0].with_name("index.html").as_uri())
    press(page, "Shift+Digit1", "2", "0")
    page.keyboard.type("Colibri corsucans\n")
    expect(page.locator("#species button")).to_have_count(3)
    with pytest.raises(RarefindError, match="slip for 'Colibri coruscans'"):
        project.import_files(saved_csv(page, tmp_path / "slip.csv", lambda: page.keyboard.press("s")))
    press(page, "z", "0")
    page.fill("#new-name", "Thalurania")
    page.keyboard.press("Enter")
    press(page, "3")
    project.import_files(saved_csv(page, tmp_path / "back.csv", lambda: page.keyboard.press("s")))
    assert [(row["label"], row["species"]) for row in exported(project, "labels")] == [
        ("hard", "Colibri coruscans"), ("no", "Apis"), ("yes", "Thalurania"), ("yes", "Thalurania"),
    ]  # fmt: skip


def test_the_second_pass_page_splits_twice_keeps_its_place_and_refuses_an_end_before_the_start(project, page, tmp_path):
    label(project, [(FIRST, 10, 18, "yes"), (LATER, 30, 34, "yes")])
    page.goto(project.second_pass().with_name("index.html").as_uri())
    page.wait_for_function(PLAYING)
    for species, time_s in (("Colibri", 6), ("Thalurania", 9)):
        page.get_by_label("species").fill(species)
        page.evaluate(f"const video = document.querySelector('video'); video.pause(); video.currentTime = {time_s}")
        expect(page.locator("#seconds")).to_have_text(f"{time_s + 6}.00 s in the file")
        click(page, "Split at this frame")
    page.reload()
    expect(page.locator("#count")).to_have_text("3 of 4")
    page.get_by_label("End, s").fill("14")
    page.click("#save")
    expect(page.locator("#alert")).to_contain_text("Nothing was saved")
    page.get_by_label("End, s").fill("17")
    page.click("#next")
    click(page, "Not a visit")
    project.import_files(saved_csv(page, tmp_path / "back.csv", page.locator("#save").click))
    assert [(v["start_s"], v["end_s"], v["species"]) for v in exported(project, "visits")] == [
        ("10.0", "12.0", "Colibri"), ("12.0", "15.0", "Thalurania"), ("15.0", "17.0", "Thalurania"),
    ]  # fmt: skip
