"""Reading an old visit log, as somebody kept it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ....clips.timeline.timeline import Timeline
from ....configs.io.digests import digest
from ....configs.io.errors import RarefindError
from ....configs.io.tables import Row, Table, with_dates_settled
from ....configs.io.wording import counted, named
from ....labels.acts import TICK_S, Act, act_key, act_value, in_order_given, person_name
from ....labels.entries import Answer, Entry, Label, VisitCheck, Watched, parse_answer
from ....labels.fields import SPECIES, species_of, split_species
from ....labels.formats import timelapse, visit_logs
from ....labels.formats.lists import PERSON_FLAG, read_acts
from ....labels.formats.visit_sheets import one_for_each_species
from ....labels.merging import hull, overlap
from ....labels.reasons import Reason
from ....labels.visits import standing_checks, unused_name, visit_name
from ...runtime.progress import notice
from ...store.database import account_name
from ...store.entry_rows import KIND_NAMES
from .batch import ImportBatch

ROWS_NAMED = 5
NOT_DETAILS = {*visit_logs.ROLES, "source", "visit", "end_file", PERSON_FLAG} - {SPECIES}
SPECIES_HEADING = re.compile(r"(^|_)(species|especie|taxon)($|_)")
DURATION_HEADING = re.compile(r"(?!.*(min|hour|frame)).*(duration|visit_(time|length))")


def read_visit_log(batch: ImportBatch, path: Path, table: Table) -> None:
    target = batch.workspace.target(batch.options.target)
    missing: list[str] = []
    if table.headings.keys() >= timelapse.LAYOUT:
        table, missing = _from_timelapse(batch, path, _with_guesses(path, table, needs_duration=False))
    else:
        has_end = any(end in table.headings for _, end in visit_logs.TIME_COLUMNS)
        table = with_dates_settled(_with_guesses(path, table, needs_duration=not has_end), visit_logs.DATE_COLUMNS)
    said: list[tuple[str, Entry]] = []
    for row in table.rows:
        try:
            said += _read_row(batch, row, table, target)
        except visit_logs.NoFootage as error:
            missing.append(str(error))
    if missing:
        lines = [*missing[:ROWS_NAMED], *([f"And {len(missing) - ROWS_NAMED:,} more."] if missing[ROWS_NAMED:] else [])]
        if not batch.options.skip_missing:
            raise RarefindError("\n".join([*lines, "To import the rows that do have footage, add --skip-missing."]))
        notice("\n".join([f"Left out, for want of footage: {counted(len(missing), 'row')}.", *lines]))
    _pool_species(said)
    origins = batch.origin(path, None), digest([row.cells for row in table.rows])
    said = [
        *((key, entry) for key, entry in said if not isinstance(entry, VisitCheck)),
        *_visits(said, batch.workspace.timeline),
    ]
    # Where two rows cover one another, the later entry counts, so the surest goes last.
    said.sort(key=lambda pair: pair[1].answer if isinstance(pair[1], Label) else len(Answer))
    news = []
    for key, entry in _not_about_earlier_files(batch, path, origins[1], target, said):
        # A copy of the file under another name says nothing new either.
        if all(batch.remember(origin, f"{target}\t{entry.person}\t{key}", _content(entry)) for origin in origins):
            news.append(entry)
        else:
            batch.summary.already_imported += isinstance(entry, Label)
    _check_order(batch, path, origins[0], [entry for entry in news if isinstance(entry, Label)], target)
    batch.entries += [*news, *_moved_visits(batch, origins[0], target, said)]


def _from_timelapse(batch: ImportBatch, path: Path, table: Table) -> tuple[Table, list[str]]:
    """Timelapse's table as a log, and a message for each row that has no footage."""
    reader = timelapse.TimelapseTable(path, table, _usual_answer(batch))
    rows = []
    missing = []
    for row in table.rows:
        try:
            if logged := reader.log_row(row, batch.workspace.timeline, even_unanswered=batch.options.watched):
                rows.append(logged)
        except visit_logs.NoFootage as error:
            missing.append(str(error))
    if unanswered := len(table.rows) - len(rows) - len(missing):
        notice(
            f"{path}: left unanswered, since nothing is filled in: {counted(unanswered, 'row')}. "
            "If those were looked at and are empty, add --watched."
        )
    # A word for an empty photo that rarefind does not know would show up here.
    if names := sorted({name for row in rows for name in split_species(row[SPECIES])}):
        notice(f"{path}: these are taken for animals: {', '.join(names)}.")
    return Table(reader.headings, rows), missing


def _usual_answer(batch: ImportBatch) -> Answer:
    """What a find counts as, where its row has no label."""
    return Answer.YES if batch.options.as_yes else Answer.HARD


