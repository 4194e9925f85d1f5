"""A burst is asked about as one question. The log keeps what was said for each of its photos."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from ..clips.timeline.timeline import Timeline
from .acts import ActKind
from .entries import Answer, Label
from .numbers import Numbers

MOST_PHOTOS_ASKED = 40  # a longer burst makes several questions


def on_each_photo(act: ActKind, media_ids: Sequence[int], empty: Collection[int] = ()) -> list[ActKind]:
    """The act, once for each medium. Of a find, the photos at the `empty` places get a no."""
    if len(media_ids) < 2:
        return [act]
    acts = [replace(act, video_id=media_id) for media_id in media_ids]
    for place, label in enumerate(acts):
        if isinstance(label, Label):
            label.for_event = True
            if place in empty and label.answer >= Answer.HARD:
                label.answer = Answer.NO
                label.species = ()
                label.names_anew = False
    return acts


def answer_key(label: Label, timeline: Timeline) -> Hashable:
    """The same for the labels that one answer gave to the photos of a burst, and for no others."""
    medium = timeline.by_id[label.video_id]
    if not (label.for_event and medium.is_photo and medium.burst is not None):
        return label.id
    return medium.burst, type(label).__name__, label.person, label.batch_id, label.given_at_s


def photo_numbers_in_words(numbers: Sequence[int]) -> str:
    """Such as "1-4 9"."""
    return " ".join(str(first) if first == last else f"{first}-{last}" for first, last in Numbers.of(numbers).runs)
