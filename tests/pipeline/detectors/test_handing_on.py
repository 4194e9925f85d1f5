"""`export detector`, and starting from it."""

import shutil

import numpy as np
import pytest
import safetensors.numpy

from rarefind.pipeline import Project, RarefindError
from rarefind.pipeline.detectors.training import Trained, model_path, save_model, trained_model
from rarefind.pipeline.store.workspace import Workspace

from helpers import BIRDS, exported, label


def test_a_colleague_gets_the_head_the_full_detector_and_the_species_and_no_path(project, tmp_path):
    colleague = Project(shutil.copytree(project.folder, tmp_path / "theirs" / "project"))
    untrained = exported(colleague, "scores")
    (project.folder / "rarefind.toml").write_text('[species]\ndefault = ["Colibri"]\nbees = ["Apis"]')
    label(project, BIRDS)
    trained = Trained("faster-rcnn", "small", "v1", 1, 1, 0, None, None)
    weights = {"layer": np.arange(3, dtype=np.float32)}
    save_model(Workspace(project.folder), "default", trained, lambda path: _save(weights, path))
    project.export("detector", given := tmp_path / "given.safetensors")
    assert not any(word.encode() in given.read_bytes() for word in (str(tmp_path), "north", "Apis"))
    for _ in range(2):
        colleague.head_start(earlier=given)
    theirs = Workspace(colleague.folder)
    assert theirs.settings.species == {"default": ["Colibri"]} and exported(colleague, "scores") != untrained
    assert trained_model(theirs, "default", "faster-rcnn") == trained
    assert safetensors.numpy.load_file(model_path(theirs, "default", "faster-rcnn"))["layer"].tolist() == [0, 1, 2]


def _save(weights, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    safetensors.numpy.save_file(weights, path)


def test_other_weights_and_a_damaged_file_are_refused(project, tmp_path):
    _save({"layer": np.zeros(1)}, plain := tmp_path / "plain.safetensors")
    (cut := tmp_path / "cut.safetensors").write_bytes(plain.read_bytes()[:20])
    for path, cause in ((plain, "Plain weights go to"), (cut, "is damaged")):
        with pytest.raises(RarefindError, match=cause):
            project.head_start(earlier=path)
