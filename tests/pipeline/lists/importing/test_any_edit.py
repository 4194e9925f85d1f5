"""Lists, sheets and the visits table, edited at random as people do. Each edit takes effect or is named."""

import random

import openpyxl
import pytest

from rarefind.pipeline import Project, RarefindError

from helpers import BIRDS, exported, label, labels_of, rows_of, truth

# For each kind of table: what is typed in which column. The columns of the second set are rarefind's own.
TYPED = {
    "list": {"label": "hard", "species": "Amazilia", "count": "7", "note": "windy", "ring": "B7"},
    "sheet": {"species": "Amazilia", "sex": "female", "flowers_probed": "7", "ring": "B7"},
    "visits": {"species": "Amazilia", "sex": "female", "flowers_probed": "7", "ring": "B7", "notes": "windy"},
}
NOT_THEIRS = {
    "list": ["file", "start_s", "end_s", "clock", "score", "reason", "preview", "source", "suggested", "clip", ""],
    "sheet": ["visit", "file", "start_s", "end_s", "clock", "video", "suggested", "disputed", ""],
    "visits": [
        "visit",
        "deployment",
        "file",
        "start_clock",
        "duration_s",
        "clips",
        "best_s",
        "start_edge",
        "zones",
        "",
    ],
}


def handed_out(project, kind):
    if kind == "list":
        rows = rows_of(project.next(count=120, previews=False)[0])
        return [row | {"label": "yes"} for row in rows if truth(row) == "yes"]
    label(project, BIRDS, person="ana")
    return rows_of(project.second_pass(videos=False)) if kind == "sheet" else exported(project, "visits")


def saved_as_people_do(path, rows, rng, may_copy):
    """Sorted, with its columns in another order, some rows twice, a title, and dealt out over tabs."""
    columns = list(dict.fromkeys(column for row in rows for column in row))
    rng.shuffle(columns)
    rows = [*rows, *rng.sample(rows, rng.randrange(3) * may_copy)]
    rng.shuffle(rows)
    book = openpyxl.Workbook()
    tabs = [book.create_sheet() for _ in range(rng.randrange(1, 4))]
    for tab in tabs:
        for cells in [*[["Hummingbirds 2026"], []] * rng.randrange(2), columns]:
            tab.append(cells)
    for row in rows:
        rng.choice(tabs).append([row.get(column, "") for column in columns])
    book.save(path)
    return path


def facts_of(project):
    return labels_of(project), exported(project, "visits")


@pytest.mark.parametrize("kind", TYPED)
def test_each_edit_takes_effect_or_is_named_and_nothing_else_changes(project, tmp_path, kind):
    notices = []
    project = Project(project.folder, on_notice=notices.append)
    rows = handed_out(project, kind)
    rng = random.Random(kind)
    project.import_files(saved_as_people_do(tmp_path / "plain.xlsx", rows, rng, kind == "list"), person="ben")
    assert notices == [] and len(project.log()) == 1
    answers, visits = before = facts_of(project)
    for number, (column, text) in enumerate([*TYPED[kind].items(), *((name, "987") for name in NOT_THEIRS[kind])]):
        row = rng.choice(rows)
        edited = [each | {column: text} if each is row else each for each in rows]
        path = saved_as_people_do(tmp_path / f"{number}.xlsx", edited, rng, kind == "list")
        notices.clear()
        try:
            batch = project.import_files(path, person="ben", order="newer").batch
        except RarefindError as error:
            batch = None
            notices.append(str(error))
        if column in NOT_THEIRS[kind]:
            assert batch is None and "987" in " ".join(notices), column
            continue
        answers_now, visits_now = facts_of(project)
        changed = {
            (visit["file"], name, cell)
            for visit, earlier in zip(visits_now, visits, strict=True)
            for name, cell in visit.items()
            if cell != earlier.get(name, "")
        }
        if column == "label":
            assert answers_now == answers | {(row["file"], float(row["start_s"])): text}
        else:
            assert answers_now == answers and [cell for _, _, cell in changed] == [text], column
        project.undo(batch)
        assert facts_of(project) == before
