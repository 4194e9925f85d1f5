"""The one loop of asking and learning. Lists, the live page and simulations all drive it."""

import contextvars
import itertools
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

import numpy as np

from ...labels.entries import Answer
from ...labels.reasons import Reason
from ..selectors.selector import Selector
from ..selectors.space import History, Pick, SearchSpace

Space = TypeVar("Space", bound=SearchSpace)
EARLIER_LISTS = -1
PLANNED_AHEAD = 30  # by a selector that plans again every few answers; enough to keep a grid of clips full
KEPT_ON_REPLANNING = 4  # the person answers these while the next plan is made


class Loop(Generic[Space]):
    """`ask` gives the next questions, and `tell` takes their answers.

    Clips come in rounds of `round_size`, and the detector is retrained for each. What an answer opens comes first,
    and does not count towards a round. With no `round_size`, a round is whatever fills up one `ask`: that is a list.

    The clips asked depend only on the answers, never on timing: a `planner` thread only saves the person a wait.
    """

    def __init__(
        self,
        history: History,
        space_of: Callable[[History], Space],
        selector: Selector,
        rng: np.random.Generator,
        round_size: int | None = None,
        planner: Executor | None = None,
    ) -> None:
        self.history, self.selector = history, selector
        self._space_of, self._rng, self._round_size, self._planner = space_of, rng, round_size, planner
        self.space = space_of(history.copy())  # as of the latest round
        self._opened = {EARLIER_LISTS: selector.left_open(self.space)}  # by the clip whose answer opened them
        self._round: list[Pick] = []
        self._planning: Future[tuple[Space, list[Pick]]] | None = None
        self._answers_since_plan = 0
        self._reasons: dict[int, Reason] = {}

    def ask(self, count: int, *, wait: bool = True) -> list[Pick]:
        """The next `count` questions, or all that are left. They stay the next ones until they are answered.

        Without `wait`, it gives only those that are already chosen.
        """
        if self._planning is None and (lacking := count - len(self.upcoming(count))) and self._has_more():
            self._plan(self._round_size or lacking)
        if self._planning and (self._planning.done() or (wait and len(self.upcoming(count)) < count)):
            self._take_plan()
        return self.upcoming(count)

    def upcoming(self, count: int | None = None) -> list[Pick]:
        """The questions chosen so far, in order. Looking starts no new round."""
        picks: dict[int, Pick] = {}
        for pick in itertools.chain(*self._opened.values(), self._round):
            if len(picks) == count:
                break
            if self.history.available[pick.clip]:
                picks.setdefault(pick.clip, pick)
        return list(picks.values())

    def tell(self, answers: Iterable[tuple[int, Answer]]) -> None:
        """Take in each clip's answer, asked for or not. `Answer.NONE` takes one back, so the clip is asked again."""
        for clip, answer in answers:
            self._reasons[clip] = reason = self.reason_for(clip)
            self.history.record({clip: reason}, [answer])
            self._opened = {
                opener: left for opener, picks in self._opened.items() if opener != clip and (left := self._open(picks))
            }
            if answer:
                self._opened[clip] = self.selector.after_answer(self.space, clip, answer)
            else:
                self._opened = {clip: [Pick(clip, reason)], **self._opened}
            self._answers_since_plan += 1
        if self._replans and self._answers_since_plan >= (self.selector.answers_between_plans or 0):
            self._take_plan()
            self._round = self._open(self._round)[:KEPT_ON_REPLANNING]
            self._plan(self._round_size or 0)

    def reason_for(self, clip: int) -> Reason:
        queued = (pick.reason for pick in itertools.chain(*self._opened.values(), self._round) if pick.clip == clip)
        return self._reasons.get(clip) or next(queued, Reason.CORRECTION)

    def set_aside(self, clips: slice | int) -> None:
        """Ask no more about these, as when their drive is away."""
        self.history.available[clips] = False

    @property
    def is_finished(self) -> bool:
        return not self.history.available.any()

    @property
    def _replans(self) -> bool:
        between = self.selector.answers_between_plans
        return between is not None and between < (self._round_size or 0)

    def _open(self, picks: Iterable[Pick]) -> list[Pick]:
        return [pick for pick in picks if self.history.available[pick.clip]]

    def _has_more(self) -> bool:
        return int(self.history.available.sum()) > len(self.upcoming())

    def _plan(self, count: int) -> None:
        history = self.history.copy()
        history.available[[pick.clip for pick in self.upcoming()]] = False
        count = min(count, PLANNED_AHEAD) if self._replans else count

        def choose() -> tuple[Space, list[Pick]]:
            space = self._space_of(history)
            return space, self.selector.select(space, count, self._rng) if history.available.any() else []

        self._answers_since_plan = 0
        if self._planner:
            self._planning = self._planner.submit(contextvars.copy_context().run, choose)
        else:
            self._planning = Future()
            self._planning.set_result(choose())

    def _take_plan(self) -> None:
        planning, self._planning = self._planning, None
        if planning:
            self.space, picks = planning.result()
            self._round = self._open(self._round) + picks
