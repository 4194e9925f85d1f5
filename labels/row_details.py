"""What the fields that were typed in a list's rows say of a visit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ..configs.io.tables import tidy_name
from .acts import BEFORE_ALL, LogPlace, in_order_recorded, standing
from .entries import Details
from .fields import COUNT
from .label_set import LabelSet


class TypedFields(NamedTuple):
    values: dict[str, str]
    unclear: dict[str, str]  # the counts that have no value, each with why


class RowDetails:
    """Of some media."""

    def __init__(self, labels: LabelSet, video_ids: Iterable[int]) -> None:
        self._labels = labels
        entries = (entry for video_id in video_ids for entry in labels.by_video.get(video_id, ()))
        self._by_clip = defaultdict(list)
        for details in standing(entry for entry in entries if isinstance(entry, Details)):
            for clip in labels.clips_of(details):
                self._by_clip[clip].append(details)

    def of(self, clips: Iterable[int], set_at: Mapping[str, LogPlace]) -> TypedFields:
        """Less what was typed before the visit's own field was `set_at`. Of its rows' counts, it has the largest."""
        typed = defaultdict[str, dict[str, str]](dict)
        unclear: dict[str, str] = {}
        for clip in clips if self._by_clip else ():
            by_person = defaultdict[str, dict[str, str]](dict)
            for details in self._by_clip.get(clip, ()):
                for field, value in details.values.items():
                    if value and in_order_recorded(details) > set_at.get(field, BEFORE_ALL):
                        typed[field].setdefault(value.casefold(), value)
                        by_person[field][details.person] = value
            unclear |= {field: why for field, said in by_person.items() if (why := self._doubt(clip, field, said))}
        values = {
            field: max(values, key=float) if all(map(str.isdecimal, values)) else "; ".join(values.values())
            for field, values in typed.items()
            if field not in unclear
        }
        return TypedFields(values, unclear)

    def _doubt(self, clip: int, field: str, by_person: Mapping[str, str]) -> str:
        """Why the numbers for one clip are not the visit's, if so."""
        numbers = set(by_person.values())
        if not all(map(str.isdecimal, numbers)):
            return ""
        if len(numbers) > 1:
            return f"{field}: {', '.join(f'{person} has {value}' for person, value in sorted(by_person.items()))}"
        if tidy_name(field) == COUNT and numbers != {"1"} and len(names := self._labels.species_in(clip)) > 1:
            return f"{field}: {numbers.pop()} was given for {' + '.join(names)} together"
        return ""
