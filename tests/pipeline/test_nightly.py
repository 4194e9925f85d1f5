"""`run`, with nobody at hand."""

import json
import shutil

import pytest

from rarefind.pipeline import RarefindError
from rarefind.pipeline.lists.importing import files

from helpers import cli, fill, labels_of


def owners(paths):
    return [path.parent.name for path in paths]


def test_one_persons_slip_or_untouched_list_holds_up_nobody_else(project, archive):
    def night():
        return project.run(archive, people=["Ana", "Ben", "Cy"], count=9, previews=False).lists

    ana, ben, _ = night()
    fill(ana)
    fill(ben, lambda _: "yse")
    for _ in range(2):
        assert owners(night()) == ["002-ben", "003-cy", "004-ana"]
        (fault,) = project.status()["list_faults"]
        assert "002-ben" in fault and "Did you mean 'yes'?" in fault and len(labels_of(project)) == 3
    fill(ben)
    assert project.status()["list_faults"] == []
    assert owners(night()) == ["003-cy", "004-ana", "005-ben"]


def test_strict_fails_for_as_long_as_a_file_needs_a_person_and_json_says_which(project, archive):
    (listed,) = project.run(archive, count=3, previews=False).lists
    (stray := listed.with_name("list.numbers")).write_bytes(b"PK")
    night = ["run", archive, "--project", project.folder, "--no-previews", "--strict", "--json"]
    facts = json.loads(cli(*night, expect=1).stdout)
    assert "list.numbers is no table" in facts["list_faults"][0] and facts["lists"] == [str(listed)]
    stray.unlink()
    assert json.loads(cli(*night).stdout)["list_faults"] == []


def test_a_question_that_a_person_has_answered_is_not_asked_again(project, archive):
    (listed,) = project.run(archive, count=1, previews=False).lists
    for word in ("yes", "no"):
        fill(listed, lambda _, word=word: word, listed.with_name(f"{word}.csv"))
    project.run(archive, previews=False)
    assert "nothing shows which came later" in project.status()["list_faults"][0]
    project.import_files(listed.with_name("no.csv"), order="newer")
    project.run(archive, previews=False)
    assert project.status()["list_faults"] == [] and list(labels_of(project).values()) == ["no"]


def test_a_list_that_is_gone_is_named_and_holds_up_nothing(project, archive):
    (listed,) = project.run(archive, count=3, previews=False).lists
    shutil.rmtree(listed.parent)
    assert owners(project.run(archive, count=3, previews=False).lists) == ["002"]
    assert "rarefind release 1" in cli("status", "--project", project.folder).stdout


def test_a_list_that_has_not_changed_is_not_read_again(project, archive, monkeypatch):
    fill(project.run(archive, count=3, previews=False).lists[0])
    (listed,) = project.run(archive, count=3, previews=False).lists
    project.run(archive, previews=False)
    read = []
    read_table = files.read_table
    monkeypatch.setattr(files, "read_table", lambda path, *rest: read.append(path) or read_table(path, *rest))
    project.run(archive, previews=False)
    fill(listed)
    project.run(archive, previews=False)
    assert read == [listed] and len(labels_of(project)) == 6


def test_a_drive_that_is_away_is_named_and_the_night_goes_on(fresh, videos, archive, tmp_path):
    drives = [shutil.copytree(archive / camera, videos / camera) for camera in ("north", "south")]
    for extra in sorted(drives[0].iterdir())[1:]:
        extra.unlink()
    fill(fresh.run(*drives, count=3, previews=False).lists[0])
    drives[1].rename(tmp_path / "away")
    assert fresh.run(*drives, count=3, previews=False).imported.answers.total() == 3
    assert "south was not scanned" in fresh.status()["left_unread"][0]
    with pytest.raises(RarefindError, match="does not exist"):
        fresh.run(videos / "mistyped")
    (tmp_path / "away").rename(drives[1])
    fresh.run(*drives, previews=False)
    assert fresh.status()["left_unread"] == []


def test_the_settings_can_ask_for_a_workbook_beside_each_list(project, archive):
    (project.folder / "rarefind.toml").write_text("[lists]\nworkbook = true")
    (listed,) = project.run(archive, count=3, previews=False).lists
    assert listed.with_suffix(".xlsx").read_bytes().startswith(b"PK")
    assert project.run(archive, previews=False).lists == [listed] and project.status()["list_faults"] == []


def test_a_row_that_two_people_share_waits_for_both(project, archive):
    def night():
        return project.run(archive, people=["Ana", "Ben"], count=10, overlap=0.4, previews=False).lists

    ana, ben = night()
    fill(ben)
    assert owners(night()) == ["001-ana", "003-ben"]
    fill(ana)
    assert owners(night()) == ["003-ben", "004-ana"] and len(project.status()["open_lists"]) == 2
