"""One date such as 14/05/2026 settles the order of day and month for its whole table."""

from datetime import date, datetime

import pytest

from rarefind.clips.deployments import read_deployments
from rarefind.configs.io.errors import RarefindError
from rarefind.pipeline.study.clock_readings import set_clocks_from_table
from rarefind.pipeline.study.flowers import read_flowers

from helpers import FIRST, SOUTH
from made_up import timeline_of


def table(folder, *lines):
    (folder / "table.csv").write_text("\n".join(lines))
    return folder / "table.csv"


@pytest.mark.parametrize(
    ("start", "other"),
    [
        ("03/05/2026", "14/05/2026"),
        ("5/3/2026", "5/14/2026 18:00"),
        ("3.5.2026", "14.5.2026"),
        ("5/3/26", "5/14/26"),
        ("Sun 03-05-2026 00:00", "Thu 14-05-2026"),
    ],
)
def test_deployments(tmp_path, start, other):
    path = table(tmp_path, "deployment,start,end", f"a,{start},", f"b,,{other}")
    assert read_deployments(path, None)[0].start == datetime(2026, 5, 3)


@pytest.mark.parametrize("others", ["04/05/2026,", "2026-05-14,", "14/05/2026,05/15/2026", "14/15/2026,"])
def test_an_order_that_nothing_settles_is_refused(tmp_path, others):
    with pytest.raises(RarefindError, match="row 2: start '03/05/2026' could have the day or the month first"):
        read_deployments(table(tmp_path, "deployment,start,end", "a,03/05/2026,", f"b,{others}"), None)


def test_flowers(tmp_path):
    path = table(tmp_path, "deployment,date,flowers", "camera,03/05/2026,7", "camera,14/05/2026,NA")
    assert read_flowers(path, timeline_of(10)) == {("camera", date(2026, 5, 3)): 7}


@pytest.mark.parametrize(("header", "between"), [("file,start", " "), ("file,date,time", ",")])
def test_clocks(project, tmp_path, header, between):
    path = table(tmp_path, header, f"{FIRST},03/05/2026{between}07:00", f"{SOUTH},14/05/2026{between}07:00")
    with project._open() as workspace:
        set_clocks_from_table(workspace, path)
        workspace.refresh()
        assert workspace.timeline.find_video(FIRST).clock(0) == "2026-05-03T07:00:00"
