"""Backbones other than the default, with random weights."""

import json

import pytest

pytestmark = pytest.mark.slow  # they import torch, as late as they can


@pytest.mark.parametrize("architecture", ["inception_v3", "mobilenetv2_035"])
def test_trimmed_edges_and_negative_features_lose_nothing(architecture, monkeypatch):
    import timm
    import torch

    from rarefind.models.embedding import embedder

    monkeypatch.setattr(embedder, "load_timm", lambda name, **options: timm.create_model(name, **options))
    features = embedder.Embedder(architecture)(torch.rand(2, 3, 64, 64), torch.ones(2, 1, 64, 64))
    assert features.shape == (2, 384) and features.min() >= 0 and features.max() > 0


def test_the_mean_and_deviation_of_a_folders_config_are_used(tmp_path):
    import timm
    from safetensors.torch import save_file

    from rarefind.models.embedding import embedder

    save_file(timm.create_model("test_resnet").state_dict(), tmp_path / "model.safetensors")
    stated = {"mean": [0.25] * 3, "std": [2.0] * 3}
    (tmp_path / "config.json").write_text(json.dumps({"architecture": "test_resnet", "pretrained_cfg": stated}))
    network = embedder.Embedder(str(tmp_path))
    assert (network.mean.flatten().tolist(), network.deviation.flatten().tolist()) == (stated["mean"], stated["std"])
