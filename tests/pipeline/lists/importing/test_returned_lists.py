"""Who said it, for which list, and when, is never guessed."""

import datetime
import itertools
import os
import shutil
import time

import openpyxl
import pytest

from rarefind.configs.io.errors import RarefindError
from rarefind.pipeline import Project
from rarefind.pipeline.state.privacy import privacy_of
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from helpers import FIRST, LATER, cli, exported, labels_of, places, rows_of, write_rows

FORMAT_1_COLUMNS = [
    "clip",
    "label",
    "note",
    "file",
    "start_s",
    "end_s",
    "clock",
    "score",
    "reason",
    "preview",
    "source",
]


@pytest.fixture
def listed(project):
    return project.next(count=4, previews=False)[0]


def saved(listed, name, *words, person="", minute=None, old=False):
    """A copy of the list with these labels. With `minute` they are stamped, as by the page."""
    rows = [
        row | {"label": word, "person": person}
        for row, word in itertools.zip_longest(rows_of(listed), words, fillvalue="")
    ]
    for place, row in enumerate(rows):
        if minute is not None and row["label"]:
            row["answered"] = f"{row['label']} at 2026-05-31T10:{minute[place]:02}:00.00{place}Z"
    kept = [*FORMAT_1_COLUMNS, "person"] if old else list(rows[0])
    return write_rows(listed.parents[3] / name, [{column: row[column] for column in kept} for row in rows])


def answers(project, listed):
    return [labels_of(project).get(place, "") for place in places(listed)]


def people(project):
    return {row["person"] for row in exported(project, "labels") if row["kind"] == "label"}


