"""Reading a list that has come back."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ....clips.catalogue import Video
from ....clips.grid import PHOTO_MS
from ....clips.timeline.timeline import Timeline
from ....configs.io.errors import RarefindError
from ....configs.io.tables import Row, Table
from ....configs.io.values import parse_flag, parse_number
from ....labels.acts import Act, ActKey, act_key, act_value, just_after, person_name
from ....labels.entries import Entry, FinalSay, Label, Note, PersonFlag
from ....labels.formats.lists import PERSON_FLAG, ClipId, read_acts
from ....labels.returns import Ledger, Remembered, Returned, renamed
from ...runtime.progress import notice
from ...store.database import account_name
from ...store.entry_rows import ANSWERS, KIND_NAMES, KINDS
from ...store.lists import ListRecord, ListRow
from ...store.workspace import Workspace, find_list
from .batch import ImportBatch
from .matching import match_list


def read_list(batch: ImportBatch, path: Path, table: Table) -> None:
    if "label" not in table.headings:
        raise RarefindError(f"{path} has no column called label. Give the column of answers that name.")
    parts: dict[tuple[float | None, str], list[tuple[Row, Entry]]] = defaultdict(list)  # lists may be pasted together
    for row in table.rows:
        if row["clip"] or row["label"]:
            number = batch.options.list_number or row.parse("list", parse_number)
            parts[number, row["target"]].append((row, _span_of(batch, row)))
    for (number, target), rows in parts.items():
        if any(read_acts(row, span, False) for row, span in rows):
            _read_part(batch, path, rows, *_identify(batch, path, rows, number, target))


def _span_of(batch: ImportBatch, row: Row) -> Entry:
    clip = row.require("clip", ClipId.parse)
    if clip.project != batch.workspace.id:
        raise row.error("this clip is from another project. Give that project with --project.")
    if not (place := batch.place_of(clip)):
        raise row.error("this project has no such clip. Scan its video, or copy the id from the original list.")
    video_id, start_ms, end_ms = place
    return Entry("", video_id, start_ms / 1000, end_ms / 1000, batch.person or person_name(row["person"]))


def _identify(
    batch: ImportBatch, path: Path, rows: Sequence[tuple[Row, Entry]], number: float | None, typed_target: str
) -> tuple[ListRecord | None, str]:
    """The list that the rows are from, if the project knows it, and their target."""
    workspace, options = batch.workspace, batch.options
    spelled = {target.casefold(): target for target in workspace.targets()}
    target = spelled.get(typed_target.casefold(), typed_target) or options.target
    if options.list_number:
        record: ListRecord | None = find_list(workspace, options.list_number)
    elif number is not None or typed_target:
        record = batch.lists.get(int(number or 0))
        if record and (record.target != (target or record.target) or not _ListedRows(workspace, record).holds(rows)):
            record = None  # the project has lost that list, and has given its number to another
    else:
        places = {(span.video_id, round(span.start_s * 1000)): row for row, span in rows}
        record = match_list(workspace, path, places, target, {span.person for _, span in rows} - {""})
    if not (target := record.target if record else target):
        raise RarefindError(
            f"{path} is not one of this project's lists, and does not say what was being looked for. Which target "
            f'is it for? Import it by itself with --target NAME, such as --target "{workspace.settings.target}".'
        )
    if options.target and options.target != target:
        raise RarefindError(f"{path} is a list for the target '{target}', not '{options.target}'. Leave out --target.")
    return record, target


class _ListedRows:
    """Finds the row of a list that a span lies in. The page may have split an event's row into several."""

    def __init__(self, workspace: Workspace, record: ListRecord | None) -> None:
        rows = workspace.lists.rows(record.id) if record else []
        placed = list(enumerate(rows))
        for position, row in enumerate(rows if record and record.has_stretches else ()):
            further = _photos_of(workspace.timeline, row.video_id, row.start_ms / 1000, row.end_ms / 1000)[1:]
            placed += [(position, row._replace(video_id=photo.id, end_ms=PHOTO_MS)) for photo in further]
        self._rows = sorted(placed, key=lambda pair: pair[1][:2])

    def at(self, span: Entry) -> tuple[int, ListRow | None]:
        """With its place in the list."""
        start_ms = round(span.start_s * 1000)
        before = bisect.bisect_right(self._rows, (span.video_id, start_ms), key=lambda pair: pair[1][:2])
        if (
            before
            and (row := self._rows[before - 1][1]).video_id == span.video_id
            and start_ms < max(row.end_ms, row.start_ms + 1)
        ):
            return self._rows[before - 1]
        return len(self._rows), None

    def holds(self, rows: Sequence[tuple[Row, Entry]]) -> bool:
        return not self._rows or any(self.at(span)[1] for _, span in rows)


def _photos_of(timeline: Timeline, video_id: int, start_s: float, end_s: float) -> Sequence[Video]:
    """Those of a stretch of photos. Any other span has none."""
    clips = timeline.stretch(video_id, start_s, end_s)
    return timeline.media_of(clips) if clips and timeline.by_id[video_id].is_photo else []


def _is_several_clips(batch: ImportBatch, label: Label) -> bool:
    return len(batch.workspace.timeline.clips_in(label.video_id, label.start_s, label.end_s)) > 1


