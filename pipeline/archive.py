"""The whole archive as one line of numbered clips. There is an object for each video, and none for a clip."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..clips.deployments import Deployment
from ..configs.errors import RarefindError, require_choice, suggest
from .placing import Video
from .store.footage import Footage, Piece

Flags = NDArray[np.bool_]
Clips = NDArray[np.int64]
Span = tuple[float, float]
NO_ROW = -1


def digest(*parts: object) -> str:
    """A short name for whatever a cache was computed from."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return hashed.hexdigest()[:16]


def joined(spans: Iterable[Span]) -> list[Span]:
    """Sorted, with spans that touch or overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1e-6:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def without(spans: Iterable[Span], removed: Iterable[Span]) -> list[Span]:
    kept, holes = [], joined(removed)
    for start, end in joined(spans):
        for hole_start, hole_end in holes:
            if hole_start < end and hole_end > start:
                kept.append((start, hole_start))
                start = hole_end
        kept.append((start, end))
    return [(start, end) for start, end in kept if end - start > 1e-6]


class Archive:
    def __init__(self, videos: Sequence[Video], footage: Footage, backbone: str) -> None:
        self.videos, self.backbone, self._footage = videos, backbone, footage
        self.by_id = {video.id: video for video in videos}
        self.clip_count = videos[-1].first_clip + videos[-1].grid.count if videos else 0
        self._first_clips = np.array([video.first_clip for video in videos], np.int64)
        # Nearly every video was simply read from end to end, and needs no piece-by-piece accounting.
        read_clips: dict[int, int] = defaultdict(int)
        for video_id, clip_s, count in footage.clips_read(backbone):
            if self._is_current(video_id, clip_s):
                read_clips[video_id] += count
        self.irregular = {v.id: v for v in videos if read_clips[v.row.id] != v.grid.count or v.cut_off_s}
        self.irregular_pieces = self._by_video(footage.pieces(self.irregular))

    def _is_current(self, video_id: int, clip_s: float) -> bool:
        """Pieces cut to other clips than today's are of no use until they are scanned again."""
        return video_id in self.by_id and math.isclose(clip_s, self.by_id[video_id].grid.clip_s)

    def _by_video(self, pieces: Iterable[Piece]) -> dict[int, list[Piece]]:
        by_video = defaultdict(list)
        for piece in pieces:
            if self._is_current(piece.video_id, piece.clip_s):
                by_video[piece.video_id].append(piece)
        return by_video

    @cached_property
    def _all_pieces(self) -> dict[int, list[Piece]]:
        return self._by_video(self._footage.pieces()) | self.irregular_pieces

    def video_numbers(self, clips: Clips) -> Clips:
        return self._first_clips.searchsorted(clips, side="right") - 1

    def locate(self, clip: int) -> tuple[Video, Span]:
        video = self.videos[int(self._first_clips.searchsorted(clip, side="right")) - 1]
        return video, video.grid.span(clip - video.first_clip)

    def clips_in(self, video_id: int | None, start_s: float, end_s: float, whole: bool = False) -> range:
        """The clips that a span touches, or with `whole` those that it covers."""
        if (video := self.by_id.get(video_id or 0)) is None:
            return range(0)
        if not whole:
            return video.grid.overlapping(start_s, end_s, video.first_clip)
        clips = video.grid.within(start_s, end_s)
        return range(video.first_clip + clips.start, video.first_clip + max(clips.start, clips.stop))

    @cached_property
    def deployments(self) -> dict[str, tuple[Deployment, range]]:
        """Each deployment with its clips, which are consecutive."""
        found: dict[str, tuple[Deployment, range]] = {}
        for video in self.videos:
            name = video.deployment.name
            first = found[name][1].start if name in found else video.first_clip
            found[name] = video.deployment, range(first, video.first_clip + video.grid.count)
        return found

    @cached_property
    def has_several_sources(self) -> bool:
        return len({video.source.id for video in self.videos}) > 1

    def shared_path(self, video: Video) -> str:
        """A relative path that no other video has."""
        return f"{video.source.name}/{video.file}" if self.has_several_sources else video.file

    def deployment_clips(self, name: str) -> range:
        require_choice(name, self.deployments, "deployment")
        return self.deployments[name][1]

    @cached_property
    def runs(self) -> dict[int, list[Video]]:
        runs = defaultdict(list)
        for video in self.videos:
            runs[video.run].append(video)
        return runs

    def across_run(self, run: int, start_s: float, end_s: float) -> Iterator[tuple[Video, Span]]:
        """A span of a run's real seconds, as a span in each file that it crosses."""
        for video in self.runs[run]:
            span = max(0.0, video.from_run(start_s)), min(video.grid.duration_s, video.from_run(end_s))
            if span[1] - span[0] > 1e-3:
                yield video, span

    @cached_property
    def _by_name(self) -> dict[str, list[Video]]:
        names = defaultdict(list)
        for video in self.videos:
            parts = f"{video.source.name}/{video.file}".casefold().split("/")
            for ending in [*("/".join(parts[first:]) for first in range(len(parts))), parts[-1].rpartition(".")[0]]:
                names[ending].append(video)
        return names

    def find_video(self, name: str, source: str = "", suggesting: bool = True) -> Video:
        """The one video that a path names, from its full path down to its bare name."""
        parts = name.replace("\\", "/").casefold().split("/")
        for first in range(len(parts)):
            ending = "/".join(parts[first:])
            found = [v for v in self._by_name.get(ending, []) if source.casefold() in ("", v.source.name.casefold())]
            if first:  # folders may be dropped only if they lie above the source
                found = [v for v in found if ending.endswith(v.file.casefold())]
            found = [v for v in found if v.file == name] or [v for v in found if v.file.casefold() == ending] or found
            if len(found) > 1:
                options = " or ".join(f"'{v.source.name}/{v.file}'" for v in found[:3])
                raise RarefindError(f"'{name}' could be {options}. Write the one that you mean.")
            if found:
                return found[0]
        nearest = suggest(name[:200], (video.file for video in self.videos[:2000])) if suggesting else ""
        raise RarefindError(f"'{name}' is not a scanned video. {nearest}")

    def _scanned(self, video: Video, quick: bool | None = None) -> list[Span]:
        """Playback spans that were decoded: in full, as key frames only (`quick`), or either way."""
        if video.id not in self.irregular:
            return [] if quick else [(0.0, video.grid.duration_s)]
        pieces = [piece for piece in self.irregular_pieces[video.id] if quick is None or piece.quick == quick]
        clip_s, duration_s = video.grid.clip_s, video.grid.duration_s
        spans = [(p.first_clip * clip_s, min(duration_s, (p.first_clip + p.clip_count) * clip_s)) for p in pieces]
        return without(spans, (span for piece in pieces if piece.unread for span in piece.unread_spans))

    def read_spans(self, video: Video) -> list[Span]:
        """What counts as effort. A look at key frames alone does not."""
        return self._scanned(video, quick=False)

    def glanced_spans(self, video: Video) -> list[Span]:
        return self._scanned(video, quick=True)

    def lost_s(self, video: Video) -> float:
        """Real seconds that the scan tried to read and could not."""
        unread_s = sum(end - start for piece in self.irregular_pieces[video.id] for start, end in piece.unread_spans)
        return unread_s * video.grid.speed + video.cut_off_s

    def _placed(self, pieces: dict[int, list[Piece]]) -> Iterator[tuple[Video, Piece, slice]]:
        for video in self.videos:
            for piece in pieces.get(video.row.id, ()):
                first = video.first_clip + piece.first_clip
                yield video, piece, slice(first, first + piece.clip_count)

    def _flags(self, with_quick: bool) -> Flags:
        flags = np.ones(self.clip_count, bool)
        for video in self.irregular.values():
            flags[video.first_clip : video.first_clip + video.grid.count] = False
        for video, piece, clips in self._placed(self.irregular_pieces):
            flags[clips] = with_quick or not piece.quick
            for span in piece.unread_spans:
                unread = self.clips_in(video.id, *span, whole=True)
                flags[unread.start : unread.stop] = False
        return flags

    @cached_property
    def seen(self) -> Flags:
        """Clips that a person can be asked about."""
        return self._flags(with_quick=True)

    @cached_property
    def read(self) -> Flags:
        """Clips that count towards recall."""
        return self._flags(with_quick=False)

    @cached_property
    def feature_rows(self) -> NDArray[np.int32]:
        rows = np.full(self.clip_count, NO_ROW, np.int32)
        for _, piece, clips in self._placed(self._all_pieces):
            if piece.first_row is not None and piece.backbone == self.backbone:
                rows[clips] = np.arange(piece.first_row, piece.first_row + piece.clip_count)
        rows[~self.seen] = NO_ROW
        return rows

    @cached_property
    def linked(self) -> Flags:
        """Whether each clip runs straight on into the next one."""
        linked = self.seen & np.roll(self.seen, -1)
        for run in self.runs.values():
            linked[run[-1].first_clip + run[-1].grid.count - 1] = False
        for video, piece, _ in self._placed(self.irregular_pieces):
            for span in piece.unread_spans:
                broken = self.clips_in(video.id, *span)
                linked[broken.start : broken.stop - 1] = False
        return linked

    @cached_property
    def epochs_s(self) -> NDArray[np.float64]:
        """When each clip starts, or NaN."""
        epochs = np.full(self.clip_count, np.nan)
        for v in self.videos:
            if v.start_epoch_s is not None:
                steps = np.arange(v.grid.count) * v.grid.clip_s * v.grid.speed
                epochs[v.first_clip : v.first_clip + v.grid.count] = v.start_epoch_s + steps
        return epochs

    @cached_property
    def features_key(self) -> str:
        """Changes when any clip's number or features do."""
        pieces = [(clips.start, piece.checksum, piece.unread) for _, piece, clips in self._placed(self._all_pieces)]
        return digest(self.backbone, pieces, [clips.start for _, clips in self.deployments.values()], self.clip_count)
