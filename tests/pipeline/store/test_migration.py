"""From format 2, whose fixture has a roll of four photos: two at 0 and 1 s, and two at 86,402 and 86,403 s."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from rarefind.configs.io.digests import digest
from rarefind.pipeline import Project
from rarefind.pipeline.detectors.detector import DETECTION
from rarefind.pipeline.store.database import Database

from drawing import write_photo
from helpers import exported, rows_of, write_rows

ROLL = "d0e1672c89ca5046"
PHOTOS = [f"trail/IMG_000{number}.JPG" for number in range(4)]
SAID = "log", "lists", "batches", "list_rows", "imported", "media", "cameras"


def stored_in(folder, *changes):
    """The fixture, with more that format 2 could have stored."""
    shutil.copytree(Path(__file__).parents[1] / "format_2", folder)
    with closing(sqlite3.connect(folder / "rarefind.sqlite")) as database, database:
        for sql in changes:
            database.execute(sql)
    return Project(folder)


def entry(kind, start_s, end_s, answer="", reason="log", fields=None, list_id="NULL", batch=13):
    return f"""INSERT INTO log VALUES (NULL, {batch}, '{kind}', 'default', 1, {start_s}, {end_s}, '{answer}', 'later',
        {list_id}, '{reason}', '{json.dumps(fields) if fields else ""}', 1798284600, 1, 1)"""


def a_list(kind, design):
    return f"""INSERT INTO lists VALUES (6, 'default', '{kind}', '', 'lists/006/list.csv', 'later',
        '2026-12-26T11:28:43+00:00', 0, '{json.dumps(design)}')"""


def tables(folder):
    with closing(Database(folder)) as database:
        return {name: database.run(f"SELECT * FROM {name}") for name in SAID}


def answers(project, person="later"):
    rows = (row for row in exported(project, "labels") if row["kind"] == "label" and row["person"] == person)
    return [(row["file"], row["label"]) for row in rows]


def test_a_photo_keeps_its_answer_features_and_visit_id_with_its_footage_away(tmp_path):
    project = stored_in(tmp_path / "project", entry("label", 1, 1.02, "yes"))
    scores = [row for row in exported(project, "scores") if row["file"] in PHOTOS]
    assert [(row["file"], row["label"]) for row in scores] == list(
        zip(PHOTOS, ["", "unsure", "", "unsure"], strict=True)
    )
    assert all(row["score"] for row in scores) and project.check() == []
    project = stored_in(tmp_path / "other", entry("label", 86402, 86402.02, "yes"))
    assert [visit["visit"] for visit in exported(project, "visits")][-1] == f"v{ROLL[:8]}-86402"


def test_an_answer_for_a_span_of_photos_covers_none_that_is_added_later(tmp_path):
    project = stored_in(tmp_path / "project", entry("label", 0, 86402.5, "no"))
    assert answers(project) == [(file, "no") for file in PHOTOS[:3]]
    write_photo(tmp_path / "videos" / "trail" / "between.JPG", datetime(2026, 6, 2, 5))
    project.scan(tmp_path / "videos")
    (added,) = (row for row in exported(project, "scores") if "between" in row["file"])
    assert added["label"] == ""


def test_a_list_that_names_photos_by_their_roll_still_imports_and_only_once(tmp_path):
    project = stored_in(tmp_path / "project")
    assert project.import_files(project.folder / "lists" / "001-simulated-a" / "list.csv").batch is None
    rows = rows_of(project.folder / "lists" / "001-simulated-a" / "list.csv")
    row = next(row for row in rows if row["file"] == PHOTOS[1])
    assert ROLL in row["clip"]
    project.import_files(write_rows(tmp_path / "back.csv", [row | {"label": "yes", "person": "later"}]))
    assert answers(project) == [(PHOTOS[1], "yes")]


def test_an_audit_of_a_stretch_of_photos_still_imports_with_its_mark(tmp_path):
    design = {"id": "a", "strata": [[1, 1]], "deployments": ["trail"], "batch": 13, "videos": [1], "minutes": 2}
    listed = "INSERT INTO list_rows VALUES (6, 0, 1, 0, 86403020, 'stretch', 0, '')"
    project = stored_in(tmp_path / "project", a_list("audit", design), listed)
    rows = [
        {"clip": f"c8a8a18-{ROLL}-{span}", "label": "yes", "list": 6} for span in ("0-86403020", "86402000-86402020")
    ]
    project.import_files(write_rows(tmp_path / "back.csv", rows))
    audit = project.recall()["audits"][-1]
    assert (audit["sampled"], [hit["file"] for hit in audit["hits"]], audit["hits_unmarked"]) == (1, [PHOTOS[2]], 0)
    assert [row["label"] for row in exported(project, "scores") if row["file"] == PHOTOS[0]] == [""]


def test_a_sheet_still_counts_its_seconds_from_the_start_of_the_roll(tmp_path):
    name, span = f"v{ROLL[:8]}-86402", {"start_s": 86402, "end_s": 86405, "covers": [86402, 86405]}
    visit = {"target": "default", "video_id": 1, "visit": name, "open_start": True, "open_end": True}
    visit |= {"details": {}, **span}
    says = entry("label", 86402, 86402.02, "yes"), entry("verdict", 86403, 86403.02, "yes")
    project = stored_in(tmp_path / "project", *says, a_list("visits", {"visits": [visit]}))
    row = {"visit": name, "new_start_s": "", "new_end_s": "", "split_at_s": "86403", "merge_with": "", "list": 6}
    project.import_files(write_rows(tmp_path / "sheet.csv", [row]))
    visits = [(row["file"], row["duration_s"]) for row in exported(project, "visits") if row["deployment"] == "trail"]
    assert visits == [(PHOTOS[2], "NA"), (PHOTOS[3], "NA")]


def test_a_burst_that_a_table_made_two_visits_is_one(tmp_path):
    def row_for(at_s):
        fields = {"visit": f"v{ROLL[:8]}-{at_s}", "details": {"species": "fox"}, "covers": [at_s, at_s + 0.02]}
        return entry("verdict", at_s, at_s + 0.02, "yes"), entry("visit", at_s, at_s + 0.02, fields=fields)

    project = stored_in(tmp_path / "project", *row_for(0), *row_for(1))
    assert [(row["file"], row["end_file"]) for row in exported(project, "visits") if row["species"] == "fox"] == [
        tuple(PHOTOS[:2])
    ]


def test_a_full_detectors_scores_stay_with_their_photos(tmp_path):
    fact = f"INSERT INTO facts VALUES ('detector {digest('default')}', 'megadetector v1')"
    project = stored_in(tmp_path / "project", fact)
    (folder := project.folder / "cache" / "detections" / "v1").mkdir(parents=True)
    np.savez(folder / "1.npz", detections=np.array([(1, 2, 0.75, 86402, (0, 0, 1, 1))], DETECTION), clip_s=[0.02])
    with (project.folder / "rarefind.toml").open("a") as settings:
        settings.write('\n[detector]\nname = "megadetector"\n')
    assert [row["file"] for row in exported(project, "scores") if row["score"] == "0.75"] == [PHOTOS[2]]


def test_two_copies_that_are_migrated_apart_agree_on_the_uids_of_what_they_share(tmp_path):
    def uids(name, *changes):
        with closing(Database(stored_in(tmp_path / name, *changes).folder)) as database:
            return {uid for table in ("log", "lists", "batches") for (uid,) in database.run(f"SELECT uid FROM {table}")}

    batch = "INSERT INTO batches VALUES (14, '2026-12-26T12:00:00+00:00', 'review', 1798286400)"
    shared = uids("a")
    one, other = (uids(word, batch, entry("label", 0, 1.02, word, batch=14)) for word in ("no", "yes"))
    assert (one & other, len(one - shared), len(shared)) == (shared, 3, 21 + 5 + 13)


@pytest.mark.parametrize("backup", [0, -1])
def test_a_backup_of_either_format_is_brought_up_to_date_from_the_journal(tmp_path, backup):
    project = stored_in(tmp_path / "project")
    project.import_files(write_rows(tmp_path / "log.csv", [{"file": PHOTOS[0], "label": "yes"}]))
    before = tables(project.folder)
    shutil.copy(sorted((project.folder / "backups").iterdir())[backup], project.folder / "rarefind.sqlite")
    assert tables(project.folder) == before


def calls_to_open(folder, killed_at=None):
    """Open the database, and end the process with no clean-up at a given call of any function."""
    count = 0

    def on_call(*_):
        nonlocal count
        if (count := count + 1) == killed_at:
            os._exit(9)

    sys.setprofile(on_call)
    try:
        Database(folder).close()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it kills copies of this process")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_at_any_moment_of_the_migration_loses_nothing(tmp_path):
    wanted = tables(stored_in(tmp_path / "whole").folder)
    calls = calls_to_open(stored_in(tmp_path / "counted").folder)
    for killed_at in np.linspace(1, 0.98 * calls, 60).astype(int).tolist():
        folder = stored_in(tmp_path / str(killed_at)).folder
        if not (child := os.fork()):
            try:
                calls_to_open(folder, killed_at)
            finally:
                os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        assert tables(folder) == wanted
        (folder / "rarefind.sqlite").unlink()
        shutil.rmtree(folder / "backups")
        assert tables(folder) == wanted  # from the journal alone


@pytest.mark.parametrize("harm", [lambda data: b"", lambda data: data.partition(b"\n")[2]])
def test_a_harmed_journal_does_not_stop_the_migration(tmp_path, harm):
    journal = stored_in(tmp_path / "harmed").folder / "journal.jsonl"
    journal.write_bytes(harm(journal.read_bytes()))
    assert tables(journal.parent) == tables(stored_in(tmp_path / "whole").folder)