def _with_guesses(path: Path, table: Table, needs_duration: bool) -> Table:
    """Headings such as Hummer_Species. A guess is said aloud."""
    roles = {}
    patterns = {SPECIES: SPECIES_HEADING}
    if needs_duration:
        patterns["duration"] = DURATION_HEADING
    for role, pattern in patterns.items():
        fitting = [name for name in table.headings if pattern.search(name)]
        if role not in table.headings and len(fitting) == 1:
            roles[fitting[0]] = role
            notice(f"{path}: '{table.headings[fitting[0]]}' is taken for the {role}. If not, use --column.")
    has_start = any(start in table.headings for start, _ in visit_logs.TIME_COLUMNS)
    if needs_duration and has_start and "duration" not in [*table.headings, *roles.values()]:
        notice(f"{path} has one time a row, so each is an instant. If it has lengths, add --column duration=HEADING.")
    rows = [replace(row, cells={roles.get(name, name): cell for name, cell in row.cells.items()}) for row in table.rows]
    return Table({roles.get(name, name): typed for name, typed in table.headings.items()}, rows)


def _read_row(batch: ImportBatch, row: Row, table: Table, target: str) -> list[tuple[str, Entry]]:
    """Each entry, with a key that is the same every time that this row is imported."""
    timeline, options, said = batch.workspace.timeline, batch.options, list[tuple[str, Entry]]()
    spans, person = (
        visit_logs.spans_of(row, table, timeline),
        batch.person or person_name(row["person"] or account_name()),
    )
    answer = (row.parse("label", parse_answer) or Answer.NONE) if "label" in table.headings else _usual_answer(batch)
    if not spans and row["label"] and answer != Answer.NO:
        raise row.error("it has a label but no times. Fill them in.")
    # A table of photos has a row for each, so there a row is no visit of its own.
    is_one_photo = len(spans) == 1 and spans[0][0].is_photo and not row["visit"]
    for video, span in spans if answer else []:
        about = Entry(target, video.id, *span, person, given_at_s=batch.started_at_s)
        for act in read_acts(replace(row, cells=row.cells | {"label": answer.word}), about, is_final=False):
            key = f"{video.id} {span[0]:.3f} {span[1]:.3f}"
            if isinstance(act, Label):  # a find's species is its visit's
                act.reason = Reason.VISIT_LOG
                act.species = batch.species_in(row) if answer < Answer.HARD or is_one_photo else ()
            said.append((key if isinstance(act, Label) else f"{key} {KIND_NAMES[type(act)]}", act))
    details = _details(batch, row, table) if spans and answer >= Answer.HARD else {}
    if is_one_photo and any(name.casefold() != SPECIES for name in details):
        photo, span = spans[0]
        visit = VisitCheck(target, photo.id, *span, person, given_at_s=batch.started_at_s, details=details)
        said.append(("", replace(visit, visit=visit_name(photo, 0), open_start=True, open_end=True)))
    elif details and not is_one_photo:
        (video, (start_s, _)), (last, (_, end_s)) = spans[0], spans[-1]
        end_s = last.grid.duration_s if last.is_photo else end_s
        span = (
            round(start_s, 3),
            round(video.from_run(last.in_run(end_s)) if last.run == video.run else spans[0][1][1], 3),
        )
        visit = VisitCheck(target, video.id, *span, person, given_at_s=batch.started_at_s, details=details, covers=span)
        visit.visit, visit.open_start, visit.open_end = (
            visit_name(video, start_s),
            span[0] == span[1],
            span[0] == span[1],
        )
        said.append((row["visit"], visit))
    if options.watched:  # a row with no times names a file that held no visit
        for video in [video for video, _ in spans] or [visit_logs.file_of(row, timeline)]:
            said.append((f"{video.id} watched", Watched(target, video.id, 0, video.grid.duration_s, person)))
    return said


def _not_about_earlier_files(
    batch: ImportBatch, path: Path, origin: str, target: str, said: Sequence[tuple[str, Entry]]
) -> Sequence[tuple[str, Entry]]:
    """A name means the file that has it now, unless this very table was imported when another had it."""
    timeline = batch.workspace.timeline
    first_at = defaultdict(list)
    for video in (video for video in timeline.videos if video.row.first_path):
        first_at[video.row.first_place].append(video.id)
    media = (timeline.by_id[entry.video_id] for _, entry in said)
    earlier = {v.id: ids for v in media if (ids := first_at.get((v.source.id, v.file))) and ids != [v.id]}
    answered = {
        key.split("\t")[2].partition(" ")[0] for key in batch.last_said(origin) if key.startswith(f"{target}\t")
    }
    old = {video_id for video_id, ids in earlier.items() if answered.intersection(map(str, ids))}
    if files := [timeline.by_id[video_id].file for video_id in sorted(old)]:
        notice(f"{path} was imported when other footage was called {named(files)}, and its answers stay with that.")
    if files := [timeline.by_id[video_id].file for video_id in sorted(earlier.keys() - old)]:
        notice(
            f"{path}: other footage was once called {named(files)}. The rows went to what has those names now. If "
            "they are about the earlier card, undo this, and write the names that `rarefind clock` shows."
        )
    return [(key, entry) for key, entry in said if entry.video_id not in old]


