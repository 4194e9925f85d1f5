"""Joining two copies of a project."""

import shutil
from pathlib import Path

import pytest
from histories import FORMAT_2, scan_cards

from rarefind.pipeline import Project, RarefindError

from helpers import FIRST, LATER, SOUTH, cli, exported, fill, label, labels_of, rows_of, write_rows


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def edit_visit(project, person, **cells):
    rows = rows_of(sheet := project.second_pass(videos=False, everything=True))
    project.import_files(write_rows(sheet, [rows[0] | cells, *rows[1:]]), person=person)


def test_all_that_was_said_comes_in_and_goes_again_with_an_undo(project, copy_of):
    label(project, [(FIRST, 10, 14, "yes"), (FIRST, 40, 42, "yes")], person="ana")
    other = copy_of(project)
    (other.folder / "rarefind.toml").write_text('[species]\ndefault = ["Colibri"]')
    label(other, [(LATER, 30, 34, "yes"), (FIRST, 40, 42, "no")], person="ana")
    label(other, [(SOUTH, 0, 2, "yes")], person="ben")
    other.undo()
    edit_visit(other, "ben", species="Colibri", new_end_s="13")
    other.exclude(SOUTH, "rain", start="50", end="60")
    other.set_clock(LATER, "2026-05-31 09:00:00")
    other.next(count=3, previews=False)

    def results(copy):
        return exported(copy, "visits"), exported(copy, "effort"), len(copy.status()["open_lists"])

    before, theirs, their_files = results(project), results(other), files_in(other.folder)
    backups = len(list((project.folder / "backups").iterdir()))
    summary = project.merge(other.folder)
    assert results(project) == theirs != before and files_in(other.folder) == their_files
    assert summary.entries == {"answer": 2, "visit edit": 1, "exclusion": 1, "clock reading": 1}
    assert (summary.undos, summary.lists, summary.species) == (1, 1, ["Colibri"])
    assert len(list((project.folder / "backups").iterdir())) == backups + 1
    assert "Colibri" in (project.folder / "rarefind.toml").read_text()
    assert project.merge(other.folder).batch is None

    project.undo()
    assert results(project) == before and "Colibri" not in (project.folder / "rarefind.toml").read_text()
    project.merge(other.folder)
    (project.folder / "rarefind.sqlite").write_bytes(min((project.folder / "backups").iterdir()).read_bytes())
    assert results(project) == theirs and project.check() == []


def test_a_dry_run_says_what_would_change_and_changes_nothing(project, copy_of):
    label(other := copy_of(project), [(FIRST, 10, 14, "yes")], person="ben")
    stored = [(project.folder / name).read_bytes() for name in ("rarefind.sqlite", "journal.jsonl")]
    said = cli("merge", other.folder, "--dry-run", "--project", project.folder).stdout
    assert "would bring in:\n  1 answer, by ben" in said and "0 before, 1 after" in said
    assert [(project.folder / name).read_bytes() for name in ("rarefind.sqlite", "journal.jsonl")] == stored
    assert "rarefind undo 2" in cli("merge", other.folder, "--project", project.folder).stdout


def test_an_undone_merge_is_not_passed_back_to_the_copy_that_it_came_from(project, copy_of):
    label(other := copy_of(project), [(FIRST, 10, 14, "yes")], person="ben")
    project.merge(other.folder)
    project.undo()
    other.merge(project.folder)
    assert (project.status()["visits"], other.status()["visits"]) == (0, 1)


def test_what_two_people_disagree_on_goes_to_settle(project, copy_of):
    label(project, [(FIRST, 10, 14, "yes")], person="ana")
    other = copy_of(project)
    for copy, person, word, sex, cells in (
        (project, "ana", "yes", "female", {"behaviour": "feeds"}),
        (other, "ben", "no", "male", {"new_end_s": "13"}),
    ):
        edit_visit(copy, person, sex=sex, **cells)
        label(copy, [(LATER, 30, 32, word)], person=person)
    assert "disagree on 1 clip and 1 visit" in str(project.merge(other.folder))
    (visit,) = exported(project, "visits")
    assert (visit["sex"], visit["behaviour"], visit["end_s"]) == ("", "feeds", "13.0")
    clips, sheet = project.settle(previews=False)
    assert "female" in rows_of(sheet)[0]["disputed"]
    project.import_files(fill(clips, lambda _: "no"), write_rows(sheet, [rows_of(sheet)[0] | {"sex": "male"}]))
    other.merge(project.folder)
    for copy in (project, other):
        assert [visit["sex"] for visit in exported(copy, "visits")] == ["male"]
        assert (copy.status()["disputed"], copy.status()["disputed_visits"]) == (0, 0)


