"""Every plot. They use matplotlib's objects and not pyplot, so they need no screen."""

import io
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.dates import AutoDateLocator, DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter
from numpy.typing import NDArray

from ...configs.io.files import replacing
from .doubted import NA
from .effort import Hour
from .species import Matrix

GREEN, GREY = "#1f7a55", "#c9cfd4"
NARROW, WIDE = 4.6, 8.5  # inches. A narrow figure can be read on a phone, and fits one column of a journal


def _figure(height: float, rows: int = 1, width: float = NARROW) -> tuple[Figure, Any]:
    figure = Figure(figsize=(width, height), dpi=150, layout="constrained")
    axes = figure.subplots(rows)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(partial)


def save_svg(figure: Figure, path: Path) -> bytes:
    """Its text stays text, so that it can be edited, and shows in any script."""
    written = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "rarefind"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(written, format="svg", metadata={"Date": None})
    with replacing(path) as partial:
        partial.write_bytes(written.getvalue())
    return written.getvalue()


def finds_figure(found: NDArray[np.bool_], new_visit: NDArray[np.bool_], title: str = "") -> Figure:
    """Both arrays have an entry for each label, in the order asked."""
    figure, axes = _figure(2.8)
    axes.plot(np.append(0, found.cumsum()), color=GREEN, linewidth=2, label="positive clips")
    axes.plot(np.append(0, new_visit.cumsum()), color="#b5651d", linewidth=2, label="visits")
    axes.set(xlabel="labels spent", ylabel="found", xlim=(0, max(1, len(found))), ylim=(0, None), title=title)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, loc="upper left")
    return figure


def recall_figure(curves: Mapping[str, Sequence[NDArray[np.int64]]], positives: int) -> Figure:
    """The median over seeds, with their range shaded."""
    figure, axes = _figure(4.4, width=WIDE)
    longest = max(len(curve) for runs in curves.values() for curve in runs)
    for name, runs in curves.items():
        recalls = np.array([np.pad(curve, (0, longest - len(curve)), "edge") for curve in runs]) / positives
        labels = np.arange(1, longest + 1)
        (line,) = axes.plot(labels, np.median(recalls, axis=0), label=name, linewidth=1.8)
        axes.fill_between(
            labels, recalls.min(axis=0), recalls.max(axis=0), color=line.get_color(), alpha=0.15, linewidth=0
        )
    axes.set(xlabel="labels spent", ylabel="share of positives found", xlim=(0, longest), ylim=(0, 1.02))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)
    figure.legend(frameon=False, loc="outside right center")
    return figure


def activity_figure(hours: Sequence[Hour]) -> Figure:
    """One deployment's visits for each hour of effort. Grey marks footage whose count is not known."""
    figure, (by_hour, by_day) = _figure(3.6, 2)
    _by_time_of_day(by_hour, hours, lambda hour: hour.visits)
    days = _bars(
        by_day, hours, lambda start: date2num(date(start.year, start.month, start.day)), lambda hour: hour.visits
    )
    by_day.set(xlim=(min(days) - 3, max(days) + 3), xlabel="day", ylabel="visits an hour")
    by_day.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=6))
    by_day.xaxis.set_major_formatter(DateFormatter("%d %b"))
    return figure


def species_figure(hours: Sequence[Hour], species: str) -> Figure:
    figure, axes = _figure(2.1)
    _by_time_of_day(axes, hours, lambda hour: hour.visits_by_species[species])
    axes.set_title(_wrapped(species, 45), loc="left", fontsize=11, parse_math=False)
    return figure


def durations_figure(durations_s: Mapping[str, Sequence[float]]) -> Figure:
    """A dot for each visit, and a bar at the median."""
    figure, axes = _figure(1.1 + 0.45 * len(durations_s))
    rng = np.random.default_rng(0)
    for row, own in enumerate(durations_s.values()):
        axes.plot(own, row + rng.uniform(-0.22, 0.22, len(own)), "o", color=GREEN, markersize=4, alpha=0.5, mew=0)
        axes.plot([np.median(own)] * 2, [row - 0.35, row + 0.35], color="black", linewidth=1.5)
    every_s = [seconds for own in durations_s.values() for seconds in own]
    axes.set(xscale="log", xlabel="duration of a visit (s)", ylim=(len(durations_s) - 0.5, -0.5))
    axes.set_xlim(min(1, max(0.05, min(every_s))) / 1.3, max(10, *every_s) * 1.3)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    names = [_wrapped(f"{name} ({len(own):,})", 20) for name, own in durations_s.items()]
    axes.set_yticks(range(len(names)), names, fontsize=9, parse_math=False)
    return figure


def matrix_figure(matrix: Matrix) -> Figure:
    """A plant whose counts are not known is grey."""
    unknown = [np.nan] * len(matrix.species)
    counts = np.array([own or unknown for own in matrix.visits_by_plant.values()], np.float64)
    plants, species = counts.shape
    figure, axes = _figure(min(40, 1.7 + 0.35 * plants), width=min(40, max(NARROW, 2 + 0.42 * species)))
    axes.set_facecolor(GREY)
    axes.pcolormesh(counts, cmap="Greens", vmin=0, vmax=1.6 * np.nanmax(counts, initial=1), edgecolor="white")
    for row, column in zip(*np.nonzero(counts), strict=True):
        words = NA if np.isnan(counts[row, column]) else f"{counts[row, column]:,.0f}"
        axes.text(column + 0.5, row + 0.5, words, ha="center", va="center", fontsize=9)
    text: dict[str, Any] = {"fontsize": 9, "parse_math": False}
    names = [_wrapped(name, 20) for name in matrix.species]
    axes.set_xticks(np.arange(species) + 0.5, names, rotation=45, ha="right", rotation_mode="anchor", **text)
    axes.set_yticks(np.arange(plants) + 0.5, [_wrapped(name, 20) for name in matrix.visits_by_plant], **text)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    return figure


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, max_lines=2, placeholder="…")


def _by_time_of_day(axes: Any, hours: Sequence[Hour], count_of: Callable[[Hour], int]) -> None:
    _bars(axes, hours, lambda start: start.hour + 0.5, count_of)
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="hour of the day", ylabel="visits an hour")


def _bars(
    axes: Any, hours: Sequence[Hour], place_of: Callable[[datetime], float], count_of: Callable[[Hour], int]
) -> list[float]:
    groups = defaultdict(list)
    for hour in hours:
        if hour.start:
            groups[place_of(hour.start)].append(hour)
    for place, group in groups.items():
        if counting := [hour for hour in group if hour.counts]:
            rate = 3600 * sum(map(count_of, counting)) / sum(hour.effort_s for hour in counting)
            axes.bar(place, rate, 0.85, color=GREEN)
            axes.plot([place - 0.42, place + 0.42], [0, 0], color=GREEN, linewidth=2, clip_on=False, zorder=3)
        else:
            axes.axvspan(place - 0.42, place + 0.42, color=GREY, alpha=0.6, linewidth=0)
    axes.set_ylim(0, axes.get_ylim()[1] if any(count_of(hour) for hour in hours if hour.start) else 1)
    return list(groups)
