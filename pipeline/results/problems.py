"""What is wrong with a project's footage: files that were not read whole, and warnings."""

from itertools import pairwise
from pathlib import Path
from typing import Any

from ...clips.arranging import FOLLOW_S
from ...clips.catalogue import Video
from ...configs.io.wording import counted
from ..store.workspace import Workspace

NAMED_IN_A_WARNING = 3


def problems(workspace: Workspace) -> list[dict[str, Any]]:
    """Every file that was not read whole or is not counted. `seconds_lost` is None where its length is unknown."""
    footage, timeline, found = workspace.footage, workspace.timeline, []
    sources = {source.id: source.name for source in footage.sources()}
    by_fingerprint = {video.row.fingerprint: video.row for video in timeline.videos}

    def add(source_id: int, file: str, reason: str, lost_s: float | None) -> None:
        found.append({"file": file, "source": sources[source_id], "reason": reason, "seconds_lost": lost_s})

    for file in footage.odd_files():
        if file.problem:
            add(file.source_id, file.path, file.problem, None)
        elif original := by_fingerprint.get(file.fingerprint or ""):
            reason = f"is a duplicate copy of {sources[original.source_id]}/{original.path}, and is counted only once."
            add(file.source_id, file.path, reason, 0)
    for video in timeline.irregular.values():
        reasons = [chunk.problem for chunk in timeline.irregular_chunks[video.id] if chunk.problem]
        if video.cut_off_s:
            reasons.append("is cut short, and what there is was read. Try copying it from the card again.")
        if reasons:
            add(video.source.id, video.file, reasons[-1], round(timeline.lost_s(video), 2))
    replaced = footage.videos(replaced=True)
    label_counts = workspace.log.label_counts() if replaced else {}
    for row in replaced:
        if count := label_counts.get(row.id):
            reason = (
                f"was replaced by other footage. The earlier footage's {counted(count, 'label')} are kept aside, "
                "and count again when it is scanned somewhere."
            )
            add(row.source_id, row.path, reason, 0)
    return found


def warnings(workspace: Workspace) -> list[str]:
    timeline, found = workspace.timeline, []
    videos, irregular = timeline.videos, timeline.irregular.values()

    def warn(which: list[Video], text: str) -> None:
        if which:
            more = f" and {len(which) - NAMED_IN_A_WARNING:,} more" if len(which) > NAMED_IN_A_WARNING else ""
            found.append(f"{', '.join(video.file for video in which[:NAMED_IN_A_WARNING])}{more}: {text}")

    warn(
        [v for v in videos if not v.grid.time_lapse and v.grid.speed == 1 and v.may_be_time_lapse],
        "this looks like time-lapse. If it is, scan with --frame-interval SECONDS, or its times will be wrong.",
    )
    warn(
        [v for v in irregular if sum(chunk.clip_count for chunk in timeline.irregular_chunks[v.id]) < v.grid.count],
        "not scanned to the end with today's settings. Run the scan again.",
    )
    warn(
        [v for v in irregular if any(chunk.quick for chunk in timeline.irregular_chunks[v.id])],
        "only key frames were looked at, which misses short visits and does not count as effort. Scan without --quick.",
    )
    warn(
        [v for v in irregular if any(p.backbone != workspace.backbone_digest for p in timeline.irregular_chunks[v.id])],
        "scanned with another backbone, so not scored. Plug in the drive and scan it again.",
    )
    warn(
        [later for earlier, later in pairwise(videos) if _overlap(earlier, later)],
        "starts before the previous recording of its deployment ends. Check `rarefind clock`, or part the cameras "
        "in deployments.csv.",
    )
    warn([v for v in videos if v.start_epoch_s is None], "the start time is unknown. See `rarefind clock --help`.")
    for name in workspace.settings.masks.keys() - timeline.deployments.keys():
        found.append(f"The mask for '{name}' does nothing, because no deployment has that name.")
    for name in {row.name for row in workspace.deployments_table()} - timeline.deployments.keys():
        found.append(f"No video fits the row for '{name}' in deployments.csv. Check its path, start and end.")
    for source in {video.source for video in videos}:
        if not Path(source.path).exists():
            found.append(f"{source.name} is not at {source.path} now. Its labels, scores and effort still count.")
    return found


def _overlap(earlier: Video, later: Video) -> bool:
    if earlier.deployment.name != later.deployment.name or earlier.start_epoch_s is None or later.start_epoch_s is None:
        return False
    return later.start_epoch_s < earlier.start_epoch_s + earlier.real_s - FOLLOW_S


def problem_line(problem: dict[str, Any]) -> str:
    lost = f" ({problem['seconds_lost']:,g} s lost)" if problem["seconds_lost"] else ""
    return f"{problem['source']}/{problem['file']} {problem['reason']}{lost}"
