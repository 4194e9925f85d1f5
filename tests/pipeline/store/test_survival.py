"""Kills, damage, full disks, second writers, other formats and clusters."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.store import database
from rarefind.pipeline.store.migrations import Migration
from rarefind.pipeline.store.workspace import Workspace

from drawing import bird, painter, write_video
from helpers import BIRDS, COMMAND, FIRST, cli, exported, fill, label, labels_of, wait_until


def start(*arguments):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def pieces(folder):
    try:
        with closing(sqlite3.connect(f"{(folder / 'rarefind.sqlite').as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute("SELECT count(*) FROM pieces").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.fixture(scope="module")
def long_video(tmp_path_factory):
    """Six stretches in one file, and their scores from an undisturbed scan."""
    folder = tmp_path_factory.mktemp("long")
    write_video(folder / "videos" / "a.mp4", 1080, painter([bird(500, 504)], size=(192, 108)))
    (project := Project(folder / "project")).scan(folder / "videos")
    return folder / "videos", exported(project, "scores")


def test_a_killed_scan_resumes_inside_a_long_video_and_leaves_no_workers(fresh, long_video, capsys):
    scan = start("scan", long_video[0], "--project", fresh.folder)
    wait_until(lambda: pieces(fresh.folder))
    workers = psutil.Process(scan.pid).children()
    scan.kill()
    scan.wait()
    wait_until(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers), 20)
    left = 540 - 90 * pieces(fresh.folder)
    assert 0 < left < 540 and "not scanned to the end" in fresh.status()["warnings"][0]
    fresh.scan(long_video[0])
    assert f"Scanning {left} clips" in capsys.readouterr().err
    assert exported(fresh, "scores") == long_video[1]


KILLED_AFTER = """
import os, sys
from rarefind.pipeline.cli import main
from rarefind.pipeline.store.database import Database

run_many, table = Database.run_many, sys.argv.pop(1)

def dying(self, sql, rows):
    run_many(self, sql, rows)
    if f"INTO {table} " in sql:
        os._exit(9)

Database.run_many = dying
main()
"""


@pytest.mark.parametrize("table", ["log", "imported", "list_rows"])
@pytest.mark.slow
def test_a_kill_in_the_middle_of_a_write_leaves_none_of_it(project, tmp_path, table):
    label(project, BIRDS[:1])
    path = fill(project.next(count=10, out=tmp_path / "list.csv", previews=False)[0])
    before, command = project.status(), ["next", "--no-previews"] if table == "list_rows" else ["import", path]
    killed = subprocess.run([sys.executable, "-c", KILLED_AFTER, table, *command, "--project", project.folder])
    assert killed.returncode == 9 and project.status() == before
    assert project.import_files(path).answers.total() == 10 and project.check() == []


@pytest.mark.slow
def test_a_second_writer_is_told_why_not_and_readers_go_on(project, monkeypatch):
    monkeypatch.setattr(database, "WRITER_WAIT_S", 0.1)
    with Workspace(project.folder).database.writing():
        with pytest.raises(RarefindError, match=f"Another rarefind command .*process {os.getpid()}"):
            project.next()
        assert project.status()["clips"] == 120


def test_a_full_disk_is_one_sentence_and_loses_nothing(project):
    resource = pytest.importorskip("resource")
    label(project, BIRDS[:1])
    path = fill(project.next(count=10, previews=False)[0])
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))}
    assert "full" in cli("import", path, "--project", project.folder, expect=1, **full).stderr
    assert project.status()["labelled"] == 2 and project.import_files(path).answers.total() == 10


@pytest.mark.slow
def test_damaged_caches_are_noticed_and_rebuilt(project, archive):
    label(project, BIRDS)
    scores = exported(project, "scores")
    for path in filter(Path.is_file, (project.folder / "cache").rglob("*")):
        with path.open("r+b") as file:
            file.seek(300)
            file.write(b"damage")
    with pytest.raises(RarefindError, match="Run the scan again"):
        project.next()
    assert len(exported(project, "visits")) == 4 and "30 clips are damaged" in project.check()[0]
    project.scan(archive)
    assert exported(project, "scores") == scores and project.check() == []
    shutil.rmtree(project.folder / "cache")
    project.scan(archive)
    assert exported(project, "scores") == scores


@pytest.mark.parametrize("damage", [b"not a database" * 99, b""])
def test_a_damaged_store_says_how_to_restore_and_that_works(project, archive, damage):
    label(project, [(FIRST, 0, 2, "no")])
    project.import_files(fill(project.next(count=10, previews=False)[0]))
    before, (*_, backup) = labels_of(project), sorted((project.folder / "backups").iterdir())
    (project.folder / "rarefind.sqlite").write_bytes(damage)
    assert f"copy {backup}" in cli("check", "--project", project.folder, expect=1).stderr
    shutil.copy(backup, project.folder / "rarefind.sqlite")
    project.run(archive, previews=False)
    assert labels_of(project) == before


def test_migrations_run_in_order_after_a_backup_and_a_newer_format_is_refused(project, monkeypatch):
    label(project, BIRDS)
    current = len(database.MIGRATIONS)
    later = [Migration("CREATE TABLE extra (a)"), Migration("INSERT INTO extra VALUES (1)")]
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, *later])
    assert project.status()["positives"] == 10 and len(list((project.folder / "backups").iterdir())) == 3
    monkeypatch.undo()
    with pytest.raises(RarefindError, match=f"format {current + 2}, and this rarefind reads up to format {current}"):
        project.status()


def test_a_dask_cluster_gives_the_same_scores_though_a_worker_is_killed(fresh, long_video):
    from distributed import Client, LocalCluster

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as local, Client(local) as client:
        victim = psutil.Process(min(client.run(os.getpid).values()))
        scan = start("scan", long_video[0], "--project", fresh.folder, "--cluster", local.scheduler_address)
        wait_until(lambda: pieces(fresh.folder))
        assert pieces(fresh.folder) < 6 and any(client.processing().values())
        victim.kill()
        assert scan.wait(300) == 0
    assert exported(fresh, "scores") == long_video[1] and fresh.status()["problems"] == []
