"""One change to the log, while it is being weighed. It becomes one batch: all of it, or nothing."""

import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path

from ...configs.io.tables import Row
from ...labels.acts import TICK_S, Act, act_key, in_order_given, with_signatures
from ...labels.entries import Entry, Recorded, Signature
from ...labels.fields import FieldReader
from ...labels.names import NO_NAMES, SPECIES, plain
from ...labels.species import Speller
from ..state.snapshot import Snapshot
from ..store.database import new_uid
from ..store.workspace import Workspace
from .histories import MediumHistory
from .memory import FileMemory

PENDING = 2**62  # stands for the batch's number and its turn until it is recorded, and so comes after all others


class Ledger:
    def __init__(self, workspace: Workspace, *, revives: bool = True, as_typed: bool = False) -> None:
        """Without `revives`, what was undone is not taken in again. `as_typed` keeps names that look like slips."""
        self.workspace = workspace
        self.revives = revives
        self.started_at_s = time.time()
        self.news: list[Entry] = []
        self.corrections: list[tuple[Act, Act]] = []  # answers, before and after
        self.outdated = 0  # answers that their author had since changed
        self.known_rows = 0
        self._as_typed = as_typed
        self._undone = workspace.log.undone()
        self._recorded = Recorded(PENDING, "", self.started_at_s)
        self._histories: dict[tuple[str, int], MediumHistory] = {}
        self.memory = FileMemory(workspace, forgotten=self._undone if revives else ())

    @cached_property
    def signatures(self) -> list[Signature]:
        return [entry for entry in self.workspace.log.signatures() if isinstance(entry, Signature)]

    @cached_property
    def fields(self) -> FieldReader:
        snapshot = Snapshot(self.workspace)
        settings = self.workspace.settings
        listed = {plain(name) for names in settings.species.values() for name in names}
        return FieldReader(
            settings.visits.fields,
            Speller(snapshot.species.names, self._as_typed),
            self._as_typed,
            snapshot.rough.field_names,
            NO_NAMES - listed,
        )

    def saved_at_s(self, path: Path) -> float:
        return min(path.stat().st_mtime, self.started_at_s)

    def species_in(self, row: Row, about: Entry) -> tuple[str, ...]:
        """As the book spells them. A name that was let through here once is no slip when its file comes again."""
        said_before = self.history(about.target, about.video_id).names
        if self.fields.is_no_name(row[SPECIES]):
            return ()
        return row.parse(SPECIES, lambda text: self.fields.speller.names(text, said_before)) or ()

    def history(self, target: str, video_id: int) -> MediumHistory:
        if (target, video_id) not in self._histories:
            entries = self.workspace.log.entries_about(target, video_id)
            with_signatures([*entries, *self.signatures] if entries else [])
            self._histories[target, video_id] = MediumHistory(
                (entry for entry in entries if entry.batch_id not in self._undone),
                (entry for entry in entries if entry.batch_id in self._undone),
            )
        return self._histories[target, video_id]

    def acts_like(self, act: Act) -> list[Act]:
        """What its author has said before of the same span, in the same way."""
        return self.history(act.target, act.video_id).of(act_key(act))

    def latest_like(self, act: Act) -> Act | None:
        return max(self.acts_like(act), key=in_order_given, default=None)

    def add(self, entry: Entry) -> None:
        """Take in a statement that needs no weighing, since the one that is recorded last counts."""
        self.history(entry.target, entry.video_id).add(entry)
        entry.uid = new_uid()
        entry.id = PENDING + len(self.news)
        entry.batch_id = PENDING
        entry.recorded = self._recorded
        self.news.append(entry)

    def add_act(self, act: Act, is_earlier: Callable[[Act], bool], before: Act | None = None) -> None:
        """Give an act its turn: after every rival that is known to be earlier, and otherwise by their times."""
        rivals = sorted(self.history(act.target, act.video_id).rivals_of(act), key=in_order_given)
        limit = next((place for place, rival in enumerate(rivals) if rival is before), len(rivals))
        place = max((place + 1 for place in range(limit) if is_earlier(rivals[place])), default=0)
        while place < limit and rivals[place].given_at_s <= act.given_at_s:
            place += 1
        turn_s = act.given_at_s
        if place < len(rivals):
            turn_s = min(turn_s, rivals[place].turn_s - TICK_S / 2)
        if place and turn_s < rivals[place - 1].turn_s:
            turn_s = rivals[place - 1].turn_s + TICK_S / 4
        act.shift_s = turn_s - act.given_at_s
        act.replaces = next((rival.uid for rival in reversed(rivals[:place]) if act_key(rival) == act_key(act)), "")
        self.add(act)

    def sign(self, signature: Signature) -> None:
        """What a list has under one name goes under another."""
        self.add(signature)
        self.signatures.append(signature)
        for key, history in self._histories.items():
            with_signatures([*history.entries, *history.undone, signature])
            self._histories[key] = MediumHistory(history.entries, history.undone)

    def commit(self, description: str, *, is_live: bool = False) -> int | None:
        """Returns the batch, if anything was new."""
        with self.workspace.database.transaction():
            batch = self.workspace.log.append(description, self.news, self.started_at_s, is_live) if self.news else None
            self.memory.save(batch or 0)
        return batch


def record_statements(workspace: Workspace, description: str, entries: Iterable[Entry]) -> int | None:
    """For exclusions and clock readings."""
    ledger = Ledger(workspace)
    for entry in entries:
        entry.person = entry.person or workspace.person
        ledger.add(entry)
    return ledger.commit(description)
