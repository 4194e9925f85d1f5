"""What the detectors make of a snapshot's labels: its scores, and its suggestions of species."""

from ..runtime.caching import MemoryCache
from ..state.snapshot import Snapshot, once_per_snapshot
from .default import DefaultDetector
from .detector import DetectorSetup
from .rescoring import load_rescoring
from .scoring import Scores
from .starts import load_start
from .suggestions import Suggester, named_spans


@once_per_snapshot
def setup_of(snapshot: Snapshot) -> DetectorSetup:
    workspace = snapshot.workspace
    return DetectorSetup(
        workspace,
        snapshot.target,
        snapshot.labels,
        snapshot.features,
        head_start=load_start(workspace, snapshot.target, snapshot.timeline),
        cache=workspace.cache(snapshot.target) if snapshot.as_of is None else MemoryCache(),
        options=snapshot.settings.detector,
    )


@once_per_snapshot
def scores_of(snapshot: Snapshot) -> Scores:
    default = DefaultDetector(setup_of(snapshot))
    return Scores(default, load_rescoring(snapshot.workspace, snapshot.target, snapshot.timeline))


@once_per_snapshot
def suggester_of(snapshot: Snapshot) -> Suggester:
    named = named_spans(snapshot.labels, snapshot.visits) if snapshot.species.names else {}
    return Suggester(snapshot.timeline, snapshot.features, named)
