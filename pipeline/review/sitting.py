"""One sitting of live review: the queue of clips, and the threads that keep it ahead of the person."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...configs.io.errors import RarefindError
from ...labels.entries import Answer, Entry, Kind
from ...labels.formats.lists import PERSON_FLAG, ClipId
from ...models.regions import Box
from ..labelling.cutting import CutJob, preview_job, run_cut
from ..labelling.handouts import describe, new_list_folder
from ..labelling.state import Labels
from ..rounds import round_design
from ..runtime.workers import Failure, LocalPool, usable_cores
from ..search import Search
from ..selectors import select
from ..selectors.evidence import Pick, Reason

PLANNED = 30
CUT_AHEAD = 16  # enough for the grid
KEPT_ON_REPLANNING = 4
REPLAN_AFTER_LABELS = 6
NEIGHBOURS_CUT_AHEAD = 4
MAX_TIMELINES, MAX_MARKS, CURVE_POINTS = 40, 150, 100


class Sitting:
    def __init__(self, labels: Labels, selector: str, person: str, previews: Path) -> None:
        self.workspace, self.target, self.timeline = labels.workspace, labels.target, labels.timeline
        self.selector, self.person, self.previews = selector, person, previews
        self.search = Search(labels)
        self.problem, self.revision = "", 0
        self._changed = threading.Condition()
        self._rng, self._stopping, self._exhausted = np.random.default_rng(), False, False
        self._said: dict[int, Entry] = {}  # in this sitting, by clip
        self._queue: list[int] = []
        self._reasons: dict[int, str] = {}
        self._requested: list[int] = []
        self._jobs: dict[int, CutJob] = {}
        self._ready: set[int] = set()
        self._failed: set[int] = set()
        self._news = 0
        self._videos = {video.row.fingerprint: video for video in self.timeline.videos}
        self._plan()
        self._list_id = new_list_folder(self.workspace)[0]
        self._registered = False
        cutters = min(4, max(1, usable_cores() - 1))
        jobs = [self._keep_planning, *[self._keep_cutting] * cutters]
        self._threads = [threading.Thread(target=self._reporting, args=(job,), daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(10)

    def clip_of(self, text: str) -> int:
        """Raises LookupError or ValueError for anything but a clip of this project."""
        named = ClipId.parse(text)
        return self.timeline.clips_in(self._videos[named.fingerprint].id, named.start_ms / 1000, named.end_ms / 1000)[0]

    def record(self, said: Sequence[tuple[int, Answer, dict[str, Any]]]) -> None:
        """Returns only once the answers are safely in the log."""
        entries = []
        for clip, answer, fields in said:
            video, span = self.timeline.locate(clip)
            kind = Kind.LABEL if answer or self._answer(clip) else Kind.NOTE
            earlier = self.search.labels.opinions.get(clip, {})
            if answer and earlier.keys() - {self.person}:
                kind = Kind.VERDICT  # correcting somebody else's label is having the final say
            reason = self._reasons.get(clip, "correction")
            entries.append(
                Entry(kind, self.target, video.id, *span, answer, self.person, self._list_id, reason, fields)
            )
        self._append(entries)
        with self._changed:
            for (clip, answer, _), entry in zip(said, entries, strict=True):
                was_hit = self._answer(clip) >= Answer.HARD
                self._said[clip] = entry
                self._news += REPLAN_AFTER_LABELS // 2 if (answer >= Answer.HARD) != was_hit else 1
                ahead = self._neighbours(clip) if answer >= Answer.HARD else [] if answer else [clip]
                self._queue = [c for c in dict.fromkeys(ahead + self._queue) if not self._answer(c)]
            self.revision += 1
            self._changed.notify_all()

    def record_box(self, clip: int, preview_s: float, box: Box) -> None:
        excerpt, video = preview_job(self.search, clip, Path()).excerpts[0], self.timeline.locate(clip)[0]
        # A paused player shows the frame that began up to one frame earlier.
        seconds = max(0.0, excerpt.from_s + preview_s / excerpt.pace - 0.99 / excerpt.recording.info.frame_rate)
        self._append(
            [Entry(Kind.BOX, self.target, video.id, seconds, seconds, person=self.person, fields={"box": box})]
        )

    def _append(self, entries: list[Entry]) -> None:
        with self.workspace.database.transaction():
            if not self._registered:
                design = round_design(self.search)
                self.workspace.lists.add(self._list_id, self.target, "live", [], selector=self.selector, design=design)
            self.workspace.log.append(f"review by {self.person}", entries)
        self._registered = True

    def _answer(self, clip: int) -> Answer:
        return self._said[clip].answer if clip in self._said else Answer(self.search.answers[clip])

    def _neighbours(self, clip: int) -> list[int]:
        """What a hit opens at once. `auto` asks for the adjoining clips, and weighs farther ones on replanning."""
        radius = {"ezmode": self.search.settings.lists.radius, "auto": 1}.get(self.selector, 0)
        reached = self.search.graph.within([clip], radius)
        near = [c for c in reached if c != clip and self.search.available[c] and not self._answer(c)]
        for other in near:
            self._reasons.setdefault(other, Reason.NEAR)
        return near

    def state(self) -> dict[str, Any]:
        with self._changed:
            upcoming = []
            for place, clip in enumerate(c for c in self._queue[:CUT_AHEAD] if c in self._ready):
                near = [c for c in self._neighbours(clip) if c in self._ready] if place < NEIGHBOURS_CUT_AHEAD else []
                upcoming.append(self._item(clip) | {"neighbour": self._item(near[0]) if near else None})
            finished = self._exhausted and not self._queue
            return {"upcoming": upcoming, "finished": finished, "problem": self.problem, "revision": self.revision}

    def item(self, clip: int) -> dict[str, Any]:
        """Any clip, for a correction. Waits for its preview."""
        with self._changed:
            self._requested.append(clip)
            self._changed.notify_all()
            self._changed.wait_for(lambda: clip in self._ready or clip in self._failed, timeout=60)
            self._requested.remove(clip)
            if clip not in self._ready:
                raise RarefindError(self.problem or "Its preview is not ready yet.")
            return self._item(clip)

    def _item(self, clip: int) -> dict[str, Any]:
        job, row = self._jobs[clip], describe(self.search, Pick(clip, self._reasons.get(clip, "")))
        entry = self._said.get(clip) or self.search.labels.opinions.get(clip, {}).get(self.person)
        fields = entry.fields if entry else {}
        row |= {"label": self._answer(clip).word, "note": fields.get("note", ""), "preview": f"previews/{job.out.name}"}
        return {"row": row | {PERSON_FLAG: fields.get(PERSON_FLAG, False)}, **job.page_facts()}

    def charts(self) -> dict[str, Any]:
        with self._changed:
            labels, said = self.search.labels, dict(self._said)
        answers = {clip: labels.answers[clip] for clip, _ in labels.asked_in_order} | {
            c: e.answer for c, e in said.items()
        }
        clips = np.array([clip for clip, answer in answers.items() if answer], np.int64)
        found = np.array([answer >= Answer.HARD for answer in answers.values() if answer], bool)
        finds = np.append(0, found.cumsum())
        timelines = []
        for name, (_, own) in list(self.timeline.deployments.items())[:MAX_TIMELINES]:
            rows = np.flatnonzero((clips >= own.start) & (clips < own.stop))
            places = (clips[rows] - own.start) * MAX_MARKS // len(own) + MAX_MARKS * found[rows]  # finds are drawn last
            marks = [
                self._mark(int(clips[r]), bool(found[r]), own) for r in rows[np.unique(places, return_index=True)[1]]
            ]
            timelines.append({"name": name, "marks": marks})
        curve = [[int(n), int(finds[n])] for n in np.unique(np.linspace(0, len(clips), CURVE_POINTS).astype(int))]
        return {"labels": len(clips), "finds": int(finds[-1]), "curve": curve, "timelines": timelines}

    def _mark(self, clip: int, found: bool, own: range) -> dict[str, Any]:
        video, (start_s, _) = self.timeline.locate(clip)
        text = video.clock(start_s) or f"{video.file} at {start_s:g} s"
        return {
            "at": (clip - own.start) / len(own),
            "clip": str(self.search.labels.clip_id(clip)),
            "found": found,
            "text": text,
        }

    def _reporting(self, job: Callable[[], None]) -> None:
        try:
            job()
        except Exception as error:
            self.problem = f"No more clips can be prepared: {error} Your answers so far are saved."
            if not isinstance(error, RarefindError):
                raise

    def _keep_planning(self) -> None:
        def is_due() -> bool:
            running_low = len(self._queue) < CUT_AHEAD and (not self._exhausted or self._news > 0)
            return self._stopping or running_low or self._news >= REPLAN_AFTER_LABELS

        while True:
            with self._changed:
                self._changed.wait_for(is_due)
                if self._stopping:
                    return
                self._news = 0
            self._plan(Search(Labels(self.workspace, self.target)))

    def _plan(self, search: Search | None = None) -> None:
        search = search or self.search
        for video in self.timeline.videos if self._failed else []:  # a drive is away: ask about the others
            if not video.path.exists():
                search.available[video.clips] = False
        search.available[list(self._failed)] = False
        picks = select(self.selector, search, PLANNED, self._rng)
        search.compute_scores(), search.graph
        with self._changed:
            self.search, self._exhausted = search, len(picks) < PLANNED
            kept = self._queue[:KEPT_ON_REPLANNING]  # the page may already be showing these
            self._reasons |= {pick.clip: pick.reason for pick in picks if pick.clip not in kept}
            planned = dict.fromkeys(kept + [pick.clip for pick in picks])
            self._queue = [clip for clip in planned if not self._answer(clip) and clip not in self._failed]
            self._changed.notify_all()

    def _next_to_cut(self) -> int | None:
        head = self._queue[:NEIGHBOURS_CUT_AHEAD]
        neighbours = [near for clip in head for near in self._neighbours(clip)[:1]]
        wanted = [*self._requested, *head, *neighbours, *self._queue[:CUT_AHEAD]]
        return next((clip for clip in wanted if clip not in self._jobs), None)

    def _keep_cutting(self) -> None:
        with LocalPool(1, self.search.settings.scan.stall_seconds) as pool:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._stopping or self._next_to_cut() is not None)
                    if self._stopping or (clip := self._next_to_cut()) is None:
                        return
                    job = preview_job(self.search, clip, self.previews / f"{self.search.labels.clip_id(clip)}.mp4")
                    self._jobs[clip] = job
                video = self.timeline.locate(clip)[0]
                absent = Failure(f"is not at hand. Plug in {video.source.name}, or scan it where it is now.")
                outcome = next(pool.run(run_cut, [job]))[1] if self.workspace.holds(video) else absent
                with self._changed:
                    if isinstance(outcome, Failure):
                        self.problem = f"Some clips are being passed over: {video.path} {outcome.reason}"
                        self._failed.add(clip)
                        self._queue = [other for other in self._queue if other != clip]
                    else:
                        self._ready.add(clip)
                    self._changed.notify_all()
