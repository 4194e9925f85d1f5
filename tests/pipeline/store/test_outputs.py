import os
import shutil
from functools import partial

import numpy as np
import pytest

from rarefind.clips.media.discovery import fingerprint
from rarefind.configs.io.digests import digest
from rarefind.configs.io.errors import RarefindError
from rarefind.configs.io.files import write_text
from rarefind.pipeline import Project
from rarefind.pipeline.demo import running
from rarefind.pipeline.demo.running import MARKER
from rarefind.pipeline.results.exports import EXPORTS
from rarefind.pipeline.results.simulation import Simulation
from rarefind.pipeline.results.visits import write_own_visits
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.outputs import OutputGate, Reserved
from rarefind.pipeline.store.workspace import Workspace

from helpers import BIRDS, exported, fill, label, rows_of, write_rows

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


@pytest.mark.parametrize("name", EXPORTS)
def test_a_file_is_never_known_by_how_it_begins_and_the_record_outlives_the_cache(finished, tmp_path, name):
    out = tmp_path / "out" / f"{name}{EXPORTS[name].suffix}"
    finished.export(name, out)
    for cached in set((finished.folder / "cache").iterdir()) - set((finished.folder / "cache").glob("*.bin")):
        shutil.rmtree(cached) if cached.is_dir() else cached.unlink()
    finished.export(name, out)
    for path in [path for path in out.parent.rglob("[!.]*") if path.is_file()][:3]:
        original = path.read_bytes()
        path.write_bytes(original + b" ")
        with pytest.raises(RarefindError, match="has been changed"):
            finished.export(name, out)
        assert path.read_bytes() == original + b" "
        path.write_bytes(original)


def test_a_change_of_one_byte_in_a_large_output_is_noticed(tmp_path):
    def write():
        with OutputGate(Reserved(), "table", tmp_path).writing():
            write_text(tmp_path / "large.csv", "0" * 2_000_000)

    write()
    with (tmp_path / "large.csv").open("r+b") as file:
        file.seek(50_000)
        file.write(b"1")
    with pytest.raises(RarefindError, match="has been changed"):
        write()


def test_what_was_typed_in_the_projects_own_outputs_is_kept_each_time(finished):
    for typed in ("first", "second"):
        for path in (finished.round(previews=False).visits, finished.report()):
            path.write_bytes(path.read_bytes() + typed.encode())
    shutil.rmtree(finished.folder / "cache")
    write_own_visits(Snapshot(Workspace(finished.folder)))
    assert sorted(path.read_text("utf-8")[-5:] for path in finished.folder.glob("visits-edited-*")) == [
        "econd",
        "first",
    ]
    assert [path.read_text("utf-8")[-5:] for path in finished.folder.glob("report-edited-*")] == ["first"]


def test_a_copy_under_another_name_is_the_users_and_another_project_may_replace_an_untouched_output(
    finished, scanned, tmp_path
):
    finished.export("visits", tmp_path / "visits.csv")
    with pytest.raises(RarefindError, match="file of your own"):
        finished.export("scores", shutil.copy(tmp_path / "visits.csv", tmp_path / "final.csv"))
    Project(shutil.copytree(scanned, tmp_path / "other")).export("visits", tmp_path / "visits.csv")
    assert rows_of(tmp_path / "visits.csv") == []


def test_a_damaged_record_loses_nothing_and_starts_again(finished):
    path = finished.round(previews=False).visits
    (finished.folder / "outputs.sqlite").write_bytes(b"damaged" * 1000)
    for _ in range(2):
        label(finished, BIRDS[len(rows_of(path)) + 3 :][:1])
        finished.round(previews=False)
    assert len(rows_of(path)) == 3 and len(list(finished.folder.glob("visits-edited-*"))) == 1


def test_a_table_that_format_2_exported_is_still_known(finished, tmp_path):
    (path := tmp_path / "old.csv").write_text("visit,deployment,file\n")
    (finished.folder / "cache" / "outputs").mkdir()
    (finished.folder / "cache" / "outputs" / digest(path.resolve().as_posix())).write_text(fingerprint(path))
    finished.export("visits", path)
    assert len(rows_of(path)) == 1


def test_a_later_export_takes_back_the_files_that_are_no_longer_part_of_it(finished, tmp_path):
    batch = label(finished, BIRDS[-1:]).batch
    finished.export("clips", tmp_path / "clips")
    (tmp_path / "clips" / "mine.mp4").write_text("mine")
    assert len(list((tmp_path / "clips").glob("*.mp4"))) == 3
    finished.undo(batch)
    finished.export("clips", tmp_path / "clips")
    (visit,) = exported(finished, "visits")
    assert {path.stem for path in (tmp_path / "clips").glob("*.mp4")} == {visit["visit"], "mine"}


def test_a_list_replaces_only_a_list_that_came_back_and_keeps_a_copy(finished, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("clip,label,remark\n")
    with pytest.raises(RarefindError, match="file of your own"):
        finished.next(count=2, previews=False, out=mine)
    (path,) = finished.next(count=2, previews=False, out=tmp_path / "list.csv")
    write_rows(path, [row | {"label": "no", "weather": "drizzle"} for row in rows_of(path)])
    finished.import_files(path)
    finished.next(count=2, previews=False, out=path)
    assert [row["label"] for row in rows_of(path)] == ["", ""]
    assert ["drizzle" in kept.read_text("utf-8") for kept in finished.folder.glob("backups/list-*.csv")] == [True]


def test_a_simulation_with_no_project_spares_the_users_file(tmp_path):
    simulation = Simulation({"uniform": [np.array([1, 2])]}, 2, 2, None)
    for _ in range(2):
        simulation.save(tmp_path)
    (tmp_path / "simulation.csv").write_text("selector,precision_at_250\nmine,1\n")
    with pytest.raises(RarefindError, match="file of your own"):
        simulation.save(tmp_path)


def test_a_demo_that_somebody_has_worked_in_is_kept(tmp_path):
    (folder := tmp_path / "demo").mkdir()
    (folder / MARKER).write_text(running._contents_digest(folder))
    (folder / "my answers.csv").write_text("mine")
    running._make_room(folder)
    assert [path.read_text() for path in tmp_path.glob("demo-edited-*/my answers.csv")] == ["mine"]


def test_a_file_is_on_the_disk_before_it_takes_the_place_of_another(tmp_path, monkeypatch):
    (path := tmp_path / "rarefind.toml").write_text("old")
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda handle: flushed.append((os.fstat(handle).st_size, path.read_text())))
    write_text(path, "the new text")
    assert flushed[0] == (len("the new text"), "old")
