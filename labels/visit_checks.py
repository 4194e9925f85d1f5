"""What several checks of one visit add up to. Each sets only the parts that its author changed, so none is lost."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from .acts import BEFORE_ALL, LogPlace, in_order_recorded
from .entries import VisitCheck
from .names import SPECIES, species_of

# A visit's parts, other than its details, each with the attributes that hold it.
START, END, SPAN, MERGED, STRUCK_OUT = ":start", ":end", ":span", ":merged", ":struck_out"
ATTRIBUTES = {
    START: ("start_s", "open_start"),
    END: ("end_s", "open_end"),
    SPAN: ("covers", "beside"),
    MERGED: ("merged",),
    STRUCK_OUT: ("struck_out",),
}


@dataclass(frozen=True)
class StandingCheck:
    """The sum of a visit's checks."""

    entry: VisitCheck
    named_at: LogPlace = BEFORE_ALL  # when a check last set its species, or took it back
    # The parts that people set differently in different copies of the project, each with their checks.
    disputes: Mapping[str, Sequence[VisitCheck]] = field(default_factory=dict)
    set_at: Mapping[str, LogPlace] = field(default_factory=dict)  # when each part was last set


def set_parts(check: VisitCheck) -> dict[str, object]:
    """The parts of which a check says something, with their values."""
    parts = {
        START: None if check.open_start else check.start_s,
        END: None if check.open_end else check.end_s,
        SPAN: (tuple(check.covers), tuple(check.beside)) if check.covers else None,
        MERGED: check.merged or None,
        STRUCK_OUT: check.struck_out or None,
        **{name: value or None for name, value in check.details.items()},
    }
    return {part: value for part, value in parts.items() if value is not None}


def disputes_in_words(disputes: Mapping[str, Sequence[VisitCheck]]) -> list[str]:
    """Such as "sex: ana has male, ben has female"."""
    return [
        f"{part.removeprefix(':')}: "
        + ", ".join(f"{check.person} has {set_parts(check).get(part, 'nothing')}" for check in checks)
        for part, checks in disputes.items()
    ]


def differing_parts(one: VisitCheck, other: VisitCheck) -> list[str]:
    ours = set_parts(one)
    theirs = set_parts(other)
    return sorted(part for part in ours.keys() | theirs.keys() if ours.get(part) != theirs.get(part))


def with_parts_of(check: VisitCheck, source: VisitCheck, parts: Iterable[str]) -> VisitCheck:
    values: dict[str, Any] = {"details": dict(check.details)}
    for part in parts:
        if part in ATTRIBUTES:
            values |= {name: getattr(source, name) for name in ATTRIBUTES[part]}
        else:
            values["details"][part] = source.details.get(part, "")
    return replace(check, **values)


def standing_checks(checks: Iterable[VisitCheck]) -> dict[str, StandingCheck]:
    """By visit, with the one that was checked last at the end. `checks` are oldest first."""
    histories: dict[str, list[VisitCheck]] = {}
    names_in_video: dict[int, list[str]] = defaultdict(list)
    same_as: dict[str, str] = {}
    for check in checks:
        if check.visit not in same_as:
            others = (histories[name] for name in names_in_video[check.video_id])
            same_as[check.visit] = next((own[0].visit for own in others if _is_same_visit(check, own)), check.visit)
        name = same_as[check.visit]
        if name not in histories:
            names_in_video[check.video_id].append(name)
        histories[name] = [*histories.pop(name, ()), check]
    return {name: _sum_of(history) for name, history in histories.items()}


def _is_same_visit(check: VisitCheck, others: Sequence[VisitCheck]) -> bool:
    """Two copies of a project give one visit two ids, if each found another of its clips first."""
    last = others[-1]
    if not (check.covers and last.covers) or last.merged or check.merged or any(map(check.knew_of, others)):
        return False
    is_overlapping = min(check.covers[1], last.covers[1]) > max(check.covers[0], last.covers[0])
    return (
        is_overlapping and species_of(check.details) not in last.beside and species_of(last.details) not in check.beside
    )


def _sum_of(history: Sequence[VisitCheck]) -> StandingCheck:
    authors = _authors_of_parts(history)
    last = history[-1]
    entry = replace(
        last, visit=history[0].visit, details={}, merged="", struck_out=False, open_start=True, open_end=True
    )
    disputes = {}
    for part, checks in authors.items():
        if part not in ATTRIBUTES or checks[-1].video_id == last.video_id:  # times count within one video
            entry = with_parts_of(entry, checks[-1], [part])
        if part != SPAN and len({set_parts(check).get(part) for check in checks}) > 1:
            disputes[part] = checks
            if part not in ATTRIBUTES:
                entry.details[part] = ""  # unknown, until somebody settles it
    namings = [checks[-1] for part, checks in authors.items() if part.casefold() == SPECIES]
    if not namings:
        entry.details |= {name: value for name, value in last.details.items() if name.casefold() == SPECIES}
    set_at = {part: in_order_recorded(checks[-1]) for part, checks in authors.items()}
    return StandingCheck(entry, max(map(in_order_recorded, namings), default=BEFORE_ALL), disputes, set_at)


def _authors_of_parts(history: Sequence[VisitCheck]) -> dict[str, list[VisitCheck]]:
    """For each part, the checks whose word on it nobody has replaced."""
    authors: dict[str, list[VisitCheck]] = {}
    for check in history:
        parts = check.changed
        if parts is None:
            taken_back = [part for part, others in authors.items() if any(map(check.knew_of, others))]
            emptied = [name for name, value in check.details.items() if not value]
            parts = list(dict.fromkeys([*set_parts(check), *taken_back, *emptied]))
        for part in parts:
            apart = (other for other in authors.get(part, ()) if not check.knew_of(other))
            authors[part] = [*(other for other in apart if other.person != check.person), check]
    return authors
