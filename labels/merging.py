"""Merging positive clips into visits, along one unbroken stretch of recording. Times are real seconds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

TOUCH_S = 0.01


@dataclass(frozen=True)
class Find:
    clip: int
    start_s: float
    end_s: float
    order: int  # when it was labelled; the earliest find names the visit, so the name outlives growth
    name: str


@dataclass(frozen=True)
class Check:
    """What the second pass said about one visit."""

    name: str
    start_s: float
    end_s: float
    details: dict[str, str]
    # Where a person set the ends: the extent that they looked at, whose finds make no other visit.
    covers: tuple[float, float] | None = None


@dataclass
class MergedVisit:
    name: str
    start_s: float
    end_s: float
    finds: list[Find]
    details: dict[str, str] = field(default_factory=dict)
    start_is_set: bool = False
    end_is_set: bool = False


def _overlap(start_s: float, end_s: float, other: tuple[float, float]) -> bool:
    return min(end_s, other[1]) - max(start_s, other[0]) > TOUCH_S


def merge_visits(finds: Sequence[Find], checks: Sequence[Check], gap_s: float) -> list[MergedVisit]:
    """`finds` are in time order and `checks` oldest first. Ends that a person set overrule the gap."""
    fixed: list[tuple[MergedVisit, tuple[float, float]]] = []
    for check in checks:
        if check.covers:
            reach = min(check.start_s, check.covers[0]), max(check.end_s, check.covers[1])
            if own := [find for find in finds if _overlap(find.start_s, find.end_s, reach)]:
                visit = MergedVisit(check.name, check.start_s, check.end_s, own, dict(check.details), True, True)
                fixed.append((visit, reach))
    claimed = {find.clip for visit, _ in fixed for find in visit.finds}
    visits = [visit for visit, _ in fixed]
    for group in _groups([find for find in finds if find.clip not in claimed], gap_s):
        start_s, end_s = group[0].start_s, group[-1].end_s
        gaps = [max(reach[0] - end_s, start_s - reach[1]) for _, reach in fixed]
        if gaps and min(gaps) <= gap_s + TOUCH_S:  # found after the check, so it lengthens that visit
            _extend(fixed[gaps.index(min(gaps))][0], group)
            continue
        visit = MergedVisit(min(group, key=lambda find: find.order).name, start_s, end_s, group)
        for check in checks:
            if not check.covers and _overlap(start_s, end_s, (check.start_s, check.end_s)):
                visit.details |= check.details
        visits.append(visit)
    return sorted(visits, key=lambda visit: visit.start_s)


def _groups(finds: Sequence[Find], gap_s: float) -> list[list[Find]]:
    groups: list[list[Find]] = []
    for find in finds:
        if groups and find.start_s - groups[-1][-1].end_s <= gap_s + TOUCH_S:
            groups[-1].append(find)
        else:
            groups.append([find])
    return groups


def _extend(visit: MergedVisit, group: list[Find]) -> None:
    visit.finds = sorted(visit.finds + group, key=lambda find: find.start_s)
    if group[0].start_s < visit.start_s:
        visit.start_s, visit.start_is_set = group[0].start_s, False
    if group[-1].end_s > visit.end_s:
        visit.end_s, visit.end_is_set = group[-1].end_s, False