def _read_part(
    batch: ImportBatch, path: Path, rows: Sequence[tuple[Row, Entry]], record: ListRecord | None, target: str
) -> None:
    ledger, listed, list_id = batch.ledger(target), _ListedRows(batch.workspace, record), record.id if record else None
    origin, saved_at_s = batch.origin(path, list_id), batch.saved_at_s(path)
    acts: dict[ActKey, Act] = {}
    for row, span in sorted(rows, key=lambda pair: listed.at(pair[1])[0]):  # as asked, however it was sorted
        own, person = listed.at(span)[1], span.person or (record.person if record else "")
        if not own and len(_photos_of(batch.workspace.timeline, span.video_id, span.start_s, span.end_s)) > 1:
            notice(str(row.error("it is left out. Its audit is lost, and it says nothing of any one photo.")))
            continue
        if record and record.kind != "live":
            is_final = record.kind == "verdict" and own is not None
        else:
            is_final = bool(row.parse("final_say", parse_flag))
        about = replace(span, target=target, person=person, list_id=list_id, given_at_s=saved_at_s)
        for act in read_acts(row, about, is_final):
            if isinstance(act, Label):
                act.reason, act.reason_detail = (own.reason, own.reason_detail) if own else (None, "")
                act.species = batch.species_in(row)
                act.for_event = bool(record and record.design.get("events") and _is_several_clips(batch, act))
            if act_value(acts.setdefault(act_key(act), act)) != act_value(act):
                raise row.error("this clip stands in another row too, with another answer. Delete one of the two.")
    blank = {act_key(span)[2:] for row, span in rows if not row["label"]}
    in_order = sorted(acts.values(), key=lambda act: not isinstance(act, Label))
    returned = Returned(str(path), in_order, blank, _remembered(batch, origin, ledger, list_id, record))
    if nameless := [act for act in returned.acts if not act.person]:
        person, is_signed = ledger.author_of(returned, nameless, person_name(account_name()))
        for act in nameless:
            act.person, act.is_signed = person, is_signed
    for person in sorted({act.person for act in returned.acts}):
        ledger.sign(returned, person, bool(batch.person), person_name(batch.options.unnamed_by or "") or None)
    if record and record.kind == "verdict":
        _follow_what_was_in_view(returned.acts, ledger, record)
    count_before, as_read = len(ledger.news), [replace(act) for act in returned.acts]
    ledger.add(returned, batch.options.order)
    new_spans = {act_key(act)[2:] for act in ledger.news[count_before:]}
    batch.summary.already_imported += len({act_key(act)[2:] for act in returned.acts} - new_spans)
    for act in (act for act in as_read if not ledger.stays_undone(act)):  # so that an import by hand still takes it
        same = [each.batch_id for each in ledger.acts[act_key(act)] if act_value(each) == act_value(act)]
        key = "\t".join(map(str, [KIND_NAMES[type(act)], *act_key(act)[1:]]))
        said = {"value": act_value(act), "stamp_s": act.given_at_s if act.is_dated else 0}
        batch.remember(origin, key, said, same[-1] if same else 0)


def _follow_what_was_in_view(acts: Sequence[Act], ledger: Ledger, record: ListRecord) -> None:
    """A final say comes after the answers that its list showed, whatever the clocks of people's computers say."""
    in_view: dict[int, list[Act]] = defaultdict(list)
    for key, others in ledger.acts.items():
        in_view[key[2]] += [each for each in others if 0 < each.batch_id <= record.design.get("batch", 0)]
    for act in acts:
        shown = (each for each in in_view[act.video_id] if each.start_s < act.end_s and act.start_s < each.end_s)
        if isinstance(act, FinalSay):
            act.given_at_s = just_after(shown, act.given_at_s)


def _remembered(
    batch: ImportBatch, origin: str, ledger: Ledger, list_id: int | None, record: ListRecord | None
) -> dict[ActKey, Remembered]:
    remembered: dict[ActKey, Remembered] = {}
    for key, (said, number) in sorted(batch.last_said(origin).items(), key=lambda pair: isinstance(pair[1][0], dict)):
        if isinstance(said, dict):
            kind, person, video_id, start_ms, end_ms = key.split("\t")
            value = (said["value"][0], tuple(said["value"][1])) if isinstance(said["value"], list) else said["value"]
            place = int(video_id), int(start_ms), int(end_ms)
            remembered[KINDS[kind], person, *place] = Remembered(value, number, said["stamp_s"])
            continue
        # Format 1 remembered a row whole, as its answer and its other cells.
        _, person, text = key.split("\t")
        with suppress(ValueError):  # the row of a visit log
            clip, (word, cells) = ClipId.parse(text), said
            place = batch.place_of(clip) or (0, 0, 0)
            label = FinalSay if record and record.kind == "verdict" else Label
            values = {label: word and (ANSWERS[word], ()), Note: cells.get("note"), PersonFlag: cells.get(PERSON_FLAG)}
            remembered |= {(each, person, *place): Remembered(v, number) for each, v in values.items() if v}
    for signature in ledger.signatures:
        if signature.list_id == list_id:
            remembered = renamed(remembered, signature.earlier, signature.person)
    return remembered