def test_tables_and_settings_that_differ_are_named_and_ours_stay(project, copy_of):
    other = copy_of(project)
    for copy, plant, gap_s in ((project, "Inga", 10), (other, "Salvia", 30)):
        (copy.folder / "deployments.csv").write_text(f"deployment,plant\nnorth,{plant}\nsouth,Inga\n")
        (copy.folder / "rarefind.toml").write_text(f"[visits]\ngap_seconds = {gap_s}")
    label(other, [(FIRST, 10, 14, "yes")])
    assert project.merge(other.folder).differences == [
        "The setting visits.gap_seconds is 30.0 there, and 10.0 here.",
        "In deployments.csv, plant of 'north' is 'Salvia' there, and 'Inga' here.",
    ]
    assert exported(project, "visits")[0]["plant"] == "Inga"


def test_two_lists_of_one_number_each_import_into_the_joined_project(project, copy_of, tmp_path):
    other = copy_of(project)
    (ours,) = project.next(count=3, selector="uniform", seed=1, previews=False, people=["ana"])
    (theirs,) = other.next(count=3, selector="uniform", seed=2, previews=False, people=["ben"])
    project.merge(other.folder)
    assert [each["list"] for each in project.status()["open_lists"]] == [1, 2]
    project.import_files(fill(theirs, lambda _: "no", tmp_path / "back.csv"))
    assert [each["list"] for each in project.status()["open_lists"]] == [1]
    other.import_files(tmp_path / "back.csv")  # the same answers reach both copies
    project.merge(other.folder)
    project.import_files(fill(ours, lambda _: "no"))
    assert (project.status()["open_lists"], project.status()["disputed"], len(labels_of(project))) == ([], 0, 6)


@pytest.mark.slow
def test_copies_that_scanned_different_cards_join_with_no_new_scan(made_once, tmp_path):
    cards = made_once("cards", scan_cards)
    ours, theirs = (Project(shutil.copytree(cards / name, tmp_path / name / "project")) for name in "12")
    label(theirs, [("west/20260601_090000.mp4", 10, 14, "yes"), ("west/20260601_090000.mp4", 20, 22, "yes")])
    theirs.exclude("west", "a person", start="2026-06-01 09:00:26", end="2026-06-01 09:00:30")
    assert ours.merge(theirs.folder).media == 1
    assert (ours.status()["videos"], ours.status()["visits"], ours.check()) == (3, 1, [])
    assert all(row["score"] for row in exported(ours, "scores"))
    ours.undo()
    assert (ours.status()["videos"], ours.status()["visits"], ours.status()["warnings"]) == (2, 0, [])
    ours.scan(cards / "card 2")  # the card itself then arrives
    assert (ours.status()["videos"], ours.status()["visits"]) == (3, 0)
    ours.merge(theirs.folder)
    assert (ours.status()["videos"], ours.status()["visits"]) == (3, 1)


@pytest.mark.slow
def test_a_card_that_each_copy_scanned_by_itself_counts_once(made_once, tmp_path):
    cards = made_once("cards", scan_cards)
    ours, theirs = (Project(shutil.copytree(cards / name, tmp_path / name / "project")) for name in "12")
    ours.scan(shutil.copytree(cards / "card 2", tmp_path / "drive"))
    label(theirs, [("west/20260601_090000.mp4", 10, 14, "yes")])
    assert ours.merge(theirs.folder).media == 0
    assert (ours.status()["videos"], ours.status()["visits"]) == (3, 1)


