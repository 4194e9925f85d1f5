"""A fault is blamed on a file only when it is the file's."""

import errno
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from disturbing import disturb_and_check, draw_and_scan, results_of

from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.runtime import cluster, workers
from rarefind.pipeline.runtime.failures import CRASHED, KILLED, NO_MEMORY, failure_of, failure_of_exit
from rarefind.pipeline.scan.listing import list_folder
from rarefind.pipeline.scan.probing import Opener
from rarefind.pipeline.store.database import Database

from drawing import write_video
from helpers import COMMAND, ROOT, cli

on_posix = pytest.mark.skipif(os.name == "nt", reason="Windows has no such files or streams")


@on_posix
@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_one_plain_scan_makes_up_for_a_drive_a_worker_or_memory_that_was_taken(made_once, tmp_path, seed):
    disturb_and_check(made_once("undisturbed", draw_and_scan), tmp_path.resolve(), seed)


@pytest.mark.slow
def test_a_file_that_could_not_be_opened_at_first_is_background_for_its_neighbours_after_all(
    made_once, tmp_path, monkeypatch
):
    undisturbed = made_once("undisturbed", draw_and_scan)
    probed = Opener._probed

    def losing_two(opener, *given):
        missed = ("north/20260531_000000.mp4", "trail/IMG_2.JPG")
        return ((file, KILLED if file.path in missed else outcome) for file, outcome in probed(opener, *given))

    project = Project(tmp_path / "project")
    with monkeypatch.context() as patch:
        patch.setattr(Opener, "_probed", losing_two)
        assert project.scan(undisturbed / "drive")["videos"] == 2
    project.scan(undisturbed / "drive")
    assert results_of(project) == results_of(Project(shutil.copytree(undisturbed / "project", tmp_path / "other")))


def test_only_a_decoders_own_fault_is_the_files():
    assert failure_of(MemoryError()) == failure_of(OSError(errno.ENOMEM, "")) == NO_MEMORY
    assert failure_of(OSError(errno.EIO, "Input/output error")).is_passing and not failure_of(IndexError()).is_passing
    assert [failure_of_exit(code) for code in (-11, 0xC0000005, -9, 1)] == [CRASHED, CRASHED, KILLED, KILLED]


def test_time_in_which_the_computer_slept_is_no_stall(monkeypatch):
    with workers.LocalPool(1, stall_s=5) as pool:
        assert list(pool.run(abs, [-1])) == [(-1, 1)]
        (worker,) = pool._idle
        assert not worker.has_stalled(5)
        monkeypatch.setattr(workers, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 8 * 3600))
        assert not worker.has_stalled(5)


def test_strict_fails_when_the_drive_goes_and_the_next_scan_reads_the_rest(fresh, videos, tmp_path):
    for number in range(2):
        write_video(videos / "cam" / f"20260531_0{number}0000.mp4", 4)
        if not number:
            fresh.scan(videos)

    def unplug(text):
        if text.startswith("Scanning"):
            videos.rename(tmp_path / "away")

    facts = Project(fresh.folder, on_notice=unplug).scan(videos)
    assert facts["problems"] == [] and "010000.mp4 was not read, because it was out of reach" in facts["left_unread"][0]
    assert "left unread" in cli("run", videos, "--project", fresh.folder, "--strict", "--no-previews", expect=1).stderr
    (tmp_path / "away").rename(videos)
    cli("scan", videos, "--project", fresh.folder, "--strict")
    assert fresh.status()["seconds_read"] == 8


@on_posix
def test_a_link_to_a_drive_that_is_away_and_a_folder_in_an_old_encoding_are_named(tmp_path):
    (tmp_path / "a.mp4").touch()
    (tmp_path / "south").symlink_to(tmp_path / "unplugged")
    os.mkfifo(tmp_path / "a.jpg")
    names = {"south"}
    if sys.platform == "linux":
        (folder := tmp_path / os.fsdecode(b"ca\xf1on")).mkdir()
        (folder / "b.mp4").touch()
        names.add("ca\N{REPLACEMENT CHARACTER}on")
    assert {path.name for path in list_folder(tmp_path).failures} == names


@on_posix
@pytest.mark.parametrize("stream", ["2>&-", "2>/dev/full"])
def test_a_scan_needs_no_standard_error(fresh, videos, stream):
    write_video(videos / "20260531_060000.mp4", 2)
    subprocess.run(
        ["sh", "-c", f'exec "$@" {stream}', "sh", *COMMAND, "scan", videos, "--project", fresh.folder], check=True
    )
    assert fresh.status()["seconds_read"] == 2


def test_a_cluster_with_no_workers_says_so_and_gives_up(capsys):
    from distributed import Client, LocalCluster

    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as empty,
        Client(empty, set_as_default=False) as client,
        pytest.raises(RarefindError, match="no workers for 0:00:01"),
    ):
        list(cluster.DaskPool(client, stall_s=5, patience_s=1).run(abs, [-1]))
    assert "Waiting for one, for 0:00:01 at most" in capsys.readouterr().err


def test_files_that_format_2_blamed_are_tried_once_more(tmp_path):
    folder = shutil.copytree(ROOT / "tests" / "pipeline" / "format_2", tmp_path / "project")
    with closing(sqlite3.connect(folder / "rarefind.sqlite")) as database, database:
        database.execute("INSERT INTO files VALUES (1, 'blamed.mp4', 1, 1, 'abcd', 'is damaged')")
        database.execute("UPDATE pieces SET problem = 'crashed the decoder' WHERE video_id = 2")
    with closing(Database(folder)) as database:
        assert database.run("SELECT fingerprint FROM files WHERE problem IS NOT NULL") == [(None,)]
        assert database.run("SELECT DISTINCT recipe FROM pieces WHERE problem != ''") == [("",)]