def test_run_leaves_each_file_with_the_person_that_it_was_imported_for(project, listed):
    for person, word in (("ana", "no"), ("ben", "yes")):
        project.import_files(saved(listed, f"project/lists/001/{person}.csv", word, "no"), person=person)
    assert project.round(previews=False).imported.batch is None
    assert answers(project, listed)[:2] == ["unsure", "no"] and people(project) == {"ana", "ben"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("together", [True, False])
def test_of_two_stamped_saves_the_later_answer_counts_under_the_name_given_last(project, listed, order, together):
    first = saved(listed, "save.csv", "no", "no", minute=[1, 2])
    files = [first, saved(listed, "save (1).csv", "yes", "no", "hard", person="Ana", minute=[5, 2, 6])][::order]
    for some in [files] if together else [files[:1], files[1:]]:
        project.import_files(*some)
    assert answers(project, listed) == ["yes", "no", "hard", ""] and people(project) == {"ana"}
    assert project.import_files(*files).batch is None


@pytest.mark.parametrize("order", [1, -1])
def test_two_saves_with_no_stamps_are_a_question_and_its_answer_lasts(project, listed, order):
    older, newer = (saved(listed, f"project/lists/001/{n}.csv", word, "no") for n, word in enumerate(["no", "yes"]))
    first, second = [older, newer][::order]
    with pytest.raises(RarefindError, match="nothing shows which came later"):
        project.import_files(first, second)
    project.import_files(first)
    with pytest.raises(RarefindError, match=r"If this file is the newer one.*--newer"):
        project.import_files(second)
    cli("import", second, "--newer" if second == newer else "--older", "--project", project.folder)
    assert project.round(previews=False).imported.batch is None and answers(project, listed)[0] == "yes"


def test_an_earlier_stage_that_arrives_late_is_a_question_too(project, listed):
    project.import_files(saved(listed, "whole.csv", "yes", "no", "no"))
    time.sleep(0.02)
    with pytest.raises(RarefindError, match="nothing shows which came later"):
        project.import_files(saved(listed, "half.csv", "no", "no"))


def test_a_stamped_label_that_is_changed_by_hand_is_a_correction(project, listed):
    project.import_files(path := saved(listed, "save.csv", "no", minute=[1]))
    write_rows(path, [rows_of(path)[0] | {"label": "hard"}])
    assert "was no, and is now hard" in str(project.import_files(path))
    assert project.import_files(saved(listed, "again.csv", "no", minute=[1])).batch is None


def test_a_name_that_comes_only_with_a_second_unstamped_file_is_a_question(project, listed):
    project.import_files(first := saved(listed, "project/lists/001/first.csv", "no", "no", old=True))
    time.sleep(0.02)
    second = saved(listed, "second.csv", "yes", "no", "no", person="ana", old=True)
    with pytest.raises(RarefindError, match="--unnamed NAME"):
        project.import_files(second)
    project.import_files(second, unnamed="Ana")
    assert project.import_files(first).batch is None and project.round(previews=False).imported.batch is None
    assert people(project) == {"ana"} and answers(project, listed)[0] == "yes"
    with pytest.raises(RarefindError, match="Whose are they"):
        project.import_files(saved(listed, "third.csv", "hard"))


@pytest.mark.parametrize("old", [False, True])
def test_a_final_say_by_one_of_the_two_is_not_taken_for_their_own_list(project, old):
    ana, ben = project.next(count=4, people=["ana", "ben"], overlap=1, previews=False)
    project.import_files(saved(ana, "a.csv", "yes", "yes", "no", "no", person="ana"))
    project.import_files(saved(ben, "b.csv", "yes", "no", "no", "no", person="ben"))
    (before,), (final,) = project.agreement(), project.settle(previews=False)
    project.import_files(saved(final, "final.csv", "yes", person="ben", old=old))
    assert (
        answers(project, ana) == ["yes", "yes", "no", "no"]
        and project.agreement() == [before]
        and before["kappa"] == 0.5
    )
    bare = write_rows(project.folder.parent / "bare.csv", [{"clip": rows_of(final)[0]["clip"], "label": "no"}])
    with pytest.raises(RarefindError, match="--list NUMBER"):
        project.import_files(bare, person="cy")


def test_a_list_that_the_project_has_lost_keeps_its_target_or_is_a_question(project, tmp_path):
    other = Project(shutil.copytree(project.folder, tmp_path / "other"), target="bees")
    (lost,) = other.next(count=2, previews=False)
    with pytest.raises(RarefindError, match="Which target"):
        project.import_files(saved(lost, "old.csv", "yes", old=True))
    project.next(count=2, previews=False)  # takes its number
    project.import_files(saved(lost, "new.csv", "yes"))
    assert (project.status()["labelled"], Project(project.folder, target="bees").status()["positives"]) == (0, 1)
    assert "Other targets, which --target shows: bees" in cli("status", "--project", project.folder).stdout


def test_slips_with_files_targets_and_folders_are_named(project, listed, archive):
    (project.folder / "lists" / "rota.csv").write_text("who,when\nana,Monday\n")
    assert (
        project.round(previews=False).lists == [listed]
        and "rota.csv is not one of" in project.status()["list_faults"][0]
    )
    with pytest.raises(RarefindError, match="no target called 'defualt'"):
        Project(project.folder, target="defualt").export("visits", project.folder / "x.csv")
    assert "inside the project" in cli("run", archive, cwd=project.folder / "lists", expect=1).stderr
    with pytest.raises(RarefindError, match="could not be loaded"):
        project.scan(archive, backbone=project.folder / "lists")
    assert project.scan(archive)["clips"] == 120


def test_a_flag_and_a_note_are_acts_of_their_own(project, listed):
    def import_cells(**cells):
        project.import_files(write_rows(listed, [rows_of(listed)[0] | cells]))
        snapshot = Snapshot(Workspace(project.folder))
        notes = [note.note for notes in snapshot.labels.notes.values() for note in notes]
        return int(snapshot.labels.positive.sum()), notes, int(privacy_of(snapshot).people.sum())

    assert import_cells(note="wet lens", person_in_picture="yes") == (0, ["wet lens"], 1)
    assert import_cells(label="yes", note="", person_in_picture="no") == (1, ["wet lens"], 0)
    assert import_cells(note="#person") == (1, ["#person"], 1)
    project.undo()
    assert import_cells(note="") == (1, ["wet lens"], 0)


def test_a_workbook_is_read_as_it_shows_and_utf8_as_it_is(project, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["file", "start_s", "end_s"])
    book.active.append([FIRST, datetime.time(0, 2), datetime.timedelta(seconds=4)])
    book.active["B2"].number_format, book.active["C2"].number_format = "h:mm", "[h]:mm:ss"
    book.save(tmp_path / "log.xlsx")
    (tmp_path / "log.csv").write_text(f"file,start_s,end_s,note\n{LATER},2,4,涪晾惫夫涪晾惫夫涪晾惫夫", "utf-8")
    project.import_files(tmp_path / "log.xlsx", tmp_path / "log.csv")
    assert [(v["start_s"], v["end_s"], v["notes"]) for v in exported(project, "visits")] == [
        ("2.0", "4.0", ""),
        ("2.0", "4.0", "涪晾惫夫" * 3),
    ]


def test_two_logs_that_differ_are_a_question(project, tmp_path):
    logs = [
        write_rows(tmp_path / f"{w}.csv", [{"file": FIRST, "start_s": 2, "end_s": 4, "label": w}])
        for w in ("yes", "no")
    ]
    os.utime(logs[1], (1e9, 1e9))
    project.import_files(logs[0])
    with pytest.raises(RarefindError, match="another log has yes"):
        project.import_files(logs[1])
    project.import_files(logs[1], order="older")
    assert labels_of(project) == {(FIRST, 2): "yes"}


def test_an_undone_answer_that_run_passes_over_still_comes_back_by_hand(project, listed):
    project.import_files(saved(listed, "first.csv", "yes", person="ana", minute=[1]))
    project.undo()
    later = shutil.move(saved(listed, "later.csv", "yes", "no", person="ana", minute=[1, 2]), listed.parent)
    assert project.round(previews=False, count=1).imported.answers == {"no": 1}
    assert project.import_files(later).answers == {"yes": 1}
