"""What the app keeps from one answer to the next."""

import random

import pytest

from rarefind.labels.entries import ANY_TARGET, Answer, Exclusion, Label, Signature, VisitCheck
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace
from rarefind.pipeline.web.live_search import ReviewOptions
from rarefind.pipeline.web.open_project import OpenProject


def random_entry(rng, snapshot):
    video, start_s = rng.choice(snapshot.timeline.videos), 2.0 * rng.randrange(8)
    place, person = (video.id, start_s, start_s + 2), rng.choice(["ana", "ben"])
    entries = [
        *(Label("default", *place, person, answer=answer) for answer in [*Answer, Answer.YES, Answer.YES]),
        Label("moths", *place, person, answer=Answer.NO, species=["default"]),
        Exclusion(ANY_TARGET, *place),
        Signature("default", *place, "ana", earlier="ben"),
    ]
    for visit in snapshot.visits[:1]:
        span = visit.video.id, visit.start_s, visit.end_s
        entries.append(VisitCheck("default", *span, visit=visit.name, details={"species": person}))
    return rng.choice(entries)


@pytest.mark.parametrize("seed", range(3))
def test_the_screens_see_what_a_command_would_after_any_sequence_of_acts(project, seed):
    rng, log, counts = random.Random(seed), Workspace(project.folder).log, set()
    served = OpenProject(project.folder, None, ReviewOptions())
    try:
        for turn in range(80):
            if turn and rng.random() < 0.15:
                log.undo(log.latest_batch(), "ana")
            else:
                log.append("made up", [random_entry(rng, served.snapshot())])
            if rng.random() < 0.7:
                kept, fresh = served.snapshot(), Snapshot(Workspace(project.folder))
                assert kept.labels.entries == fresh.labels.entries
                assert (kept.visits, kept.rough.visits) == (fresh.visits, fresh.rough.visits)
                counts.add(len(fresh.visits))
        assert len(counts) > 2 and len(fresh.timeline.deployments) > 1
    finally:
        served.close()
