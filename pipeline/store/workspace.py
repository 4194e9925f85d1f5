"""One project folder: its settings, its store and its caches. Everything else in the pipeline is handed one."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ...clips.catalogue import Chunk, Video
from ...clips.deployments import Deployment, read_deployments
from ...clips.grid import PHOTO_S
from ...clips.media.discovery import PhotoFile
from ...clips.media.recording import PhotoRecording, Recording
from ...clips.moments import ClockSource, Reading
from ...clips.timeline.arranging import Holdings, arrange_videos, default_zone
from ...clips.timeline.timeline import Timeline
from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...configs.io.values import parse_moment
from ...configs.io.wording import counted
from ...configs.settings import LAST_RUN, Settings, load_settings, preset_values, save_settings
from ...labels.entries import ANY_TARGET, ClockReading
from ..runtime.progress import notice
from .caches import DiskCache
from .database import DATABASE_NAME, Database, list_backups, restore_advice
from .features import FeatureFile
from .footage import Footage
from .identities import Identities
from .journal import JOURNAL_NAME
from .lists import ListRecord, Lists
from .log import Log
from .scans import Scans

DEFAULT_PROJECT = Path("rarefind-project")
SETTINGS_NAME = "rarefind.toml"


class Workspace:
    def __init__(self, folder: Path, *, create: bool = False, preset: str | None = None) -> None:
        self.folder = folder.resolve()
        self.settings_path = self.folder / SETTINGS_NAME
        changes = preset_values(preset)
        if not (self.folder / DATABASE_NAME).exists() and list_backups(self.folder):
            raise RarefindError(f"{self.folder} has lost its {DATABASE_NAME}. {restore_advice(self.folder)}")
        if not is_project(self.folder):
            if folder == DEFAULT_PROJECT and (outer := next(filter(is_project, self.folder.parents), None)):
                raise RarefindError(
                    f'You are inside the project {outer}. Add --project "{outer}", or leave its folder.'
                )
            if not create:
                raise RarefindError(
                    f"There is no project in {folder}. Use --project, or start with `rarefind run VIDEOS`."
                )
            if changes or not self.settings_path.exists():
                load_settings(self.settings_path)
                save_settings(self.settings_path, changes)
        self.settings: Settings = load_settings(self.settings_path)
        current = self.settings.model_dump()
        if any(current[name][key] != value for name, values in changes.items() for key, value in values.items()):
            notice(f"The preset is only for a new project, so it was not used. Edit {self.settings_path} instead.")
        self.database = Database(self.folder)
        self.footage, self.log, self.lists = Footage(self.database), Log(self.database), Lists(self.database)
        self.identities = Identities(self.database)
        self.scans = Scans(self.database)
        self.features = FeatureFile(self.folder / "cache" / "features.bin")
        self._timeline_rests_on: object = None
        self.id = self.database.fact("project")
        self._require_same_clip_length()
        if self.database.format_when_opened == 1 and self.database.has_facts("detector "):
            self.follow_last_detector()  # as format 1 always did

    def follow_last_detector(self) -> None:
        if self.settings.detector.name == "default":
            save_settings(self.settings_path, {"detector": {"name": LAST_RUN}})
            self.settings = load_settings(self.settings_path)

    def _require_same_clip_length(self) -> None:
        scanned_s = float(self.database.fact("clip_seconds") or self.settings.clips.seconds)
        if scanned_s != self.settings.clips.seconds and self.log.label_counts():
            raise RarefindError(
                f"{self.settings_path} changes clips.seconds, but there are labels for clips of {scanned_s:g} s. "
                "Set it back, or start a new project."
            )

    def target(self, name: str | None) -> str:
        return (name or "").strip() or self.settings.target

    def targets(self) -> list[str]:
        return sorted({self.settings.target, *self.settings.species, *self.log.targets()})

    @cached_property
    def timeline(self) -> Timeline:
        self._timeline_rests_on = self.database.commits_by_others(), self.deployments_table()
        return self.timeline_as_of(None)

    def timeline_is_current(self) -> bool:
        """Whether no other command, and no edit of deployments.csv, has come after it."""
        return self._timeline_rests_on == (self.database.commits_by_others(), self.deployments_table())

    def deployments_table(self) -> list[Deployment]:
        return read_deployments(self.folder / "deployments.csv", default_zone(self.settings))

    def timeline_as_of(self, batch: int | None, table: Sequence[Deployment] | None = None) -> Timeline:
        """`table` stands in for deployments.csv, to try out a change."""
        readings = defaultdict(list)
        for entry in self.log.entries(ANY_TARGET, batch):
            if isinstance(entry, ClockReading):
                at_s, moment = entry.start_s if entry.reads else 0, datetime.fromisoformat(entry.reads or entry.start)
                readings[entry.video_id].append(Reading(at_s, moment, ClockSource[entry.origin], entry.interval_s))
        holdings = Holdings(
            self.footage.counted(),
            {source.id: source for source in self.footage.sources()},
            {camera.id: camera for camera in self.footage.cameras()},
            readings,
        )
        videos = arrange_videos(holdings, table or self.deployments_table(), self.settings)
        return Timeline(videos, self._irregular_chunks(videos))

    def _irregular_chunks(self, videos: Sequence[Video]) -> dict[int, list[Chunk]]:
        """Only the chunks of videos that were not read whole are loaded, which keeps a large project quick."""
        by_id = {video.id: video for video in videos if not video.is_photo}
        clips_read = Counter[int]()
        for video_id, clip_s, count in self.footage.clips_read(self.backbone_digest):
            if video_id in by_id and by_id[video_id].is_cut_into(clip_s):
                clips_read[video_id] += count
        irregular = {v.id: v for v in by_id.values() if clips_read[v.id] != v.grid.count or v.cut_off_s}
        if not_read := self.footage.photos_not_read(self.backbone_digest):
            irregular |= {video.id: video for video in videos if video.id in not_read}
        chunks = {video_id: list[Chunk]() for video_id in irregular}
        for chunk in self.footage.chunks(chunks):
            if irregular[chunk.video_id].is_cut_into(chunk.clip_s):
                chunks[chunk.video_id].append(chunk)
        return chunks

    @property
    def backbone_digest(self) -> str:
        """Names the weights that the latest scan used."""
        return self.database.fact("backbone")

    def recording(self, video: Video) -> Recording:
        if video.is_photo:
            return self.photo_recording([video], video)
        bytes_key = self.footage.bytes_key(video.id)
        return Recording(video.path, video.row.fingerprint, self.footage.info(video.id), bytes_key=bytes_key)

    def photo_recording(self, photos: Sequence[Video], shaped_like: Video) -> PhotoRecording:
        """The photos, one after another."""
        files = [
            PhotoFile(number * PHOTO_S, photo.path, photo.row.fingerprint, self.footage.bytes_key(photo.id))
            for number, photo in enumerate(photos)
        ]
        info = replace(self.footage.info(shaped_like.id), duration_s=len(photos) * PHOTO_S)
        return PhotoRecording(shaped_like.path, shaped_like.row.fingerprint, info, files)

    def refresh(self) -> None:
        """Forget what was read, after a change to the footage, a clock or the settings."""
        self.settings = load_settings(self.settings_path)
        self.__dict__.pop("timeline", None)
        self._require_same_clip_length()

    @property
    def backbone_name(self) -> str:
        return self.file_or_name(self.settings.scan.backbone)

    @property
    def close_up_model(self) -> str:
        return self.file_or_name(self.settings.scan.close_up_model)

    def file_or_name(self, setting: str) -> str:
        """A path in the settings counts from the project folder. Anything else is a name on huggingface.co."""
        path = self.folder / Path(setting).expanduser()
        return str(path) if setting and path.exists() else setting

    def damaged_chunks(self) -> list[Chunk]:
        if self.database.fact("features_stamp") == self.features.stamp():
            return []
        if not self.scans.is_own and self.scans.progress():  # it verified them as it began, and is saving more
            return []
        return self.features.damaged(self.footage.every_chunk())

    def holds(self, video: Video) -> bool:
        return self.recording(video).is_at_hand()

    def batch_at(self, point: int | str | None) -> int | None:
        """A point of the log, given as a batch's number or as a time on this computer's clock."""
        if point is None:
            return None
        if str(point).isdecimal():
            if int(point) > self.log.latest_batch():
                raise RarefindError(f"The log ends at {self.log.latest_batch()}. `rarefind log` shows its points.")
            return int(point)
        try:
            moment = parse_moment(f"{point} 23:59:59" if ":" not in str(point) else str(point)).astimezone()
        except ValueError as error:
            raise RarefindError(f"'{point}' {error}") from error
        return max((b.id for b in self.log.batches() if datetime.fromisoformat(b.time) <= moment), default=0)

    def stored_path(self, path: Path) -> str:
        """A path as the store keeps it: relative where that lets the project be copied."""
        return stored_path(self.folder, path.resolve())

    def cache(self, target: str = ANY_TARGET) -> DiskCache:
        return DiskCache(self.folder / "cache", target)

    def target_folder(self, target: str) -> Path:
        """What a target has that is not a cache: photos, an earlier head and trained detectors."""
        return self.folder / "targets" / digest(target)[:8]


def stored_path(folder: Path, path: Path) -> str:
    """A path as text: relative to `folder` if it lies there, and otherwise whole."""
    return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def name_absent_sources(videos: Sequence[Video]) -> None:
    for source, count in Counter(video.source for video in videos if not video.path.exists()).items():
        notice(
            f"The footage of {counted(count, 'clip')} is on {source.name}, last seen at {source.path}. "
            "Plug it in, or scan it where it is now, and make this again to get their pictures."
        )


def is_project(folder: Path) -> bool:
    return (folder / DATABASE_NAME).exists() or (folder / JOURNAL_NAME).exists()


def find_list(workspace: Workspace, number: int) -> ListRecord:
    if record := next((record for record in workspace.lists.all() if record.id == number), None):
        return record
    raise RarefindError(f"There is no list {number}. `rarefind status` shows the open ones.")
