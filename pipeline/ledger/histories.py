"""What has been said of one medium, found by question and by time."""

from collections import defaultdict
from collections.abc import Iterable

from ...labels.acts import Act, ActKey, act_key
from ...labels.entries import Entry, FinalSay, Label
from ...labels.species import names_in

SLICE_S = 30


class MediumHistory:
    """For one target. `entries` are in force, or about to be recorded."""

    def __init__(self, entries: Iterable[Entry], undone: Iterable[Entry]) -> None:
        self.entries: list[Entry] = []
        self.undone = list(undone)
        self.names = {name for entry in self.undone for name in names_in(entry)}  # every species ever named here
        self._by_key: dict[ActKey, list[Act]] = defaultdict(list)
        self._undone_by_key: dict[ActKey, list[Act]] = defaultdict(list)
        self._by_slice: dict[int, list[Act]] = defaultdict(list)
        for entry in entries:
            self.add(entry)
        for act in self.undone:
            if isinstance(act, Act):
                self._undone_by_key[act_key(act)].append(act)

    def add(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.names.update(names_in(entry))
        if isinstance(entry, Act):
            self._by_key[act_key(entry)].append(entry)
            for number in _slices(entry):
                self._by_slice[number].append(entry)

    def of(self, key: ActKey) -> list[Act]:
        """One person's acts of one kind on one span."""
        return self._by_key.get(key, [])

    def undone_of(self, key: ActKey) -> list[Act]:
        return self._undone_by_key.get(key, [])

    def touching(self, entry: Entry) -> list[Act]:
        near = {id(act): act for number in _slices(entry) for act in self._by_slice.get(number, ())}
        span = act_key(entry)[3:]
        return [
            act
            for act in near.values()
            if min(act.end_s, entry.end_s) > max(act.start_s, entry.start_s) or act_key(act)[3:] == span
        ]

    def rivals_of(self, act: Act) -> list[Act]:
        """The acts for which it matters whether this one came before or after."""
        if not isinstance(act, Label):
            return self.of(act_key(act))
        labels = (other for other in self.touching(act) if isinstance(other, Label))
        return [other for other in labels if other.person == act.person or FinalSay in (type(other), type(act))]


def _slices(entry: Entry) -> range:
    return range(int(entry.start_s // SLICE_S), int(entry.end_s // SLICE_S) + 1)
