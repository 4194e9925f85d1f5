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
        for entry in entries:
            if isinstance(entry, Label):
                for name in entry.species:
                    self._targets.setdefault(name, set()).update([entry.target] if entry.answer >= Answer.HARD else [])
            elif isinstance(entry, VisitCheck):
                for name in split_species(species_of(entry.details)):
                    self._targets.setdefault(name, set()).add(entry.target)

    @property
    def names(self) -> list[str]:
        return list(self._targets)

    def counts_for(self, name: str, target: str) -> bool:
        return target in self._targets.get(name, ()) or plain(name).removesuffix("s") == plain(target).removesuffix("s")

    def belongs_elsewhere(self, name: str, target: str) -> bool:
        return bool(self._targets.get(name)) and not self.counts_for(name, target)

    def keys_for(self, target: str) -> list[tuple[str, bool]]:
        """Each species, and whether it is the target. The target's come first."""
        return sorted(((name, self.counts_for(name, target)) for name in self._targets), key=lambda pair: not pair[1])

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
