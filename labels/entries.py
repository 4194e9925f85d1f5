"""Entries of the append-only log."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from typing import NamedTuple

from ..configs.io.values import FALSE_WORDS, TRUE_WORDS
from .numbers import Numbers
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
LIKELY_MEANT = {
    Answer.NO: {"empty", "blank", "nothing", "none", "absent", "-"},
    Answer.UNSURE: {"maybe", "perhaps", "possibly", "unknown", "unclear", "not sure", "yes?", "??"},
}


def parse_answer(text: str) -> Answer:
    if (word := text.strip().casefold()) not in ANSWER_WORDS:
        slips = difflib.get_close_matches(word, [answer.word for answer in Answer if answer], n=1)
        meant = next((answer.word for answer, words in LIKELY_MEANT.items() if word in words), "".join(slips))
        raise ValueError(
            "is not yes, hard, no or unsure. " + (f"Did you mean '{meant}'?" if meant else "Write one of those.")
        )
    return ANSWER_WORDS[word]


PERSON_TAG = re.compile(r"#person\b", re.IGNORECASE)  # flags a person, for those who have only the note column
ANY_TARGET = ""  # exclusions and clocks hold whatever is being looked for


class Recorded(NamedTuple):
    """A batch's place in the log. By turn and uid, these sort alike in every copy, and after all that their log had."""

    turn: int = 0
    uid: str = ""
    at_s: float = 0  # by the clock of the computer that recorded it
    # The batches that its log had, where that is not simply all those with a lower number.
    had: Numbers | None = None


UNRECORDED = Recorded()


@dataclass(slots=True)
class Entry:
    """One thing that a person said about a span of a video, in playback seconds."""

    target: str
    video_id: int
    start_s: float
    end_s: float
    person: str = ""
    list_id: int | None = None
    # Given by the log, and true only of this copy of the project:
    id: int = 0
    batch_id: int = 0
    # When the person said it, in seconds since 1970. Format 1 did not keep that: its entries have 0.
    given_at_s: float = 0
    is_dated: bool = False  # if not, `given_at_s` is only when its file was saved
    is_signed: bool = True  # if not, nobody gave a name, and `person` is the computer's account
    _: KW_ONLY
    # Given by the ledger:
    uid: str = ""
    replaces: str = ""  # the uid of the entry that it corrects
    shift_s: float = 0  # how far its turn is from `given_at_s`, where what it corrects has a later time
    recorded: Recorded = UNRECORDED

    @property
    def turn_s(self) -> float:
        return self.given_at_s + self.shift_s

    def knew_of(self, other: "Entry") -> bool:
        """Whether the log had the other when this was recorded. Not so for two that were given in different copies."""
        if self.batch_id == other.batch_id:
            return other.id < self.id
        had = self.recorded.had
        return other.batch_id < self.batch_id if had is None else other.batch_id in had


@dataclass(slots=True)
class Label(Entry):
    """A person's answer. `Answer.NONE` takes their earlier one back."""

    answer: Answer = Answer.NONE
    reason: Reason | None = None
    reason_detail: str = ""
    species: Sequence[str] = ()  # with a `no`, other visitors than the target
    for_event: bool = False  # one answer for a whole event, so any one of its clips may show little
    names_anew: bool = False  # the species was chosen just now, and not left over from their earlier answer


@dataclass(slots=True)
class FinalSay(Label):
    """An answer that overrules all those given before it, until it is taken back."""


@dataclass(slots=True)
class Borrowed(Label):
    """A species that was named in another target's search. It is never stored, and any real answer overrules it."""


@dataclass(slots=True)
class Note(Entry):
    """An empty one takes the person's earlier note back."""

    note: str = ""


@dataclass(slots=True)
class Details(Entry):
    """Fields such as the count, as they were typed in a list's row. They go to the visit that has its clips."""

    values: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class PersonFlag(Entry):
    """Whether a person is in the picture. It holds for every target, and corrects only its own author's flag."""

    person_in_picture: bool = False
    overrules: bool = False  # with nobody in the picture: it also lifts everybody's flags that the log had by then


def flags_a_person(entry: Entry) -> bool:
    """Whether it is a flag that is set, or a note with the tag that means the same."""
    if isinstance(entry, Note):
        return bool(PERSON_TAG.search(entry.note))
    return isinstance(entry, PersonFlag) and entry.person_in_picture


@dataclass(slots=True)
class Signature(Entry):
    """What a list had under the name `earlier` was said by `person`."""

    earlier: str = ""


@dataclass(slots=True)
class Watched(Entry):
    """A span watched in full: whatever has no label in it is a no."""


@dataclass(slots=True)
class Exclusion(Entry):
    """A span that is not part of the effort."""

    cause: str = ""


@dataclass(slots=True)
class VisitCheck(Entry):
    """A visit as a person left it. `visit_checks.py` says what several of one visit add up to."""

    visit: str = ""
    details: dict[str, str] = field(default_factory=dict)
    # The span whose finds are this visit's, even where it is trimmed. Format 1 kept it only where an end was set.
    covers: Sequence[float] | None = None
    open_start: bool = False  # nobody has set it, so it follows the finds
    open_end: bool = False
    beside: Sequence[str] = ()  # species that are there at the same time, as other visits
    merged: str = ""  # the visit that it became part of
    struck_out: bool = False
    changed: Sequence[str] | None = None  # the parts that its author set. None if it was stated whole


@dataclass(slots=True)
class DrawnBox(Entry):
    """Where the target is in one frame: left, top, right and bottom, as shares of the picture.

    An empty box takes the person's box in that frame back.
    """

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