def _pool_species(said: Sequence[tuple[str, Entry]]) -> None:
    """Two rows for one photo are two animals in it, so each of their finds names both."""
    finds = defaultdict(list)
    for key, entry in said:
        if isinstance(entry, Label) and entry.answer >= Answer.HARD and entry.species:
            finds[key, entry.person].append(entry)
    for labels in finds.values():
        species = tuple(dict.fromkeys(name for label in labels for name in label.species))
        for label in labels:
            label.species = species


def _details(batch: ImportBatch, row: Row, table: Table) -> dict[str, str]:
    details = {}
    for column in (column for column in table.headings if row[column] and column not in NOT_DETAILS):
        field = batch.fields.name_of(column if column == SPECIES else table.headings[column])
        details[field] = row.require(column, partial(batch.fields.value, field))
    return details


def _visits(said: Sequence[tuple[str, Entry]], timeline: Timeline) -> list[tuple[str, Entry]]:
    """Each row is a visit, unless a `visit` column gives several the same id."""
    joined: dict[object, VisitCheck] = {}
    for number, (own_id, visit) in enumerate(said):
        if isinstance(visit, VisitCheck):
            video = timeline.by_id[visit.video_id]
            place = -video.run if video.is_photo else video.id
            first = joined.setdefault((own_id, place, species_of(visit.details)) if own_id else number, visit)
            if first is not visit:
                start_s, end_s = (timeline.by_id[first.video_id].from_run(video.in_run(s)) for s in visit.covers or ())
                span = round(start_s, 3), round(end_s, 3)
                first.start_s, first.end_s = first.covers = hull((first.start_s, first.end_s), span)
    visits: dict[str, Entry] = {}
    for visit in (each for whole in joined.values() for each in one_for_each_species(whole)):
        visit.visit = unused_name(visit.visit, visits)
        visits[visit.visit] = visit
    return [(f"visit {name}", visit) for name, visit in visits.items()]


def _moved_visits(batch: ImportBatch, origin: str, target: str, said: Sequence[tuple[str, Entry]]) -> list[Entry]:
    """A row whose start was corrected makes a visit with a new id, in place of the one that it overlaps."""
    now = {entry.visit: entry for _, entry in said if isinstance(entry, VisitCheck)}
    before = {key.rpartition("\tvisit ")[2] for key in batch.last_said(origin) if "\tvisit " in key}
    if not (gone := before - now.keys()):
        return []
    moved: list[Entry] = []
    for old in standing_checks(batch.workspace.log.entries(target)).values():
        for new in now.values() if old.visit in gone and not old.merged else []:
            if new.video_id == old.video_id and overlap((old.start_s, old.end_s), (new.start_s, new.end_s)):
                new.covers = hull((old.start_s, old.end_s), (new.start_s, new.end_s))
                moved.append(replace(old, id=0, merged=new.visit))
                break
    return moved


def _content(entry: Entry) -> object:
    if isinstance(entry, VisitCheck):
        return [entry.start_s, entry.end_s, entry.details]
    if isinstance(entry, Label):
        return [entry.answer.word, {SPECIES: entry.species} if entry.species else {}]
    return act_value(entry) if isinstance(entry, Act) else ["", {}]


def _check_order(batch: ImportBatch, path: Path, origin: str, labels: Sequence[Label], target: str) -> None:
    """Two logs of one person that differ on whether the target was there: the order of importing must not decide."""
    ledger, own_batches = batch.ledger(target), {number for _, number in batch.last_said(origin).values() if number}
    saved_at_s = batch.saved_at_s(path)
    logged: dict[tuple[str, int], list[Label]] = defaultdict(list)
    for other in [*(max(acts, key=in_order_given) for acts in ledger.acts.values() if acts), *batch.entries]:
        could_be_later = (
            other.batch_id not in own_batches and ledger.recorded_at_s.get(other.batch_id, math.inf) >= saved_at_s
        )
        if isinstance(other, Label) and other.reason is Reason.VISIT_LOG and could_be_later:
            logged[other.person, other.video_id].append(other)
    for label in labels:
        if (earlier := ledger.acts.get(act_key(label))) and act_value(
            latest := max(earlier, key=in_order_given)
        ) != act_value(label):
            ledger.changed += [] if batch.options.order == "older" else [(latest, label)]
        for other in logged[label.person, label.video_id]:
            differs = (label.answer >= Answer.HARD) != (other.answer >= Answer.HARD)
            if differs and overlap((label.start_s, label.end_s), (other.start_s, other.end_s)):
                if not batch.options.order:
                    raise RarefindError(
                        f"{path} has {label.answer.word} at {label.start_s:g} s of a video, where another log has "
                        f"{other.answer.word}. Is this file the newer one? Import it by itself with --newer if so, and "
                        "with --older if not. If the logs are by different people, give each its --person."
                    )
                if batch.options.order == "older":
                    label.given_at_s = min(label.given_at_s, other.given_at_s - TICK_S)
