"""What an import is about to record. It becomes one batch of the log: all of it, or nothing."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ....clips.catalogue import VideoRow
from ....clips.grid import PHOTO_MS
from ....configs.io.tables import Row
from ....configs.io.wording import counted
from ....labels.acts import Act, act_in_words, act_key, person_name, standing
from ....labels.entries import Answer, Entry, Label, Note, PersonFlag, Signature, VisitCheck, flags_a_person
from ....labels.fields import SPECIES, FieldReader, species_of
from ....labels.formats.lists import ClipId
from ....labels.returns import Ledger, Order
from ....labels.species import SpeciesBook
from ...runtime.progress import notice
from ...store.database import account_name
from ...store.workspace import Workspace

CHANGES_NAMED = 5


@dataclass(frozen=True)
class ImportOptions:
    target: str | None = None
    person: str | None = None
    as_yes: bool = False  # for a visit log with no label column
    watched: bool = False  # the videos that a visit log names were watched in full
    automatic: bool = False  # `run` found the file, so an import that was undone stays undone
    imported_by: str = ""  # for the log. If empty, the computer's account
    # Answers to what an import may ask:
    list_number: int | None = None
    order: Order | None = None  # whether the file is newer or older than the answers that it differs from
    unnamed_by: str | None = None  # who gave the list's earlier answers that have no name
    columns: Mapping[str, str] = field(default_factory=dict)  # the heading that has each role in a visit log
    skip_missing: bool = False  # leave out a visit log's rows that have no footage
    as_typed: bool = False  # keep species and fields that look like slips


@dataclass
class ImportSummary:
    batch: int | None = None
    answers: Counter[str] = field(default_factory=Counter)
    corrections: int = 0
    flagged_clips: int = 0
    flags_taken_back: int = 0
    other_entries: int = 0
    already_imported: int = 0
    outdated: int = 0  # answers that the person has since changed
    changes: list[str] = field(default_factory=list)  # the corrections that gain or lose a find, in words

    def __str__(self) -> str:
        known = f" Imported before: {counted(self.already_imported, 'row')}." if self.already_imported else ""
        if self.batch is None:
            return f"Nothing new to record.{known}"
        kinds = ", ".join(f"{count:,} {word}" for word, count in self.answers.most_common())
        parts = [f"{counted(self.answers.total(), 'label')} ({kinds})"] if kinds else []
        parts += [f"{counted(self.flagged_clips, 'clip')} flagged as showing a person"] if self.flagged_clips else []
        parts += [f"{counted(self.flags_taken_back, 'person flag')} taken back"] if self.flags_taken_back else []
        parts += [counted(self.other_entries, "other detail")] if self.other_entries else []
        changed = f" {self.corrections:,} changed an earlier answer." if self.corrections else ""
        outdated = f" Kept as history, since a later answer stands: {self.outdated:,}." if self.outdated else ""
        first = (
            f"Recorded {' and '.join(parts)}.{changed}{outdated}{known} To take this back: rarefind undo {self.batch}"
        )
        return "\n  ".join([first, *self.changes[:CHANGES_NAMED]])


class ImportBatch:
    def __init__(self, workspace: Workspace, options: ImportOptions) -> None:
        self.workspace, self.options, self.started_at_s = workspace, options, time.time()
        self.person = person_name(options.person or "")
        self.lists = {record.id: record for record in workspace.lists.all()}
        self.entries: list[Entry] = []  # other than the ledgers'
        self.summary = ImportSummary()
        self.ledgers: dict[str, Ledger] = {}
        self._media: dict[str, VideoRow | None] = {}
        self._undone = workspace.log.undone()
        self._origins: dict[str, dict[str, tuple[Any, int]]] = {}
        self._to_remember: list[tuple[str, str, str, int]] = []

    @property
    def news(self) -> list[Entry]:
        return [*(entry for ledger in self.ledgers.values() for entry in ledger.news), *self.entries]

    def place_of(self, clip: ClipId) -> tuple[int, int, int] | None:
        """A clip's medium, and its start and end in ms. None if the project has no such clip."""
        identities = self.workspace.identities
        if clip.fingerprint not in self._media:
            self._media[clip.fingerprint] = identities.with_uid(clip.fingerprint)
        if row := self._media[clip.fingerprint]:
            return (row.id, clip.start_ms, clip.end_ms) if clip.start_ms <= 1000 * row.duration_s else None
        # Lists of format 2 name photos by their roll.
        places = identities.formerly_in(clip.fingerprint)
        photos = [photo_id for at_ms, photo_id in places if clip.start_ms <= at_ms < clip.end_ms]
        return (photos[0], 0, len(photos) * PHOTO_MS) if photos else None

    @cached_property
    def fields(self) -> FieldReader:
        log, settings = self.workspace.log, self.workspace.settings
        named = (
            e
            for target in log.targets_naming_species()
            for e in log.entries(target, with_undone=self.options.automatic)
        )
        return FieldReader(settings.visits.fields, SpeciesBook(settings.species, named).names, self.options.as_typed)

    def species_in(self, row: Row) -> tuple[str, ...]:
        return (row.parse(SPECIES, self.fields.species) or ()) if row[SPECIES] else ()

    def saved_at_s(self, path: Path) -> float:
        return min(path.stat().st_mtime, self.started_at_s)

    def ledger(self, target: str) -> Ledger:
        if target not in self.ledgers:
            log, undone = self.workspace.log, defaultdict(list)
            for entry in log.entries(target, with_undone=True) if self.options.automatic and self._undone else []:
                if isinstance(entry, Act) and entry.batch_id in self._undone:
                    undone[act_key(entry)].append(entry)
            entries = log.entries(target)
            signatures = [entry for entry in entries if isinstance(entry, Signature)]
            self.ledgers[target] = Ledger(log.recorded_at_s(), undone, signatures)
            self.ledgers[target].know(entry for entry in entries if isinstance(entry, Act))
        return self.ledgers[target]

    def origin(self, path: Path, list_id: int | None) -> str:
        return f"{list_id or ''} {self.workspace.stored_path(path)}"

    def last_said(self, origin: str) -> dict[str, tuple[Any, int]]:
        """What each row of a file said when it was last imported, and in which batch."""
        if origin not in self._origins:
            rows, forgotten = self.workspace.log.imported(origin), () if self.options.automatic else self._undone
            self._origins[origin] = {
                key: (json.loads(said), batch) for key, (said, batch) in rows.items() if batch not in forgotten
            }
        return self._origins[origin]

    def remember(self, origin: str, key: str, said: object, batch: int = 0) -> bool:
        """Returns whether that is new. `batch` is the one that holds it, if not this one."""
        text = json.dumps(said, sort_keys=True)
        if self.last_said(origin).get(key, (None, 0))[0] == json.loads(text):
            return False
        self.last_said(origin)[key] = json.loads(text), batch
        self._to_remember.append((origin, key, text, batch))
        return True

    def commit(self, names: Sequence[str]) -> ImportSummary:
        workspace, summary, news = self.workspace, self.summary, self.news
        summary.answers.update(entry.answer.word for entry in news if isinstance(entry, Label) and entry.answer)
        flags = [entry for entry in news if flags_a_person(entry)]
        spans = (workspace.timeline.clips_in(flag.video_id, flag.start_s, flag.end_s) for flag in flags)
        summary.flagged_clips = len({clip for clips in spans for clip in clips})
        summary.flags_taken_back = sum(
            _takes_a_flag_back(entry, ledger) for ledger in self.ledgers.values() for entry in ledger.news
        )
        summary.other_entries = len(news) - summary.answers.total() - len(flags) - summary.flags_taken_back
        self._query_species(news)
        for ledger in self.ledgers.values():
            summary.corrections += len(ledger.changed)
            summary.outdated += ledger.outdated
            summary.changes += [
                self._in_words(before, after)
                for before, after in ledger.changed
                if _is_find(before) != _is_find(after) and not _is_cut_up(after, news)
            ][:CHANGES_NAMED]
        if news:
            workspace.database.back_up()
        with workspace.database.transaction():
            if news:
                description = f"import of {', '.join(names)} by {self.options.imported_by or account_name()}"
                summary.batch = workspace.log.append(description, news, self.started_at_s)
            workspace.log.remember_imported((*row[:3], row[3] or summary.batch or 0) for row in self._to_remember)
        return summary

    def _query_species(self, news: Sequence[Entry]) -> None:
        book = SpeciesBook(self.workspace.settings.species, [])
        finds = [entry for entry in news if isinstance(entry, Label) and entry.answer >= Answer.HARD]
        named = [(name, find.target) for find in finds for name in find.species]
        named += [(species_of(visit.details), visit.target) for visit in news if isinstance(visit, VisitCheck)]
        for name, target in dict.fromkeys(named):
            if book.belongs_elsewhere(name, target):
                notice(
                    f"{name} was answered as a find for '{target}', but rarefind.toml lists it under another target. "
                    "The answer stands as given. If it is only another visitor, change its label to no."
                )

    def _in_words(self, before: Act, after: Act) -> str:
        file = self.workspace.footage.video(after.video_id).path
        return f"{file} at {after.start_s:g} s was {act_in_words(before)}, and is now {act_in_words(after)}."


def _is_cut_up(act: Act, news: Sequence[Entry]) -> bool:
    """Whether an event's answer was taken back only to answer its pieces."""
    pieces = (new for new in news if isinstance(new, Label) and new.answer and new.video_id == act.video_id)
    is_taken_back = isinstance(act, Label) and not act.answer
    return is_taken_back and any(act.start_s <= piece.start_s < act.end_s for piece in pieces)


def _takes_a_flag_back(entry: Entry, ledger: Ledger) -> bool:
    if not isinstance(entry, PersonFlag | Note) or flags_a_person(entry):
        return False
    earlier = standing(act for act in ledger.acts[act_key(entry)] if act is not entry)
    return any(flags_a_person(act) and act.given_at_s <= entry.given_at_s for act in earlier)


def _is_find(act: Act) -> bool:
    return isinstance(act, Label) and act.answer >= Answer.HARD
