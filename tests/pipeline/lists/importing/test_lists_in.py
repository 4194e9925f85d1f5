import sqlite3
from contextlib import closing, suppress

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rarefind.pipeline import Project, RarefindError

from drawing import write_video
from helpers import (
    FIRST,
    LATER,
    SECOND,
    SOUTH,
    cli,
    exported,
    fill,
    label,
    labels_of,
    places,
    rows_of,
    truth,
    write_rows,
)


@pytest.fixture
def filled(project):
    return fill(project.next(count=20, previews=False)[0])


def as_xlsx(path, rows):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the first sheet"])
    sheet = book.create_sheet()
    for cells in [
        ["Round 1"],
        list(rows[0]),
        *([*(row | {"label": {"no": False}.get(row["label"], row["label"])}).values()] for row in rows),
    ]:
        sheet.append(cells)
    book.save(path := path.with_suffix(".xlsx"))
    return path


def retyped(change):
    def save(path, rows):
        path.write_bytes(change(write_rows(path, rows).read_bytes().decode("utf-8-sig")))
        return path

    return save


RESAVINGS = {
    "semicolons": lambda p, rows: write_rows(
        p, [r | {"start_s": r["start_s"].replace(".", ",")} for r in rows], delimiter=";"
    ),
    "reordered": lambda p, rows: write_rows(p, [{"mine": "x", **dict(reversed(r.items()))} for r in reversed(rows)]),
    "other words": lambda p, rows: write_rows(
        p, [r | {"label": {"yes": "TRUE", "no": " N "}.get(r["label"], "Hard")} for r in rows]
    ),
    "times rewritten": lambda p, rows: write_rows(
        p, [r | {"start_s": "01.Feb", "clock": "31/05/26 6:00"} for r in rows]
    ),
    "capitals": retyped(lambda text: text.upper().encode()),
    "title and empty rows": retyped(lambda text: ("Round 1,,\n\n" + text.replace("\r\n", "\n,,,\n")).encode()),
    "unicode text": retyped(lambda text: text.replace(",", "\t").encode("utf-16")),
    "old line ends": retyped(lambda text: text.replace("\r\n", "\r").replace(",", ", ").encode()),
    "xlsx": as_xlsx,
}


