"""What a person tells rarefind about the footage itself: exclusions and masks."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from ...clips.catalogue import Video
from ...clips.clocks import to_epoch, to_moment
from ...clips.spans import Span
from ...clips.timeline import Timeline
from ...clips.triggers import working_spans
from ...configs.io.errors import RarefindError, require_choice
from ...configs.io.files import replacing
from ...configs.io.values import parse_moment
from ...configs.io.wording import safe_name
from ...configs.settings import save_settings
from ...labels.entries import ANY_TARGET, Entry, Exclusion, Outage
from ...labels.formats.visit_logs import clock_spans
from ..store.database import account_name
from ..store.workspace import Workspace
from .clock_readings import playback_seconds

MASK_PICTURE_PIXELS = 960 * 540


def exclude(workspace: Workspace, place: str, start: str | None, end: str | None, reason: str) -> float:
    """`place` is a deployment, with clock times, a video, with playback times, or a photo. Returns the real seconds."""
    timeline, who = workspace.timeline, account_name()
    if not reason.strip():
        raise RarefindError("An exclusion needs a reason, which goes into the report. Give one with --reason.")
    outage = None
    if place not in timeline.deployments:
        spans = [_span_of_file(timeline, place, start, end)]
    elif not (start and end):
        raise RarefindError('For a deployment, give both --start and --end, like "2026-05-31 06:00".')
    elif place in timeline.triggered:
        outage = _outage(timeline.by_deployment[place], start, end)
        spans = timeline.filmed_between(place, *outage)
    else:
        spans = clock_spans(timeline, place, start, end if ":" in end else f"{end} 23:59:59.999")
    entries: list[Entry] = [Exclusion(ANY_TARGET, v.id, *span, who, cause=reason) for v, span in spans]
    if outage:
        video = timeline.by_deployment[place][0]
        since, until = (to_moment(epoch_s, video.deployment.zone).isoformat() for epoch_s in outage)
        entries.append(Outage(ANY_TARGET, video.id, 0, 0, who, since=since, until=until, why=reason))
    workspace.log.append(f"exclusion in {place}: {reason}", entries)
    if outage:
        return outage[1] - outage[0]
    return sum((span[1] - span[0]) * video.grid.speed for video, span in spans)


def _span_of_file(timeline: Timeline, name: str, start: str | None, end: str | None) -> tuple[Video, Span]:
    video, _, photo = timeline.find_file(name)
    if photo is not None:
        return video, video.grid.reach(photo)
    span = playback_seconds(video, start or "0"), playback_seconds(video, end, 1) if end else video.grid.duration_s
    if span[1] <= span[0]:
        raise RarefindError(f"'{end}' is not after '{start or 0}'. Correct the times.")
    return video, span


def _outage(videos: Sequence[Video], start: str, end: str) -> Span:
    """The part of a triggered camera's working time that lies between two clock times. A last day counts in full."""
    epochs_s = []
    for text, days in ((start, 0), (end, 0 if ":" in end else 1)):
        try:
            epochs_s.append(to_epoch(parse_moment(text) + timedelta(days), videos[0].deployment.zone))
        except ValueError as error:
            raise RarefindError(f"'{text}' {error}") from error
    if epochs_s[1] <= epochs_s[0]:
        raise RarefindError(f"'{end}' is not after '{start}'. Correct the times.")
    if not any(since_s < epochs_s[1] and epochs_s[0] < until_s for since_s, until_s in working_spans(videos, [])):
        raise RarefindError(
            f"{videos[0].deployment.name} was not in the field from {start} to {end}. Correct the times, or give its "
            "set-up and retrieval as start and end in deployments.csv."
        )
    return epochs_s[0], epochs_s[1]


def set_mask(workspace: Workspace, deployment: str, boxes: Sequence[Sequence[float]] | None) -> Path:
    """None leaves the mask as it is. Returns a picture of the view, with the mask and a ruler on it."""
    _check_boxes(workspace, deployment, boxes or [])
    if boxes is not None:
        save_settings(workspace.settings_path, {"masks": {deployment: [list(box) for box in boxes] or None}})
        workspace.refresh()
    return _draw_view(workspace, deployment)


def set_zone(workspace: Workspace, deployment: str, name: str | None, box: Sequence[float] | None) -> Path:
    """A name with no box removes that zone. Returns a picture of the view, with its zones and a ruler on it."""
    _check_boxes(workspace, deployment, [] if box is None else [box])
    zones = {own: list(sides) for own, sides in workspace.settings.zones.get(deployment, {}).items()}
    if name is not None:
        if box is None:
            require_choice(name, zones, "zone")
            del zones[name]
        else:
            zones[name] = list(box)
        save_settings(workspace.settings_path, {"zones": {deployment: zones or None}})
        workspace.refresh()
    return _draw_view(workspace, deployment)


def _check_boxes(workspace: Workspace, deployment: str, boxes: Sequence[Sequence[float]]) -> None:
    workspace.timeline.deployment_clips(deployment)
    for box in boxes:
        if len(box) != 4 or not (0 <= box[0] < box[2] <= 100 and 0 <= box[1] < box[3] <= 100):
            raise RarefindError("A box is left,top,right,bottom in percent, such as 0,90,100,100 for the bottom tenth.")


def _draw_view(workspace: Workspace, deployment: str) -> Path:
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

    from ...clips.video.info import UnreadableVideo

    figure = Figure(figsize=(9, 5.6), layout="constrained")
    axes = figure.subplots()
    videos = (v for v in workspace.timeline.videos if v.deployment.name == deployment and workspace.holds(v))
    if video := next(videos, None):
        try:
            image = workspace.recording(video).still(0, MASK_PICTURE_PIXELS)
        except UnreadableVideo as error:
            raise RarefindError(f"{video.path} {error}") from error
        axes.imshow(image, extent=(0, 100, 100, 0), aspect=image.shape[0] / image.shape[1])
    for left, top, right, bottom in workspace.settings.masks.get(deployment, []):
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, color="red", alpha=0.45, hatch="//"))
    for name, (left, top, right, bottom) in workspace.settings.zones.get(deployment, {}).items():
        axes.add_patch(Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor="cyan", linewidth=2))
        axes.text(left + 0.7, top + 1, name, va="top", backgroundcolor="cyan", parse_math=False)
    axes.set(xlim=(0, 100), ylim=(100, 0), xticks=range(0, 101, 10), yticks=range(0, 101, 10))
    axes.set_title("Masks are hatched in red, and ignored. Zones are outlined in blue.")
    axes.grid(color="white", alpha=0.4)
    path = workspace.folder / "masks" / f"{safe_name(deployment)}.png"
    with replacing(path) as partial:
        figure.savefig(partial)
    return path
