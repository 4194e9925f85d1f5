"""Commands for the full detectors."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from ...configs.io.wording import counted
from ..api import Project
from ..detectors.table import DETECTORS
from . import options as o


def train(
    detector: Annotated[
        str, o.one_of([name for name in DETECTORS if DETECTORS[name].is_trainable], "The detector")
    ] = "faster-rcnn",
    project: o.Folder = o.DEFAULT_PROJECT,
    target: o.Target = None,
    size: Annotated[Literal["small", "r50-fpn"] | None, Option(help="small for a CPU; r50-fpn is the paper's.")] = None,
    steps: Annotated[int | None, Option(min=1, help="Training steps.")] = None,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Start from these, not from an ImageNet backbone.")
    ] = None,
    boxes: Annotated[Path | None, Option(metavar="COCO.json", help="More frames with boxes, or redrawn ones.")] = None,
    device: o.Device = None,
    check: Annotated[bool, Option(help="First train a trial model without some videos, to measure precision.")] = True,
) -> None:
    """Fine-tune a Faster R-CNN on the clips labelled yes and no. If it is stopped, run it again to resume."""
    opened = Project(project, target=target)
    print(opened.train(detector, device=device, boxes=boxes, check=check, size=size, steps=steps, weights=weights))
    print(f"Score clips with it: rarefind detect --detector {detector} --top 500")


def detect(
    detector: Annotated[str, o.one_of(DETECTORS, "The detector, where `default` goes back to that one alone")],
    project: o.Folder = o.DEFAULT_PROJECT,
    target: o.Target = None,
    top: Annotated[
        int | None, Option(min=0, metavar="N", help="Only the default detector's N best open clips.")
    ] = None,
    frames_per_clip: Annotated[int | None, Option(min=0, metavar="N", help="Only the N most changed frames.")] = None,
    classes: Annotated[str | None, Option(metavar="A,B", help="What a pretrained detector looks for.")] = None,
    weights: Annotated[str | None, Option(metavar="FILE", help="A pretrained detector's weights.")] = None,
    config: Annotated[str | None, Option(metavar="FILE", help="A detectron2 config, with --weights.")] = None,
    results: Annotated[str | None, Option(metavar="FILE.json", help="MegaDetector's output.")] = None,
    device: o.Device = None,
    cluster: o.Cluster = None,
) -> None:
    """Score clips with a full detector, which then drives the rounds. If it is stopped, run it again to resume."""
    count = Project(project, target=target).detect(
        detector, device=device, cluster=cluster, top=top, frames_per_clip=frames_per_clip,
        classes=o.names(classes) or None, weights=results or weights, config=config,
    )  # fmt: skip
    print(f"{counted(count, 'clip')} have a score from the detector '{detector}', which the next list will use.")
