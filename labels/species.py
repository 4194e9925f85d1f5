"""Which species count for which target, so that naming another visitor is a find for that visitor's search."""

from collections.abc import Iterable, Mapping, Sequence

from .entries import Answer, Borrowed, Entry, Label, VisitCheck
from .fields import plain, species_of, split_species
from .label_set import LabelSet


class SpeciesBook:
    """Those that the user listed, and then those that were named while labelling, in that order."""

    def __init__(self, listed: Mapping[str, Sequence[str]], entries: Iterable[Entry]) -> None:
        self._targets: dict[str, set[str]] = {}  # by species
        for target, names in listed.items():
            for name in names:
                self._targets.setdefault(name, set()).add(target)
        self._listed = set(self._targets)  # no answer changes whose these are
        for entry in sorted(entries, key=lambda entry: entry.given_at_s):
            if isinstance(entry, Label):
                self._learn(entry.species, [entry.target] if entry.answer >= Answer.HARD else [])
            elif isinstance(entry, VisitCheck):
                self._learn(split_species(species_of(entry.details)), [entry.target])

    def _learn(self, names: Iterable[str], targets: Sequence[str]) -> None:
        for name in names:
            if name not in self._listed:
                self._targets.setdefault(name, set()).update(targets)

    @property
    def names(self) -> list[str]:
        return list(self._targets)

    def counts_for(self, name: str, target: str) -> bool:
        return target in self._targets.get(name, ()) or plain(name).removesuffix("s") == plain(target).removesuffix("s")

    def belongs_elsewhere(self, name: str, target: str) -> bool:
        return bool(self._targets.get(name)) and not self.counts_for(name, target)

    def keys_for(self, target: str) -> list[tuple[str, bool]]:
        """Each species, and whether it is the target. Naming a new one never moves the others' keys."""
        keys = [(name, self.counts_for(name, target)) for name in self._targets]
        return sorted(keys, key=lambda key: not (key[0] in self._listed and key[1]))

    def finds_for(self, target: str, other: LabelSet) -> list[Borrowed]:
        """The target's species, where they were named in another search."""
        finds = []
        for clip, said in other.opinions.items():
            for label in said.values():
                if names := [name for name in label.species if self.counts_for(name, target)]:
                    video, span = other.timeline.locate(clip)
                    answer = Answer.HARD if label.answer == Answer.HARD else Answer.YES
                    finds.append(Borrowed(
                        target, video.id, *span, label.person, None, label.id, label.batch_id, label.given_at_s,
                        answer=answer, species=names, for_event=label.for_event,
                    ))  # fmt: skip
        return finds
