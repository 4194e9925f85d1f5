"""Live review: it tells the loop each answer, and keeps previews ready for what the loop will ask."""

import itertools
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...clips.grid import SLACK_S
from ...labels.acts import person_name
from ...labels.entries import Answer, Label
from ...labels.formats.lists import ClipId
from ..loop.cutting import CutJob, preview_job
from ..loop.lists_out import list_cells, new_list_folder, species_keys
from ..loop.rounds import checked_count, round_design, start_loop
from ..loop.snapshot import Snapshot
from ..results.advice import advice_facts, advice_for
from ..selectors.space import Pick
from ..store.database import account_name
from .charts import charts
from .live_labels import LiveLabels
from .previews import PreviewCutter
from .requests import ActRequest, BoxRequest, ClipRequest

CUT_AHEAD = 16  # enough for the grid
NEIGHBOURS_CUT_AHEAD = 4
CHANGES_SENT = 30


@dataclass(frozen=True)
class ReviewOptions:
    selector: str | None = None
    person: str | None = None
    count: int | None = None
    seed: int | None = None
    events: bool | None = None


class LiveReview:
    def __init__(self, snapshot: Snapshot, options: ReviewOptions, previews: Path) -> None:
        self.snapshot, self.workspace, self.timeline, self._previews = (
            snapshot,
            snapshot.workspace,
            snapshot.timeline,
            previews,
        )
        self._selector = options.selector or snapshot.settings.lists.selector
        self._planner, self._turn = ThreadPoolExecutor(1), threading.RLock()
        seed = len(snapshot.labels.opinions) if options.seed is None else options.seed
        self._loop = start_loop(
            snapshot, self._selector, seed, options.events, checked_count(snapshot, options.count), self._planner
        )
        self._loop.ask(1)
        self.labels = LiveLabels(snapshot, person_name(options.person or account_name()), self._add_list)
        self._changed: list[range] = []  # by each act so far
        self._problem, self._species = "", species_keys(snapshot)
        self._cutter = PreviewCutter(snapshot, self._preview_job)
        self.state()

    def stop(self) -> None:
        self._cutter.stop()
        self._planner.shutdown(wait=False, cancel_futures=True)

    def _add_list(self) -> int:
        number, design = new_list_folder(self.workspace)[0], round_design(self._loop, self.snapshot)
        self.workspace.lists.add(number, self.snapshot.target, "live", [], selector=self._selector, design=design)
        return number

    def page_data(self) -> dict[str, Any]:
        return {
            "list": "",
            "project": self.workspace.id,
            "target": self.snapshot.target,
            "person": self.labels.person,
            "species": self._species,
        }

    def record(self, requests: Sequence[ActRequest]) -> None:
        with self._turn:
            acts = self.labels.record(requests, self._loop.reason_for)
            for label in (act for act in acts if isinstance(act, Label)):
                fresh = [name for name in label.species if all(name != each["name"] for each in self._species)]
                self._species += [{"name": name, "is_target": label.answer >= Answer.HARD} for name in fresh]
                self.snapshot.suggester.learn(self.snapshot.labels.clips_of(label), label.species)
            spans = [self.snapshot.labels.clips_of(act) for act in acts]
            self._changed += [self.labels.clips_of(request.clip) for request in requests]
            answers = {clip: Answer(self.labels.labels_at(clip).answers[clip]) for clips in spans for clip in clips}
            self._loop.tell([pair for pair in answers.items() if pair[1] != self._loop.history.answers[pair[0]]])

    def record_clips(self, said: Sequence[ClipRequest]) -> None:
        with self._turn:
            self.record([act for each in said for act in self.labels.changes_in(each)])

    def record_box(self, drawn: BoxRequest) -> None:
        excerpt = self._preview_job(self.labels.clips_of(drawn.clip)).excerpts[0]
        seconds = excerpt.from_s + drawn.seconds / excerpt.pace
        if seconds >= excerpt.start_s:  # a paused player shows the frame that began up to one frame earlier
            seconds = max(excerpt.start_s, seconds - 0.99 / excerpt.recording.info.frame_rate)
        if seconds < excerpt.end_s:  # a photo is shown for longer than it lasts
            seconds = min(seconds, ClipId.parse(drawn.clip).end_ms / 1000 - SLACK_S)
        self.record([ActRequest(clip=drawn.clip, part="box", seconds=seconds, box=drawn.box)])

    def state(self, at_least: int = 1) -> dict[str, Any]:
        """The clips to show, in the loop's order, as far as their previews are ready."""
        with self._turn:
            self._pass_over_failures()
            self._loop.ask(at_least, wait=False)
            picks, ready = self._loop.upcoming(CUT_AHEAD), self._cutter.ready
            spans = [pick.clips for pick in picks]
            if_found = {clips: other for clips in spans[:NEIGHBOURS_CUT_AHEAD] if (other := self._opened_by(clips))}
            self._cutter.want([*spans[:2], *list(if_found.values())[:1], *if_found, *if_found.values(), *spans])
            upcoming = []
            for clips in itertools.takewhile(ready.__contains__, spans):
                other = if_found.get(clips)  # the page loads it ahead
                upcoming.append(
                    self._item(clips) | {"neighbour": self._item(other) if other and other in ready else None}
                )
            changed = {self._id(clips): self.labels.said_of(clips) for clips in self._changed[-CHANGES_SENT:]}
            return {
                "upcoming": upcoming,
                "finished": self._loop.is_finished,
                "problem": self._problem,
                "revision": len(self._changed),
                "species": self._species,
                "changed": changed,  # for another tab
            }

    def _id(self, clips: range) -> str:
        return str(self.snapshot.clip_id(clips[0], len(clips)))

    def _opened_by(self, clips: range) -> range | None:
        if self._loop.events:
            return None  # what comes next depends on the answer to the whole event
        picks = self._loop.selector.after_answer(self._loop.space, clips[0], Answer.YES)
        return next((p.clips for p in picks if p.clip not in clips and self._loop.history.available[p.clip]), None)

    def _pass_over_failures(self) -> None:
        for clips, cause in list(self._cutter.failed.items()):
            if self._loop.history.available[clips[0]]:
                self._problem = f"Some clips are being passed over: {cause}"
                self._loop.set_aside(slice(clips.start, clips.stop))
                if not self.timeline.locate(clips[0])[0].path.exists():  # a drive is away: ask about the others
                    for video in self.timeline.videos:
                        if not video.path.exists():
                            self._loop.set_aside(video.clips)

    def preview(self, clips: range) -> Path:
        """Waits until it is cut."""
        self._cutter.wait_for(clips)
        return self._cutter.ready[clips].out

    def item(self, clips: range) -> dict[str, Any]:
        """Any clip, for a correction."""
        self.preview(clips)
        with self._turn:
            return self._item(clips)

    def _preview_job(self, clips: range) -> CutJob:
        return preview_job(self.snapshot, self._loop.space.scoring, clips, self._previews / f"{self._id(clips)}.mp4")

    def _item(self, clips: range) -> dict[str, Any]:
        job, pick = self._cutter.ready[clips], Pick(clips[0], self._loop.reason_for(clips[0]), length=len(clips))
        row = list_cells(self.snapshot, self._loop.space.scoring, pick) | {"preview": f"previews/{job.out.name}"}
        return {"row": row | self.labels.said_of(clips), **job.page_facts()}

    def advice(self) -> dict[str, Any]:
        """From the log, as `status` gives it. It takes no turn, so answers never wait for it."""
        return advice_facts(advice_for(Snapshot(self.workspace, self.snapshot.target)))

    def charts(self) -> dict[str, Any]:
        with self._turn:
            return charts(self.snapshot, self._loop.history)
