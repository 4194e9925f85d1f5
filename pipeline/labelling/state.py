"""The log, read onto the archive's clips."""

from collections import Counter
from functools import cached_property

import numpy as np

from ...clips.timeline import Flags, Timeline
from ...labels.entries import Answer, Entry, Kind
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...labels.settling import gather_opinions, settle
from ..store.workspace import Workspace


class Labels:
    """What is known of one target, now or as it stood after batch `as_of` of the log."""

    def __init__(
        self,
        workspace: Workspace,
        target: str | None = None,
        as_of: int | None = None,
        timeline: Timeline | None = None,
    ) -> None:
        self.workspace, self.target, self.as_of = workspace, workspace.target(target), as_of
        self.timeline = timeline or (workspace.timeline if as_of is None else workspace.timeline_as_of(as_of))
        self.entries = workspace.log.entries(self.target, as_of)
        self.opinions = gather_opinions(self.entries, self.clips_of, verdicts=True)
        self.watched = self._covered(Kind.WATCHED, whole=True)
        self.answers = self.watched * np.int8(Answer.NO)
        self.answers[list(self.opinions)] = np.frombuffer(bytes(map(settle, self.opinions.values())), np.int8)

    def clips_of(self, entry: Entry) -> range:
        return self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s)

    def of_kind(self, kind: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind is kind]

    def _covered(self, kind: Kind, whole: bool) -> Flags:
        flags = np.zeros(self.timeline.clip_count, bool)
        for entry in self.of_kind(kind):
            clips = self.timeline.clips_in(entry.video_id, entry.start_s, entry.end_s, whole)
            flags[clips.start : clips.stop] = True
        return flags

    @cached_property
    def excluded(self) -> Flags:
        return self._covered(Kind.EXCLUDED, whole=True)

    @property
    def positive(self) -> Flags:
        return self.answers >= Answer.HARD

    @cached_property
    def asked_in_order(self) -> list[tuple[int, Entry]]:
        """Each clip with an answer, and the latest entry of the first person to give it one."""
        firsts = [(clip, next(iter(said.values()))) for clip, said in self.opinions.items()]
        return sorted(firsts, key=lambda pair: pair[1].id)

    @cached_property
    def _unanswered(self) -> list[tuple[int, int]]:
        rows = self.workspace.lists.unreleased_clips(self.target)
        videos = self.timeline.by_id
        clips = (
            (list_id, videos[video_id].first_clip + videos[video_id].grid.clip_at(start_ms / 1000))
            for list_id, video_id, start_ms in rows
            if video_id in videos
        )
        return [(n, clip) for n, clip in clips if clip < len(self.answers) and not self.answers[clip]]

    @property
    def open_lists(self) -> Counter[int]:
        """How many rows of each list still wait for an answer."""
        return Counter(list_id for list_id, _ in self._unanswered)

    def available(self) -> Flags:
        """Clips that a selector may pick."""
        flags = self.timeline.seen & (self.answers == Answer.NONE) & ~self.excluded
        flags[[clip for _, clip in self._unanswered]] = False
        return np.asarray(flags)

    @cached_property
    def showing_people(self) -> Flags:
        """Clips that anyone flagged, for any target. Only undoing its batch takes a flag back."""
        flags = np.zeros(self.timeline.clip_count, bool)
        for target in self.workspace.log.targets():
            for entry in self.workspace.log.entries(target):
                if entry.fields.get(PERSON_FLAG):
                    flags[self.clips_of(entry)] = True
        return flags

    def clip_id(self, clip: int) -> ClipId:
        video, (start_s, end_s) = self.timeline.locate(clip)
        return ClipId(self.workspace.id, video.row.fingerprint, round(start_s * 1000), round(end_s * 1000))
