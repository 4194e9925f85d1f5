"""What a person tells rarefind about the footage itself: clocks, exclusions and masks."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from ...clips.catalogue import Video
from ...clips.clocks import to_epoch, to_moment
from ...configs.io.errors import RarefindError
from ...configs.io.files import replacing
from ...configs.io.values import format_duration, parse_moment, parse_seconds
from ...configs.io.wording import safe_name
from ...configs.settings import save_settings
from ...labels.entries import ANY_TARGET, ClockReading, Exclusion
from ...labels.formats.visit_logs import TIME_OF_DAY, clock_spans
from ..store.database import account_name
from ..store.workspace import Workspace

MASK_PICTURE_PIXELS = 960 * 540


def _seconds_in(video: Video, text: str, slack_s: float = 0) -> float:
    try:
        seconds = parse_seconds(text)
    except ValueError as error:
        raise RarefindError(f"'{text}' {error}") from error
    if not 0 <= seconds <= video.grid.duration_s + slack_s:
        raise RarefindError(
            f"'{text}' is outside {video.file}, which is {format_duration(video.grid.duration_s)} long."
        )
    return min(seconds, video.grid.duration_s)


def set_clock(workspace: Workspace, file: str, at: str, reads: str) -> str:
    """Say that the frame at playback time `at` was filmed at `reads`. Returns the video's new start."""
    video = workspace.timeline.find_video(file)
    seconds, zone, known = _seconds_in(video, at), video.deployment.zone, None
    if TIME_OF_DAY.fullmatch(reads):
        if (epoch_s := video.epoch_s(seconds)) is None:
            raise RarefindError(f'The date of {video.file} is unknown. Give it too, like "2026-05-31 {reads}".')
        known = to_moment(epoch_s, zone).replace(tzinfo=None)
    try:
        moment = parse_moment(f"{known.date()} {reads}" if known else reads)
    except ValueError as error:
        raise RarefindError(f"'{reads}' {error}") from error
    if known:  # the nearest such time, which around midnight is on another day
        moment -= timedelta(days=round((moment - known) / timedelta(days=1)))
    if moment.tzinfo and not zone:
        raise RarefindError(f"'{reads}' has a zone, but the deployment has none. Set time_zone, or leave the zone out.")
    start: datetime = to_moment(to_epoch(moment, zone) - seconds * video.grid.speed, zone)
    entry = ClockReading(ANY_TARGET, video.id, seconds, seconds, account_name(), start=start.isoformat())
    workspace.log.append(f"clock of {video.file}", [entry])
    return start.isoformat()


def exclude(workspace: Workspace, place: str, start: str | None, end: str | None, reason: str) -> float:
    """`place` is a deployment, with clock times, or a video, with playback times. Returns the real seconds."""
    timeline = workspace.timeline
    if not reason.strip():
        raise RarefindError("An exclusion needs a reason, which goes into the report. Give one with --reason.")
    if place not in timeline.deployments:
        video = timeline.find_video(place)
        span = _seconds_in(video, start or "0"), _seconds_in(video, end, 1) if end else video.grid.duration_s
        if span[1] <= span[0]:
            raise RarefindError(f"'{end}' is not after '{start or 0}'. Correct the times.")
        spans = [(video, span)]
    elif start and end:
        spans = clock_spans(timeline, place, start, end if ":" in end else f"{end} 23:59:59.999")
    else:
        raise RarefindError('For a deployment, give both --start and --end, like "2026-05-31 06:00".')
    who = account_name()
    entries = [Exclusion(ANY_TARGET, v.id, *span, who, cause=reason) for v, span in spans]
    workspace.log.append(f"exclusion in {place}: {reason}", entries)
    return sum((span[1] - span[0]) * video.grid.speed for video, span in spans)


def set_mask(workspace: Workspace, deployment: str, boxes: Sequence[Sequence[float]] | None) -> Path:
    """None leaves the mask as it is. Returns a picture of the view, with the mask and a ruler on it."""
    workspace.timeline.deployment_clips(deployment)
    for box in boxes or []:
        if len(box) != 4 or not (0 <= box[0] < box[2] <= 100 and 0 <= box[1] < box[3] <= 100):
            raise RarefindError("A box is left,top,right,bottom in percent, such as 0,90,100,100 for the bottom tenth.")
    if boxes is not None:
        save_settings(workspace.settings_path, {"masks": {deployment: [list(box) for box in boxes] or None}})
        workspace.refresh()
    return _draw_mask(workspace, deployment)


def _draw_mask(workspace: Workspace, deployment: str) -> Path:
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
    axes.set(xlim=(0, 100), ylim=(100, 0), xticks=range(0, 101, 10), yticks=range(0, 101, 10), title="Red is ignored")
    axes.grid(color="white", alpha=0.4)
    path = workspace.folder / "masks" / f"{safe_name(deployment)}.png"
    with replacing(path) as partial:
        figure.savefig(partial)
    return path
