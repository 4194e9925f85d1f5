"""Every plot. They use matplotlib's objects and not pyplot, so they need no screen."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.dates import AutoDateLocator, DateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import NDArray

from ...configs.io.files import replacing
from .effort import Hour

GREEN, GREY = "#1f7a55", "#c9cfd4"


def _figure(height: float, columns: int = 1, **options: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(8.5, height), dpi=110, layout="constrained")
    axes = figure.subplots(1, columns, **options)
    for each in figure.axes:
        each.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save_figure(figure: Figure, path: Path) -> None:
    with replacing(path) as partial, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(partial)


def finds_figure(found: NDArray[np.bool_], new_visit: NDArray[np.bool_], title: str = "") -> Figure:
    """Both arrays have an entry for each label, in the order asked."""
    figure, axes = _figure(3.2)
    axes.plot(np.append(0, found.cumsum()), color=GREEN, linewidth=2, label="positive clips")
    axes.plot(np.append(0, new_visit.cumsum()), color="#b5651d", linewidth=2, label="visits")
    axes.set(xlabel="labels spent", ylabel="found", xlim=(0, max(1, len(found))), ylim=(0, None), title=title)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False, loc="upper left")
    return figure


def recall_figure(curves: Mapping[str, Sequence[NDArray[np.int64]]], positives: int) -> Figure:
    """The median over seeds, with their range shaded."""
    figure, axes = _figure(4.4)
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
    """One deployment's visits for each hour of reviewed footage. Grey marks footage that nobody has looked into."""
    figure, (by_hour, by_day) = _figure(2.3, 2)
    _bars(by_hour, hours, lambda start: start.hour + 0.5)
    by_hour.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel="hour of the day", ylabel="visits an hour")
    days = _bars(by_day, hours, lambda start: date2num(date(start.year, start.month, start.day)))
    by_day.set(xlim=(min(days) - 3, max(days) + 3), xlabel="day")
    by_day.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=6))
    by_day.xaxis.set_major_formatter(DateFormatter("%d %b"))
    return figure


def _bars(axes: Any, hours: Sequence[Hour], place_of: Callable[[datetime], float]) -> list[float]:
    groups = defaultdict(list)
    for hour in hours:
        if hour.start:
            groups[place_of(hour.start)].append(hour)
    for place, group in groups.items():
        if reviewed := [hour for hour in group if hour.reviewed]:
            rate = 3600 * sum(hour.visits for hour in reviewed) / sum(hour.effort_s for hour in reviewed)
            axes.bar(place, rate, 0.85, color=GREEN)
            axes.plot([place - 0.42, place + 0.42], [0, 0], color=GREEN, linewidth=2, clip_on=False, zorder=3)
        else:
            axes.axvspan(place - 0.42, place + 0.42, color=GREY, alpha=0.6, linewidth=0)
    axes.set_ylim(0, axes.get_ylim()[1] if any(hour.visits for hour in hours) else 1)
    return list(groups)
