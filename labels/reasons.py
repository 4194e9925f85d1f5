"""Why a clip was asked about. The log stores a reason's key; its words are only ever shown."""

from enum import Enum


class Reason(Enum):
    UNUSUAL = "unusual"
    RANDOM = "random"
    SCORE = "score"
    NEAR = "near"
    COVERING = "covering"
    NOVEL = "novel"
    RARE = "rare"
    SHARE = "share"
    EDGE = "edge"
    HOLE = "hole"
    DISPUTED = "disputed"
    AUDIT = "audit"
    STRETCH = "stretch"
    CORRECTION = "correction"
    VISIT_LOG = "log"


REASON_WORDS = {
    Reason.UNUSUAL: "unusual change",
    Reason.RANDOM: "random",
    Reason.SCORE: "high score",
    Reason.NEAR: "near a find",
    Reason.COVERING: "looks like a find (covering)",
    Reason.NOVEL: "unlike anything labelled",
    Reason.RARE: "like a species with few finds",
    Reason.SHARE: "best of a deployment with few labels",
    Reason.EDGE: "edge of a visit",
    Reason.HOLE: "hole in a visit",
    Reason.DISPUTED: "people disagree",
    Reason.AUDIT: "audit",
    Reason.STRETCH: "audit of visits",
    Reason.CORRECTION: "correction",
    Reason.VISIT_LOG: "visit log",
}


def reason_in_words(reason: Reason | None, detail: str = "") -> str:
    words = REASON_WORDS[reason] if reason else ""
    return f"{words}: {detail}" if detail else words
