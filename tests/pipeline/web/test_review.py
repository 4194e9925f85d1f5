import shutil

import httpx
import pytest
from playwright.sync_api import expect

from rarefind.labels.entries import Answer
from rarefind.pipeline.loop.simulation import Game, play, project_board
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from browser import PLAYING, client_of, press, saved_csv, serving, showing
from drawing import write_video
from helpers import (
    BIRDS,
    FIRST,
    LATER,
    SOUTH,
    exported,
    label,
    labels_of,
    places,
    rows_of,
    truth,
    wait_until,
    write_rows,
)


def test_a_list_is_labelled_by_keyboard_from_a_copy_of_its_folder(project, page, tmp_path):
    (listed,) = project.next(count=18)
    page.goto((shutil.copytree(listed.parent, tmp_path / "usb stick #1") / "index.html").as_uri())
    expect(page.locator("#help")).to_contain_text("small, blurred or half hidden")
    page.keyboard.press("Enter")
    press(page, "y", "n", "z", "h", "p", "t")
    page.keyboard.type("=1+1 <script>window.ran = 1</script>")
    page.keyboard.press("Enter")
    press(page, "u")
    page.reload()  # as if the tab had been closed
    expect(page.locator("#count")).to_have_text("3 of 18 labelled")
    press(page, "g")
    expect(page.locator("#tiles [aria-busy=false]")).to_have_count(12)
    page.locator("#tiles button").nth(1).click()
    page.keyboard.press("r")
    expect(page.locator("#count")).to_have_text("15 of 18 labelled")
    back = saved_csv(page, tmp_path / "back.csv", lambda: page.keyboard.press("s"))
    project.import_files(back)
    assert [labels_of(project).get(place) for place in places(listed)] == [
        *("yes", "hard", "unsure", "no", "yes"), *["no"] * 10, *[None] * 3,
    ]  # fmt: skip
    for row in (rows_of(back)[2], exported(project, "labels")[2]):
        assert (row["note"], row["person_in_picture"]) == ("'=1+1 <script>window.ran = 1</script>", "yes")
    assert page.evaluate("window.ran") is None


def test_a_page_without_its_previews_says_to_unzip_and_rejects_nothing_unseen(project, page, tmp_path):
    (listed,) = project.next(count=2)
    page.goto(shutil.copy(listed.with_name("index.html"), tmp_path / "index.html").as_uri())
    expect(page.locator("#alert")).to_contain_text("inside a zip file")
    for key in ("Enter", "g", "r"):
        page.keyboard.press(key)
    expect(page.locator("#count")).to_have_text("0 of 2 labelled")


def test_a_file_name_is_only_text_on_the_page(fresh, videos, page):
    write_video(videos / "<" / "script><img src=x onerror=window.ran=1>.mp4", 2)
    page.goto(fresh.run(videos).lists[0].with_name("index.html").as_uri())
    expect(page.locator("#where")).to_contain_text("</script><img src=x onerror=window.ran=1>.mp4")
    assert page.evaluate("window.ran") is None


def test_the_second_pass_page_reaches_the_visits_table(project, page, tmp_path):
    label(project, [(FIRST, 10, 18, "yes"), (LATER, 30, 34, "yes")])
    page.goto(project.second_pass().with_name("index.html").as_uri())
    page.wait_for_function(PLAYING)
    page.get_by_label("species").fill("Colibri coruscans")
    page.evaluate("const video = document.querySelector('video'); video.pause(); video.currentTime = 5")
    page.get_by_text("Starts here").click()
    project.import_files(saved_csv(page, tmp_path / "back.csv", page.get_by_text("Save CSV").click))
    assert [(v["start_s"], v["species"]) for v in exported(project, "visits")] == [
        ("11.0", "Colibri coruscans"),
        ("30.0", ""),
    ]


def test_live_labels_steer_the_queue_and_survive_killing_the_server(project, page):
    said = {}
    with serving(project) as address:
        page.goto(address)
        page.keyboard.press("Enter")
        for _ in range(20):
            place = showing(page)
            said[place] = truth({"file": place[0], "start_s": place[1]})
            page.keyboard.press(said[previous := place][0])
        press(page, "z")
        assert showing(page) == previous
        del said[previous]
        expect(page.locator("#saved")).to_have_text("Saved")
        expect(page.locator("#curve")).to_contain_text("19 labels")
        page.locator("#timelines rect.yes").first.click()
        expect(page.locator(".answers .chosen")).to_be_visible()
        corrected = showing(page)
        page.keyboard.press("b")
        page.mouse.move(300, 200)
        page.mouse.down()
        page.mouse.move(400, 300)
        page.mouse.up()
        press(page, "u")
        said[corrected] = "unsure"
        expect(page.locator("#saved")).to_have_text("Saved")
    assert labels_of(project) == said and sum(answer == "yes" for answer in said.values()) >= 3
    log = exported(project, "labels")
    assert {row["person"] for row in log} == {"ana"} and "near a find" in {row["reason"] for row in log}
    assert [row["file"] for row in log if row["kind"] == "box"] == [corrected[0]]
    press(page, "n")
    expect(page.locator("#alert")).to_contain_text("Not saved yet")


