from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rarefind.labels.entries import Answer
from rarefind.labels.reasons import Reason
from rarefind.pipeline.loop.loop import Loop
from rarefind.pipeline.selectors.ezmode import Ezmode
from rarefind.pipeline.selectors.graph import ProximityGraph
from rarefind.pipeline.selectors.space import History, SearchSpace


def trained(points, answers):
    """A made-up detector whose every score depends on every easy positive and negative."""
    signs = (answers == Answer.YES) * 1.0 - 0.3 * (answers == Answer.NO)
    return np.exp(-np.abs(points[:, None] - points)) @ signs + 1e-6 * points


class Space(SearchSpace):
    def __init__(self, points, linked, history):
        super().__init__(history)
        self.line, self.linked = points, linked

    scores = property(lambda self: trained(self.line, self.answers))
    graph = property(lambda self: ProximityGraph(self.linked))


def as_published(points, linked, truth, k, radius, first):
    """The paper's algorithm by brute force, from a first sample that is already labelled."""
    answers, order = np.zeros(len(truth), np.int8), []
    answers[first] = truth[first]

    def distance(a, b):
        return abs(a - b) if linked[min(a, b) : max(a, b)].all() else np.inf

    def sample_around(hits):
        while hits:
            hit = hits.pop(0)
            for clip in sorted(range(len(truth)), key=lambda clip: distance(hit, clip)):
                if distance(hit, clip) <= radius and not answers[clip]:
                    answers[clip] = truth[clip]
                    order.append(clip)
                    hits += [clip] if truth[clip] >= Answer.HARD else []

    sample_around([first])
    while not answers.all():
        scores = trained(points, np.where(answers == Answer.HARD, Answer.NONE, answers))
        for clip in sorted(np.flatnonzero(answers == 0).tolist(), key=lambda clip: -scores[clip])[:k]:
            if not answers[clip]:
                answers[clip] = truth[clip]
                order.append(clip)
                sample_around([clip] if truth[clip] >= Answer.HARD else [])
    return order


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(1, 12), st.integers(0, 4))
def test_the_loop_asks_what_the_papers_algorithm_asks(seed, count, k, radius):
    rng = np.random.default_rng(seed)
    points, linked = rng.normal(size=count), rng.random(count) < 0.85
    truth = rng.choice([Answer.YES, Answer.HARD, Answer.NO], count, p=[0.12, 0.08, 0.8]).astype(np.int8)
    truth[first := int(rng.integers(count))] = Answer.YES
    history, order = History(np.ones(count, bool)), []
    history.record({first: Reason.RANDOM}, [Answer.YES])
    loop = Loop(history, partial(Space, points, linked), Ezmode("random", radius), rng, round_size=k)
    while picks := loop.ask(1):
        order.append(picks[0].clip)
        loop.tell([(order[-1], Answer(truth[order[-1]]))])
    assert order == as_published(points, linked, truth, k, radius, first)


def test_the_first_sample_is_random_until_it_holds_an_easy_positive():
    space = partial(Space, np.arange(50.0), np.zeros(50, bool))
    loop, reasons = Loop(History(np.ones(50, bool)), space, Ezmode("random", 9), np.random.default_rng(0), 2), []
    for answer in (Answer.NO, Answer.HARD, Answer.YES, Answer.NO, Answer.NO):
        (pick,) = loop.ask(1)
        reasons.append(pick.reason)
        loop.tell([(pick.clip, answer)])
    assert reasons == [Reason.RANDOM] * 4 + [Reason.SCORE]


def test_taking_a_find_back_closes_what_it_opened_and_asks_it_again():
    space = partial(Space, np.arange(50.0), np.ones(50, bool))
    loop = Loop(History(np.ones(50, bool)), space, Ezmode("random", 2), np.random.default_rng(0), 5)
    before = loop.ask(5)
    loop.tell([(hit := before[0].clip, Answer.YES)])
    assert [pick.clip for pick in loop.ask(4)] == [hit - 1, hit + 1, hit - 2, hit + 2]
    loop.tell([(hit, Answer.NONE)])
    assert loop.upcoming() == before
