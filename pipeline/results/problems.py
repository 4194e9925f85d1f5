"""What is wrong with a project's footage: files that were not read whole, and warnings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...clips.catalogue import PhotoRoll
from ...clips.media.video.info import UnreadPart
from ...clips.timeline.cautions import cautions, warning_about
from ...clips.timeline.copies import likely_conversions
from ...clips.timeline.timeline import Timeline
from ...configs.io.wording import counted, named
from ..store.photos import Presence
from ..store.workspace import Workspace

Problem = tuple[int, str, str, float | None]  # a source's id, a file, the reason and the real seconds lost
UNREAD_PARTS = {
    UnreadPart.OTHER_TRACK: "has a second picture track, which was not read. Save that track as a file of its own.",
    UnreadPart.JOINED_FILE: "is several videos joined byte for byte, and only the first was read. Use the originals.",
    UnreadPart.SILENT_BYTES: (
        "has a long part with none of its pictures, which is damaged or holds another stream, and was not read. "
        "Check that it plays in VLC, and save that part as a file of its own."
    ),
}


def problems(workspace: Workspace) -> list[dict[str, Any]]:
    """Every file that was not read whole or is not counted. `seconds_lost` is None where its length is unknown."""
    sources = {source.id: source.name for source in workspace.footage.sources()}
    found = [*_odd_files(workspace, sources), *_read_in_part(workspace.timeline), *_set_aside(workspace, sources)]
    return [
        {"file": file, "source": sources[source_id], "reason": reason, "seconds_lost": lost_s}
        for source_id, file, reason, lost_s in found
    ]


def _odd_files(workspace: Workspace, sources: dict[int, str]) -> Iterator[Problem]:
    by_fingerprint = {video.row.fingerprint: video.row for video in workspace.timeline.videos}
    copied_photos: dict[tuple[int, str], list[tuple[str, str]]] = {}
    for file in workspace.footage.odd_files():
        if file.problem:
            yield file.source_id, file.path, file.problem, None
        elif original := by_fingerprint.get(file.fingerprint or ""):
            reason = f"is a duplicate copy of {sources[original.source_id]}/{original.path}, and is counted only once."
            yield file.source_id, file.path, reason, 0
        elif photo := workspace.photos.with_identity(file.fingerprint or ""):
            folder = file.source_id, file.path.rpartition("/")[0]
            copied_photos.setdefault(folder, []).append((file.path, f"{sources[photo.source_id]}/{photo.path}"))
    for (source_id, _), ((path, first), *others) in copied_photos.items():
        more = f" So are {len(others):,} more in its folder." if others else ""
        yield source_id, path, f"is a duplicate copy of {first}, and is counted only once.{more}", 0


def _read_in_part(timeline: Timeline) -> Iterator[Problem]:
    for video in timeline.videos:
        faulty = [chunk for chunk in timeline.irregular_chunks.get(video.id, ()) if chunk.problem]
        if isinstance(video, PhotoRoll):
            for chunk in faulty:
                photos = [photo for span in chunk.unread_spans for photo in video.grid.within(*span)]
                lost_s = round(sum(end - start for start, end in chunk.unread_spans) * video.grid.speed, 2)
                if files := [video.photos[photo].path for photo in photos]:
                    more = f" The same goes for {named(files[1:])}." if files[1:] else ""
                    yield video.source.id, files[0], chunk.problem + more, lost_s
        elif video.cut_off_s:
            reason = "is cut short, and what there is was read. Try copying it from the card again."
            yield video.source.id, video.file, reason, round(timeline.lost_s(video), 2)
        elif faulty:
            yield video.source.id, video.file, faulty[-1].problem, round(timeline.lost_s(video), 2)
        # Damage leaves silent bytes too, and has just been named.
        if video.row.unread_part and not (faulty and video.row.unread_part == UnreadPart.SILENT_BYTES):
            yield video.source.id, video.file, UNREAD_PARTS[UnreadPart(video.row.unread_part)], None


def _set_aside(workspace: Workspace, sources: dict[int, str]) -> Iterator[Problem]:
    """Footage that was replaced, or is there in two encodings."""
    rows, gone = {row.id: row for row in workspace.footage.videos()}, workspace.footage.gone()
    label_counts = workspace.log.label_counts() if any(row.replaced for row in rows.values()) else {}
    for row in rows.values():
        if row.replaced and (count := label_counts.get(row.id)):
            reason = (
                f"was replaced by other footage. The earlier footage's {counted(count, 'label')} are kept aside, "
                "and count again when it is scanned somewhere."
            )
            yield row.source_id, row.path, reason, 0
        elif not row.replaced and row.copy_of and row.id not in gone:
            original = rows[row.copy_of]
            reason = f"is taken for another encoding of {sources[original.source_id]}/{original.path}, and not counted."
            advice = "Put that file back to get its previews." if original.id in gone else "If it is not, rename it."
            yield row.source_id, row.path, f"{reason} {advice}", 0
    for videos in workspace.timeline.by_deployment.values() if gone else ():
        for old, new in likely_conversions(videos, gone):
            reason = (
                f"is gone but still counts, and {new.file}, which came later, is just as long. If that is the same "
                "recording, `rarefind exclude` one of the two."
            )
            yield old.source.id, old.file, reason, 0
    for roll, photos in workspace.photos.absent().items():
        if replaced := [photo.path for photo in photos if photo.presence == Presence.REPLACED]:
            more = f" So were {len(replaced) - 1:,} more." if replaced[1:] else ""
            reason = f"was replaced by another photo.{more} Any labels count again when the earlier one is scanned."
            yield rows[roll].source_id, replaced[0], reason, 0


def warnings(workspace: Workspace) -> list[str]:
    timeline = workspace.timeline
    irregular, chunks = list(timeline.irregular.values()), timeline.irregular_chunks
    ranked = workspace.footage.ranked()  # the advice speaks of these, which a scan is working through
    if is_scanning := workspace.scans.progress():  # nobody need be told to run it
        irregular = []
    lacking = workspace.footage.videos_lacking_close_ups() if workspace.close_up_model else set()
    found = [
        *warning_about(
            [v for v in irregular if sum(chunk.clip_count for chunk in chunks[v.id]) < v.grid.count],
            "not scanned to the end with today's settings. Run the scan again.",
        ),
        *warning_about(
            [v for v in irregular if v.id not in ranked and any(chunk.quick for chunk in chunks[v.id])],
            "only key frames were looked at, which misses short visits and does not count as effort. "
            "Scan without --quick.",
        ),
        *warning_about(
            [v for v in irregular if any(chunk.backbone != workspace.backbone_digest for chunk in chunks[v.id])],
            "scanned with another backbone, so not scored. Plug in the drive and scan it again.",
        ),
        *warning_about(
            [v for v in timeline.videos if v.id in lacking],
            "scanned without the closer look, and searched all the same. `rarefind scan VIDEOS --rescan` adds it, "
            "which takes as long as a scan, keeps the labels, and tells species apart better.",
        ),
        *cautions(timeline),
    ]
    gone = [timeline.by_id[number].file for number in sorted(workspace.footage.gone() & timeline.by_id.keys())]
    gone += [row.path for rows in workspace.photos.absent().values() for row in rows if row.presence == Presence.GONE]
    if gone:
        found.append(f"{named(gone)}: no longer there. Labels and effort still count, but there are no previews.")
    for name in workspace.settings.masks.keys() - timeline.deployments.keys():
        found.append(f"The mask for '{name}' does nothing, because no deployment has that name.")
    unused = sorted({row.name for row in workspace.deployments_table()} - timeline.deployments.keys())
    if unused and not (is_scanning or workspace.footage.unopened_count()):
        rows = named([f"'{name}'" for name in unused])
        found.append(f"No video fits the row for {rows} in deployments.csv. Check its path, start and end.")
    for source in {video.source for video in timeline.videos}:
        if not Path(source.path).exists():
            found.append(f"{source.name} is not at {source.path} now. Its labels, scores and effort still count.")
    return found


def problem_line(problem: dict[str, Any]) -> str:
    lost = f" ({problem['seconds_lost']:,g} s lost)" if problem["seconds_lost"] else ""
    return f"{problem['source']}/{problem['file']} {problem['reason']}{lost}"
