"""Bringing the store's record of photos up to date, a few thousand at a time, so that each keeps its place."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...clips.catalogue import FileRow
from ...clips.deployments import DeploymentTable
from ...clips.grid import PHOTO_S, SLACK_S
from ...clips.media.discovery import Contents, PhotoFile
from ...clips.media.stills.rolls import StoredRoll, place_photos
from ...clips.media.video.info import UnreadableVideo
from ...clips.names import camera_folder, counter_of
from ...clips.timeline.arranging import paths_of
from ...configs.io.files import explain
from ..runtime.progress import progress
from ..runtime.workers import Failure, Pool, heartbeat
from ..store.photos import PhotoRow, Presence
from ..store.workspace import Workspace
from .places import Place, Places

if TYPE_CHECKING:
    from ...clips.media.stills.reading import PhotoFacts

PHOTOS_AT_ONCE = 6000
PHOTOS_PER_TASK = 100
AFTER_EVERY_PATH = "\U0010ffff"


@dataclass(frozen=True)
class ProbeTask:
    root: Path
    source_name: str
    paths: tuple[str, ...]
    pattern: str


def probe_photos(task: ProbeTask) -> "list[PhotoFacts | Failure]":
    from ...clips.media.stills.reading import probe_photo

    found: list[PhotoFacts | Failure] = []
    for path in task.paths:
        heartbeat()
        try:
            found.append(probe_photo(task.root / path, f"{task.source_name}/{path}", task.pattern))
        except UnreadableVideo as error:
            found.append(Failure(str(error)))
    return found


class _Seen(NamedTuple):
    """A photo that was just opened. Its row has no roll or place yet."""

    row: PhotoRow
    size: tuple[int, int]


class PhotoInventory:
    """`odd` gathers the photos that could not be read or are copies, and `rolls` those that have a photo in sight."""

    def __init__(self, workspace: Workspace, pool: Pool, known_odd: dict[Place, FileRow], retry: bool) -> None:
        self._workspace, self._pool, self._known_odd, self._retry = workspace, pool, known_odd, retry
        self._photos, self._footage = workspace.photos, workspace.footage
        self._sources = {source.id: source for source in self._footage.sources()}
        self._places = Places(list(self._sources.values()))
        self._table = DeploymentTable(workspace.deployments_table())
        self._moved: set[int] = set()
        self.odd: list[FileRow] = []
        self.rolls: set[int] = set()

    def take(self, root: Path, folders: Sequence[Contents]) -> None:
        with progress("Looking at photos", sum(len(contents.photos) for contents in folders)) as advance:
            for contents in folders:
                self._take_folder(contents, root.is_dir(), advance)
        listed = {self._places.of_folder(contents.folder) for contents in folders}
        with self._workspace.database.transaction():
            for place in self._photos.folders():
                if place not in listed and self._places.path(place).is_relative_to(root):
                    self._mark_gone(self._photos.in_folder(*place, "", AFTER_EVERY_PATH))

    def _take_folder(self, contents: Contents, is_whole: bool, advance: Callable[[int], None]) -> None:
        source_id, folder = self._places.of_folder(contents.folder)
        prefix, after = f"{folder}/" if folder else "", ""
        boundaries_s = self._boundaries_s(source_id, folder, prefix + contents.photos[0])
        if is_whole and boundaries_s:
            self._part_rolls(self._photos.rolls(source_id, folder, is_timed=True), boundaries_s)
        for first in range(0, len(contents.photos), PHOTOS_AT_ONCE):
            paths = [prefix + name for name in contents.photos[first : first + PHOTOS_AT_ONCE]]
            until = paths[-1] if first + PHOTOS_AT_ONCE < len(contents.photos) else AFTER_EVERY_PATH
            known = {row.path: row for row in self._photos.in_folder(source_id, folder, after, until)}
            changed = dict(self._changed(source_id, paths, known))
            advance(len(paths) - len(changed))
            seen = sorted(self._open(source_id, folder, changed, advance), key=lambda each: each.row.path)
            with self._workspace.database.transaction():
                if is_whole:
                    self._mark_gone([known[path] for path in known.keys() - set(paths)])
                self._place(source_id, folder, self._recognise(seen, known), boundaries_s)
                self._rehome_rolls()
            after = until

    def _boundaries_s(self, source_id: int, folder: str, path: str) -> list[float]:
        name = self._sources[source_id].name
        return self._table.boundaries(paths_of(name, path, camera_folder(name, folder)))

    def _part_rolls(self, rolls: Sequence[StoredRoll], boundaries_s: Sequence[float]) -> None:
        """Where a deployment now starts or ends within a roll, take out the sides that nothing refers to.

        They are then found again as new photos, and get rolls of their own.
        """
        for roll in rolls:
            if bisect_right(boundaries_s, roll.first_s) == bisect_right(boundaries_s, roll.last_s):
                continue
            used, rows = self._photos.spans_in_use(roll.id), self._photos.in_roll(roll.id)
            sides = [list(own) for _, own in groupby(rows, lambda row: bisect_right(boundaries_s, row.taken_s or 0))]
            free = [side for side in sides if not _is_tied(side, used)]
            with self._workspace.database.transaction():
                for side in free[1:] if len(free) == len(sides) else free:
                    if side is sides[0] or side is sides[-1] or len(free) >= len(sides) - 1:
                        self._photos.remove(side)
                        self._footage.forget_scan(roll.id)
                        self._moved.add(roll.id)
                self._rehome_rolls()

    def _changed(
        self, source_id: int, paths: Sequence[str], known: dict[str, PhotoRow]
    ) -> Iterator[tuple[str, tuple[int, int]]]:
        """The photos that must be opened, each with its size and the time of its last change."""
        root = self._sources[source_id].path
        for path in paths:
            try:
                status = os.stat(os.path.join(root, path))
            except OSError as error:
                self.odd.append(FileRow(source_id, path, 0, 0, None, f"could not be read. {explain(error)}"))
                continue
            stamp, row, odd = (
                (status.st_size, status.st_mtime_ns),
                known.get(path),
                self._known_odd.get((source_id, path)),
            )
            if row and row.presence == Presence.THERE and (row.size_bytes, row.modified_ns) == stamp:
                self.rolls.add(row.video_id)
            elif odd and odd.problem and not self._retry and (odd.size_bytes, odd.modified_ns) == stamp:
                self.odd.append(odd)
            else:
                yield path, stamp

    def _open(
        self, source_id: int, folder: str, stamps: dict[str, tuple[int, int]], advance: Callable[[int], None]
    ) -> Iterator[_Seen]:
        source, paths, pattern = self._sources[source_id], tuple(stamps), self._workspace.settings.clock.pattern
        groups = [paths[first : first + PHOTOS_PER_TASK] for first in range(0, len(paths), PHOTOS_PER_TASK)]
        while groups:
            tasks, groups = [ProbeTask(Path(source.path), source.name, group, pattern) for group in groups], []
            for task, outcome in self._pool.run(probe_photos, tasks):
                if isinstance(outcome, Failure) and len(task.paths) > 1:  # one of them crashed the worker
                    groups += [(path,) for path in task.paths]
                    continue
                for path, facts in zip(task.paths, [outcome] if isinstance(outcome, Failure) else outcome, strict=True):
                    if isinstance(facts, Failure):
                        self.odd.append(FileRow(source_id, path, *stamps[path], None, facts.reason))
                        continue
                    row = PhotoRow(
                        0, 0, source_id, folder, path, *stamps[path], facts.fingerprint, facts.identity, facts.taken_s,
                        facts.utc_offset_s, facts.has_exif_time, facts.name_disagrees, Presence.THERE,
                    )  # fmt: skip
                    yield _Seen(row, (facts.width, facts.height))
                advance(len(task.paths))

    def _recognise(self, seen: Sequence[_Seen], known: dict[str, PhotoRow]) -> list[_Seen]:
        """Follow the photos that are already in a roll, and return the new ones."""
        new, identities = dict[str, _Seen](), {each.row.identity for each in seen}
        for each in seen:
            row, occupant = each.row, known.get(each.row.path)
            before = self._photos.with_identity(row.identity)
            if occupant and occupant.identity not in identities:
                if not before and row.has_exif_time and row.taken_s == occupant.taken_s:
                    before = occupant  # a program has written tags into it
                elif self._photos.with_identity(occupant.identity) == occupant:
                    self._photos.save([occupant._replace(presence=Presence.REPLACED)])
                    self._footage.forget_scan(occupant.video_id)
                    self._moved.add(occupant.video_id)
            if row.identity in new or (before and self._is_elsewhere(before, row)):
                self.odd.append(FileRow(row.source_id, row.path, row.size_bytes, row.modified_ns, row.identity, None))
            elif before:
                self._photos.save([row._replace(video_id=before.video_id, at_ms=before.at_ms)])
                if before.presence != Presence.THERE or before.fingerprint != row.fingerprint:
                    self._footage.forget_scan(before.video_id, only_if_faulty=before.presence != Presence.REPLACED)
                self.rolls.add(before.video_id)
                self._moved.add(before.video_id)
            else:
                new[row.identity] = each
        return list(new.values())

    def _is_elsewhere(self, before: PhotoRow, now: PhotoRow) -> bool:
        place = before.source_id, before.path
        path = self._places.path(place)
        is_other_file = path != self._places.path((now.source_id, now.path))
        return (
            is_other_file and before.presence == Presence.THERE and PhotoFile(0, path, before.fingerprint).is_at_hand()
        )

    def _place(self, source_id: int, folder: str, new: Sequence[_Seen], boundaries_s: Sequence[float]) -> None:
        source = self._sources[source_id]
        for is_timed in (True, False):
            if not (own := [each for each in new if (each.row.taken_s is not None) == is_timed]):
                continue
            rolls = self._photos.rolls(source_id, folder, is_timed)
            after_all = max((int(roll.last_s) + 1 for roll in rolls), default=0)
            times_s = [_time_s(each.row, after_all + number) for number, each in enumerate(own)]
            order = sorted(range(len(own)), key=times_s.__getitem__)
            for placed in place_photos(sorted(times_s), rolls, self._taken_ms, boundaries_s):
                members = [own[order[number]] for number in placed.numbers]
                first = members[0]
                roll = placed.roll_id or self._footage.add_roll(
                    first.row, first.size, placed.origin_s, is_timed, source.frame_interval_s
                )
                places = zip(members, placed.places_ms, strict=True)
                self._photos.save(each.row._replace(video_id=roll, at_ms=at_ms) for each, at_ms in places)
                self._footage.forget_scan(roll)
                self.rolls.add(roll)

    def _taken_ms(self, roll: int) -> set[int]:
        return {row.at_ms for row in self._photos.in_roll(roll)}

    def _mark_gone(self, rows: Sequence[PhotoRow]) -> None:
        self._photos.save(row._replace(presence=Presence.GONE) for row in rows if row.presence == Presence.THERE)

    def _rehome_rolls(self) -> None:
        """A roll lies where most of its photos do."""
        for roll in self._moved:
            if rows := [row for row in self._photos.in_roll(roll) if row.presence == Presence.THERE]:
                home = Counter((row.source_id, row.folder) for row in rows).most_common(1)[0][0]
                first = next(row for row in rows if (row.source_id, row.folder) == home)
                self._footage.move_video(roll, first.source_id, first.path)
        self._moved.clear()


def _is_tied(rows: Sequence[PhotoRow], used: Sequence[tuple[float, float]]) -> bool:
    first_s, last_s = rows[0].at_ms / 1000, rows[-1].at_ms / 1000
    is_used = any(start_s < last_s + PHOTO_S / 2 and first_s - SLACK_S < end_s for start_s, end_s in used)
    return is_used or any(row.presence != Presence.THERE for row in rows)


def _time_s(row: PhotoRow, otherwise: int) -> float:
    """A photo with no time is placed by the number in its name."""
    if row.taken_s is not None:
        return row.taken_s
    counter = counter_of(row.path.rpartition("/")[2])
    return otherwise if counter is None else counter
