"""Entries of the append-only log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from ..configs.io.errors import suggest
from ..configs.io.values import FALSE_WORDS, TRUE_WORDS
from .reasons import Reason


class Answer(IntEnum):
    """Ordered so that `answers >= Answer.HARD` picks the positives."""

    NONE = 0
    UNSURE = 1
    NO = 2
    HARD = 3
    YES = 4

    @property
    def word(self) -> str:
        return self.name.lower() if self else ""


# An x marks a find for some people and crosses a clip out for others, so it is not taken as either.
ANSWER_WORDS = (
    dict.fromkeys((TRUE_WORDS - {"x"}) | {"easy", "wahr", "vrai", "verdadero", "verdadeiro"}, Answer.YES)
    | dict.fromkeys(FALSE_WORDS | {"falsch", "faux", "falso"}, Answer.NO)
    | dict.fromkeys(["hard", "h"], Answer.HARD)
    | dict.fromkeys(["unsure", "u", "?"], Answer.UNSURE)
)


def parse_answer(text: str) -> Answer:
    if (word := text.strip().casefold()) not in ANSWER_WORDS:
        nearest = suggest(word, [answer.word for answer in Answer if answer])
        raise ValueError(f"is not yes, hard, no or unsure. {nearest}")
    return ANSWER_WORDS[word]


ANY_TARGET = ""  # exclusions and clocks hold whatever is being looked for


@dataclass(slots=True)
class Entry:
    """One thing that a person said about a span of a video, in playback seconds."""

    target: str
    video_id: int
    start_s: float
    end_s: float
    person: str = ""
    list_id: int | None = None
    # Given by the log:
    id: int = 0
    batch_id: int = 0


@dataclass(slots=True)
class Label(Entry):
    """A person's answer. `Answer.NONE` takes their earlier one back."""

    answer: Answer = Answer.NONE
    reason: Reason | None = None
    reason_detail: str = ""
    note: str = ""
    person_in_picture: bool = False


@dataclass(slots=True)
class FinalSay(Label):
    """An answer that overrules all earlier ones."""


@dataclass(slots=True)
class Note(Entry):
    """A note or a flag on a clip that has no answer yet."""

    reason: Reason | None = None
    reason_detail: str = ""
    note: str = ""
    person_in_picture: bool = False


@dataclass(slots=True)
class Watched(Entry):
    """A span watched in full: whatever has no label in it is a no."""


@dataclass(slots=True)
class Exclusion(Entry):
    """A span that is not part of the effort."""

    cause: str = ""


@dataclass(slots=True)
class VisitCheck(Entry):
    """A visit as the second pass left it."""

    visit: str = ""
    details: dict[str, str] = field(default_factory=dict)
    covers: Sequence[float] | None = None  # where a person set the ends: the span that they looked at
    merged: str = ""  # the visit that it became part of


@dataclass(slots=True)
class DrawnBox(Entry):
    """Where the target is in one frame: left, top, right and bottom, as shares of the picture."""

    box: Sequence[float] = ()


@dataclass(slots=True)
class ClockReading(Entry):
    """The time of the frame at `start_s`, in ISO 8601. A file may have several."""

    reads: str = ""
    origin: str = "BY_HAND"  # the name of a `ClockSource`
    interval_s: float = 0  # between frames, where the picture showed it
    start: str = ""  # format 1 kept only the video's start, instead of `reads`


@dataclass(slots=True)
class Outage(Entry):
    """Clock times, in ISO 8601, between which a triggered camera was not working. `video_id` is any of its files."""

    since: str = ""
    until: str = ""
    why: str = ""
