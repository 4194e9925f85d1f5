"""Reading the acts that a page sends, and telling it what has been said of its clips."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...clips.catalogue import Video
from ...clips.spans import Span
from ...configs.io.errors import RarefindError
from ...labels.acts import Act, flaggers, person_name
from ...labels.entries import ANSWER_WORDS, Answer, DrawnBox, FinalSay, Label, Note, PersonFlag
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...labels.label_set import EntryKind
from ...labels.names import split_species
from ..lists.writing import others_words
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot, keyed_on
from .requests import ActRequest


class BadRequest(RarefindError):
    """The page sent something that can never be recorded."""


class NoSuchClip(LookupError):
    """Nothing in this project has that id."""


@keyed_on("footage")
def _media_by_uid(snapshot: Snapshot) -> dict[str, Video]:
    return {video.row.fingerprint: video for video in snapshot.timeline.videos}


def _place(snapshot: Snapshot, clip_id: str) -> tuple[Video, Span]:
    try:
        named = ClipId.parse(clip_id)
    except ValueError as error:
        raise NoSuchClip(clip_id) from error
    if video := _media_by_uid(snapshot).get(named.fingerprint):
        return video, (named.start_ms / 1000, named.end_ms / 1000)
    place = snapshot.workspace.identities.place_of(named)  # as an earlier format's list names it
    if not (place and place[0] in snapshot.timeline.by_id):
        raise NoSuchClip(clip_id)
    return snapshot.timeline.by_id[place[0]], (place[1] / 1000, place[2] / 1000)


def clips_of(snapshot: Snapshot, clip_id: str) -> range:
    video, span = _place(snapshot, clip_id)
    if not (clips := snapshot.timeline.clips_in(video.id, *span)):
        raise NoSuchClip(clip_id)
    return clips


def act_of(snapshot: Snapshot, request: ActRequest, person: str, now_s: float) -> Act:
    """`person` gave it, unless it says otherwise."""
    video, span = _place(snapshot, request.clip)
    clips = clips_of(snapshot, request.clip)
    target = request.target or snapshot.target
    person = person_name(request.person) or person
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
        act.answer = ANSWER_WORDS.get(request.label, Answer.NONE)
        act.species = split_species(request.species) if act.answer else ()
        act.names_anew = request.names_anew and bool(act.species)
        act.for_event = len(clips) > 1
    act.given_at_s = request.given_at_ms / 1000 if request.given_at_ms else now_s
    act.is_dated = True
    return act


def said_of(snapshot: Snapshot, clips: range, person: str) -> dict[str, Any]:
    """One person's own acts on a span, and in words what others have said."""
    labels = snapshot.labels.around(clips)
    own = labels.own_opinions.get(clips[0], {}).get(person)
    final = labels.opinions.get(clips[0], {}).get(person)
    final = final if isinstance(final, FinalSay) else None

    def mine(by_clip: Mapping[int, Sequence[EntryKind]]) -> list[EntryKind]:
        return [entry for clip in clips for entry in by_clip.get(clip, []) if entry.person == person]

    def species(label: Label | None) -> str:
        """Where the answer's own was corrected on its visit, that is what the person sees, and answers with again."""
        if not (label and label.species):
            return ""
        stands = set(label.species) == set(labels.species_in(clips[0]))
        return " + ".join(snapshot.rough.species_in(clips[0]) if stands else label.species)

    notes = [note for note in mine(labels.notes) if labels.clips_of(note) == clips]  # an event's is its own
    flags = privacy_of(snapshot).flags_in(clips)
    # Only these are cleared by the page's own box.
    own_flags = [
        flag
        for flag in flags
        if isinstance(flag, PersonFlag) and flag.person == person and labels.clips_of(flag) == clips
    ]
    return {
        "label": own.answer.word if own else "",
        "species": species(own),
        "final_say": final.answer.word if final else "",
        "final_species": species(final),
        "note": notes[-1].note if notes else "",
        PERSON_FLAG: bool(own_flags),
        "flagged_by": flaggers(flag for flag in flags if flag not in own_flags),
        "boxes": [{"seconds": box.start_s, "box": box.box} for box in mine(labels.boxes)],
        "others": others_words(labels, clips, leaving_out=person),
    }
