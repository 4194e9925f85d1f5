"""released_api.txt is what surface.py printed at each release. Lines are only ever added to it."""

import runpy
from pathlib import Path

HERE = Path(__file__).parent


def test_nothing_that_was_released_has_gone():
    released = set((HERE / "released_api.txt").read_text("utf-8").splitlines())
    assert len(released) > 200
    assert released - set(runpy.run_path(str(HERE / "surface.py"))["surface"]()) == set()
