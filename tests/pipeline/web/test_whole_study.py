"""A study in the app, from no project to the tables, beside the same study done by commands."""

import re
import zipfile
from dataclasses import replace

from playwright.sync_api import expect

from rarefind.labels.formats.lists import ClipId
from rarefind.pipeline.store.workspace import Workspace

from browser import SHOWN, click, go_to, press, running_app, saved_csv, showing
from helpers import BIRDS, FIRST, SOUTH, exported, fill, label, rows_of, write_rows

TABLES = ("visits", "matrix", "rates", "species-rates", "effort")
PLANTS = {"north": "Salvia <b>", "south": "Inga"}


def start_a_project(page, archive):
    page.get_by_label("Name").fill("Ridge")
    page.keyboard.press("Enter")
    click(page, "Add a folder…")
    page.get_by_label("Folder", exact=True).fill(str(archive.parent))
    page.keyboard.press("Enter")
    click(page, "videos")
    expect(page.locator(".folders button")).to_have_text(["north", "south"])
    click(page, "Add this folder")
    expect(page.locator("dialog")).to_have_count(0)  # until then, nothing behind it can be typed in
    page.get_by_label("Species").fill("Colibri\nAmazilia")
    page.get_by_label("Your name").fill("Ana")
    page.get_by_label("time zone").fill("UTC-5")
    click(page, "Save and start the scan")
    click(page, "Pause")
    page.get_by_role("button", name=re.compile("Resume|Start the scan")).click()
    expect(page.get_by_text("The scan is finished")).to_be_visible(timeout=240_000)


def check_the_cameras(page):
    go_to(page, "Cameras")
    page.locator(".tile").first.click()
    for camera, plant in PLANTS.items():
        expect(page.locator("h1")).to_have_text(camera)
        page.get_by_label("Plant", exact=True).fill(plant)
        with page.expect_response(re.compile("cameras/details")):
            page.keyboard.press("Enter")
        if camera == "north":
            click(page, "Next →")
    page.get_by_label("Its true time").fill("2026-05-31 07:30:00")
    click(page, "Set the clock")
    expect(page.locator(".card strong")).to_have_text("2026-05-31 07:30:00")
    page.wait_for_function("document.querySelector('.view img').naturalWidth")
    page.locator(".view").scroll_into_view_if_needed()
    view = page.locator(".view").bounding_box()
    page.mouse.move(view["x"] + 0.2 * view["width"], view["y"] + 0.1 * view["height"])
    page.mouse.down()
    page.mouse.move(view["x"] + 0.9 * view["width"], view["y"] + 0.8 * view["height"])
    page.mouse.up()
    page.get_by_label("Name of the zone").fill("upper")
    click(page, "Keep the box")
    expect(page.locator(".view .zone")).to_have_text("upper")


def label_events(page, count):
    """Returns what was said, as the rows of a list."""
    said = []
    for _ in range(count):
        file, start_s = showing(page)
        length = re.search(r"an event of (\d+) s", page.inner_text("#why"))
        end_s = start_s + int(length[1] if length else 2)
        is_bird = any(file == own and a < end_s and start_s < b for own, a, b, _ in BIRDS)
        key, species = ("n", "") if not is_bird else ("2", "Amazilia") if file == SOUTH else ("1", "Colibri")
        clip = re.search(r"previews/(.+)\.mp4", page.get_attribute("#stage video", "src"))[1]
        page.keyboard.press(key)
        said.append({"clip": clip, "label": "yes" if is_bird else "no", "species": species})
    expect(page.locator("#saved")).to_have_text("Saved")
    return said


def work_as_a_team(page, folder):
    """Two people answer the same three questions and differ on one, which is then settled as no."""
    go_to(page, "Team")
    for name, text in {"People": "Ben, Cy", "Questions in all": "3", "Overlap": "100"}.items():
        page.get_by_label(name).fill(text)
    click(page, "Make the lists")
    returned = []
    for place, person in enumerate(("ben", "cy")):
        expect(page.locator("#job")).to_contain_text("Made 2 lists" if person == "ben" else "ready to send")
        page.get_by_role("button", name="Zip").nth(place).click()
        expect(page.locator("#job")).to_contain_text(f"{person}.zip is ready")
        with zipfile.ZipFile(saved_csv(page, folder / f"{person}.zip", lambda: click(page, "Download"))) as parcel:
            parcel.extractall(folder / person)
        ((listed,), (_,)) = (folder / person).glob("*/list.csv"), (folder / person).glob("*/index.html")
        returned.append(fill(listed, lambda row: "no", folder / f"{person}.csv"))
    first, *rest = rows_of(returned[1])
    write_rows(returned[1], [first | {"label": "hard"}, *rest])
    page.locator(".drop input").set_input_files(returned)
    click(page, "Add 2 files")
    expect(page.locator("tbody")).to_contain_text("ben and cy")
    click(page, "Settle")
    click(page, "Open it")
    press(page, "Enter", "n")
    page.keyboard.press("s")
    expect(page.locator("tbody")).to_contain_text("ben and cy")
    expect(page.get_by_text("People disagree")).to_have_count(0)
    return [{"clip": row["clip"], "label": "no"} for row in [first, *rest]]


