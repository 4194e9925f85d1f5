"""The one filter between a project and all that leaves it: lists, zips, the report and every export.

It withholds the pictures and detections of flagged people and of excluded footage, this computer's paths, and exact
coordinates. The rows of tables stay. It goes by today's flags, also for results as of an earlier day.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ...clips.catalogue import Video
from ...clips.deployments import Deployment
from ...clips.grid import PHOTO_S
from ...clips.media.recording import Recording
from ...clips.spans import Span, joined, overlap, without
from ...clips.timeline.timeline import Flags, Timeline
from ...configs.io.tables import tidy_name
from ...configs.settings import COORDINATE_DECIMALS
from ...labels.entries import Entry, Exclusion
from ...labels.label_set import LabelSet
from ...labels.visits import Visit
from ..store.log import REWRITING, WITHHOLDING
from ..store.outputs import OutputGate, Reserved
from ..store.workspace import Workspace
from .snapshot import Snapshot, keyed_on

# The folders of a whole path, on any system, from its root to its last separator.
FOLDERS = re.compile(r"(?<![^\s'\"(])(?:[A-Za-z]:[\\/]|\\\\|/)[^\n]*[\\/]")
PLACE_COLUMN = re.compile(r"latitud|longitud|coord|easting|northing|gps|utm|wkt|(^|_)(lat|lon|long|lng|x|y)(_|$)")


class PrivacyFilter:
    def __init__(self, workspace: Workspace, timeline: Timeline) -> None:
        self.workspace = workspace
        self._timeline = timeline
        log = workspace.log
        self._said = workspace.kept.get(
            "flags and exclusions",
            (timeline, log.latest_batch_of(*WITHHOLDING, *REWRITING)),
            lambda: LabelSet(log.flags_and_exclusions(), timeline),
        )
        self._shown: dict[Path, dict[str, list[Span]]] = {}
        self.gives_full_paths = False

    @cached_property
    def people(self) -> Flags:
        """The clips in which anyone has flagged a person, for any target."""
        flags = np.zeros(self._timeline.clip_count, bool)
        flags[list(self._said.person_flags)] = True
        return flags

    @property
    def exclusions(self) -> list[Exclusion]:
        return self._said.of_kind(Exclusion)

    def flags_in(self, clips: range) -> list[Entry]:
        return self._said.flags_in(clips)

    @cached_property
    def withheld(self) -> dict[str, list[Span]]:
        """The playback spans that must not be shown, by each video's fingerprint."""
        spans = defaultdict(list)
        for video, span in map(self._timeline.locate, self._said.person_flags):
            spans[video.row.fingerprint].append(span)
        for exclusion in self.exclusions:
            if excluded_from := self._timeline.by_id.get(exclusion.video_id):
                spans[excluded_from.row.fingerprint].append((exclusion.start_s, exclusion.end_s))
        return {fingerprint: joined(own) for fingerprint, own in spans.items()}

    def withheld_in(self, video: Video) -> list[Span]:
        return self.withheld.get(video.row.fingerprint, [])

    def withholds(self, video: Video, span: Span) -> bool:
        """Whether any part of the span is withheld."""
        return overlap([span], self.withheld_in(video))

    def has_person(self, visit: Visit) -> bool:
        """Whether a clip is flagged between the visit's first find and its last."""
        return bool(self.people[visit.clips[0] : visit.clips[-1] + 1].any())

    @cached_property
    def withheld_clips(self) -> Flags:
        """The clips of which any part is withheld."""
        flags = np.zeros(self._timeline.clip_count, bool)
        for video in self._timeline.videos:
            for span in self.withheld_in(video):
                clips = self._timeline.clips_in(video.id, *span)
                flags[clips.start : clips.stop] = True
        return flags

    def recording(self, video: Video) -> Recording:
        """The footage, with a plain card in place of each picture that is withheld."""
        return replace(self.workspace.recording(video), withheld=self.withheld_in(video))

    def photo_recording(self, photos: Sequence[Video], shaped_like: Video) -> Recording:
        """The same for several photos, one after another."""
        hidden = (number for number, photo in enumerate(photos) if self.withholds(photo, photo.whole_span))
        spans = [(number * PHOTO_S, (number + 1) * PHOTO_S) for number in hidden]
        return replace(self.workspace.photo_recording(photos, shaped_like), withheld=spans)

    def will_show(self, path: Path, footage: Iterable[tuple[str, Span]]) -> None:
        """Note which spans of which fingerprints go into a file, so that a later flag can take the file back."""
        spans = defaultdict(list)
        for fingerprint, span in footage:
            spans[fingerprint].append(span)
        self._shown[path] = {each: without(own, self.withheld.get(each, [])) for each, own in spans.items()}

    def without_paths(self, message: str) -> str:
        """One of rarefind's own messages, with each whole path cut down to its last names."""
        folders = [self.workspace.folder, *(Path(source.path) for source in self.workspace.footage.sources())]
        for folder in sorted(folders, key=lambda folder: -len(folder.parts)):
            for spelling in {str(folder), folder.as_posix()} if folder.name else ():
                message = message.replace(spelling, f"…/{folder.name}")
        return FOLDERS.sub("…/", message)

    def path_from(self, output: Path, footage: Path) -> Path:
        """How an output that must open the footage names it: from its own folder, unless that is on another drive."""
        if not self.gives_full_paths:
            with suppress(ValueError):
                return Path(os.path.relpath(footage, output.parent.resolve()))
        return footage

    @property
    def coordinate_decimals(self) -> int | None:
        """How many decimals of a degree may be given. None where the user has asked for exact places."""
        return COORDINATE_DECIMALS[self.workspace.settings.study.coordinates]

    def degrees(self, exact: float) -> float:
        decimals = self.coordinate_decimals
        return exact if decimals is None else round(exact, decimals) + 0.0  # which turns -0.0 into 0.0

    def own_columns(self, deployment: Deployment) -> dict[str, str]:
        """The user's columns of deployments.csv, for a file that is published. Some would undo the rounding."""
        if self.coordinate_decimals is None:
            return deployment.own_columns
        return {
            name: value for name, value in deployment.own_columns.items() if not PLACE_COLUMN.search(tidy_name(name))
        }

    def gate(
        self, name: str, folder: Path, *, is_named_by_user: bool, inputs: Iterable[Path | None] = ()
    ) -> OutputGate:
        """The gate of one output. `inputs` are files that the command reads."""
        reserved = Reserved.of(self.workspace, inputs) if is_named_by_user else Reserved(self.workspace.folder)
        return OutputGate(reserved, name, folder, is_named_by_user, self._shown, self.withheld)


@keyed_on("footage", "log", "settings")
def privacy_of(snapshot: Snapshot) -> PrivacyFilter:
    return PrivacyFilter(snapshot.workspace, snapshot.timeline)
