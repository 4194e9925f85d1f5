"""The one keyed cache: whether something that was worked out earlier still holds."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


@dataclass
class _Kept:
    stage: object
    value: Any
    used_at_s: float = 0


class KeyedCache:
    """Each value is kept under a name, and a key of just what it reads. Values must never change."""

    def __init__(self) -> None:
        self.keys_kept = 1  # for each name
        self._values: dict[Hashable, dict[Hashable, _Kept]] = defaultdict(dict)
        self._turns: dict[Hashable, threading.RLock] = defaultdict(threading.RLock)

    def get(self, name: Hashable, key: Hashable, work_out: Callable[[], Value]) -> Value:
        return self.follow(name, key, None, lambda _: work_out())

    def follow(self, name: Hashable, key: Hashable, stage: object, work_out: Callable[[Value | None], Value]) -> Value:
        """For a value that moves on with the log. `work_out` is given that of the last `stage` under the same key."""
        values = self._values[name]
        if not ((kept := values.get(key)) and kept.stage == stage):
            with self._turns[name]:  # so that two screens do not both work it out
                if not ((kept := values.get(key)) and kept.stage == stage):
                    others = sorted(values.keys() - {key}, key=lambda other: -values[other].used_at_s)
                    for other in others[self.keys_kept - 1 :]:  # first, since a value can fill half the memory
                        del values[other]
                    kept = values[key] = _Kept(stage, work_out(kept.value if kept else None))
        kept.used_at_s = time.monotonic()
        return cast(Value, kept.value)
