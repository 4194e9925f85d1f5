"""Live review: it stores each answer, tells the loop, and keeps previews ready for what the loop will ask."""

import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...clips.catalogue import PhotoRoll
from ...labels.entries import Answer, DrawnBox, Entry, FinalSay, Label, Note
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...models.regions import Box
from ..loop.cutting import CutJob, preview_job
from ..loop.lists_out import list_cells, new_list_folder
from ..loop.rounds import checked_count, round_design, start_loop
from ..loop.snapshot import Snapshot
from ..selectors.space import Pick
from ..store.database import account_name
from .charts import charts
from .previews import PreviewCutter

CUT_AHEAD = 16  # enough for the grid
NEIGHBOURS_CUT_AHEAD = 4


@dataclass(frozen=True)
class ReviewOptions:
    selector: str | None = None
    person: str | None = None
    count: int | None = None
    seed: int | None = None


class LiveReview:
    def __init__(self, snapshot: Snapshot, options: ReviewOptions, previews: Path) -> None:
        self.snapshot, self.workspace, self.timeline = snapshot, snapshot.workspace, snapshot.timeline
        self.person, self.previews = (options.person or account_name()).strip().casefold(), previews
        self._selector = options.selector or snapshot.settings.lists.selector
        self._planner, self._turn = ThreadPoolExecutor(1), threading.RLock()
        seed = len(snapshot.labels.opinions) if options.seed is None else options.seed
        self._loop = start_loop(snapshot, self._selector, seed, checked_count(snapshot, options.count), self._planner)
        self._loop.ask(1)
        self._said: dict[int, Label | Note] = {}  # since the page was served, by clip
        self._videos = {video.row.fingerprint: video for video in self.timeline.videos}
        self._list_id: int | None = None
        self._revision, self._problem = 0, ""
        self._cutter = PreviewCutter(snapshot, self._preview_job)
        self.state()

    def stop(self) -> None:
        self._cutter.stop()
        self._planner.shutdown(wait=False, cancel_futures=True)

    def clip_of(self, text: str) -> int:
        """Raises LookupError or ValueError for anything but a clip of this project."""
        named = ClipId.parse(text)
        return self.timeline.clips_in(self._videos[named.fingerprint].id, named.start_ms / 1000, named.end_ms / 1000)[0]

    def record(self, said: Sequence[tuple[int, Answer, str, bool]]) -> None:
        """Each clip's answer, note and person flag. Returns only once they are safely in the log."""
        with self._turn:
            entries = {each[0]: self._entry(*each) for each in said}
            self._append(list(entries.values()))
            self._said |= entries
            self._loop.tell((clip, answer) for clip, answer, *_ in said if answer != self._loop.history.answers[clip])
            self._revision += 1

    def _entry(self, clip: int, answer: Answer, note: str, has_person: bool) -> Label | Note:
        (video, span), reason = self.timeline.locate(clip), self._loop.reason_for(clip)
        place = self.snapshot.target, video.id, *span, self.person
        if not answer and not self._loop.history.answers[clip]:
            return Note(*place, reason=reason, note=note, person_in_picture=has_person)
        # Correcting somebody else's label is having the final say.
        kind = FinalSay if answer and self.snapshot.labels.opinions.get(clip, {}).keys() - {self.person} else Label
        return kind(*place, answer=answer, reason=reason, note=note, person_in_picture=has_person)

    def record_box(self, clip: int, preview_s: float, box: Box) -> None:
        excerpt, video = self._preview_job(clip).excerpts[0], self.timeline.locate(clip)[0]
        # A paused player shows the frame that began up to one frame earlier.
        seconds = max(0.0, excerpt.from_s + preview_s / excerpt.pace - 0.99 / excerpt.recording.info.frame_rate)
        if isinstance(video, PhotoRoll):
            seconds = excerpt.start_s
        with self._turn:
            self._append([DrawnBox(self.snapshot.target, video.id, seconds, seconds, self.person, box=box)])

    def _append(self, entries: Sequence[Entry]) -> None:
        with self.workspace.database.transaction():
            if (list_id := self._list_id) is None:
                list_id, design = new_list_folder(self.workspace)[0], round_design(self._loop, self.timeline)
                self.workspace.lists.add(
                    list_id, self.snapshot.target, "live", [], selector=self._selector, design=design
                )
            self.workspace.log.append(f"review by {self.person}", [replace(e, list_id=list_id) for e in entries])
        self._list_id = list_id

    def state(self, at_least: int = 1) -> dict[str, Any]:
        """The clips to show, in the loop's order, as far as their previews are ready."""
        with self._turn:
            self._pass_over_failures()
            self._loop.ask(at_least, wait=False)
            clips = [pick.clip for pick in self._loop.upcoming(CUT_AHEAD)]
            if_found = {clip: self._first_opened_by(clip) for clip in clips[:NEIGHBOURS_CUT_AHEAD]}
            neighbours = [clip for clip in if_found.values() if clip is not None]
            self._cutter.want([*clips[:2], *neighbours[:1], *if_found, *neighbours, *clips])
            upcoming = []
            for clip in itertools.takewhile(self._cutter.ready.__contains__, clips):
                other = if_found.get(clip)  # the page loads it ahead
                is_ready = other is not None and other in self._cutter.ready
                upcoming.append(self._item(clip) | {"neighbour": self._item(other or 0) if is_ready else None})
            finished = self._loop.is_finished
            return {"upcoming": upcoming, "finished": finished, "problem": self._problem, "revision": self._revision}

    def _first_opened_by(self, clip: int) -> int | None:
        picks = self._loop.selector.after_answer(self._loop.space, clip, Answer.YES)
        return next(
            (pick.clip for pick in picks if pick.clip != clip and self._loop.history.available[pick.clip]), None
        )

    def _pass_over_failures(self) -> None:
        for clip, cause in list(self._cutter.failed.items()):
            if self._loop.history.available[clip]:
                self._problem = f"Some clips are being passed over: {cause}"
                self._loop.set_aside(clip)
                if not Path(self.timeline.locate(clip)[0].path).exists():  # a drive is away: ask about the others
                    for video in self.timeline.videos:
                        if not video.path.exists():
                            self._loop.set_aside(video.clips)

    def item(self, clip: int) -> dict[str, Any]:
        """Any clip, for a correction. Waits for its preview."""
        self._cutter.wait_for(clip)
        with self._turn:
            return self._item(clip)

    def _preview_job(self, clip: int) -> CutJob:
        out = self.previews / f"{self.snapshot.clip_id(clip)}.mp4"
        return preview_job(self.snapshot, self._loop.space.scoring, clip, out)

    def _item(self, clip: int) -> dict[str, Any]:
        job, pick = self._cutter.ready[clip], Pick(clip, self._loop.reason_for(clip))
        entry = self._said.get(clip) or self.snapshot.labels.opinions.get(clip, {}).get(self.person)
        row = list_cells(self.snapshot, self._loop.space.scoring, pick) | {
            "label": Answer(self._loop.history.answers[clip]).word,
            "note": entry.note if entry else "",
            PERSON_FLAG: bool(entry and entry.person_in_picture),
            "preview": f"previews/{job.out.name}",
        }
        return {"row": row, **job.page_facts()}

    def charts(self) -> dict[str, Any]:
        with self._turn:
            return charts(self.snapshot, self._loop.history)
