"""The list file: its columns, its clip ids, and what a filled-in row says."""

import re
from dataclasses import dataclass

from ...clips.timeline import Timeline
from ...configs.io.tables import Row
from ...configs.io.values import parse_flag
from ..entries import Answer, parse_answer

LIST_COLUMNS = ["clip", "label", "note", "file", "start_s", "end_s", "clock", "score", "reason", "preview", "source"]
PERSON_FLAG = "person_in_picture"
PERSON_TAG = re.compile(r"#person\b", re.IGNORECASE)  # the same flag, for those who have only the note column


@dataclass(frozen=True)
class ClipId:
    """Starts with a letter, so that spreadsheets leave it alone. It names a span, which no setting can shift."""

    project: str
    fingerprint: str
    start_ms: int
    end_ms: int

    def __str__(self) -> str:
        return f"c{self.project}-{self.fingerprint}-{self.start_ms}-{self.end_ms}"

    @classmethod
    def parse(cls, text: str) -> "ClipId":
        match = re.fullmatch(r"c([0-9a-f]{6})-([0-9a-f]{16})-(\d{1,12})-(\d{1,12})", text.lower())
        if not match or int(match[3]) > int(match[4]):
            raise ValueError("is not an id that rarefind wrote. Copy it back from the original list.")
        return cls(match[1], match[2], int(match[3]), int(match[4]))


def shows_person(note: str, is_flagged: bool) -> bool:
    return is_flagged or bool(PERSON_TAG.search(note))


def clip_id(project: str, timeline: Timeline, clip: int) -> ClipId:
    video, (start_s, end_s) = timeline.locate(clip)
    return ClipId(project, video.row.fingerprint, round(start_s * 1000), round(end_s * 1000))


def read_row(row: Row) -> tuple[Answer, str, bool]:
    """Its answer, its note, and whether it flags a person."""
    answer = row.parse("label", parse_answer) or Answer.NONE
    return answer, row["note"], shows_person(row["note"], bool(row.parse(PERSON_FLAG, parse_flag)))
