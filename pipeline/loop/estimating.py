"""Estimating what is left to find in a project, from the chances that the `auto` selector gives its best candidates."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from ...configs.io.digests import digest
from ...configs.io.errors import RarefindError
from ...labels import remaining
from ...labels.entries import Answer
from ...labels.remaining import SHARPNESS, WEIGHTS, Outcomes, Remaining, Signs
from ...models.regions import confidence
from ..detectors.learned import scores_of, setup_of
from ..runtime.caching import Arrays
from ..selectors import make_selector
from ..selectors.auto import Auto, region_logits
from ..selectors.space import NEVER
from ..state.snapshot import Snapshot
from .archive_space import spaces_of

ESTIMATE_VERSION = 1  # raise it when the chances change, so that cached ones are not reused
MOST_TRIES_AHEAD = 1500  # a longer search gets a longer shortlist, up to what a status can afford
HIGH_SCORE = 0.25
MOST_CLIPS_TO_RESCORE = 100_000  # a larger archive is shortlisted by the scores of its last round


@dataclass(frozen=True)
class Estimate:
    remaining: Remaining
    signs: Signs


def estimate_of(snapshot: Snapshot) -> Estimate | None:
    """None before the first find, and while no scores are to be had."""
    if not snapshot.rough_visits:
        return None
    outcomes = remaining.outcomes_of(snapshot.labels, snapshot.rough_visits)
    cache, found = setup_of(snapshot).cache, None
    if snapshot.timeline.clip_count > MOST_CLIPS_TO_RESCORE and not cache.load(
        "latest-scores", snapshot.features.index.key
    ):
        return None
    with suppress(RarefindError):  # a damaged cache is for `run` to explain and mend
        rescoring = scores_of(snapshot).rescoring
        key = digest(
            ESTIMATE_VERSION,
            scores_of(snapshot).default.version,
            rescoring and digest(rescoring.clips, rescoring.detections["score"].copy()),
            np.array([clip for clip, _ in snapshot.labels.asked_in_order]),
            np.packbits(snapshot.unsearched),
            snapshot.timeline.deployment_starts,
            snapshot.settings.visits.gap_seconds,
        )
        if (found := cache.load("estimate", key)) is None and (
            found := _events(snapshot, len(remaining.tries_in(outcomes)))
        ):
            cache.save("estimate", key, found)
    return _summed(snapshot, found, outcomes) if found else None


def _events(snapshot: Snapshot, tries: int) -> Arrays | None:
    history, unsearched, timeline = snapshot.history(), snapshot.unsearched, snapshot.timeline
    history.available = snapshot.undecided
    history.answers[history.available], history.asked_at[history.available] = Answer.NONE, NEVER
    space = spaces_of(snapshot)(history)
    if timeline.clip_count > MOST_CLIPS_TO_RESCORE and not space.scoring.default.use_latest_ratings():
        return None
    scores, settings = space.scoring.values, snapshot.settings
    if np.isnan(scores).all():
        return None
    candidates = cast(Auto, make_selector("auto", settings)).candidates(space, min(tries, MOST_TRIES_AHEAD))
    is_open = unsearched[candidates.clips] & ~np.isnan(scores[candidates.clips])
    clips = candidates.clips[is_open]
    every_chance = confidence(region_logits(space, candidates).max(axis=1)).astype(np.float64)
    chances, is_beside = every_chance[is_open], snapshot.undecided[candidates.clips] & ~unsearched[candidates.clips]
    is_peak = remaining.event_peaks(timeline, clips, chances, settings.visits.gap_seconds)
    # Early in a large archive, high scorers outnumber the shortlist. The rest are taken to be like those on it.
    is_high = unsearched & (scores >= HIGH_SCORE)
    listed_score = scores[clips][is_high[clips]].sum(dtype=np.float64)
    listed_chances = (chances[is_peak & is_high[clips]] ** SHARPNESS).sum()
    beyond = listed_chances * max(0, scores[is_high].sum(dtype=np.float64) / listed_score - 1) if listed_score else 0
    starts, is_unscored = timeline.deployment_starts, unsearched & np.isnan(scores)
    return {
        "clips": clips[is_peak],
        "chances": chances[is_peak],
        "growing": np.array((every_chance[is_beside] ** SHARPNESS).sum()),
        "beyond": np.array(beyond),
        "scores": np.add.reduceat(np.where(unsearched & ~is_unscored, scores, 0), starts, dtype=np.float64),
        "unscored": np.add.reduceat(is_unscored, starts, dtype=np.int64),
    }


def _summed(snapshot: Snapshot, events: Arrays, outcomes: Outcomes) -> Estimate:
    timeline, found = snapshot.timeline, len(snapshot.rough_visits)
    unsearched, unscored = int(np.count_nonzero(snapshot.unsearched)), int(events["unscored"].sum())
    scored = max(1, int(np.count_nonzero(timeline.seen & ~snapshot.labels.excluded)) - unscored)
    at_events = WEIGHTS.chances * events["chances"] ** SHARPNESS
    chances = float((events["chances"] ** SHARPNESS).sum() + events["beyond"])
    signs = remaining.signs_of(chances, float(events["growing"]), outcomes, found, (unsearched - unscored) / scored)
    elsewhere = max(0.0, float(np.dot(signs, WEIGHTS) - at_events.sum()))
    starts = timeline.deployment_starts
    left = elsewhere * events["scores"] / max(1e-9, events["scores"].sum())
    left += np.bincount(starts.searchsorted(events["clips"], side="right") - 1, at_events, len(starts))
    left += events["unscored"] * (found + left.sum()) / scored  # unknown is not zero: they get the usual rate
    visits = float(left.sum())
    low, high = remaining.range_of(visits)
    total = Remaining(
        visits=min(visits, unsearched),
        low=min(low, unsearched),
        high=min(high, unsearched),
        risk=remaining.risk_of(visits, found),
        tries=len(remaining.tries_in(outcomes)),
        labels_to_next=remaining.labels_to_next(outcomes) if visits > 0.5 else None,
        by_deployment=dict(zip(timeline.deployments, left.tolist(), strict=True)),
        unscored_clips=unscored,
        dry_share=remaining.dry_share(outcomes),
    )
    return Estimate(total, signs)
