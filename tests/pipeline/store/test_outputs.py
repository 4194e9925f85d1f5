from functools import partial

import pytest

from rarefind.configs.io.errors import RarefindError
from rarefind.pipeline.results.exports import EXPORTS

from helpers import BIRDS, fill, label, rows_of

STUDY = """[clock]
time_zone = "UTC-5"
[study]
title = "Test"
contributors = ["Field lab"]
sampling_design = "targeted"
scientific_names = { default = "Trochilidae" }
media_public = "no"
"""
CAMERAS = "deployment,latitude,longitude\nnorth,0,-78\nsouth,0,-78\n"


@pytest.fixture
def finished(project):
    (project.folder / "rarefind.toml").write_text(STUDY)
    (project.folder / "deployments.csv").write_text(CAMERAS)
    label(project, BIRDS[:1])
    return project


def test_no_output_goes_into_the_archive(finished, archive):
    before = sorted(archive.rglob("*"))
    attempts = [partial(finished.export, name, archive / "north" / "out") for name in EXPORTS]
    attempts += [partial(finished.report, archive / "r.html"), partial(finished.next, out=archive / "list.csv")]
    for attempt in attempts:
        with pytest.raises(RarefindError, match="is in the archive"):
            attempt()
    assert sorted(archive.rglob("*")) == before


def test_no_output_replaces_a_file_that_the_user_wrote(finished, tmp_path):
    (tmp_path / "mine.csv").write_text("plant height\n12\n")
    mine = [*tmp_path.glob("log-*.csv"), tmp_path / "mine.csv", fill(finished.next(count=1, previews=False)[0])]
    mine += [finished.folder / name for name in ("deployments.csv", "journal.jsonl", "rarefind.toml")]
    before = [path.read_bytes() for path in mine]
    for name, path in [*(("visits", path) for path in mine), ("camtrap-dp", finished.folder)]:
        with pytest.raises(RarefindError, match="was not written"):
            finished.export(name, path)
    assert [path.read_bytes() for path in mine] == before and not (finished.folder / "media.csv").exists()


def test_an_output_is_written_again_until_somebody_types_in_it(finished, tmp_path):
    for name in ("scores", "labels", "visits"):
        finished.export(name, tmp_path / "out.csv")
    for path in (tmp_path / "out.csv", finished.round(previews=False).visits):
        path.write_text(path.read_text("utf-8") + "my own row", "utf-8")
    with pytest.raises(RarefindError, match="has been changed"):
        finished.export("visits", tmp_path / "out.csv")
    assert len(rows_of(finished.round(previews=False).visits)) == 1
    assert [path.read_text("utf-8")[-10:] for path in finished.folder.glob("visits-edited-*")] == ["my own row"]
