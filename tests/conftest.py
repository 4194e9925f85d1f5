import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
import timm
import torch
from filelock import FileLock
from huggingface_hub import constants
from hypothesis import settings

from rarefind.configs.io.digests import digest
from rarefind.configs.settings import load_settings
from rarefind.models.embedding import embedder
from rarefind.models.embedding.backbone import exported, load_backbone
from rarefind.models.embedding.close_ups import exported_close_ups, load_close_ups
from rarefind.pipeline import Project

from drawing import bird, painter, write_video
from helpers import BIRDS, FIRST, LATER, SECOND, SOUTH

REAL_ASSETS = constants.HF_ASSETS_CACHE
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    # Training takes minutes. Started last, it would leave the other worker idle.
    items.sort(key=lambda item: item.path.name != "test_detectors.py")


@pytest.fixture(scope="session", autouse=True)
def stand_in_backbone(tmp_path_factory, pytestconfig):
    """Random weights, exported under the default networks' names in a cache of their own, so nothing is downloaded.

    Exporting is slow, so they are kept for as long as the code and packages that make them stay the same.
    """
    sources = [path.read_bytes() for path in (Path(__file__), *sorted(Path(embedder.__file__).parent.glob("*.py")))]
    versions = [version(name) for name in ("onnx", "onnxruntime", "onnxscript", "timm", "torch")]
    kept = pytestconfig.cache.mkdir(f"stand-ins-{digest(sources, versions)}")
    with FileLock(kept / "lock"), pytest.MonkeyPatch.context() as untrained:
        use_assets(untrained, kept / "assets")
        untrained.setattr(embedder, "load_timm", random_network)
        untrained.setattr(embedder, "load_dinov2", random_transformer)
        exported(load_settings().scan.backbone)
        exported_close_ups(load_settings().scan.close_up_model)
    with pytest.MonkeyPatch.context() as patch:
        use_assets(patch, shutil.copytree(kept / "assets", tmp_path_factory.mktemp("assets"), dirs_exist_ok=True))
        yield


@pytest.fixture
def real_backbone(monkeypatch):
    """For tests of what the pretrained network knows."""
    use_assets(monkeypatch, REAL_ASSETS)
    load_backbone.cache_clear()
    load_close_ups.cache_clear()
    yield
    load_backbone.cache_clear()
    load_close_ups.cache_clear()


def use_assets(patch, folder):
    patch.setenv("HF_ASSETS_CACHE", str(folder))
    patch.setattr(constants, "HF_ASSETS_CACHE", str(folder))


def random_transformer(_name, size):
    torch.manual_seed(0)
    return timm.create_model("vit_small_patch14_dinov2", img_size=size[::-1], depth=1, mlp_ratio=0.25, init_values=1.0)


def random_network(_name, **options):
    torch.manual_seed(0)
    return timm.create_model("resnet10t", **options)


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """Four one-minute videos with the birds of helpers.BIRDS, and more butterflies. Tests must not change it."""
    folder = tmp_path_factory.mktemp("archive") / "videos"
    for seed, name in enumerate((FIRST, SECOND, LATER, SOUTH)):
        visitors = [
            bird(a, b, 60 if label == "yes" else 28, (120 + 4 * a, 80 + 30 * seed), faint=label == "hard")
            for file, a, b, label in BIRDS
            if file == name
        ]
        visitors += [bird(a, a + 2, 50, (400 - 5 * a, 190 - 30 * seed), kind="butterfly") for a in (4, 24, 48)]
        write_video(folder / name, 60, painter(visitors, scene=name == SOUTH, seed=seed))
    return folder


@pytest.fixture(scope="session")
def scanned(archive):
    Project(archive.parent / "project").scan(archive)
    return archive.parent / "project"


@pytest.fixture
def project(scanned, tmp_path):
    """A scanned project with no labels."""
    return Project(shutil.copytree(scanned, tmp_path / "project"))


@pytest.fixture
def fresh(tmp_path):
    """A project that does not exist yet."""
    return Project(tmp_path / "project")


@pytest.fixture
def videos(tmp_path):
    (tmp_path / "videos").mkdir()
    return tmp_path / "videos"