@pytest.mark.parametrize("resaving", RESAVINGS)
def test_a_resaved_list_gives_the_same_labels(project, filled, tmp_path, resaving):
    project.import_files(RESAVINGS[resaving](tmp_path / "back.csv", rows_of(filled)))
    assert labels_of(project) == {(row["file"], float(row["start_s"])): row["label"] for row in rows_of(filled)}
    assert project.import_files(filled).batch is None


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda row: {"label": "yse"}, "label 'yse' .* Did you mean 'yes'"),
        (lambda row: {"clip": "cffffff" + row["clip"][7:]}, "another project"),
        (lambda row: {"clip": "1.2E+05"}, "not an id"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_imported(project, filled, tmp_path, change, cause):
    rows = rows_of(filled)
    rows[10] |= change(rows[10])
    with pytest.raises(RarefindError, match=f"bad.csv, row 12: .*{cause}"):
        project.import_files(filled, write_rows(tmp_path / "bad.csv", rows))
    assert project.status()["labelled"] == 0


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_no_edit_of_a_list_gives_a_traceback_or_half_an_import(project, filled, tmp_path, data):
    text = filled.read_text("utf-8-sig")
    place, before = data.draw(st.integers(0, 600)), project.log()
    (tmp_path / "edited.csv").write_text(text[:place] + data.draw(st.text(max_size=5)) + text[place + 2 :], "utf-8")
    with suppress(RarefindError):
        project.import_files(tmp_path / "edited.csv")
        return
    assert project.log() == before


def test_an_old_file_cannot_undo_a_correction_and_an_empty_cell_never_erases(project, archive, filled, tmp_path):
    project.import_files(filled)
    first = rows_of(filled)[0]
    summary = project.import_files(write_rows(tmp_path / "fix.csv", [first | {"label": "unsure"}]))
    assert summary.corrections == 1 and "1 changed an earlier answer" in str(summary)
    project.run(archive, previews=False)
    project.import_files(fill(filled, lambda _: "", tmp_path / "blank.csv"))
    assert labels_of(project)[places(filled)[0]] == "unsure" and project.status()["labelled"] == 20
    log = [
        row for row in exported(project, "labels") if (row["file"], row["start_s"]) == (first["file"], first["start_s"])
    ]
    assert [(row["label"], row["list"], row["reason"]) for row in log] == [
        (first["label"], "1", "unusual change"),
        ("unsure", "1", "unusual change"),
    ]


def test_an_import_is_backed_up_and_can_be_undone(project, archive, filled):
    assert "rarefind undo 1" in cli("import", filled, "--project", project.folder).stdout
    (backup,) = (project.folder / "backups").iterdir()
    with (
        closing(sqlite3.connect(backup)) as before,
        closing(sqlite3.connect(project.folder / "rarefind.sqlite")) as now,
    ):
        assert before.execute("SELECT count(*) FROM log").fetchone() == (0,)
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            now.execute("DELETE FROM log")
    project.undo()
    project.run(archive, previews=False)
    assert project.status()["labelled"] == 0  # though the file is still in lists/
    project.import_files(filled)
    assert project.status()["labelled"] == 20
    assert [len([row for row in exported(project, "scores", as_of=n) if row["label"]]) for n in range(4)] == [
        0,
        20,
        0,
        20,
    ]


def test_a_team_shares_a_list_disagrees_and_has_a_final_say(project):
    project.next(count=20, previews=False)
    ana, ben = project.split(1, ["Ana", "Ben"], overlap=0.5, previews=False)
    shared = sorted(set(places(ana)) & set(places(ben)))
    assert (len(shared), len({*places(ana), *places(ben)})) == (10, 20)
    project.import_files(
        fill(ben, lambda row: "unsure" if (row["file"], float(row["start_s"])) == shared[0] else truth(row))
    )
    project.import_files(fill(ana))
    (pair,) = project.agreement()
    assert (pair["first"], pair["second"], pair["clips"], pair["same"]) == ("ana", "ben", 10, 9) and 0.7 < pair[
        "kappa"
    ] < 0.9
    assert (labels_of(project)[shared[0]], project.status()["disputed"], project.status()["open_lists"]) == (
        "unsure",
        1,
        [],
    )
    (final,) = project.settle(previews=False)
    assert places(final) == shared[:1]
    project.import_files(fill(final, lambda _: "hard"), person="lead")
    project.import_files(ana, ben)
    assert (labels_of(project)[shared[0]], project.status()["disputed"], project.agreement()) == ("hard", 0, [pair])


@pytest.mark.parametrize(
    "text",
    [
        f"file,start_s,end_s\n{SECOND},11,14.5",
        f"Video;Start;End\nD:\\field\\videos\\{SECOND.replace('/', chr(92))};00:00:11;00:00:14,5",
        "file,start_frame,end_frame\n20260531_060100.MP4,44,57",
        f"file,start,end\n{SECOND},06:01:11,06:01:15",
        f"file,start_clock,end_clock\n{SECOND},2026-05-31 06:01:11,6:01:15 am",
        "deployment,date,start,end\nnorth,31 May 2026,06:01:11,06:01:15",
    ],
)
def test_old_visit_logs_in_each_kind_of_time(project, tmp_path, text):
    (tmp_path / "log.csv").write_text(text)
    project.import_files(tmp_path / "log.csv")
    assert labels_of(project) == {(SECOND, s): "hard" for s in (10, 12, 14)}
    assert project.import_files(tmp_path / "log.csv").batch is None


def test_a_log_can_mark_its_videos_as_watched_in_full(project, tmp_path):
    project.import_files(
        fill(
            project.next(count=120, previews=False)[0],
            lambda r: "yes" * (r["start_s"] == "10.0" and r["file"] == FIRST),
        )
    )
    (tmp_path / "log.csv").write_text(f"file,start_s,end_s\n{FIRST},10,14\n{FIRST},56,60\n{SOUTH},,\n")
    project.import_files(tmp_path / "log.csv", as_yes=True, watched=True)
    facts = project.status()
    assert (facts["labelled"], facts["answers"]["yes"]) == (60, 4)
    assert "2 visits, and the search had found 1" in project.recall()["watched_in_full"]["text"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("nrth/a.mp4,1,2", "not a scanned video"), (f"{LATER},70,72", "outside"), (f"{LATER},9,2", "ends before")],
)
def test_a_log_row_that_fits_no_footage_is_named(project, tmp_path, row, cause):
    (tmp_path / "log.csv").write_text(f"file,start_s,end_s\n{row}\n")
    with pytest.raises(RarefindError, match=f"row 2: .*{cause}"):
        project.import_files(tmp_path / "log.csv")