def test_a_hits_neighbours_come_next_and_strangers_get_nothing(project):
    with serving(project) as address, httpx.Client(trust_env=False, timeout=60) as client:
        base, token = address.split("/?")
        assert base.startswith("http://127.0.0.1:")

        def upcoming(count):
            state = f"{base}/api/state?{token}&at_least={count}"
            return wait_until(lambda: (items := client.get(state).json()["upcoming"])[count - 1 :] and items)

        hit = upcoming(16)[5]["row"]
        body = {"acts": [{"clip": hit["clip"], "part": "label", "label": "hard"}]}
        for query, headers in [
            ("", {}),
            ("token=guess", {}),
            (token, {"Host": "example.test"}),
            (token, {"Origin": "null"}),
        ]:
            assert client.post(f"{base}/api/acts?{query}", json=body, headers=headers).status_code == 403
            assert client.get(f"{base}/{hit['preview']}?{query}", headers=headers).status_code == 403
        for path in ("previews/..%2F..%2Frarefind.sqlite", "previews/%2E%2E.mp4", "rarefind.toml", "docs"):
            assert client.get(f"{base}/{path}?{token}").status_code == 404
        assert client.post(f"{base}/api/acts?{token}", content=bytes(300_000)).status_code == 413
        assert project.status()["labelled"] == 0
        assert b"ftyp" in client.get(f"{base}/{hit['preview']}?{token}").content[:12]
        assert client.post(f"{base}/api/acts?{token}", json=body).status_code == 200
        following = upcoming(16)[0]["row"]
        assert abs(following["start_s"] - hit["start_s"]) in (2, 58)


@pytest.mark.parametrize("selector", ["auto", "ezmode"])
def test_the_live_page_asks_what_a_simulation_asks(project, page, tmp_path, selector):
    (project.folder / "rarefind.toml").write_text(f'[lists]\ncount = 8\nradius = 2\nselector = "{selector}"')
    write_rows(tmp_path / "t.csv", [dict(zip(("file", "start_s", "end_s", "label"), b, strict=True)) for b in BIRDS])
    snapshot = Snapshot(Workspace(project.folder))
    questions = play(project_board(snapshot, tmp_path / "t.csv"), selector, Game([], count=8, budget=22), seed=0)
    order = [clips[0] for clips in questions]
    simulated, asked = [(video.file, span[0]) for video, span in map(snapshot.timeline.locate, order)], []
    with serving(project) as address:
        page.goto(address)
        page.keyboard.press("Enter")
        for _ in simulated:
            page.wait_for_selector("body[data-order=settled]")  # as it is, unless a person is faster than the computer
            asked.append(showing(page))
            page.keyboard.press(truth({"file": asked[-1][0], "start_s": asked[-1][1]})[0])
    assert asked == simulated and len(asked) > 12


@pytest.mark.slow
def test_the_apps_search_with_events_and_species_asks_what_a_simulation_asks(project, tmp_path):
    (project.folder / "rarefind.toml").write_text("[lists]\ncount = 4")
    names = ["file", "start_s", "end_s", "label", "species"]
    rows = [dict(zip(names, (*bird, "Amazilia" if bird[0] == SOUTH else "Colibri"), strict=True)) for bird in BIRDS]
    snapshot = Snapshot(Workspace(project.folder))
    board = project_board(snapshot, write_rows(tmp_path / "t.csv", rows))
    questions = play(board, "auto", Game([], count=4, budget=30, events=True), seed=0)
    with serving(project, "--events") as address, client_of(address) as client:
        for clips in questions:
            state = wait_until(
                lambda: (now := client.get("/api/state").json())["is_settled"] and now["upcoming"] and now
            )
            clip = state["upcoming"][0]["row"]["clip"]
            assert clip == str(snapshot.clip_id(clips[0], len(clips)))
            species = {name for each in clips for name in board.species.get(each, ())}
            act = {"clip": clip, "part": "label", "label": Answer(board.truth[clips].max()).word}
            client.post("/api/acts", json={"acts": [act | {"species": " + ".join(species)}]})
    assert max(map(len, questions)) > 1 and len({visit["species"] for visit in exported(project, "visits")}) == 2
