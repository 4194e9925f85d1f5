"""What the live page plays, frame by frame, in both browser engines."""

import json
import shutil

import numpy as np
import pytest

from rarefind.pipeline import Project

from browser import client_of, opened, press, serving
from drawing import counter, write_video
from helpers import exported, rows_of, wait_until, write_rows

RATE = 20
LONG_GROUPS = {"g": "300", "sc_threshold": "0"}
B_FRAMES = LONG_GROUPS | {"preset": "fast", "bf": "3", "b_strategy": "0"}
# Each picture spells its time in twentieths of a second. At the uneven rate, none falls on an edge of the clip.
UNEVEN = [n for n in np.cumsum([0, *np.random.default_rng(0).integers(1, 6, 75)]).tolist() if n not in (120, 160)]
KINDS = {
    "long groups.mp4": {"options": LONG_GROUPS},
    "b-frames.mp4": {"options": B_FRAMES},
    "uneven.mp4": {"options": B_FRAMES, "times": [n / RATE for n in UNEVEN]},
    "stream.ts": {"options": {"g": "50", "sc_threshold": "0"}},
    "uneven mjpeg.mkv": {"codec": "mjpeg", "times": [n / RATE for n in UNEVEN]},
    "hevc.mp4": {"codec": "libx265", "options": {"preset": "ultrafast", "x265-params": "open-gop=0:log-level=none"}},
}
# Notes each frame that is on the screen, and whether it is dimmed as context, through a whole loop.
WATCH = """async () => {
  const canvas = Object.assign(document.createElement("canvas"), { width: 160, height: 96 });
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const frame = () => new Promise(requestAnimationFrame);
  const shown = () => document.querySelector("#stage[aria-busy=false] video");
  const number = () => {
    context.drawImage(shown(), 0, 0, 160, 96);
    const { data } = context.getImageData(0, 90, 160, 1);
    return [...Array(16).keys()].reduce((sum, bit) => sum + (Number(data[(bit * 10 + 5) * 4 + 1] > 150) << bit), 0);
  };
  while (!shown()) await frame();
  const video = shown(), played = new Set();
  const firstS = video.currentTime;
  for (let loops = 0, before = 0; loops < LOOPS || before < firstS; await frame()) {
    loops += video.currentTime < before - 0.5;
    before = video.currentTime;
    if (video.readyState >= 2) played.add(number());
  }
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  async function settled() {
    while (video.seeking) await frame();
    for (let count = 0; count < 6; count++) await frame();
    return [number(), document.querySelector("#context").hidden];
  }
  press(" ");
  const own = [];
  for (const seconds of EDGES) {
    video.currentTime = seconds;
    own.push(await settled());
  }
  return { played: [...played].sort((a, b) => a - b), own };
}"""


def draw_and_scan(folder):
    for seed, (name, how) in enumerate(KINDS.items()):
        paint = counter(RATE)

        def own_picture(seconds, paint=paint, seed=seed):
            picture = paint(seconds)
            picture[:20] = 30 * seed  # or they would be copies of each other
            return picture

        write_video(folder / "videos" / name.partition(".")[0] / name, 11, own_picture, rate=RATE, **how)
    Project(folder / "project").scan(folder / "videos")


@pytest.fixture
def counters(made_once, tmp_path):
    return Project(shutil.copytree(made_once("counters", draw_and_scan) / "project", tmp_path / "project"))


@pytest.fixture(params=["page", "firefox"])
def watch(request):
    """A function that opens an address, and runs a script there."""
    browser = request.getfixturevalue(request.param)

    def in_chromium(address, script):
        browser.goto("about:blank")
        browser.goto(address)
        browser.evaluate("document.querySelector('#help').close()")
        return browser.evaluate(script)

    def in_firefox(address, script):
        browser.get("about:blank")
        browser.get(address)
        browser.execute_script("document.querySelector('#help').close()")
        return browser.execute_async_script(f"({script})().then(arguments[0])")

    return in_chromium if request.param == "page" else in_firefox


def clip_ids(project, start_s):
    (path,) = project.next(count=100, previews=False, out=project.folder.parent / "all.csv")
    project.release(1)
    return {row["file"].partition("/")[2]: row["clip"] for row in rows_of(path) if float(row["start_s"]) == start_s}


def watched(watch, address, clip, loops=1):
    """What is played, and what shows at the clip's first and last moments."""
    with client_of(address) as client:
        item = client.get(f"/api/clips/{clip}").json()
    lead_s = item["lead_s"] or 0
    edges_s = [lead_s + item["from"] + 0.003, lead_s + item["until"] - 0.004]
    script = WATCH.replace("LOOPS", str(loops)).replace("EDGES", json.dumps(edges_s))
    seen = watch(f"{address}#clip={clip}", script)
    return seen, item


