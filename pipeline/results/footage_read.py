"""How much of the footage has been read."""

from dataclasses import dataclass

from ...clips.timeline.timeline import Timeline


@dataclass(frozen=True)
class FootageRead:
    videos: int
    photos: int
    cameras: int
    length_s: float
    clips: int
    clips_seen: int  # in full, or as key frames
    clips_read: int  # in full
    clips_waiting: int  # for a full scan; those that it tried and could not read are not among them


def footage_read(timeline: Timeline) -> FootageRead:
    photo_count = sum(video.is_photo for video in timeline.videos)
    waiting = sum(
        max(0, video.grid.count - sum(c.clip_count for c in timeline.irregular_chunks[video.id] if not c.quick))
        for video in timeline.irregular.values()
    )
    return FootageRead(
        videos=len(timeline.videos) - photo_count,
        photos=photo_count,
        cameras=len(timeline.deployments),
        length_s=sum(video.real_s for video in timeline.videos),
        clips=timeline.clip_count,
        clips_seen=int(timeline.seen.sum()),
        clips_read=int(timeline.read.sum()),
        clips_waiting=waiting,
    )
