"""Opening each new video once, to learn its length and its times."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ...clips.catalogue import FileRow
from ...clips.media.discovery import fingerprint
from ...clips.media.video.info import VideoInfo
from ..runtime.progress import progress
from ..runtime.workers import Failure, LocalPool, Pool
from ..store.workspace import Workspace
from .tasks import probe_file

PROBES_PER_SAVE = 200


def unopened(workspace: Workspace, files: Sequence[FileRow]) -> dict[Path, list[FileRow]]:
    """The path of each video that needs opening, with all the files that are copies of it."""
    footage = workspace.footage
    sources, unsurveyed = {source.id: source for source in footage.sources()}, footage.unsurveyed()
    known = {video.fingerprint for video in footage.videos() if video.id not in unsurveyed}
    copies: dict[str, list[FileRow]] = {}
    for file in files:
        if file.fingerprint and file.fingerprint not in known and not file.problem:
            copies.setdefault(file.fingerprint, []).append(file)
    return {Path(sources[same[0].source_id].path, same[0].path): same for same in copies.values()}


def open_videos(workspace: Workspace, pool: Pool, new: Mapping[Path, Sequence[FileRow]]) -> None:
    footage, paths = workspace.footage, list(new)
    sources = {source.id: source for source in footage.sources()}
    known = {video.fingerprint: video.id for video in footage.videos()}
    if isinstance(pool, LocalPool) and new:
        pool.start(pool.size if sum(same[0].size_bytes for same in new.values()) > 5e7 else len(new))
    with progress("Opening videos", len(paths)) as advance:
        for first in range(0, len(paths), PROBES_PER_SAVE):
            outcomes = {}
            for path, outcome in pool.run(probe_file, paths[first : first + PROBES_PER_SAVE]):
                if _still_holds(path, new[path][0]):
                    outcomes[path] = outcome
                advance(1)
            with workspace.database.transaction():
                for path in sorted(outcomes):
                    outcome, file = outcomes[path], new[path][0]
                    if video_id := known.get(file.fingerprint or ""):
                        if not isinstance(outcome, Failure):
                            footage.save_info(video_id, _with_survey(footage.info(video_id), outcome))
                    elif isinstance(outcome, Failure):
                        footage.save_files(copy._replace(problem=outcome.reason) for copy in new[path])
                    else:
                        footage.add_video(file, outcome, sources[file.source_id].frame_interval_s)


def _still_holds(path: Path, file: FileRow) -> bool:
    """False if the card was pulled out or swapped after it was listed."""
    try:
        return fingerprint(path) == file.fingerprint
    except OSError:
        return False


def _with_survey(old: VideoInfo, new: VideoInfo) -> VideoInfo:
    """Labels rest on the old playback times, so those stay. A late first picture moves the clock instead."""
    pauses = [(at_s - new.lead_s, jump_s) for at_s, jump_s in new.pauses]
    return replace(
        new, duration_s=old.duration_s, claimed_s=old.claimed_s, first_frame_tick=old.first_frame_tick, lead_s=0,
        pauses=[(0, new.lead_s), *pauses] if new.lead_s else pauses,
    )  # fmt: skip
