"""An answer steers the question after the next, and nobody waits for that."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rarefind.labels.entries import Answer
from rarefind.labels.reasons import Reason
from rarefind.pipeline.loop.loop import Loop
from rarefind.pipeline.selectors.likeness import Embeddings, likeness_and_novelty, revised
from rarefind.pipeline.selectors.selector import Selector
from rarefind.pipeline.selectors.space import History, Pick, SearchSpace

from helpers import wait_until


class Space(SearchSpace):
    may_train = threading.Event()

    @cached_property
    def scores(self):
        assert self.may_train.wait(60)
        return np.zeros(len(self.answers))


@dataclass
class FromTheEndAfterAFind(Selector):
    answers_between_trainings = 2
    is_steered = True
    may_select = threading.Event()

    def select(self, space, count, rng):
        assert len(space.scores) and self.may_select.wait(60)
        clips = np.flatnonzero(space.available)[:: -1 if len(space.positives) else 1]
        return [Pick(clip, Reason.SCORE) for clip in clips[:count].tolist()]

    def describe(self):
        return ""


def start(planner=None):
    Space.may_train.set()
    FromTheEndAfterAFind.may_select.set()
    return Loop(History(np.ones(100, bool)), Space, FromTheEndAfterAFind(), np.random.default_rng(0), 10, planner)


def answer_next(loop, answer):
    (question,) = loop.ask(1)
    loop.tell([(question.clip, answer)])
    return question.clip


def test_the_next_question_stays_and_the_one_after_it_follows_the_answer():
    loop = start()
    answers = [Answer.NO, Answer.NO, Answer.YES, Answer.NO, Answer.NO, Answer.NO]
    assert [answer_next(loop, answer) for answer in answers] == [0, 1, 2, 3, 99, 98]
    assert loop.reason_for(5) is Reason.SCORE, "a grid may still be showing it"


def test_answers_steer_while_the_detector_is_still_being_trained():
    with ThreadPoolExecutor(2) as planner:
        loop = start(planner)
        loop.ask(1)
        Space.may_train.clear()
        asked = []
        for answer in [Answer.NO, Answer.NO, Answer.YES, Answer.NO, Answer.NO]:
            asked.append(answer_next(loop, answer))
            wait_until(lambda: loop.ask(1, wait=False) and len(loop.under_way) == (len(asked) > 1))
        Space.may_train.set()
    assert asked == [0, 1, 2, 3, 99]


def test_the_earlier_order_serves_a_person_who_is_faster_than_the_computer():
    with ThreadPoolExecutor(2) as planner:
        loop = start(planner)
        loop.ask(1)
        loop.selector.may_select.clear()
        asked = [answer_next(loop, answer) for answer in [Answer.YES, Answer.NO, Answer.NO]]
        loop.selector.may_select.set()
        wait_until(lambda: loop.ask(1, wait=False) and not loop.under_way)
    assert (asked, [pick.clip for pick in loop.ask(2)]) == ([0, 1, 2], [3, 99])


def test_a_revision_gives_what_a_fit_to_all_the_labels_would():
    rng = np.random.default_rng(0)
    kinds = rng.integers(0, 12, 300)
    vectors = (rng.normal(size=(12, 32))[kinds] + rng.normal(0, 0.4, (300, 32))).astype(np.float32)
    embeddings = Embeddings(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), 6)
    turns = np.arange(300, dtype=np.int32)

    def trust(first, stop):
        return ((first <= turns) & (turns < stop)).astype(np.float32)

    for before in (0, 20):
        asked_at = np.where(turns < before, turns, 300).astype(np.int32)
        earlier = likeness_and_novelty(embeddings, kinds < 4, trust(0, before), asked_at)
        quick = revised(earlier, embeddings, kinds < 4, trust(before, before + 6))
        exact = likeness_and_novelty(embeddings, kinds < 4, trust(0, before + 6), turns)
        assert not np.allclose(earlier.likeness[50:], exact.likeness[50:], atol=0.05)
        assert np.allclose(np.array(quick[:2])[:, 50:], np.array(exact[:2])[:, 50:], atol=1e-4)
