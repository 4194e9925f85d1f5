"""Recording the answers in files. An import is one batch of the log: all of it, or nothing."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

from ...clips.catalogue import VideoRow
from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.tables import Table, read_table
from ...configs.io.wording import counted
from ...labels.entries import Answer, Entry, FinalSay, Label, Note, Watched
from ...labels.formats import visit_logs, visit_sheets
from ...labels.formats.lists import PERSON_FLAG, ClipId, read_row
from ...labels.reasons import Reason
from ..runtime.progress import notice
from ..store.database import account_name
from ..store.lists import ListRecord
from ..store.workspace import Workspace
from .snapshot import Snapshot

LAYOUTS = [{"clip", "label"}, visit_sheets.LAYOUT, *visit_logs.LAYOUTS]
Said = tuple[str, Entry]  # a key that is the same each time that this row is imported, and what it says


@dataclass(frozen=True)
class ImportOptions:
    target: str | None = None
    person: str | None = None
    as_yes: bool = False  # for a visit log with no label column
    watched: bool = False  # the videos that a visit log names were watched in full
    automatic: bool = False  # `run` found the file, so an import that was undone stays undone


@dataclass
class ImportSummary:
    batch: int | None = None
    answers: Counter[str] = field(default_factory=Counter)
    corrections: int = 0
    other_entries: int = 0
    already_imported: int = 0

    def __str__(self) -> str:
        known = f" {counted(self.already_imported, 'row')} had been imported before." if self.already_imported else ""
        if self.batch is None:
            return f"Nothing new to record.{known}"
        kinds = ", ".join(f"{count:,} {word}" for word, count in self.answers.most_common())
        parts = [f"{counted(self.answers.total(), 'label')} ({kinds})"] if kinds else []
        parts += [counted(self.other_entries, "other detail")] if self.other_entries else []
        changed = f" {self.corrections:,} changed an earlier answer." if self.corrections else ""
        return f"Recorded {' and '.join(parts)}.{changed}{known} To take this back: rarefind undo {self.batch}"


class Import:
    """Reads files and works out what they add, without changing anything until `commit`."""

    def __init__(self, workspace: Workspace, options: ImportOptions) -> None:
        self.workspace, self.options = workspace, options
        self.entries: list[Entry] = []
        self.summary = ImportSummary()
        self._names: list[str] = []
        self._origins: dict[str, dict[str, str]] = {}
        self._to_remember: list[tuple[str, str, str]] = []
        self._undone = set() if options.automatic else workspace.log.undone()
        self._lists = {record.id: record for record in workspace.lists.all()}

    def read(self, path: Path) -> None:
        table, count_before = read_table(path, LAYOUTS, visit_logs.ALIASES), len(self.entries)
        if "clip" in table.headings:
            self._add_news(path, table, *self._read_list(path, table))
        elif table.headings.keys() >= visit_sheets.LAYOUT:
            self._read_second_pass(path, table)
        elif self.options.automatic:
            notice(f"{path} is not one of rarefind's lists, so it was left alone. Use `rarefind import` for it.")
        else:  # where two rows touch one clip, the later entry counts, so the surest goes last
            self._add_news(path, table, None, sorted(self._read_visit_log(table), key=lambda said: _answer(said[1])))
        if len(self.entries) > count_before:
            self._names.append(self.workspace.stored_path(path))

    def _origins_of(self, path: Path, table: Table, record: ListRecord | None) -> list[str]:
        whole = f"list {record.id}" if record else digest([row.cells for row in table.rows])
        return [f"{record.id if record else ''} {self.workspace.stored_path(path)}", whole]

    def _add_news(self, path: Path, table: Table, record: ListRecord | None, rows: Sequence[Said]) -> None:
        origins = self._origins_of(path, table, record)
        for key, entry in rows:
            if self._is_news(origins, f"{entry.target}\t{entry.person}\t{key}", _content(entry)):
                self.entries.append(entry)

    def _is_news(self, origins: Sequence[str], key: str, content: object) -> bool:
        """Only if neither this file nor any copy of its list said the same when it was last imported.

        So an old file left lying about cannot undo a later correction.
        """
        said = json.dumps(content, sort_keys=True)
        for origin in origins:
            if self._last_said(origin).get(key) == said:
                self.summary.already_imported += 1
                return False
            self._last_said(origin)[key] = said
            self._to_remember.append((origin, key, said))
        return True

    def commit(self) -> ImportSummary:
        workspace, summary = self.workspace, self.summary
        answered = [entry for entry in self.entries if isinstance(entry, Label) and entry.answer]
        summary.answers.update(entry.answer.word for entry in answered)
        summary.other_entries = len(self.entries) - len(answered)
        for target in {entry.target for entry in answered}:
            before = {
                (e.video_id, e.start_s, e.person): e.answer
                for e in workspace.log.entries(target)
                if isinstance(e, Label) and e.answer
            }
            summary.corrections += sum(
                before.get((e.video_id, e.start_s, e.person), e.answer) != e.answer
                for e in answered
                if e.target == target
            )
        if self.entries:
            workspace.database.back_up()
        with workspace.database.transaction():
            if self.entries:
                description = f"import of {', '.join(self._names)} by {account_name()}"
                summary.batch = workspace.log.append(description, self.entries)
            workspace.log.remember_imported((*row, summary.batch or 0) for row in self._to_remember)
        return summary

    def _last_said(self, origin: str) -> dict[str, str]:
        if origin not in self._origins:
            rows = self.workspace.log.imported(origin)
            self._origins[origin] = {key: said for key, (said, batch) in rows.items() if batch not in self._undone}
        return self._origins[origin]

    @cached_property
    def _videos(self) -> dict[str, VideoRow]:
        return {video.fingerprint: video for video in self.workspace.footage.videos()}

    def _person(self, record: ListRecord | None) -> str:
        earlier = record and (record.person or self.workspace.log.last_person(record.id))
        return (self.options.person or earlier or account_name()).strip().casefold()

    def _target(self, record: ListRecord | None) -> str:
        return record.target if record else self.workspace.target(self.options.target)

    def _read_list(self, path: Path, table: Table) -> tuple[ListRecord | None, list[Said]]:
        if "label" not in table.headings:
            raise RarefindError(f"{path} has no column called label. Give the column of answers that name.")
        clips, entries = set(), dict[tuple[ClipId, str], Label]()
        for row in table.rows:
            if not row["clip"] and not row["label"]:
                continue
            clip = row.require("clip", ClipId.parse)
            if clip.project != self.workspace.id:
                raise row.error("this clip is from another project. Give that project with --project.")
            video = self._videos.get(clip.fingerprint)
            if video is None or clip.start_ms > 1000 * video.duration_s:
                raise row.error("this project has no such clip. Scan its video, or copy the id from the original list.")
            clips.add((video.id, clip.start_ms))
            answer, note, has_person = read_row(row)
            if answer or note or has_person:
                person, span = row["person"].casefold(), (clip.start_ms / 1000, clip.end_ms / 1000)
                entry = Label("", video.id, *span, person, answer=answer, note=note, person_in_picture=has_person)
                if entries.setdefault((clip, person), entry).answer != answer:
                    raise row.error("this clip stands higher up with another label. Delete one of the two rows.")
        record = self._list_of(path, self.workspace.lists.holding(clips), {person for _, person in entries})
        listed = self.workspace.lists.rows(record.id) if record else []
        places = {
            (row.video_id, row.start_ms): (position, row.reason, row.reason_detail)
            for position, row in enumerate(listed)
        }
        rows, person = [], self._person(record)
        for (clip, _), entry in entries.items():
            position, entry.reason, entry.reason_detail = places.get(
                (entry.video_id, clip.start_ms), (len(places), None, "")
            )
            entry.target, entry.list_id = self._target(record), record.id if record else None
            entry.person = person if self.options.person else entry.person or person
            values = asdict(entry)
            kind: type[Entry] = FinalSay if record and record.kind == "verdict" else Label
            if not entry.answer:
                kind = Note
                del values["answer"]
            rows.append((position, (str(clip), kind(**values))))
        return record, [said for _, said in sorted(rows, key=lambda pair: pair[0])]  # as asked, however it was sorted

    def _list_of(self, path: Path, shared: Counter[int], people: set[str]) -> ListRecord | None:
        """Which list a file is: the one written where it lies, or else the one most like it."""
        stored = Path(self.workspace.stored_path(path))
        people = {self.options.person.casefold()} if self.options.person else people

        def likeness(record: ListRecord) -> tuple[bool, int, bool, bool, int]:
            written = Path(record.path)
            in_its_folder = written.parts[:1] == ("lists",) and written.parent in stored.parents
            size = len(self.workspace.lists.rows(record.id))
            return in_its_folder, shared[record.id], written == stored, record.person in people, -size

        records = [
            self._lists[number] for number in shared if self.options.target in (None, self._lists[number].target)
        ]
        ranked = sorted(((likeness(record), record.id) for record in records), reverse=True)
        best = [self._lists[number] for score, number in ranked if score == ranked[0][0]]
        if len(targets := sorted({record.target for record in best})) > 1:
            raise RarefindError(f"{path} could be a list for {' or '.join(targets)}. Say which with --target.")
        return best[0] if best else None

    def _read_second_pass(self, path: Path, table: Table) -> None:
        folder = Path(self.workspace.stored_path(path)).parent
        record = next((r for r in self._lists.values() if r.kind == "visits" and Path(r.path).parent == folder), None)
        origins, target = self._origins_of(path, table, record), self._target(record)
        filled = ((row, said) for row in table.rows if row["visit"] and (said := visit_sheets.says_something(row)))
        if rows := [row for row, said in filled if self._is_news(origins, f"{target}\t{row['visit']}", said)]:
            snapshot, author = Snapshot(self.workspace, target), Entry(target, 0, 0, 0, self._person(record))
            self.entries += visit_sheets.read_sheet(table, snapshot.labels, snapshot.settings.visits, author, rows)

    def _read_visit_log(self, table: Table) -> Iterator[Said]:
        timeline, target, person = self.workspace.timeline, self._target(None), self._person(None)
        for row in table.rows:
            answer, note, has_person = read_row(row)
            if "label" not in table.headings:
                answer = Answer.YES if self.options.as_yes else Answer.HARD
            spans = visit_logs.spans_of(row, table, timeline)
            if not spans and row["label"] and answer != Answer.NO:
                raise row.error("it has a label but no times. Fill them in.")
            who = person if self.options.person else row["person"].casefold() or person
            for video, span in spans if answer else []:
                entry = Label(
                    target,
                    video.id,
                    *span,
                    who,
                    answer=answer,
                    reason=Reason.VISIT_LOG,
                    note=note,
                    person_in_picture=has_person,
                )
                yield f"{video.id} {span[0]:.3f} {span[1]:.3f}", entry
            if self.options.watched:  # a row with no times names a video that held no visit
                if row["file"] and (file := visit_logs.file_of(row, timeline)).photo is not None:
                    span = file.video.grid.span(file.photo)
                    yield f"{file.video.id} {span[0]:.3f} watched", Watched(target, file.video.id, *span, person=who)
                    continue
                for video in [video for video, _ in spans] or [visit_logs.file_of(row, timeline).video]:
                    yield (
                        f"{video.id} watched",
                        Watched(target, video.id, 0, video.grid.duration_s, person=who),
                    )


def _answer(entry: Entry) -> Answer:
    return entry.answer if isinstance(entry, Label) else Answer.NONE


def _content(entry: Entry) -> list[object]:
    details = {"note": entry.note, PERSON_FLAG: entry.person_in_picture} if isinstance(entry, Label | Note) else {}
    return [_answer(entry).word, {name: value for name, value in details.items() if value}]


def import_files(workspace: Workspace, paths: Sequence[Path], options: ImportOptions) -> ImportSummary:
    with workspace.database.writing():
        reading = Import(workspace, options)
        for path in paths:
            reading.read(path)
        return reading.commit()


def returned_lists(workspace: Workspace) -> list[Path]:
    """The tables in lists/, oldest first, less Excel's lock files."""
    files = (workspace.folder / "lists").rglob("*")
    tables = [file for file in files if file.suffix.lower() in (".csv", ".tsv", ".xlsx") and file.name[0] not in ".~"]
    return sorted(tables, key=lambda file: (file.stat().st_mtime_ns, file))
