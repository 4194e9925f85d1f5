"""The visits as footage: a playlist of the original files, or a video of each."""

from pathlib import Path

from ....clips.media.discovery import mark_as_output
from ....configs.io.wording import counted
from ....labels.formats.playlists import footage_track, write_playlist
from ...runtime.progress import notice
from ...state.snapshot import Snapshot


def write_visit_playlist(snapshot: Snapshot, out: Path) -> None:
    visits, timeline = snapshot.visits, snapshot.timeline
    parts = ((v.name, part) for v in visits for part in timeline.across_run(v.video.run, v.start_run_s, v.end_run_s))
    write_playlist(
        out, [footage_track(name, video, own) for name, (video, span) in parts for own in video.file_spans(span)]
    )


def write_clips(snapshot: Snapshot, out: Path) -> None:
    from ...lists.cutting import cut_all, visit_job

    every, people = snapshot.visits, snapshot.showing_people
    visits = [visit for visit in every if not people[visit.clips[0] : visit.clips[-1] + 1].any()]
    if len(visits) < len(every):
        notice(f"Left out, because a person is in the picture: {counted(len(every) - len(visits), 'visit')}.")
    mark_as_output(out)
    jobs = [visit_job(snapshot.workspace, visit, out / f"{visit.name}.mp4") for visit in visits]
    cut_all(snapshot.workspace, jobs, [visit.video for visit in visits])
