"""One target of a project, as it stands now or stood after a batch of the log."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import numpy as np

from ...clips.timeline.reading import awaiting_clips, picked_videos
from ...clips.timeline.timeline import Flags
from ...configs.io.errors import RarefindError, require_choice
from ...labels.audit_scope import deployments_with
from ...labels.entries import Answer, Entry
from ...labels.formats.lists import ClipId, clip_id
from ...labels.known_visits import KnownVisits
from ...labels.label_set import LabelSet
from ...labels.remaining import unsearched_clips
from ...labels.species import SpeciesBook
from ...labels.visits import Visit, find_visits
from ..selectors.graph import ProximityGraph
from ..selectors.space import History
from ..store.feature_cache import FeatureCache
from ..store.lists import ListRecord
from ..store.workspace import Workspace
from .proximity import build_graph
from .sightings import Sightings

Value = TypeVar("Value")


class Snapshot:
    """One target's labels, and what follows from them. Each part is worked out when it is first wanted."""

    def __init__(
        self, workspace: Workspace, target: str | None = None, as_of: int | None = None, earlier: Self | None = None
    ) -> None:
        """`earlier` saves work: a snapshot of this target, since which nothing has been scanned or set."""
        self.workspace, self.settings = workspace, workspace.settings
        self.target, self.as_of = workspace.target(target), as_of
        self.scan = workspace.scans.progress()  # of one that is running
        # Listed by a scan, and of unknown length and deployment. Counted first, so that none is in neither place.
        self.unopened_videos = workspace.footage.unopened_count()
        self.timeline = workspace.timeline if as_of is None else workspace.timeline_as_of(as_of)
        if earlier:
            entries = workspace.log.brought_up_to_date(earlier._entries[0], self.target)
        else:
            entries = workspace.log.entries(self.target, as_of)
        naming = {
            name: workspace.log.entries(name, as_of)
            for name in workspace.log.targets_naming_species()
            if name != self.target
        }
        self._others = [LabelSet(theirs, self.timeline) for theirs in naming.values()]
        self._entries: list[list[Entry]] = [entries, *naming.values()]
        borrowed = [find for other in self._others for find in self.species.finds_for(self.target, other)]
        self.labels = LabelSet([*borrowed, *entries], self.timeline)
        self.derived: dict[object, Any] = {}  # see `once_per_snapshot`
        self._timed: KnownVisits = KnownVisits()
        self._rough: KnownVisits = KnownVisits()
        if earlier and self.timeline.videos == earlier.timeline.videos:
            self.features, self._timed, self._rough = earlier.features, earlier._timed, earlier._rough

    @cached_property
    def species(self) -> SpeciesBook:
        return SpeciesBook(self.settings.species, (entry for entries in self._entries for entry in entries))

    @cached_property
    def _named_otherwise(self) -> list[int]:
        """Unlabelled clips that show only another search's species. Nobody needs to watch them twice."""
        named = ((clip, other.species_in(clip)) for other in self._others for clip in other.opinions)
        return [
            clip
            for clip, names in named
            if names
            and not self.labels.answers[clip]
            and all(self.species.belongs_elsewhere(n, self.target) for n in names)
        ]

    @cached_property
    def named_visitors(self) -> dict[int, tuple[str, ...]]:
        """The species that were named in each clip, in the search for any target."""
        searches = [*self._others, self.labels]
        return {clip: names for labels in searches for clip in labels.opinions if (names := labels.species_in(clip))}

    def require_known_target(self) -> None:
        if not self.labels.opinions and not self.workspace.target_folder(self.target).exists():
            require_choice(self.target, self.workspace.targets(), "target")

    @cached_property
    def visits(self) -> list[Visit]:
        return self._timed.visits(self.labels, self._timed_visits)

    def _timed_visits(self, among: Flags) -> list[Visit]:
        try:
            seen = self.sightings.spans(np.flatnonzero(self.labels.positive & among))
        except RarefindError:  # a damaged cache must not hold the visits back; each says where its times come from
            seen = {}
        return find_visits(self.labels, self.settings.visits.gap_seconds, seen.get, among)

    @cached_property
    def rough_visits(self) -> list[Visit]:
        """The same visits, timed by their clips alone. That is enough to count them, and reads no features."""
        gap_s = self.settings.visits.gap_seconds
        return self._rough.visits(self.labels, lambda among: find_visits(self.labels, gap_s, among=among))

    @cached_property
    def sightings(self) -> Sightings:
        return Sightings(self.timeline, self.features, self.settings)

    @cached_property
    def features(self) -> FeatureCache:
        return FeatureCache(self.workspace, self.timeline)

    @cached_property
    def graph(self) -> ProximityGraph:
        return build_graph(self.workspace, self.timeline)

    @property
    def lists(self) -> list[ListRecord]:
        return self.workspace.lists.all(self.target)

    @cached_property
    def _unanswered(self) -> list[tuple[int, range]]:
        """Rows of which nothing is answered. What a person trims off an event is free to be asked about again."""
        rows = ((n, self.clips_listed(*place)) for n, *place in self.workspace.lists.unreleased_rows(self.target))
        return [(n, clips) for n, clips in rows if clips and not self.labels.answers[clips.start : clips.stop].any()]

    def reread_lists(self) -> None:
        self.__dict__.pop("_unanswered", None)

    def clips_listed(self, video_id: int, start_ms: int, end_ms: int) -> range:
        """A row's clips: none if its footage is set aside."""
        if (first := self.timeline.clip_at(video_id, start_ms / 1000)) is None:
            return range(0)
        if self.timeline.by_id[video_id].is_photo:
            return self.timeline.stretch(video_id, start_ms / 1000, end_ms / 1000)
        return range(
            first, max(first + 1, self.timeline.clips_in(video_id, start_ms / 1000, end_ms / 1000, whole=True).stop)
        )

    @property
    def open_lists(self) -> Counter[int]:
        """How many rows of each list still wait for an answer."""
        waiting = Counter(list_id for list_id, _ in self._unanswered)
        for record in self.lists:
            for row in self.workspace.lists.rows(record.id) if record.has_stretches and not record.released else []:
                clips = self.timeline.stretch(row.video_id, row.start_ms / 1000, row.end_ms / 1000)
                if clips and (record.id, clips) not in self.labels.stretch_answers:
                    waiting[record.id] += 1
        return waiting

    @cached_property
    def undecided(self) -> Flags:
        """Clips that may or may not show the target, whether or not they are out on a list."""
        flags = self.timeline.seen & (self.labels.answers <= Answer.UNSURE) & ~self.labels.excluded
        flags[self._named_otherwise] = False
        return np.asarray(flags)

    @cached_property
    def awaiting(self) -> Flags:
        """Clips that a full scan has still to read, and that nobody has decided on or excluded."""
        return np.asarray(
            awaiting_clips(self.timeline) & (self.labels.answers <= Answer.UNSURE) & ~self.labels.excluded
        )

    @cached_property
    def unfinished_deployments(self) -> list[str]:
        """Those that a scan has more to read of. A video that it has not opened may belong to any."""
        return (
            list(self.timeline.deployments) if self.unopened_videos else deployments_with(self.awaiting, self.timeline)
        )

    @cached_property
    def picked(self) -> set[int]:
        """The videos of which only the promising parts are read so far. No rate may come from them."""
        return picked_videos(self.timeline, self.workspace.footage.ranked())

    @cached_property
    def unsearched(self) -> Flags:
        return unsearched_clips(self.timeline, self.undecided, self.rough_visits, self.settings.visits.gap_seconds)

    def available(self) -> Flags:
        """Clips that a selector may pick."""
        flags = self.timeline.seen & (self.labels.answers == Answer.NONE) & ~self.labels.excluded
        flags[[clip for _, clips in self._unanswered for clip in clips]] = False
        flags[self._named_otherwise] = False
        return np.asarray(flags)

    def history(self) -> History:
        history, labels = History(self.available()), self.labels
        history.answers[labels.watched], history.asked_at[labels.watched] = Answer.NO, -1
        history.answers[self._named_otherwise], history.asked_at[self._named_otherwise] = Answer.NO, -1
        reasons = {clip: label.reason for clip, label in labels.asked_in_order}
        history.record(reasons, labels.answers[list(reasons)])
        return history

    def clip_id(self, clip: int, length: int = 1) -> ClipId:
        return clip_id(self.workspace.id, self.timeline, range(clip, clip + length))


def once_per_snapshot(work_out: Callable[[Snapshot], Value]) -> Callable[[Snapshot], Value]:
    """A decorator for what the layers above work out from a snapshot: the result lasts as long as the snapshot."""

    @wraps(work_out)
    def kept(snapshot: Snapshot) -> Value:
        if work_out not in snapshot.derived:
            snapshot.derived[work_out] = work_out(snapshot)
        value: Value = snapshot.derived[work_out]
        return value

    return kept