@pytest.mark.slow
@pytest.mark.parametrize("context_s", [0, 0.5])
def test_the_first_and_last_frames_played_are_the_clips_own(counters, watch, context_s):
    (counters.folder / "rarefind.toml").write_text(f"[lists]\ncontext_seconds = {context_s}")
    clips = clip_ids(counters, 6)
    is_copied = {}
    with serving(counters) as address:
        for name in KINDS:
            if name == "hevc.mp4":
                continue
            numbers = UNEVEN if "uneven" in name else range(11 * RATE)
            own = [number for number in numbers if 6 * RATE <= number < 8 * RATE]
            seen, item = watched(watch, address, clips[name])
            assert seen["own"] == [[own[0], True], [own[-1], True]], name
            assert (6 - context_s) * RATE <= seen["played"][0] and seen["played"][-1] < (8 + context_s) * RATE, name
            assert (seen["played"][0] < own[0]) == bool(context_s), name
            assert len(set(own) & set(seen["played"])) > len(own) / 4, name
            is_copied[name] = item["lead_s"] is not None
    assert is_copied["long groups.mp4"] and is_copied["stream.ts"] and not is_copied["uneven mjpeg.mkv"]
    assert not context_s or (is_copied["b-frames.mp4"] and is_copied["uneven.mp4"])


@pytest.mark.slow
def test_hevc_is_copied_only_for_a_browser_that_plays_it(counters, watch):
    clip = clip_ids(counters, 6)["hevc.mp4"]
    with serving(counters) as address, client_of(address) as client:
        leads_s = [client.get(f"/api/clips/{clip}", params={"plays": p}).json()["lead_s"] for p in ("h264", "hevc")]
        assert leads_s == [None, 5]
        seen = watch(f"{address}#clip={clip}", WATCH.replace("LOOPS", "1").replace("EDGES", "[]"))
    assert seen["played"][0] >= 5 * RATE and seen["played"][-1] < 9 * RATE and len(seen["played"]) > 10


@pytest.mark.slow
@pytest.mark.parametrize("flagged_s", [0, 4])
def test_a_flagged_person_is_neither_played_nor_sent_as_context_or_lead(counters, watch, tmp_path, flagged_s):
    clip = clip_ids(counters, 6)["long groups.mp4"]
    file = next(row["file"] for row in exported(counters, "scores") if "long groups" in row["file"])
    with serving(counters) as address, client_of(address) as client:
        assert client.get(f"/api/clips/{clip}").json()["lead_s"] == 5
        flag = {"file": file, "start_s": flagged_s, "end_s": flagged_s + 2, "label": "no", "note": "#person"}
        counters.import_files(write_rows(tmp_path / "people.csv", [flag]))
        wait_until(lambda: client.get(f"/api/clips/{clip}").json()["lead_s"] is None)
        seen, _ = watched(watch, address, clip)
    assert seen["own"] == [[120, True], [159, True]]
    assert not set(seen["played"]) & set(range(flagged_s * RATE + 1, (flagged_s + 2) * RATE))  # the card reads as 0


def test_a_copy_that_the_browser_cannot_play_after_all_is_encoded(counters, page):
    clip = clip_ids(counters, 6)["long groups.mp4"]
    page.route("**/previews/*plays=h264*", lambda route: route.fulfill(body=b"no video", content_type="video/mp4"))
    with serving(counters) as address:
        page.goto(f"{address}#clip={clip}")
        page.keyboard.press("Enter")
        seen = page.evaluate(WATCH.replace("LOOPS", "0").replace("EDGES", "[1.003, 2.996]"))
    assert seen["own"] == [[120, True], [159, True]]


def test_a_flag_that_is_set_and_lifted_leaves_the_next_clip_playing(counters, page, tmp_path):
    others = [row for row in exported(counters, "scores") if "long groups" not in row["file"]]
    rows = [{"file": row["file"], "start_s": row["start_s"], "end_s": row["end_s"], "label": "no"} for row in others]
    counters.import_files(write_rows(tmp_path / "no.csv", rows))
    with serving(counters) as address, client_of(address) as client:
        opened(page, address)
        for _ in range(2):
            page.wait_for_selector("body[data-order=settled]")
            press(page, "p")
        page.wait_for_selector("body[data-order=settled]")
        state = client.get("/api/state").json()
        assert state["withdrawn"]
        assert not [item for item in state["upcoming"] if [item["row"]["clip"], item["cut"]] in state["withdrawn"]]
        press(page, "n", "n", "n")
        wait_until(lambda: counters.status()["labelled"] == len(rows) + 3)
