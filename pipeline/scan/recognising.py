"""Deciding which medium a newly opened file holds: a known one, by its bytes or its pictures, or a new one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from ...clips.catalogue import FileRow, VideoRow
from ...clips.media.discovery import holds, is_photo_name
from ...clips.media.keys import short_hash
from ...clips.media.video.info import VideoInfo
from ...clips.names import start_from_path
from ...configs.io.digests import digest
from ..store.workspace import Workspace
from .cameras import CameraBook
from .inventory import moved
from .places import Places


class Opened(NamedTuple):
    file: FileRow  # with the fingerprint of its bytes
    pictures_key: str
    info: VideoInfo


class Recogniser:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._footage = workspace.footage
        self._identities = workspace.identities
        self._sources = {source.id: source for source in self._footage.sources()}
        self._places = Places(list(self._sources.values()))
        self._cameras = CameraBook(workspace)
        self._last_known_id = self._identities.last_id()

    def take(self, files: Sequence[Opened]) -> None:
        """Known footage goes first, so that new footage beside it joins its camera."""
        new = [opened for opened in files if not (self._last_known_id and self._take_if_known(opened))]
        for opened in new:
            if not self._take_if_known(opened):
                self._add(opened)

    def update(self, row: VideoRow, opened: Opened) -> None:
        """Record what a medium's own file holds now. Times that were stripped from it are not forgotten."""
        bytes_key = opened.file.fingerprint or ""
        info = opened.info
        if bytes_key != self._footage.bytes_key(row.id):
            self._footage.forget_scan(row.id, only_if_faulty=_is_same_shape(self._footage.info(row.id), info))
        elif not row.is_photo:
            info = _as_first_measured(self._footage.info(row.id), info)
        if not info.created:
            info = replace(info, created=row.created, created_as=row.created_as)
        self._footage.save_content(row, info, bytes_key, opened.pictures_key)

    def _take_if_known(self, opened: Opened) -> bool:
        row = self._with_same_bytes(opened) or self._with_same_pictures(opened) or self._with_its_start(opened)
        if row is None:
            return False
        self._footage.save_files([opened.file._replace(video_id=row.id)])
        self._cameras.note_known(opened.file.place, row.camera_id)
        if row.place == opened.file.place or self._has_left(row):
            self._footage.save_videos([moved(row, opened.file.place)])
            self.update(row, opened)
        return True

    def _add(self, opened: Opened) -> None:
        file = opened.file
        uid = self._uid(opened)
        while self._identities.with_uid(uid):
            uid = digest(uid)
        self._footage.add_video(
            file, opened.info, self._cameras.camera_for(file.place), self._sources[file.source_id].frame_interval_s,
            uid=uid, pictures_key=opened.pictures_key, is_photo=is_photo_name(file.path),
        )  # fmt: skip

    def _uid(self, opened: Opened) -> str:
        """That of its bytes. Photos with no time in their tags may be equal and yet two, so their names count too."""
        file = opened.file
        if opened.info.created or not is_photo_name(file.path):
            return file.fingerprint or ""
        name = self._named_time(file.source_id, file.path) or PurePosixPath(file.path).name
        return short_hash(f"{file.fingerprint}{name}".encode())

    def _named_time(self, source_id: int, path: str) -> str:
        stamp = start_from_path(f"{self._sources[source_id].name}/{path}", self._workspace.settings.clock.pattern)
        return str(stamp.moment) if stamp else ""

    def _with_same_bytes(self, opened: Opened) -> VideoRow | None:
        uid = self._uid(opened)
        return self._identities.with_bytes(uid) if uid == opened.file.fingerprint else self._identities.with_uid(uid)

    def _with_same_pictures(self, opened: Opened) -> VideoRow | None:
        """A picture that several media share, such as a black one, says little, so two more signs must agree."""
        rows = self._identities.with_pictures(opened.pictures_key)
        if len(rows) < 2:
            return next((row for row in rows if not self._is_another_exposure(row, opened)), None)
        rows = [row for row, key in self._identities.at(*opened.file.place) if key == opened.pictures_key]
        rows += self._identities.with_pictures(opened.pictures_key, opened.info.created) if opened.info.created else []
        for row in rows:
            times = self._times(row, opened)
            signs = (bool(times[0]) and times[0] == times[1]) + _has_same_name(row, opened.file)
            if signs == 2 or (signs and self._has_left(row)):
                return row
        return None

    def _is_another_exposure(self, row: VideoRow, opened: Opened) -> bool:
        """Whether equal pictures are two after all, as black ones can be: both are there, and are of other times."""
        times = self._times(row, opened)
        if (all(times) and times[0] == times[1]) or self._has_left(row):
            return False
        is_beside = (row.source_id, row.folder) == (opened.file.source_id, opened.file.path.rpartition("/")[0])
        if all(times):  # a copy whose time was shifted comes after its original, and into another folder
            return is_beside or row.id > self._last_known_id
        return is_beside and not any(times)

    def _with_its_start(self, opened: Opened) -> VideoRow | None:
        """The video that lay at this path while it was still being written."""
        if not (packets := opened.info.packets):
            return None
        earlier = self._identities.at(*opened.file.place)
        return next((row for row, key in earlier if packets.goes_on_from(key)), None)

    def _times(self, row: VideoRow, opened: Opened) -> tuple[str, str]:
        """The times of both, from their tags if both have one there, or if neither has one in its name."""
        written = row.created, opened.info.created
        if all(written):
            return written
        named = self._named_time(*row.first_place), self._named_time(*opened.file.place)
        return named if any(named) else written

    def _has_left(self, row: VideoRow) -> bool:
        """Whether its path no longer holds what was read there."""
        return not holds(self._places.path(row.place), self._footage.bytes_key(row.id), row.is_photo)


def _has_same_name(row: VideoRow, file: FileRow) -> bool:
    return PurePosixPath(file.path).name in (PurePosixPath(row.path).name, PurePosixPath(row.first_place[1]).name)


def _is_same_shape(old: VideoInfo, new: VideoInfo) -> bool:
    """Not so if a tag has turned the picture."""
    return (old.width > old.height, old.quarter_turns) == (new.width > new.height, new.quarter_turns)


def _as_first_measured(old: VideoInfo, new: VideoInfo) -> VideoInfo:
    """Labels rest on the old playback times, so those stay. Format 1 took no survey, so it gets the new one.

    There a late first picture moves the clock instead.
    """
    if old.longest_group:
        return old
    pauses = [(at_s - new.lead_s, jump_s) for at_s, jump_s in new.pauses]
    return replace(
        new, duration_s=old.duration_s, claimed_s=old.claimed_s, first_frame_tick=old.first_frame_tick, lead_s=0,
        pauses=[(0, new.lead_s), *pauses] if new.lead_s else pauses,
    )  # fmt: skip
