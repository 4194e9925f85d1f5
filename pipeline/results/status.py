"""Where a project stands, and what is wrong with its footage."""

from collections import Counter
from itertools import pairwise
from pathlib import Path
from typing import Any

from ...clips.arranging import FOLLOW_S
from ...clips.catalogue import Video
from ...configs.io.values import format_duration
from ...labels.entries import Answer
from ...labels.settling import disputed
from ..labelling.state import Labels
from ..runtime.progress import counted
from ..selectors import covering_misses
from ..selectors.covering import misses_to_stop
from ..selectors.evidence import Reason
from ..store.workspace import Workspace
from .visits import find_visits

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
        reasons += ["is cut short, and what there is was read. Try copying it from the card again."] * (
            video.cut_off_s > 0
        )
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
            more = f" and {len(which) - NAMED_IN_A_WARNING:,} more" * (len(which) > NAMED_IN_A_WARNING)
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


def stopping(labels: Labels) -> dict[str, Any]:
    constants = labels.workspace.settings.covering
    reason = Reason.COVERING.value
    queries = list(dict.fromkeys(clip for e in labels.entries if e.reason == reason for clip in labels.clips_of(e)))
    wanted = misses_to_stop(
        labels.timeline.clip_count, constants.risk, constants.wasted_queries, constants.positive_share
    )
    misses = covering_misses(labels.answers[queries].tolist())
    return {"queries": len(queries), "misses_in_a_row": misses, "misses_wanted": wanted, **constants.model_dump()}


def status(labels: Labels) -> dict[str, Any]:
    workspace, timeline = labels.workspace, labels.timeline
    counts = Counter(labels.answers[list(labels.opinions)].tolist())
    read_s, glanced_s = sum(video.real_s for video in timeline.videos if video.id not in timeline.irregular), 0.0
    for video in timeline.irregular.values():
        read_s += sum(end - start for start, end in timeline.read_spans(video)) * video.grid.speed
        glanced_s += sum(end - start for start, end in timeline.glanced_spans(video)) * video.grid.speed
    paths = {record.id: record.path for record in workspace.lists.all(labels.target)}
    return {
        "target": labels.target,
        "videos": len(timeline.videos),
        "deployments": len(timeline.deployments),
        "clips": timeline.clip_count,
        "seconds_read": round(read_s, 3),
        "seconds_key_frames_only": round(glanced_s, 3),
        "labelled": int((labels.answers != Answer.NONE).sum()),
        "positives": counts[Answer.YES] + counts[Answer.HARD],
        "answers": {answer.word: counts[answer] for answer in reversed(Answer) if answer},
        "disputed": len(disputed(labels.opinions)),
        "visits": len(find_visits(labels)),
        "open_lists": [{"list": n, "path": paths[n], "unanswered": c} for n, c in sorted(labels.open_lists.items())],
        "log_batch": workspace.log.latest_batch(),
        "stopping": stopping(labels),
        "problems": problems(workspace),
        "warnings": warnings(workspace),
    }


def problem_line(problem: dict[str, Any]) -> str:
    lost = f" ({problem['seconds_lost']:,g} s lost)" if problem["seconds_lost"] else ""
    return f"{problem['source']}/{problem['file']} {problem['reason']}{lost}"


def in_words(facts: dict[str, Any]) -> str:
    answers, rule = ", ".join(f"{count:,} {word}" for word, count in facts["answers"].items()), facts["stopping"]
    lines = [
        f"{counted(facts['videos'], 'video')} in {counted(facts['deployments'], 'deployment')}: "
        f"{counted(facts['clips'], 'clip')}, {format_duration(facts['seconds_read'])} read.",
        f"Target '{facts['target']}': {facts['labelled']:,} labelled ({answers}), {counted(facts['visits'], 'visit')}.",
        *(
            f"List {item['list']:03} waits for {counted(item['unanswered'], 'answer')}: {item['path']}"
            for item in facts["open_lists"]
        ),
    ]
    if facts["disputed"]:
        lines.append(f"People disagree on {counted(facts['disputed'], 'clip')}. Settle them with `rarefind settle`.")
    if rule["queries"]:
        verdict = "so it says that you may stop" if rule["misses_in_a_row"] >= rule["misses_wanted"] else "so go on"
        lines.append(
            f"Covering's current run of misses is {rule['misses_in_a_row']:,} long, and its stopping rule wants "
            f"{rule['misses_wanted']:,}, {verdict}. That rests on a risk (delta) of {rule['risk']:g}, on about "
            f"{rule['wasted_queries']:g} wasted queries (C), and on at least {rule['positive_share']:.0%} of a "
            "positive's neighbours being positive (C+). The last two are assumed, so this is no guarantee."
        )
    lines += [f"Problem: {problem_line(problem)}" for problem in facts["problems"]]
    return "\n".join(lines + [f"Warning: {warning}" for warning in facts["warnings"]])
