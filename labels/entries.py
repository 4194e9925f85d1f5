"""Entries of the append-only log."""

from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from typing import Any

from ..configs.io.errors import suggest
from ..configs.io.values import FALSE_WORDS, TRUE_WORDS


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


class Kind(StrEnum):
    LABEL = "label"  # a person's answer for a span; Answer.NONE takes their earlier answer back
    VERDICT = "verdict"  # a final say, which overrules all earlier answers
    NOTE = "note"  # a note or a flag on a clip that has no answer yet
    WATCHED = "watched"  # a span watched in full: whatever has no label in it is a no
    EXCLUDED = "excluded"  # a span that is not part of the effort
    VISIT = "visit"  # one span of a visit as checked in the second pass
    BOX = "box"  # where the target is in one frame
    CLOCK = "clock"  # the true start of a video
    UNDO = "undo"  # cancels one earlier batch


ANY_TARGET = ""  # exclusions and clocks hold whatever is being looked for


@dataclass(slots=True)
class Entry:
    kind: Kind
    target: str
    video_id: int | None
    start_s: float  # playback seconds
    end_s: float
    answer: Answer = Answer.NONE
    person: str = ""
    list_id: int | None = None
    reason: str = ""  # why the clip was chosen, or why the span is excluded
    fields: dict[str, Any] = field(default_factory=dict)
    # Given by the log:
    id: int = 0
    batch_id: int = 0
    time: str = ""
