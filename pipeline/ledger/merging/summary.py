"""What a merge changes, in figures and in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ....configs.io.messages import Message, Remedy, Step
from ....configs.io.wording import counted, named
from ....labels.advice import disputed_in_words
from ....labels.entries import Borrowed, ClockReading, Entry, Exclusion, Label, Outage, VisitCheck
from ....labels.names import plain
from ....labels.numbers import Numbers
from ....labels.species import near_miss
from ...state.open_lists import waiting_rows
from ...state.snapshot import Snapshot
from ...store.workspace import Workspace

NOUNS: list[tuple[type[Entry] | tuple[type[Entry], ...], str]] = [
    (Label, "answer"),
    (VisitCheck, "visit edit"),
    ((Exclusion, Outage), "exclusion"),
    (ClockReading, "clock reading"),
    (Entry, "note, flag or other detail"),
]
PLURALS = {"note, flag or other detail": "notes, flags or other details"}


@dataclass
class MergeSummary:
    other: str
    is_dry_run: bool = False
    batch: int | None = None  # of the log, if anything was recorded
    entries: dict[str, int] = field(default_factory=dict)  # that come into force, by kind
    people: list[str] = field(default_factory=list)
    undos: int = 0
    media: int = 0
    media_read_further: int = 0
    lists: int = 0
    released_lists: int = 0
    species: list[str] = field(default_factory=list)
    visits: dict[str, tuple[int, int]] = field(default_factory=dict)  # by target, before and after
    disputed_clips: int = 0  # in all, afterwards
    disputed_visits: int = 0
    cautions: list[str] = field(default_factory=list)
    differences: list[str] = field(default_factory=list)
    is_new: bool = False  # whether it changes anything

    def __str__(self) -> str:
        return str(self.message)

    @property
    def message(self) -> Message:
        remedies = []
        if self.disputed_clips + self.disputed_visits and not self.is_dry_run:
            remedies.append(Remedy(Step.SETTLE, "Settle what people disagree on"))
        if self.batch:
            remedies.append(Remedy(Step.UNDO, "Take this back", str(self.batch)))
        return Message("\n".join([*self._lines(), *([""] if remedies else [])]), *remedies)

    def _lines(self) -> Iterator[str]:
        if not self.is_new:
            yield f"{self.other} has nothing that this project lacks."
        else:
            yield (
                f"Merging {self.other} would bring in:"
                if self.is_dry_run
                else f"Merged {self.other}, which brought in:"
            )
            yield from (f"  {line}" for line in self._gains() or ["nothing that counts, only its history"])
        for target, (before, after) in self.visits.items():
            yield f"Visits of '{target}': {before:,} before, {after:,} after."
        if disputes := disputed_in_words(self.disputed_clips, self.disputed_visits):
            yield f"People {'would ' if self.is_dry_run else ''}disagree on {disputes}."
        yield from self.cautions
        if self.differences:
            yield "These differ, and stay as they are here:"
            yield from (f"  {line}" for line in self.differences)

    def _gains(self) -> list[str]:
        said = ", ".join(
            f"{n:,} {noun if n == 1 else PLURALS.get(noun, f'{noun}s')}" for noun, n in self.entries.items()
        )
        lines = [
            said and f"{said}, by {named(self.people)}",
            self.undos and f"{counted(self.undos, 'undo')}",
            self.media and f"{counted(self.media, 'file')} of footage, which need no scan here",
            self.media_read_further
            and f"the scan of {counted(self.media_read_further, 'file')} that it has read more of",
            self.lists and f"{counted(self.lists, 'open list')}, whose answers can be imported here",
            self.released_lists and f"the release of {counted(self.released_lists, 'list')}",
            self.species and f"the species {named(self.species)}",
        ]
        return [line for line in lines if isinstance(line, str) and line]


@dataclass(frozen=True)
class Before:
    """What is needed of the project as it stood, to say what the merge did."""

    had: Numbers
    visits: dict[str, int]
    species: list[str]
    lists: set[int]

    @classmethod
    def of(cls, workspace: Workspace) -> "Before":
        snapshots = [Snapshot(workspace, target) for target in workspace.targets()]
        return cls(
            workspace.log.had(),
            {each.target: len(each.rough.visits) for each in snapshots},
            snapshots[0].species.names,
            {record.id for record in workspace.lists.all()},
        )


def add_effects(summary: MergeSummary, before: Before, workspace: Workspace) -> None:
    """From the project as the merge leaves it."""
    gained = workspace.log.had() - before.had
    news: dict[int, Entry] = {}
    for target in workspace.targets():
        snapshot = Snapshot(workspace, target)
        news |= {
            entry.id: entry
            for entry in snapshot.labels.entries
            if entry.batch_id in gained and not isinstance(entry, Borrowed)
        }
        counts = before.visits.get(target, 0), len(snapshot.rough.visits)
        if counts[0] != counts[1]:
            summary.visits[target] = counts
        summary.disputed_clips += len(snapshot.labels.disputed)
        summary.disputed_visits += len(snapshot.rough.disputed)
        summary.lists += len(waiting_rows(snapshot).keys() - before.lists)
    # One exclusion has an entry for each file that it touches.
    acts = {(e.batch_id, None if isinstance(e, Exclusion | Outage) else e.id): e for e in news.values()}.values()
    nouns = Counter(next(noun for kind, noun in NOUNS if isinstance(entry, kind)) for entry in acts)
    summary.entries = {noun: nouns[noun] for _, noun in NOUNS if nouns[noun]}
    summary.people = sorted({entry.person for entry in news.values()})
    summary.undos = sum(batch in gained for batch in workspace.log.undos())
    summary.cautions += [*_similar_names(before.species, snapshot.species.names), *_clocks_set_apart(workspace, gained)]


def _similar_names(before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
    known = set(map(plain, before))
    for name in after:
        if plain(name) not in known and (meant := near_miss(name, before)):
            yield f"'{name}' is spelled nearly like '{meant}'. If they are one species, correct its visits."


def _clocks_set_apart(workspace: Workspace, gained: Numbers) -> Iterator[str]:
    by_frame = defaultdict(list)
    for reading in workspace.log.clock_readings():
        by_frame[reading.video_id, reading.start_s].append(reading)
    for *others, last in by_frame.values():
        for other in others[-1:]:
            if (
                other.reads != last.reads
                and not last.knew_of(other)
                and (other.batch_id in gained or last.batch_id in gained)
            ):
                yield (
                    f"{other.person} set the clock of {workspace.footage.video(last.video_id).path} to {other.reads}. "
                    f"Later {last.person} set it to {last.reads}, which counts. Set it again if that is wrong."
                )
