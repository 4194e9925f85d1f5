"""Small networks with random weights. Only exporting them needs torch, which takes longer to import than most tests."""

from rarefind.configs.settings import load_settings
from rarefind.models.embedding.backbone import exported
from rarefind.models.embedding.close_ups import exported_close_ups


def export(patch):
    """Export them under the default networks' names."""
    from rarefind.models.embedding import embedder

    patch.setattr(embedder, "load_timm", random_network)
    patch.setattr(embedder, "load_dinov2", random_transformer)
    exported(load_settings().scan.backbone)
    exported_close_ups(load_settings().scan.close_up_model)


def random_transformer(_name, size):
    import timm
    import torch

    torch.manual_seed(0)
    return timm.create_model("vit_small_patch14_dinov2", img_size=size[::-1], depth=1, mlp_ratio=0.25, init_values=1.0)


def random_network(_name, **options):
    import timm
    import torch

    torch.manual_seed(0)
    return timm.create_model("resnet10t", **options)
