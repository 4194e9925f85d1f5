"""Progress and notices, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...configs.io.values import format_duration

LOG_LINE_EVERY_S = 20


def notice(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@contextmanager
def progress(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function that reports work done: a bar on a terminal, and a line now and then in a log."""
    if total and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, speed_estimate_period=600) as bar:
            task = bar.add_task(title, total=total)
            yield lambda amount: bar.advance(task, amount)
        return
    started = printed = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, printed
        done += amount
        if 0 < done < total and time.monotonic() - printed >= LOG_LINE_EVERY_S:
            printed = time.monotonic()
            notice(f"{title}: {done / total:.0%}, {format_duration((printed - started) * (total / done - 1))} left")

    yield advance