def test_a_study_in_the_app_with_a_restart_gives_the_tables_that_commands_give(archive, project, page, tmp_path):
    (home := tmp_path / "home").mkdir()
    with running_app(home) as address:
        page.goto(address)
        start_a_project(page, archive)
        check_the_cameras(page)
        go_to(page, "Label")
        page.wait_for_function(SHOWN)
        page.keyboard.press("Enter")
        said = label_events(page, 9)
    with running_app(home) as again:
        assert again == address
        page.reload()
        said += label_events(page, 9)
        rejected = work_as_a_team(page, tmp_path)
        go_to(page, "Visits")
        page.get_by_label("Species").select_option("Colibri")
        expect(page).to_have_url(re.compile("species=Colibri"))
        page.locator(".tile").first.click()
        page.get_by_label("Behaviour").fill("feeding")
        page.get_by_label("Start, s").fill(new_start := str(float(page.get_by_label("Start, s").input_value()) + 0.5))
        click(page, "Save")
        expect(page.locator("#toast")).to_contain_text("Saved")
        page.reload()
        expect(page.get_by_label("Behaviour")).to_have_value("feeding")
        page.go_back()
        expect(page.get_by_label("Species")).to_have_value("Colibri")
        go_to(page, "Results")
        for name in TABLES:
            page.click(f"[data-export={name}]")
            expect(page.locator("#job")).to_contain_text(re.compile(f"^{name}.csv is ready"))
            saved_csv(page, tmp_path / f"app-{name}.csv", lambda: click(page, "Download"))

    (project.folder / "rarefind.toml").write_text(
        '[clock]\ntime_zone = "UTC-5"\n[species]\ndefault = ["Colibri", "Amazilia"]'
    )
    write_rows(
        project.folder / "deployments.csv", [{"deployment": name, "plant": plant} for name, plant in PLANTS.items()]
    )
    project.set_clock(SOUTH, "2026-05-31 07:30:00")
    project.zone("south", "upper", (20, 10, 90, 80))
    for row in (*said, *rejected):  # a clip's id names its project
        row.update(clip=replace(ClipId.parse(row["clip"]), project=Workspace(project.folder).id), target="default")
    project.import_files(write_rows(tmp_path / "ana.csv", said), person="Ana")
    project.import_files(write_rows(tmp_path / "team.csv", rejected), person="Ben")
    rows = rows_of(sheet := project.second_pass(videos=False, everything=True))
    next(row for row in rows if row["species"] == "Colibri").update(behaviour="feeding", new_start_s=new_start)
    project.import_files(write_rows(sheet, rows), person="Ana")
    for name in TABLES:
        project.export(name, by_commands := tmp_path / f"commands-{name}.csv")
        assert rows_of(tmp_path / f"app-{name}.csv") == rows_of(by_commands), name
    assert {visit["species"] for visit in rows_of(tmp_path / "app-visits.csv")} == {"Colibri", "Amazilia"}


def test_details_that_were_typed_are_saved_on_moving_on_or_else_it_is_said(project, page, tmp_path):
    label(project, [(FIRST, 10, 14, "yes"), (SOUTH, 10, 14, "yes")], person="ana")
    with running_app(tmp_path, "--project", project.folder) as address:
        page.goto(address)
        go_to(page, "Cameras")
        page.locator(".tile").first.click()
        page.get_by_label("Plant", exact=True).fill("Inga")
        with page.expect_response(re.compile("cameras/details")):
            click(page, "Next →")
        expect(page.locator("h1")).to_have_text("south")
        page.get_by_label("Latitude").fill("north of here")
        go_to(page, "Visits")
        expect(page.locator("#toast")).to_contain_text("What you had typed was not saved")
        page.locator(".tile").first.click()
        page.get_by_label("Behaviour").fill("feeding")
        page.go_back()
        expect(page.locator("#toast")).to_contain_text("Saved")
        go_to(page, "Team")
        expect(page.get_by_text(f"visit in {FIRST} at 0:00:")).to_be_visible()
    visits = exported(project, "visits")
    assert [(visit["plant"], visit["behaviour"]) for visit in visits] == [("Inga", "feeding"), ("", "")]
