"""The live review's loop, over the project as it stood at one moment. When the project changes, another takes over."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...configs.io.digests import digest
from ...labels.entries import Answer
from ..detectors.learned import suggester_of
from ..detectors.suggestions import Suggester
from ..lists.cutting import CutJob, marked_box, preview_job
from ..lists.kinds import listed_picks
from ..lists.places import next_list_number
from ..lists.writing import list_cells
from ..loop.rounds import checked_count, round_design, start_loop, tell_changes
from ..selectors.space import Pick
from ..state.open_lists import lists_of, waiting_rows
from ..state.snapshot import Snapshot
from ..store.database import ProjectBusy
from ..store.lists import ListKind
from .page_acts import NoSuchClip, clips_of, said_of

FORESEEN = (Answer.NO, Answer.YES, Answer.HARD)


@dataclass(frozen=True)
class ReviewOptions:
    selector: str | None = None
    person: str | None = None
    count: int | None = None
    seed: int | None = None
    events: bool | None = None


class LiveSearch:
    def __init__(self, snapshot: Snapshot, options: ReviewOptions, person: str) -> None:
        self.snapshot = snapshot
        self._person = person
        self._selector = options.selector or snapshot.settings.lists.selector
        self._planner = ThreadPoolExecutor(1)
        self._fitter = ThreadPoolExecutor(1)
        self._suggester = self._wanted_suggester = suggester_of(snapshot)
        self._suggester.fitted()
        self._detector = snapshot.versions.detector, snapshot.settings.detector
        self._cuts: dict[range, str] = {}
        seed = len(snapshot.labels.opinions) if options.seed is None else options.seed
        count = checked_count(snapshot, options.count)
        self.loop = start_loop(snapshot, self._selector, seed, options.events, count, self._planner)
        self._take_over_lists()
        self._skipped: list[int] = []
        self.loop.ask(1)

    def _take_over_lists(self) -> None:
        """A list that was handed to nobody waits for this very person, and has the best clips."""
        waiting, answers = waiting_rows(self.snapshot), self.snapshot.labels.answers
        records = [
            r
            for r in lists_of(self.snapshot)
            if r.kind in (ListKind.SEARCH, ListKind.FINISH) and not r.person and waiting[r.id]
        ]
        picks = [p for r in records for p in listed_picks(self.snapshot, r) if not answers[p.clips].any()]
        clips = [clip for pick in picks for clip in pick.clips]
        self.loop.history.available[clips] = self.snapshot.undecided[clips]
        self.loop.put_first(picks)

    def stop(self) -> None:
        self._planner.shutdown(wait=False)
        self._fitter.shutdown(wait=False)

    def add_list(self) -> int | None:
        """Records the review as a list. None while a command is writing, since that may have taken the next number."""
        workspace = self.snapshot.workspace
        with suppress(ProjectBusy), workspace.database.writing(wait_s=0):
            number = next_list_number(workspace)
            design = round_design(self.loop, self.snapshot)
            workspace.lists.add(number, self.snapshot.target, ListKind.LIVE, [], selector=self._selector, design=design)
            return number
        return None

    def id_of(self, clips: range) -> str:
        return str(self.snapshot.clip_id(clips[0], len(clips)))

    def follow_log(self) -> None:
        """Take in what the log has gained. The footage and the settings stay those that this search began with."""
        before = self.snapshot.labels
        self.snapshot = Snapshot(self.snapshot.workspace, self.snapshot.target)
        if self.snapshot.labels is not before:
            self._fit_suggestions()
            tell_changes(self.loop, before, self.snapshot.labels, self._wanted_suggester)

    def _fit_suggestions(self) -> None:
        """Behind the key. The last suggester serves meanwhile."""

        def fit(suggester: Suggester) -> None:
            if suggester is self._wanted_suggester:
                suggester.fitted()
                self._suggester = suggester

        if (wanted := suggester_of(self.snapshot)) is not self._wanted_suggester:
            self._wanted_suggester = wanted
            self._fitter.submit(fit, wanted)

    def said_of(self, clips: range) -> dict[str, Any]:
        return said_of(self.snapshot, clips, self._person)

    def cut_of(self, clips: range) -> str:
        """Names all that made these clips a question, and gave their preview its mark."""
        if clips not in self._cuts:
            snapshot = self.snapshot
            masks = snapshot.settings.masks.get(snapshot.timeline.locate(clips[0])[0].deployment.name)
            regions = snapshot.features.records(np.array(clips))
            self._cuts[clips] = digest(regions, masks, snapshot.settings.lists, self._detector)[:8]
        return self._cuts[clips]

    def take_over_from(self, earlier: "LiveSearch", count: int, is_ready: Callable[[str], bool]) -> None:
        """What was about to be shown still comes next. Clips' numbers may have shifted, but their ids have not."""
        picks = []
        for pick in earlier.loop.upcoming(count):
            clip_id = earlier.id_of(pick.clips)
            for clips in self.known([clip_id]) if is_ready(clip_id) else ():
                if self.cut_of(clips) == earlier.cut_of(pick.clips):
                    picks.append(pick._replace(clip=clips.start, length=len(clips)))
        self.loop.put_first(picks)

    def known(self, clip_ids: Iterable[str]) -> list[range]:
        """Less those whose footage has been replaced."""
        found = []
        for clip_id in clip_ids:
            with suppress(NoSuchClip):
                found.append(clips_of(self.snapshot, clip_id))
        return found

    def skip(self, clip_ids: Iterable[str]) -> None:
        """Passes over these, and no longer over those that were skipped before."""
        history = self.loop.history
        history.available[self._skipped] = history.answers[self._skipped] == Answer.NONE
        self._skipped = [clip for clips in self.known(clip_ids) for clip in clips if history.available[clip]]
        for clip in self._skipped:
            self.loop.set_aside(clip)

    def next_after(self, pick: Pick) -> dict[str, str]:
        """For each usual answer, the id of the clip that would follow it."""
        following = {answer.word: self.loop.next_if(pick, answer) for answer in FORESEEN}
        return {word: self.id_of(other.clips) for word, other in following.items() if other}

    def opened_by(self, clips: range) -> range | None:
        if self.loop.events:
            return None  # what comes next depends on the answer to the whole event
        picks = self.loop.selector.after_answer(self.loop.space, clips[0], Answer.YES)
        return next((p.clips for p in picks if p.clip not in clips and self.loop.history.available[p.clip]), None)

    def preview_job(self, clips: range, out: Path) -> CutJob:
        """Nothing is withheld here: whoever has the project must be able to check a flag, and take it back."""
        snapshot = self.snapshot
        box = marked_box(self.loop.space.scoring, clips)
        return preview_job(snapshot, snapshot.workspace, clips, box, snapshot.settings.lists.context_seconds, out)

    def item(self, clip_id: str, job: CutJob) -> dict[str, Any]:
        clips = clips_of(self.snapshot, clip_id)
        pick = Pick(clips[0], self.loop.reason_for(clips[0]), length=len(clips))
        row = list_cells(self.snapshot, self.loop.space.scoring, pick, self._suggester)
        row |= {"preview": f"previews/{clip_id}.mp4", **self.said_of(clips)}
        return {"row": row, "cut": self.cut_of(clips), **job.page_facts()}