def test_a_copy_that_is_still_in_format_2_is_merged_and_left_as_it_is(tmp_path):
    ours, theirs = (shutil.copytree(FORMAT_2, tmp_path / name / "project") for name in "ab")
    before = files_in(theirs)
    assert Project(ours).merge(theirs).batch is None and files_in(theirs) == before


def test_what_is_no_copy_of_the_project_is_refused_by_its_cause(project, copy_of, tmp_path):
    longer = copy_of(project, "longer")
    (longer.folder / "rarefind.toml").write_text("[clips]\nseconds = 4")
    with longer._open() as workspace:
        workspace.database.set_fact("clip_seconds", "4")
    damaged = copy_of(project, "damaged").folder
    (damaged / "rarefind.sqlite").write_bytes(b"half a copy" * 1000)
    for other, cause in [
        (FORMAT_2, "is another project"),
        (longer.folder, "has clips of 4 s, and this project's are 2 s"),
        (project.folder, "this very project"),
        (tmp_path / "nothing", "is not a rarefind project"),
        (tmp_path / "longer", "Did you mean"),
        (damaged, "cannot be merged"),
    ]:
        with pytest.raises(RarefindError, match=cause):
            project.merge(other)
    assert project.log() == [] and not list((project.folder / "cache").glob("merging-*"))


def parted(project, copy_of, ours, theirs, finds=((FIRST, 10, 20, "yes"),)):
    """Ana and Ben each edit the last visit in their own copy. Gives the visits, which are then the same in both."""
    label(project, finds, person="ana")
    other = copy_of(project)
    for copy, person, cells in ((project, "ana", ours), (other, "ben", theirs)):
        *earlier, last = rows_of(sheet := copy.second_pass(videos=False))
        cells = {name: earlier[0]["visit"] if name == "merge_with" else cell for name, cell in cells.items()}
        copy.import_files(write_rows(sheet, [*earlier, last | cells]), person=person)
    project.merge(other.folder)
    other.merge(project.folder)
    assert exported(project, "visits") == exported(other, "visits")
    return exported(project, "visits")


def test_an_end_in_dispute_is_unset_and_marked_until_that_end_is_set(project, copy_of, capsys):
    (visit,) = parted(project, copy_of, {"new_end_s": "15"}, {"new_end_s": "17"})
    assert (visit["end_s"], visit["end_from"], visit["disputed"]) == ("20.0", "visit log", "end")
    assert "People disagree on 1 visit" in capsys.readouterr().err
    edit_visit(project, "cleo", sex="male")
    assert exported(project, "visits")[0]["disputed"] == "end"
    edit_visit(project, "cleo", new_end_s="17")
    assert [(visit["end_s"], visit["disputed"]) for visit in exported(project, "visits")] == [("17.0", "")]


def test_what_was_said_of_a_visit_follows_it_into_another_copys_merge(project, copy_of):
    finds = (FIRST, 10, 14, "yes"), (FIRST, 40, 46, "yes")
    (visit,) = parted(project, copy_of, {"merge_with": ""}, {"sex": "female", "new_end_s": "45"}, finds)
    assert (visit["start_s"], visit["end_s"], visit["sex"], visit["disputed"]) == ("10.0", "45.0", "female", "")


def test_a_field_of_a_whole_visit_reaches_each_part_of_another_copys_split(project, copy_of):
    visits = parted(project, copy_of, {"split_at_s": "15"}, {"behaviour": "walks"})
    assert [(visit["end_s"], visit["behaviour"]) for visit in visits] == [("15.0", "walks"), ("20.0", "walks")]


@pytest.mark.parametrize(("word", "left"), [("yes", []), ("no", [""])])
def test_a_visit_that_one_struck_out_and_another_edited_is_a_dispute(project, copy_of, word, left):
    (visit,) = parted(project, copy_of, {"not_a_visit": "yes"}, {"behaviour": "climbs"})
    assert visit["disputed"] == "whether it is a visit"
    edit_visit(project, "cleo", not_a_visit=word)
    assert [visit["disputed"] for visit in exported(project, "visits")] == left


def test_a_copys_journal_that_is_given_as_answers_leads_to_merge(project, copy_of):
    with pytest.raises(RarefindError, match="rarefind merge"):
        project.import_files(copy_of(project).folder / "journal.jsonl")
