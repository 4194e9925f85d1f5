"""What the fields that were typed in a list's rows say of a visit."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from .acts import BEFORE_ALL, LogPlace, in_order_recorded, standing
from .entries import Details
from .label_set import LabelSet


class RowDetails:
    """Of some media."""

    def __init__(self, labels: LabelSet, video_ids: Iterable[int]) -> None:
        entries = (entry for video_id in video_ids for entry in labels.by_video.get(video_id, ()))
        self._by_clip = defaultdict(list)
        for details in standing(entry for entry in entries if isinstance(entry, Details)):
            for clip in labels.clips_of(details):
                self._by_clip[clip].append(details)

    def of(self, clips: Iterable[int], set_at: Mapping[str, LogPlace]) -> dict[str, str]:
        """Less what was typed before the visit's own field was `set_at`. Of several counts, it has the largest."""
        typed = defaultdict[str, dict[str, str]](dict)
        for details in (each for clip in clips for each in self._by_clip.get(clip, ())) if self._by_clip else ():
            for field, value in details.values.items():
                if value and in_order_recorded(details) > set_at.get(field, BEFORE_ALL):
                    typed[field].setdefault(value.casefold(), value)
        return {
            field: max(values, key=float) if all(map(str.isdecimal, values)) else "; ".join(values.values())
            for field, values in typed.items()
        }
