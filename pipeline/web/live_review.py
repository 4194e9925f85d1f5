"""Live review: it stores each act, keeps previews ready for what the loop will ask, and follows the project."""

import itertools
import os
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from ...configs.io.errors import RarefindError
from ...labels.acts import Act, person_name
from ..lists.cutting import CutJob
from ..state.snapshot import Snapshot
from ..store.database import account_name
from ..store.log import REVIEW_BY
from ..store.workspace import Workspace
from .background import Repeating, in_words
from .charts import charts
from .live_search import LiveSearch, ReviewOptions
from .previews import FootageAway, PreviewCutter
from .requests import ActRequest
from .revisions import Revision, read_again

CUT_AHEAD = 16  # enough for the grid
NEIGHBOURS_CUT_AHEAD = 4
CHANGES_SENT = 30
LEAST_BETWEEN_NEW_FOOTAGE_S = 5
UNUSED_AFTER_S = 10
NOTHING_READ = "No footage has been read yet. Labelling starts here by itself as soon as the scan has some."


class LiveReview:
    def __init__(self, workspace: Workspace, target: str, options: ReviewOptions, previews: Path) -> None:
        self._workspace, self._target, self._options, self._previews = workspace, target, options, previews
        self.person = person_name(options.person or account_name())
        self._turn, self._renewing = threading.RLock(), threading.Lock()
        self._search: LiveSearch | None = None
        self._read_at: Revision | None = None  # the project's revision when the search was made
        self._said_since: dict[int, list[Act]] = {}  # here, by batch
        self._list_id: int | None = None
        self._changed: list[str] = []  # the clip of each act so far
        self._is_empty = False
        self._skipped: Sequence[str] = ()
        self._revision, self._renewal_problem, self._cutting_problem = 0, "", ""
        self._used_at_s, self._footage_due_at_s = time.monotonic(), 0.0
        self._cutter = PreviewCutter(workspace, self._job_of)
        self._following = Repeating(self._follow_project, every_s=0.3)

    def stop(self) -> None:
        self._following.stop()
        self._cutter.stop()
        if self._search:
            self._search.stop()

    @property
    def search(self) -> LiveSearch:
        if not self._search:
            raise RarefindError(self._renewal_problem or NOTHING_READ)
        return self._search

    @property
    def species(self) -> list[dict[str, object]]:
        return self._search.species if self._search else []

    def _follow_project(self) -> None:
        if time.monotonic() - self._used_at_s < UNUSED_AFTER_S:  # with no page open, the scan has the computer
            try:
                self.renew()
            except Exception as error:
                self._renewal_problem = in_words(error)

    def renew(self) -> None:
        """Starts a new search if the project has changed by other hands. The earlier one serves meanwhile."""
        with self._renewing:
            with self._turn:
                now, started_s = Revision.of(self._workspace, self._target), time.monotonic()
                is_stale = self._is_stale(now)
            if not (is_stale or self._cutter.has_footage_returned()):
                return
            self._read_at, self._renewal_problem = now, ""
            snapshot = Snapshot(read_again(self._workspace), self._target)
            self._is_empty = not snapshot.timeline.seen.any()
            if not self._is_empty:
                self._hand_over(LiveSearch(snapshot, self._options, self.person))
                # New footage gets a tenth of the computer's time at most.
                self._footage_due_at_s = started_s + max(
                    LEAST_BETWEEN_NEW_FOOTAGE_S, 10 * (time.monotonic() - started_s)
                )

    def _is_stale(self, now: Revision) -> bool:
        if (then := self._read_at) is None or (now.lists, now.files) != (then.lists, then.files):
            return True
        if now.batch - then.batch > sum(batch > then.batch for batch in self._said_since):
            return True
        return now.footage != then.footage and time.monotonic() >= self._footage_due_at_s

    def _hand_over(self, search: LiveSearch) -> None:
        last_read = max((entry.batch_id for entry in search.snapshot.labels.entries), default=0)
        with self._turn:
            if self._search:
                search.take_over_from(self._search, CUT_AHEAD, self._cutter.ready.__contains__)
                self._search.stop()
            for batch, acts in self._said_since.items():
                if batch > last_read:  # said while the new search was being made
                    search.tell(acts)
            search.skip(self._skipped)
            read = self._read_at.batch if self._read_at else 0
            self._said_since = {batch: acts for batch, acts in self._said_since.items() if batch > read}
            self._search, self._cutting_problem = search, ""
            self._cutter.retry_absent_footage()
            self._revision += 1

    def record(self, requests: Sequence[ActRequest]) -> None:
        with self._turn:
            search = self.search
            if acts := search.labels.new_acts(requests, search.loop.reason_for):
                with self._workspace.database.transaction():
                    list_id = self._list_id or search.add_list()
                    for act in acts:
                        act.list_id = list_id if act.target == self._target else None
                    batch = self._workspace.log.append(f"{REVIEW_BY} {acts[0].person}", acts)
                self._list_id, self._said_since[batch] = list_id, acts
                search.tell(acts)
            self._changed = [*self._changed, *(request.clip for request in requests)][-CHANGES_SENT:]
            self._revision += len(requests)

    def skip(self, clip_ids: Sequence[str]) -> None:
        with self._turn:
            self._skipped = clip_ids
            if self._search:
                self._search.skip(clip_ids)

    def state(self, at_least: int = 1) -> dict[str, Any]:
        """The clips to show, in the loop's order, as far as their previews are ready."""
        self._used_at_s = time.monotonic()
        with self._turn:
            search = self._search
            if search:
                self._pass_over_failures(search)
            changed = search.known(self._changed) if search else []
            return {
                "upcoming": self._upcoming(search, at_least) if search else [],
                "finished": bool(search and search.loop.is_finished),
                "problem": self._renewal_problem or self._cutting_problem,
                "revision": self._revision,
                "species": self.species,
                "is_waiting_for_footage": not search and self._is_empty,
                "changed": {search.id_of(c): search.labels.said_of(c) for c in changed if search},  # for another tab
            }

    def _upcoming(self, search: LiveSearch, at_least: int) -> list[dict[str, Any]]:
        search.loop.ask(at_least, wait=False)
        picks, ready = search.loop.upcoming(CUT_AHEAD), self._cutter.ready
        ids = [search.id_of(pick.clips) for pick in picks]
        opened = zip(ids[:NEIGHBOURS_CUT_AHEAD], (search.opened_by(pick.clips) for pick in picks), strict=False)
        if_found = {clip_id: search.id_of(clips) for clip_id, clips in opened if clips}
        next_after = search.next_after(picks[0]) if picks else {}
        self._cutter.want([*ids[:1], *next_after.values(), *ids[:NEIGHBOURS_CUT_AHEAD], *if_found.values(), *ids])

        def item(clip_id: str | None) -> dict[str, Any] | None:
            return search.item(clip_id, ready[clip_id]) if clip_id in ready else None

        upcoming = [
            search.item(clip_id, ready[clip_id]) | {"neighbour": item(if_found.get(clip_id))}  # the page loads it ahead
            for clip_id in itertools.takewhile(ready.__contains__, ids)
        ]
        if upcoming:  # so that the page need not wait for the reply to an answer
            upcoming[0]["next_after"] = {
                word: item(clip_id) for word, clip_id in next_after.items() if clip_id in ready
            }
        return upcoming

    def _pass_over_failures(self, search: LiveSearch) -> None:
        for clip_id, failure in list(self._cutter.failed.items()):
            for clips in search.known([clip_id]):
                if search.loop.history.available[clips[0]]:
                    self._cutting_problem = f"Some clips are being passed over: {failure}"
                    search.loop.set_aside(slice(clips.start, clips.stop))
                    exists = cache(os.path.exists)
                    for video in search.snapshot.timeline.videos if isinstance(failure, FootageAway) else []:
                        place = video.row.folder if video.is_photo else video.file
                        if not exists(f"{video.source.path}/{place}"):  # a drive is away: ask about the others
                            search.loop.set_aside(video.clips)

    def _job_of(self, clip_id: str) -> CutJob:
        search = self.search
        return search.preview_job(search.labels.clips_of(clip_id), self._previews / f"{clip_id}.mp4")

    def _current_id(self, text: str) -> str:
        self._used_at_s = time.monotonic()
        if not self._search:
            self.renew()
        search = self.search
        return search.id_of(search.labels.clips_of(text))

    def preview(self, clip_id: str) -> Path:
        """Waits until it is cut."""
        return self._cutter.wait_for(self._current_id(clip_id)).out

    def item(self, clip_id: str) -> dict[str, Any]:
        """Any clip, for a correction."""
        job = self._cutter.wait_for(clip_id := self._current_id(clip_id))
        with self._turn:
            return self.search.item(clip_id, job)

    def charts(self) -> dict[str, Any]:
        with self._turn:
            return charts(self.search.snapshot, self.search.loop.history)