def test_a_time_that_could_be_either_kind_is_refused(tmp_path, videos):
    write_video(videos / "20260531_000010.mp4", 40)
    (project := Project(tmp_path / "p")).scan(videos)
    (tmp_path / "log.csv").write_text("file,start,end\n20260531_000010.mp4,00:00:20,00:00:22\n")
    with pytest.raises(RarefindError, match="time of day or a time in the video"):
        project.import_files(tmp_path / "log.csv")


def test_the_finishing_list_holds_edges_and_holes(project):
    label(project, [(FIRST, 10, 12, "yes"), (FIRST, 16, 18, "hard"), (FIRST, 18, 20, "no"), (LATER, 0, 2, "yes")])
    assert [(v["start_edge"], v["end_edge"]) for v in exported(project, "visits")] == [
        ("unchecked", "checked"),
        ("recording ends", "unchecked"),
    ]
    assert places(project.finish(previews=False)[0]) == [(FIRST, 8), (FIRST, 12), (FIRST, 14), (LATER, 2)]


def test_the_second_pass_fills_in_fields_moves_ends_splits_and_merges(project, archive):
    spans = [(FIRST, 10, 18), (FIRST, 56, 62), (LATER, 2, 6), (LATER, 30, 34)]
    label(project, [(*span, "yes") for span in spans])
    rows = rows_of(sheet := project.second_pass())
    rows[0] |= {"split_at_s": "14", "species": "=Colibri"}
    rows[1] |= {"new_start_s": "58.5", "new_end_s": "1:03", "sex": "female"}
    rows[3] |= {"merge_with": rows[2]["visit"], "behaviour": "chase"}

    def table():
        project.import_files(write_rows(sheet, rows))
        return [
            (float(v["start_s"]), float(v["duration_s"]), v["species"] + v["sex"] + v["behaviour"])
            for v in exported(project, "visits")
        ]

    assert table() == [(10, 4, "'=Colibri"), (14, 4, "'=Colibri"), (58.5, 4.5, "female"), (2, 32, "chase")]
    assert [v["visit"] for v in exported(project, "visits")][::3] == [rows[0]["visit"], rows[2]["visit"]]
    assert project.run(archive, previews=False).imported.batch is None and project.second_pass() is None
    rows[0] |= {"species": "Thalurania"}
    label(project, [(LATER, 34, 36, "hard")])  # found after the second pass
    assert table() == [(10, 4, "Thalurania"), (14, 4, "'=Colibri"), (58.5, 4.5, "female"), (2, 34, "chase")]
    rows[1] |= {"merge_with": rows[2]["visit"]}
    with pytest.raises(RarefindError, match=r"row 3: .* have a gap between them"):
        table()
