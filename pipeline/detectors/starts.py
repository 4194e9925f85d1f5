"""Other ways to a first positive: photos of the target, and the head of an earlier project."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.files import MEGABYTE, replacing, require_small
from ...models.detectors.head import Head, Regions, load_head, save_head
from ...models.regions import Records
from ..labelling.state import Labels
from ..scan.planning import RECIPE_VERSION
from ..store.workspace import Workspace
from . import default

MAX_PHOTO_BYTES = 100 * MEGABYTE
PHOTO_STRENGTH = 1.0  # that of a clear visitor


def target_folder(workspace: Workspace, target: str) -> Path:
    """What a target has that is not a cache: photos, an earlier head, trained detectors and their scores."""
    return workspace.folder / "targets" / digest(target)[:8]


def _features_name(workspace: Workspace) -> str:
    return f"backbone {workspace.database.fact('backbone')}, recipe {RECIPE_VERSION}"


def _photos(workspace: Workspace, target: str) -> list[Path]:
    return sorted(target_folder(workspace, target).glob("example-*.jpg"))


def start_key(workspace: Workspace, target: str) -> str:
    head = target_folder(workspace, target) / "earlier-head.npz"
    return digest([photo.name for photo in _photos(workspace, target)], head.exists() and head.read_bytes())


def load_start(workspace: Workspace, target: str) -> default.HeadStart:
    head_path, examples = target_folder(workspace, target) / "earlier-head.npz", None
    if photos := _photos(workspace, target):
        key = digest([photo.name for photo in photos], _features_name(workspace))
        path = workspace.cache_path("examples", target)
        records = workspace.cached(path, key, lambda: {"regions": _embed(workspace, photos)})["regions"][:, None]
        examples = Regions(records, np.full(records.shape, PHOTO_STRENGTH, np.float32))
    return default.HeadStart(examples, load_head(head_path, _features_name(workspace)) if head_path.exists() else None)


def _embed(workspace: Workspace, photos: Sequence[Path]) -> Records:
    from ...models.embedding.backbone import load_backbone
    from ...models.photos import photo_regions, read_photo

    embed = load_backbone(workspace.backbone_name, "cpu")
    return np.concatenate([photo_regions(read_photo(photo), embed) for photo in photos])


def add_examples(workspace: Workspace, target: str, photos: Sequence[Path]) -> None:
    """Small copies are kept, so that the examples outlive the photos and a change of backbone."""
    from ...clips.previews import to_jpeg
    from ...models.photos import read_photo

    for photo in photos:
        require_small(photo, MAX_PHOTO_BYTES)
    for image in [read_photo(photo) for photo in photos]:
        with replacing(target_folder(workspace, target) / f"example-{digest(image)}.jpg") as partial:
            partial.write_bytes(to_jpeg(image))


def trained_head(labels: Labels) -> Head:
    features = default.FeatureCache(labels.workspace, labels.timeline)
    head = default.train(features, labels.answers, load_start(labels.workspace, labels.target))
    if head.embedding_weights is None:
        raise RarefindError(
            f"{labels.workspace.folder} has no clip labelled yes for '{labels.target}', so it has learned nothing yet. "
            "Label some, or check --target."
        )
    return head


def export_head(labels: Labels, path: Path) -> None:
    save_head(trained_head(labels), path, _features_name(labels.workspace))


def start_from(workspace: Workspace, target: str, earlier: Path) -> None:
    """`earlier` is a project's folder, or a file from `rarefind export head`."""
    own = _features_name(workspace)
    if earlier.is_dir():
        other = Workspace(earlier)
        if _features_name(other) != own:
            raise RarefindError(
                f"{earlier} was scanned with another backbone ({other.settings.scan.backbone}), so its head does not "
                "fit this project's features. Scan both projects with the same one."
            )
        head = trained_head(Labels(other, target if target in other.log.targets() else None))
    else:
        head = load_head(earlier, own)
    save_head(head, target_folder(workspace, target) / "earlier-head.npz", own)
