import shutil

import pytest

from helpers import BIRDS, FIRST, LATER, exported, fill, label


def told(project):
    return [exported(project, name) for name in ("labels", "effort")], project.status()["open_lists"]


@pytest.mark.parametrize("backup", [0, -1, None])
def test_everything_that_was_said_comes_back_from_any_backup_or_none(project, archive, backup):
    project.import_files(fill(project.next(count=3, previews=False)[0]))
    label(project, BIRDS)
    project.set_clock(LATER, "2026-05-31 09:00:00")
    project.exclude(FIRST, "setting up", start="0", end="4")
    project.next(count=2, previews=False)
    before = told(project)
    (project.folder / "rarefind.sqlite").unlink()
    if backup is None:
        shutil.rmtree(project.folder / "backups")
    else:
        shutil.copy(sorted((project.folder / "backups").iterdir())[backup], project.folder / "rarefind.sqlite")
    assert project.run(archive, previews=False).imported.batch is None
    assert told(project) == before and project.check() == []


def test_a_line_that_a_kill_cut_off_never_happened(project):
    label(project, BIRDS[:1])
    with (project.folder / "journal.jsonl").open("ab") as journal:
        journal.write(b'[{"table":"log","colu')
    label(project, BIRDS[1:2])
    shutil.copy(min((project.folder / "backups").iterdir()), project.folder / "rarefind.sqlite")
    assert project.status()["positives"] == 3


@pytest.mark.parametrize(
    "harm", [lambda data: b"", lambda data: data[:-50], lambda data: data.replace(b'"yes"', b'"yez"')]
)
def test_a_harmed_journal_is_written_again_from_the_database(project, harm):
    label(project, BIRDS)
    journal = project.folder / "journal.jsonl"
    journal.write_bytes(harm(journal.read_bytes()))
    assert project.check() == []
    shutil.copy(min((project.folder / "backups").iterdir()), project.folder / "rarefind.sqlite")
    assert project.status()["positives"] == 10


def test_a_journal_in_which_a_line_has_grown_is_read_from_its_start(project):
    label(project, BIRDS)
    journal = project.folder / "journal.jsonl"
    journal.write_bytes(journal.read_bytes().replace(b'"table":"log"', b'"table":   "log"'))
    assert project.status()["positives"] == 10 and project.check() == []
