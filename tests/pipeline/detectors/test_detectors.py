import json
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import cv2
import numpy as np
import pytest

from rarefind.configs.settings import load_settings
from rarefind.models.detectors.full import SIZES
from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.demo.footage import draw_visitor
from rarefind.pipeline.detectors import frames, training
from rarefind.pipeline.detectors.learned import scores_of
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from drawing import bird, write_video
from helpers import BIRDS, FIRST, LATER, ROOT, SECOND, SOUTH, cli, exported, label, needs, places, truth

TAUGHT = [*BIRDS[:4], *((file, s, s + 2, "no") for file in (FIRST, SECOND) for s in (4, 24, 30, 48))]
DETECTRON2_PYTHON = sys.executable if find_spec("detectron2") else ROOT / ".detectron2" / "bin" / "python"
# The same network and training loop on smaller crops, which drawn birds fit in. A step costs under half.
WITH_CHEAP_STEPS = """
from dataclasses import replace
from rarefind.models.detectors.full import SIZES
from rarefind.pipeline.cli import main

SIZES["small"] = replace(SIZES["small"], crop_side=96)
main()
"""


def command(detector, *arguments):
    python = DETECTRON2_PYTHON if detector == "detectron2" else sys.executable
    needs(shutil.which(python), "detectron2")
    done = subprocess.run([python, "-c", WITH_CHEAP_STEPS, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout + done.stderr


def unseen(project):
    return [row for row in exported(project, "scores") if row["file"] in (LATER, SOUTH)]


def birds_come_first(rows):
    birds, others = ([float(r["score"]) for r in rows if (truth(r) == "yes") == wanted] for wanted in (True, False))
    return min(birds) > max(others)


@pytest.mark.parametrize("detector", ["faster-rcnn", "detectron2"])
@pytest.mark.slow
def test_training_teaches_each_backend_to_rank_unseen_birds_first(project, detector):
    label(project, TAUGHT)
    (project.folder / "rarefind.toml").write_text("[scan]\nworkers = 1")  # each would import torch
    where, before = ("--detector", detector, "--project", project.folder), unseen(project)
    # The default detector's best clips: the unseen birds, and what is most easily taken for them.
    detect = "detect", *where, "--top", 24, "--frames-per-clip", 1, "--device", "cpu"
    for steps, has_learned in ((1, False), (120, True)):
        said = command(detector, "train", *where, "--steps", steps, "--no-check" if has_learned else "--check")
        assert ("1 video that it did not train on" in said) != has_learned
        assert "and 8 without" in said  # every rejected clip, also those of the video that was held out
        assert "24 clips will take about" in command(detector, *detect)
        rescored = [row for row in unseen(project) if row not in before]
        assert sum(truth(row) == "yes" for row in rescored) == 4
        assert sum(float(row["start_s"]) in (4, 24, 48) for row in rescored) == 6  # the butterflies
        assert birds_come_first(rescored) == has_learned
    assert "will take" not in command(detector, *detect)  # all cached


@pytest.mark.slow
def test_detectron2_runs_any_config_with_its_weights(project, tmp_path):
    needs(shutil.which(DETECTRON2_PYTHON), "detectron2")
    config = "COCO-Detection/faster_rcnn_R_50_FPN_1x.yaml"
    code = f"""import torch
from detectron2 import model_zoo
from detectron2.modeling import build_model
config = model_zoo.get_config({config!r})
config.MODEL.DEVICE = "cpu"
model = build_model(config)
model.backbone.bottom_up.stem.conv1.weight.data.zero_()
model.roi_heads.box_predictor.cls_score.bias.data[14] = 9  # COCO's bird
torch.save({{"model": model.state_dict()}}, "weights.pth")"""
    subprocess.run([DETECTRON2_PYTHON, "-c", code], cwd=tmp_path, check=True)
    options = "--config", config, "--weights", tmp_path / "weights.pth", "--top", 1, "--frames-per-clip", 1
    command("detectron2", "detect", "--detector", "detectron2", *options, "--project", project.folder)
    assert len([row for row in exported(project, "scores") if float(row["score"]) > 0.9]) == 1


@pytest.mark.skipif(bool(find_spec("detectron2")), reason="it is installed")
@pytest.mark.slow
def test_a_missing_detectron2_says_how_to_install_it(project):
    label(project, TAUGHT)
    with pytest.raises(RarefindError, match=r"environment\.yml"):
        project.train("detectron2")


def test_hard_positives_give_no_training_frames_and_rejected_clips_no_boxes(project):
    label(project, TAUGHT)
    snapshot = Snapshot(Workspace(project.folder))
    found = frames.labelled_frames(scores_of(snapshot).default, snapshot.labels.answers)
    assert {f.clip for f in found if f.is_target} == {5, 6, 28, 29, 30}
    assert len([f for f in found if not f.is_target]) == 8 and 8 not in {f.clip for f in found}


@pytest.mark.slow
def test_training_that_was_stopped_resumes_to_the_same_weights(project, tmp_path, monkeypatch, capsys):
    from rarefind.models.detectors.full import training as loop

    label(project, TAUGHT)
    project.export("coco", tmp_path / "coco")
    twin, options = (
        Project(shutil.copytree(project.folder, tmp_path / "twin")),
        {"steps": 4, "check": False, "boxes": tmp_path / "coco" / "annotations.json"},
    )
    twin.train("faster-rcnn", **options)
    augmented, calls = loop.augmented, iter(range(17))

    def stop_in_the_third_step(*arguments):
        if next(calls) == 16:
            raise KeyboardInterrupt
        return augmented(*arguments)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(loop, "CHECKPOINT_EVERY_S", 0)
        patched.setattr(loop, "augmented", stop_in_the_third_step)
        project.train("faster-rcnn", **options)
    project.train("faster-rcnn", **options)
    assert "Resuming" in capsys.readouterr().err
    ours, theirs = (training.model_path(Workspace(each.folder), "default", "faster-rcnn") for each in (project, twin))
    assert ours.read_bytes() == theirs.read_bytes()


@pytest.mark.slow
def test_a_loss_that_is_not_finite_stops_training_and_saves_nothing(project, monkeypatch):
    from rarefind.models.detectors.full import training as loop
    from rarefind.models.detectors.full.with_torchvision import TorchvisionRcnn

    label(project, TAUGHT)
    loss, factors = TorchvisionRcnn.loss, iter([1, float("nan")])
    monkeypatch.setitem(SIZES, "small", replace(SIZES["small"], crop_side=96, batch=2))
    monkeypatch.setattr(TorchvisionRcnn, "loss", lambda *arguments: loss(*arguments) * next(factors))
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    with pytest.raises(RarefindError, match="no longer finite"):
        project.train("faster-rcnn", steps=4, check=False)
    assert not list(project.folder.rglob("*.safetensors"))


@pytest.mark.slow
def test_one_setting_makes_run_retrain_and_rescore(project, archive, capsys):
    (project.folder / "rarefind.toml").write_text(
        '[detector]\nname = "faster-rcnn"\nsteps = 2\ntop = 3\nframes_per_clip = 1'
    )
    project.run(archive, previews=False, count=1)
    assert "trained" not in capsys.readouterr().err
    label(project, TAUGHT)
    project.run(archive, previews=False)
    assert "is trained on" in (said := capsys.readouterr().err) and "3 clips will take" in said


@pytest.mark.slow
def test_pretrained_detr_scores_the_top_clips_and_knows_its_classes(project):
    default = [float(row["score"]) for row in exported(project, "scores")]
    assert project.detect("detr", top=1, frames_per_clip=1, classes=["bird", "kite"]) == 1
    ratios = np.array([float(row["score"]) for row in exported(project, "scores")]) / default
    assert np.flatnonzero(~np.isclose(ratios, 1, rtol=1e-3)).tolist() == [np.argmax(default)]
    with pytest.raises(RarefindError, match="Did you mean 'bird'"):
        project.detect("detr", top=1, classes=["brid"])


class Harmful:
    def __reduce__(self):
        return print, ("pickled code ran",)


@pytest.mark.slow
def test_coco_weights_load_from_a_file_but_never_as_code(project, tmp_path, capfd):
    import torch
    from torchvision.models.detection import fasterrcnn_resnet50_fpn

    model = fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None)
    model.roi_heads.box_predictor.cls_score.bias.data[16] = 12  # COCO's bird
    torch.save(model.state_dict(), tmp_path / "coco.pth")
    project.detect("coco", weights=tmp_path / "coco.pth", top=1, frames_per_clip=1)
    assert len([row for row in exported(project, "scores") if float(row["score"]) > 0.9]) == 1
    torch.save({"model": Harmful()}, tmp_path / "harmful.pth")
    with pytest.raises(RarefindError, match="more than plain weights"):
        project.detect("coco", weights=tmp_path / "harmful.pth", top=1)
    assert "pickled code ran" not in capfd.readouterr().out


def test_megadetector_results_drive_the_next_list(project, tmp_path):
    def found(category, confidence, frame):
        return {"category": category, "conf": confidence, "bbox": [0.1, 0.1, 0.2, 0.2], "frame_number": frame}

    images = [
        {"file": "E:\\videos\\" + LATER.replace("/", "\\"), "detections": [found("1", 0.9, 81), found("2", 0.99, 8)]},
        {"file": SOUTH, "detections": [found("1", 0.7, 0)]},
        {"file": FIRST, "failure": "cannot decode", "detections": None},
    ]
    (tmp_path / "md.json").write_text(
        json.dumps({"detection_categories": {"1": "animal", "2": "person"}, "images": images})
    )
    before = exported(project, "scores")
    cli("detect", "--detector", "megadetector", "--results", tmp_path / "md.json", "--project", project.folder)
    assert places(project.next(selector="rank", count=2, previews=False)[0]) == [(LATER, 20), (SOUTH, 0)]
    project.detect("default")
    assert exported(project, "scores") == before
    (tmp_path / "md.json").write_text('{"images": [{"detections": []}]}')
    with pytest.raises(RarefindError, match=r"md\.json is not MegaDetector's output: at images\.0\.file"):
        project.detect("megadetector", weights=tmp_path / "md.json")


@pytest.mark.parametrize("kind", ["bird", "butterfly"])
def test_a_photo_starts_the_search(project, tmp_path, kind):
    photo = np.full((150, 200, 3), (70, 130, 60), np.uint8)
    draw_visitor(photo, bird(0, 1, 160, (105, 80), kind=kind), 0.1)
    cv2.imwrite(str(tmp_path / "photo.jpg"), photo[..., ::-1])
    options = "--example", tmp_path / "photo.jpg", "--selector", "rank", "--count", 5, "--no-previews"
    cli("next", *options, "--project", project.folder)
    starts = [start_s for _, start_s in places(project.folder / "lists" / "001" / "list.csv")]
    assert [start_s in (4, 24, 48) for start_s in starts] == [kind == "butterfly"] * 5


@pytest.mark.slow
def test_a_second_season_starts_where_the_first_ended_if_the_features_fit(project, scanned, tmp_path, videos):
    label(project, TAUGHT)
    second = Project(shutil.copytree(scanned, tmp_path / "second"))
    assert not birds_come_first(unseen(second))
    second.head_start(earlier=project.folder)
    assert birds_come_first(unseen(second))
    write_video(videos / "a.mp4", 2)
    (other := Project(tmp_path / "other")).scan(videos, backbone="timm/resnet50.a1_in1k")
    assert load_settings(other.folder / "rarefind.toml").scan.backbone == "timm/resnet50.a1_in1k"
    project.export("head", tmp_path / "head.npz")
    for earlier, reason in ((project.folder, "another backbone"), (tmp_path / "head.npz", "other features")):
        with pytest.raises(RarefindError, match=reason):
            other.head_start(earlier=earlier)
