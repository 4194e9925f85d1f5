"""What is said during a live review: each act is stored at once, and can be read back clip by clip."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ...clips.catalogue import Video
from ...clips.spans import Span
from ...configs.io.errors import RarefindError
from ...labels.acts import Act, act_key, flaggers, just_after, person_name
from ...labels.entries import ANSWER_WORDS, Answer, DrawnBox, Entry, FinalSay, Label, Note, PersonFlag
from ...labels.fields import split_species
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...labels.label_set import EntryKind, LabelSet
from ...labels.reasons import Reason
from ..lists.writing import others_words
from ..state.snapshot import Snapshot
from .requests import ActRequest

FOLDS_KEPT = 8


class BadRequest(RarefindError):
    """The page sent something that can never be recorded."""


class NoSuchClip(LookupError):
    """Nothing in this project has that id."""


class LiveLabels:
    def __init__(self, snapshot: Snapshot, person: str) -> None:
        self._snapshot, self._timeline, self.person = snapshot, snapshot.timeline, person
        self._videos = {video.row.fingerprint: video for video in self._timeline.videos}
        self._by_video: dict[int, list[Entry]] = defaultdict(list)
        self._folded: dict[int, LabelSet] = {}
        self._said: dict[range, dict[str, Any]] = {}
        for entry in snapshot.labels.entries:
            self._by_video[entry.video_id].append(entry)
        flags = snapshot.workspace.log.flags_and_exclusions()
        self._flags_by_video: dict[int, list[Entry]] = defaultdict(list)  # of every target
        for entry in flags:
            self._flags_by_video[entry.video_id].append(entry)
        self._last_id = max((entry.id for entry in [*snapshot.labels.entries, *flags]), default=0)

    def clips_of(self, text: str) -> range:
        video, span = self._place(text)
        if not (clips := self._timeline.clips_in(video.id, *span)):
            raise NoSuchClip(text)
        return clips

    def _place(self, text: str) -> tuple[Video, Span]:
        try:
            named = ClipId.parse(text)
            return self._videos[named.fingerprint], (named.start_ms / 1000, named.end_ms / 1000)
        except (ValueError, KeyError) as error:
            raise NoSuchClip(text) from error

    def labels_at(self, clip: int) -> LabelSet:
        """Those of the clip's own video, which are quick to fold again after every act."""
        video = self._timeline.locate(clip)[0]
        if video.id not in self._folded:
            self._folded = dict(list(self._folded.items())[-FOLDS_KEPT:])
            self._folded[video.id] = LabelSet(self._by_video[video.id], self._timeline)
        return self._folded[video.id]

    def new_acts(self, requests: Sequence[ActRequest], reason_for: Callable[[int], Reason]) -> list[Act]:
        """Those that the log does not have yet."""
        workspace, acts = self._snapshot.workspace, list[Act]()
        for request in requests:
            act = self._act(request, reason_for)
            known = (
                self._by_video[act.video_id]
                if act.target == self._snapshot.target
                else workspace.log.entries(act.target)
            )
            earlier = [
                each
                for each in known
                if each.video_id == act.video_id and each.start_s <= act.end_s and act.start_s <= each.end_s
            ]
            if any(act_key(each) == act_key(act) and each.given_at_s == act.given_at_s for each in earlier):
                continue  # sent before, but the reply was lost
            # Another computer's fast clock must not put an imported answer after this one.
            act.given_at_s = just_after([each for each in earlier if each.given_at_s > time.time()], act.given_at_s)
            acts.append(act)
        return acts

    def take_in(self, acts: Sequence[Act]) -> None:
        """Acts on this review's target, once they are safely in the log."""
        for act in acts:
            act.id = self._last_id = self._last_id + 1
            self._by_video[act.video_id].append(act)
            if isinstance(act, PersonFlag | Note):
                self._flags_by_video[act.video_id].append(act)
            self._folded.pop(act.video_id, None)
            touched = set(self._snapshot.labels.clips_of(act))
            self._said = {clips: said for clips, said in self._said.items() if touched.isdisjoint(clips)}

    def _act(self, request: ActRequest, reason_for: Callable[[int], Reason]) -> Act:
        (video, span), clips = self._place(request.clip), self.clips_of(request.clip)
        target, person = request.target or self._snapshot.target, person_name(request.person) or self.person
        act: Act
        if request.part == "note":
            act = Note(target, video.id, *span, person, note=request.note.strip())
        elif request.part == "person_in_picture":
            act = PersonFlag(target, video.id, *span, person, person_in_picture=request.person_in_picture)
            act.overrules = request.overrules and not request.person_in_picture
        elif request.part == "box":
            if not span[0] <= request.seconds < span[1]:
                raise BadRequest("That frame is only context. Draw the box on a frame of the clip itself.")
            if request.box and (request.box[0] >= request.box[2] or request.box[1] >= request.box[3]):
                raise BadRequest("The box has no area.")
            seconds = 0 if video.is_photo else request.seconds
            act = DrawnBox(target, video.id, seconds, seconds, person, box=request.box or ())
        else:
            act = (FinalSay if request.part == "final_say" else Label)(target, video.id, *span, person)
            act.answer, act.reason = ANSWER_WORDS.get(request.label, Answer.NONE), reason_for(clips[0])
            act.species, act.for_event = split_species(request.species) if act.answer else (), len(clips) > 1
        act.given_at_s, act.is_dated = request.given_at_ms / 1000 if request.given_at_ms else time.time(), True
        return act

    def said_of(self, clips: range) -> dict[str, Any]:
        """This person's own acts on a span, and in words what others have said."""
        if clips not in self._said:
            self._said[clips] = self._read_back(clips)
        return self._said[clips]

    def _read_back(self, clips: range) -> dict[str, Any]:
        labels = self.labels_at(clips[0])
        own = labels.own_opinions.get(clips[0], {}).get(self.person)
        final = labels.opinions.get(clips[0], {}).get(self.person)
        final = final if isinstance(final, FinalSay) else None

        def mine(by_clip: Mapping[int, Sequence[EntryKind]]) -> list[EntryKind]:
            return [entry for clip in clips for entry in by_clip.get(clip, []) if entry.person == self.person]

        notes = [note for note in mine(labels.notes) if labels.clips_of(note) == clips]  # an event's is its own
        video = self._timeline.locate(clips[0])[0]
        flags = LabelSet(self._flags_by_video[video.id], self._timeline).flags_in(clips)
        # Only these are cleared by the page's own box.
        own_flags = [
            flag
            for flag in flags
            if isinstance(flag, PersonFlag) and flag.person == self.person and labels.clips_of(flag) == clips
        ]
        return {
            "label": own.answer.word if own else "",
            "species": " + ".join(own.species) if own else "",
            "final_say": final.answer.word if final else "",
            "final_species": " + ".join(final.species) if final else "",
            "note": notes[-1].note if notes else "",
            PERSON_FLAG: bool(own_flags),
            "flagged_by": flaggers(flag for flag in flags if flag not in own_flags),
            "boxes": [{"seconds": box.start_s, "box": box.box} for box in mine(labels.boxes)],
            "others": others_words(labels, clips, leaving_out=self.person),
        }
