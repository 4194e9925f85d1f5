r"""Goes through the demo and the app by the launchers of an unpacked zip, with no internet.

Run it with that zip's own Python, on Windows or under Wine: python\python.exe check_zip.py
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUNDLE = Path(sys.executable).parent.parent
START_APP = f'"{BUNDLE / "Start rarefind.bat"}" --no-browser'
PATIENCE_S = 600


def launch(command: str, folder: Path) -> "subprocess.Popen[str]":
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub"), "RAREFIND_HOME": str(folder)}
    return subprocess.Popen(
        command, shell=True, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
        text=True, errors="replace",
    )  # fmt: skip


def check_demo(folder: Path) -> None:
    said = (demo := launch(f'"{BUNDLE / "rarefind.cmd"}" demo', folder)).communicate()[0]
    assert demo.returncode == 0 and "found 7 of the 7" in said, said
    assert (folder / "rarefind-demo" / "report-figures" / "finds.png").is_file()


def address_of(app: "subprocess.Popen[str]") -> str:
    addresses = (match[0] for line in app.stdout or () if (match := re.search(r"http://127\.0\.0\.1\S+", line)))
    address = next(addresses, "")
    assert address, "the app ended without giving its address"
    return address


def wait_for(condition: Callable[[], Any]) -> Any:
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.5)
    return result


def check_app(folder: Path) -> None:
    """From no project to a saved answer, on one of the demo's videos."""
    (videos := folder / "vídeos 花").mkdir()
    shutil.copy(min((folder / "rarefind-demo" / "synthetic-videos").rglob("*.mp4")), videos)
    address = address_of(app := launch(START_APP, folder))
    base, token = address.split("/?")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def fetch(path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{base}/{path}?{token}", data, {"Content-Type": "application/json"})
        with opener.open(request, timeout=PATIENCE_S) as reply:
            return bytes(reply.read())

    def ask(path: str, body: object = None) -> Any:
        return json.loads(fetch(f"api/{path}", body))

    try:
        assert b"rarefind" in fetch("") and ask("folders")["places"]
        assert address_of(second := launch(START_APP, folder)) == address and second.wait(PATIENCE_S) == 0
        ask("projects/create", {"parent": str(folder), "name": "Colibrí"})
        ask("footage/add", {"folder": str(videos)})
        ask("scan/start", {})
        wait_for(lambda: not ask("app")["scan"]["is_running"])
        assert not (error := ask("app")["scan"]["error"]), error
        row = wait_for(lambda: ask("state")["upcoming"])[0]["row"]
        assert b"ftyp" in fetch(row["preview"])[:12]
        ask("acts", {"acts": [{"clip": row["clip"], "part": "label", "label": "yes"}]})
    finally:
        ask("quit", {})
    assert app.wait(PATIENCE_S) == 0
    facts = json.loads(launch(f'"{BUNDLE / "rarefind.cmd"}" status --json --project Colibrí', folder).communicate()[0])
    assert facts["clips"] == 75 and facts["positives"] >= 1, facts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:  # Windows refuses to delete it if anything was left running
        for check in (check_demo, check_app):
            started = time.monotonic()
            check(Path(name))
            print(f"{check.__name__} passed in {time.monotonic() - started:.0f} s", flush=True)
