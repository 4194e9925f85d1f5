"""A missing or rescaled score is never read as a low one."""

import json
import shutil
from pathlib import Path

import pytest

from rarefind.configs.settings import save_settings

from helpers import FIRST, LATER, SOUTH, exported, fill, label, places


@pytest.mark.slow
def test_lost_features_are_unknown_in_scores_rates_covering_and_check(fresh, archive, videos):
    shutil.copytree(archive / "north", videos / "north")
    shutil.move(videos / LATER, away := videos.parent / "later.mp4")
    (other := videos.parent / "card" / "north").mkdir(parents=True)
    shutil.move(away, other / Path(LATER).name)
    fresh.scan(videos), fresh.scan(other.parent)
    (fresh.folder / "deployments.csv").write_text("deployment\nnorth")
    label(fresh, [(FIRST, 10, 14, "yes")])
    fresh.import_files(fill(fresh.next(count=1, selector="rank", previews=False)[0], lambda _: "unsure"))
    shutil.rmtree(fresh.folder / "cache")
    shutil.rmtree(other.parent)
    fresh.scan(videos)
    assert {row["score"] == "" for row in exported(fresh, "scores") if row["file"] == LATER} == {True}
    assert exported(fresh, "rates")[1]["visits"] == "NA" and "30 clips have lost their features" in fresh.check()[0]
    label(fresh, [(LATER, 2, 4, "yes")])
    assert LATER not in {file for file, _ in places(fresh.next(count=20, selector="daa", previews=False)[0])}


def test_rescoring_one_clip_leaves_the_other_scores_and_the_settings_can_turn_it_off(project, tmp_path):
    found = {"category": "1", "conf": 0.9, "bbox": [0.1, 0.1, 0.2, 0.2], "frame_number": 0}
    results = {"detection_categories": {"1": "animal"}, "images": [{"file": SOUTH, "detections": [found]}]}
    (tmp_path / "md.json").write_text(json.dumps(results))
    before = exported(project, "scores")
    project.detect("megadetector", weights=tmp_path / "md.json")
    project.round(previews=False)
    changed = [after for row, after in zip(before, exported(project, "scores"), strict=True) if row != after]
    assert [(row["file"], row["score"]) for row in changed] == [(SOUTH, "0.9")]
    save_settings(project.folder / "rarefind.toml", {"detector": {"name": "default"}})
    assert exported(project, "scores") == before
