"""Spans of seconds, joined and cut."""

from collections.abc import Iterable

Span = tuple[float, float]


def joined(spans: Iterable[Span]) -> list[Span]:
    """Sorted, with spans that touch or overlap made one."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1] + 1e-6:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def without(spans: Iterable[Span], removed: Iterable[Span]) -> list[Span]:
    kept, holes = [], joined(removed)
    for start, end in joined(spans):
        for hole_start, hole_end in holes:
            if hole_start < end and hole_end > start:
                kept.append((start, hole_start))
                start = hole_end
        kept.append((start, end))
    return [(start, end) for start, end in kept if end - start > 1e-6]
