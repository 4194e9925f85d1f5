"""The one loop of asking and learning. Lists, the live page and simulations all drive it."""

import contextvars
import copy
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

import numpy as np

from ...labels.entries import Answer
from ...labels.reasons import Reason
from ..selectors.selector import Selector
from ..selectors.space import History, Pick, SearchSpace
from .events import Edges, Events

Space = TypeVar("Space", bound=SearchSpace)
EARLIER_LISTS = -1
PLANNED_AHEAD = 30  # by a selector that plans again every few answers; enough to keep a grid of clips full
KEPT_ON_REPLANNING = 4  # the person answers these while the next plan is made
PICKS_PER_EVENT = 4  # several picks often fall in one event


class Loop(Generic[Space]):
    """`ask` gives the next questions, and `tell` takes their answers.

    Clips come in rounds of `round_size`, and the detector is retrained for each. What an answer opens comes first,
    and does not count towards a round. With no `round_size`, a round is whatever fills up one `ask`: that is a list.
    With `events`, each question is the whole event around the clip that was chosen.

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
        events: Events | None = None,
        also_ask: Callable[[Space, History], list[Pick]] | None = None,
    ) -> None:
        self.history, self.selector = history, selector
        self._space_of, self._rng, self._round_size, self._planner = space_of, rng, round_size, planner
        self.also_ask = also_ask  # for one place in each plan
        self.events, self._widened = events, dict[Pick, Pick]()
        self._edges = events.edges(history) if events else Edges([], set())
        self.space = space_of(self._as_planned())  # as of the latest round
        self._opened = {EARLIER_LISTS: selector.left_open(self.space)}  # by the clip whose answer opened them
        self._round: list[Pick] = []
        self._planning: Future[tuple[Space, list[Pick]]] | None = None
        self._answers_since_plan = 0
        self._reasons: dict[int, Reason] = {}

    def ask(self, count: int, *, wait: bool = True) -> list[Pick]:
        """The next `count` questions, or all that are left. They stay the next ones until they are answered.

        Without `wait`, it gives only those that are already chosen.
        """
        while True:
            chosen = len(self.upcoming(count))
            if self._planning is None and chosen < count and self._has_more():
                self._plan(self._round_size or count - chosen)
            if self._planning and (self._planning.done() or (wait and chosen < count)):
                self._take_plan()
            picks = self.upcoming(count)
            if not self.events or not wait or len(picks) in (chosen, count):
                return picks

    def upcoming(self, count: int | None = None) -> list[Pick]:
        """The questions chosen so far, in order. Looking starts no new round."""
        picks, taken = list[Pick](), set[int]()
        for pick in self._queued():
            if len(picks) == count:
                break
            if self.history.available[pick.clip] and pick.clip not in taken and pick.clip not in self._edges.settled:
                picks.append(question := self.question_for(pick, taken))
                taken.update(question.clips)
                if self.events:
                    taken.update((question.clips.start - 1, question.clips.stop))  # its edges wait for its answer
        return picks

    def question_for(self, pick: Pick, taken: Collection[int] = ()) -> Pick:
        """The pick, or its event. That stays as it is for as long as all its clips are free."""
        if not self.events:
            return pick
        event = self._widened.get(pick)
        if not event or not all(self.history.available[clip] and clip not in taken for clip in event.clips):
            event = self._widened[pick] = self.events.around(pick, self.history, taken)
        return event

    def _queued(self) -> Iterator[Pick]:
        return itertools.chain(self._edges.questions, *self._opened.values(), self._round)

    def tell(self, answers: Iterable[tuple[int, Answer]]) -> None:
        """Take in each clip's answer, asked for or not. `Answer.NONE` takes one back, so the clip is asked again."""
        answers = list(answers)
        self._take_in(answers)
        self._answers_since_plan += bool(answers) if self.events else len(answers)
        if self._replans and self._answers_since_plan >= (self.selector.answers_between_plans or 0):
            self._take_plan()
            self._round = self._open(self._round)[:KEPT_ON_REPLANNING]
            self._plan(self._round_size or 0)

    def next_if(self, question: Pick, answer: Answer) -> Pick | None:
        """The question that would follow this answer, if it is chosen already. Nothing changes by asking."""
        trial = copy.copy(self)
        trial.history, trial._reasons, trial._widened = self.history.copy(), dict(self._reasons), dict(self._widened)
        trial._take_in([(clip, answer) for clip in question.clips])
        return next(iter(trial.upcoming(1)), None)

    def put_first(self, questions: Sequence[Pick]) -> None:
        """Begin the round with these, as they are: those of an open list, or of an earlier loop."""
        self._round = [*questions, *self._round]
        self._widened |= {question: question for question in questions}

    def _take_in(self, answers: Sequence[tuple[int, Answer]]) -> None:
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
        if self.events and answers:
            self._edges = self.events.edges(self.history)

    def reason_for(self, clip: int) -> Reason:
        picks = itertools.chain(reversed(self._widened.values()), self._queued())
        queued = (pick.reason for pick in picks if clip in pick.clips)
        return self._reasons.get(clip) or next(queued, Reason.CORRECTION)

    def set_aside(self, clips: slice | int) -> None:
        """Ask no more about these, as when their drive is away."""
        if isinstance(clips, int):  # it may be answered all the same
            self._reasons[clips] = self.reason_for(clips)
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
        spare = int(self.history.available.sum()) - sum(pick.length for pick in self.upcoming())
        if spare <= len(self._edges.settled):
            self._edges.settled.clear()  # nothing else is left
        return spare > 0

    def _as_planned(self) -> History:
        """For choosing only, the clip beyond a seen arrival or departure is as good as a no."""
        history = self.history.copy()
        edges = [clip for clip in self._edges.settled if history.available[clip]]
        history.answers[edges], history.asked_at[edges], history.available[edges] = Answer.NO, -1, False
        return history

    def _plan(self, count: int) -> None:
        history = self._as_planned()
        history.available[[clip for pick in self.upcoming() for clip in pick.clips]] = False
        also_ask = self.also_ask if count > KEPT_ON_REPLANNING else None
        earlier_space = self.space

        def choose() -> tuple[Space, list[Pick]]:
            extra = also_ask(earlier_space, history) if also_ask else []
            history.available[[pick.clip for pick in extra]] = False
            wanted = (count - len(extra)) * (PICKS_PER_EVENT if self.events else 1)
            wanted = min(wanted, PLANNED_AHEAD) if self._replans else wanted
            space = self._space_of(history)
            picks = self.selector.select(space, wanted, self._rng) if history.available.any() else []
            return space, extra + sorted(picks, key=lambda pick: bool(self.events and self.events.can_wait(pick)))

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
