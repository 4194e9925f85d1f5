"""Which answer is the newer, and whose it is, when files and journals come from elsewhere."""

import shutil
import time
from datetime import UTC, datetime

import pytest

from rarefind.pipeline import RarefindError

from helpers import FIRST, LATER, exported, fill, label, labels_of, rows_of, write_rows


def said(project):
    return [(row["person"], row["label"], row["state"]) for row in exported(project, "labels") if row["label"]]


@pytest.mark.parametrize("their_answers", [1, 3])
def test_another_copys_journal_overwrites_nothing_and_can_be_merged(project, copy_of, capsys, their_answers):
    other = copy_of(project)
    label(project, [(FIRST, 10, 12, "yes")], person="ana")
    for number in range(their_answers):
        label(other, [(LATER, 2 * number, 2 * number + 2, "no")], person="ben")
    shutil.copy(other.folder / "journal.jsonl", project.folder)
    assert said(project) == [("ana", "yes", "in force")]
    (kept,) = (project.folder / "backups").glob("*.jsonl")
    assert f'rarefind merge "{kept}"' in capsys.readouterr().err
    project.merge(kept)
    assert len(labels_of(project)) == 1 + their_answers and project.check() == []


def test_the_advice_for_a_damaged_journal_brings_the_answers_back(project):
    project.import_files(fill(project.next(count=3, previews=False)[0]))
    (project.folder / "rarefind.sqlite").unlink()
    shutil.rmtree(project.folder / "backups")
    lines = (journal := project.folder / "journal.jsonl").read_text().splitlines(keepends=True)
    journal.write_text("".join("DAMAGED\n" if '"table":"list_rows"' in line else line for line in lines))
    with pytest.raises(RarefindError, match="delete that line"):
        project.status()
    journal.write_text(journal.read_text().replace("DAMAGED\n", ""))
    assert len(labels_of(project)) == 3


def test_another_copys_labels_table_revives_nothing_and_marks_what_was_replaced(project, copy_of, tmp_path):
    other = copy_of(project)
    (listed,) = other.next(count=1, previews=False)
    for word in ("yes", "no"):
        other.import_files(fill(listed, lambda _, word=word: word), person="ben")
    first, second = exported(other, "labels")
    assert (first["state"], second["state"], second["replaces"]) == ("superseded", "in force", first["entry"])
    other.export("labels", table := tmp_path / "from-ben.csv")
    with pytest.raises(RarefindError, match="rarefind merge"):
        project.import_files(table)
    assert project.log() == []


def test_a_log_by_clock_time_moves_with_the_clock_when_it_is_imported_again(project, tmp_path):
    row = {"file": LATER, "start_clock": "2026-05-31 08:00:40", "end_clock": "2026-05-31 08:00:44"}
    project.import_files(log := write_rows(tmp_path / "log.csv", [row]))
    project.set_clock(LATER, "2026-05-31 08:00:30")
    project.import_files(log)
    assert [(visit["start_s"], visit["end_s"]) for visit in exported(project, "visits")] == [("10.0", "14.0")]
    assert project.import_files(log).batch is None
    project.undo()
    assert [visit["start_s"] for visit in exported(project, "visits")] == ["40.0"]


def test_signed_answers_move_to_another_name_only_when_that_is_asked_for(project):
    (listed,) = project.next(count=1, previews=False)
    write_rows(listed, [rows_of(listed)[0] | {"label": "yes", "person": "Ben"}])
    project.import_files(listed)
    with pytest.raises(RarefindError, match=r"in the name of ben, not ana.*--reassign"):
        project.import_files(listed, person="Ana")
    assert said(project) == [("ben", "yes", "in force")]
    project.import_files(listed, person="Ana", reassign=True)
    assert said(project) == [("ana", "yes", "in force")]


@pytest.mark.parametrize("fast_s", [600, 400 * 86400])
def test_a_correction_outranks_an_answer_from_a_fast_clock(project, tmp_path, fast_s):
    (row,) = rows_of(project.next(count=1, previews=False)[0])

    def answer(word, at_s):
        stamp = datetime.fromtimestamp(at_s, UTC).isoformat(timespec="milliseconds")
        return write_rows(tmp_path / f"{word}.csv", [row | {"label": word, "person": "ana", "answered": stamp}])

    project.import_files(fast := answer("yes", time.time() + fast_s))
    project.import_files(answer("no", time.time()))
    project.import_files(fast)
    assert list(labels_of(project).values()) == ["no"]


def test_a_final_say_keeps_the_species_that_nobody_disputed(project, tmp_path):
    for person, word in (("ana", "yes"), ("ben", "hard")):
        row = {"file": FIRST, "start_s": 10, "end_s": 12, "label": word, "species": "Colibri"}
        project.import_files(write_rows(tmp_path / f"{person}.csv", [row]), person=person)
    (listed,) = project.settle(previews=False)
    project.import_files(write_rows(listed, [rows_of(listed)[0] | {"label": "yes", "species": ""}]))
    assert [visit["species"] for visit in exported(project, "visits")] == ["Colibri"]
