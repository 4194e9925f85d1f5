"""The report's methods paragraph: what was really done, in words that can go into a paper."""

from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from ...clips.timeline.doubts import NO_FIELD_DATES, marks
from ...clips.timeline.reading import awaiting_clips
from ...configs.io.wording import counted, named
from ...labels.advice import Advice
from ...labels.agreement import agreement
from ...labels.audit_scope import NO_FAIR_SAMPLE
from ...labels.audits import AuditResult, FullWatchCheck, percentages
from ...labels.reasons import Reason
from ...labels.remaining import RANGE
from ...labels.stretch_audits import STRETCH_S, VisitAuditResult
from ..selectors import make_selector
from ..state.open_lists import lists_of
from ..state.snapshot import Snapshot
from ..store.lists import ListKind, ListRecord
from .effort import Hour
from .totals import Totals, excluded_by_cause, visit_edits


def methods(snapshot: Snapshot, totals: Totals, advice: Advice, watched: FullWatchCheck | None) -> str:
    sentences = [
        *_footage(snapshot, totals),
        *_doubts(totals),
        *_search(snapshot),
        *_labelling(snapshot, totals),
        *_visits(snapshot),
        _estimate(advice),
        *(_audit(result) for result in advice.progress.audits if result.is_answered),
    ]
    if watched:
        visits = counted(watched.visits, "visit")
        sentences.append(f"In footage watched in full, the search had found {watched.found_by_search:,} of {visits}.")
    return " ".join(filter(None, sentences))


def _hours(seconds: float) -> str:
    return f"{seconds / 3600:,.2f} hours"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _footage(snapshot: Snapshot, totals: Totals) -> list[str]:
    timeline, settings = snapshot.timeline, snapshot.settings
    photos = sum(video.is_photo for video in timeline.videos)
    files = len(timeline.videos) - photos
    counts = [(files, "file" if not photos else "video"), (photos, "photo"), (len(timeline.deployments), "deployment")]
    read_s = totals.sum("seconds_read")
    amount = _hours(read_s)
    if not totals.is_whole("seconds_read"):
        amount = f"over {amount}" if read_s else "an unknown length"
    sentences = [
        f"We searched {amount} of {'footage' if photos else 'video'} "
        f"({', '.join(counted(*pair) for pair in counts if pair[0])}) with rarefind {version('rarefind')}."
    ]
    has_unscanned = (awaiting_clips(timeline) & ~timeline.seen).any()
    left_out = {
        "seconds_excluded": f"that we excluded ({'; '.join(excluded_by_cause(snapshot.labels))})",
        "seconds_unread": "that had not been read" if has_unscanned else "that could not be read",
        "seconds_key_frames_only": "of which only key frames were read",
    }
    if parts := [f"{_hours(totals.sum(column))} {words}" for column, words in left_out.items() if totals.sum(column)]:
        sentences.append(f"That does not count {_listed(parts)}.")
    if snapshot.unopened_videos:
        sentences.append(
            f"We had not yet opened {counted(snapshot.unopened_videos, 'further video')}, of unknown length."
        )
    if picked_s := totals.sum("seconds_picked"):
        sentences.append(
            f"Of the footage searched, {_hours(picked_s)} were chosen for high scores or nearness to finds. They are "
            "no fair sample, and we give no rates for them."
        )
    if days := totals.sum("seconds_working") / 86400:
        sentences.append(f"For triggered cameras, effort is the {days:,.1f} camera-days for which they were working.")
    each_photo = " (each photo is one)" if photos else ""
    has_close_ups = settings.scan.close_up_model and snapshot.features.index.has_close_ups.any()
    closer_look = f", and the strongest also with {Path(settings.scan.close_up_model).name}" if has_close_ups else ""
    time_lapse = " (every frame of time-lapse)" if any(video.is_time_lapse for video in timeline.videos) else ""
    sentences.append(
        f"The footage was cut into {counted(timeline.clip_count, 'clip')} of {settings.clips.seconds:g} s{each_photo} "
        f"and sampled at {settings.scan.frames_per_second:g} frames a second{time_lapse}. Regions that changed against "
        f"the background were embedded with {Path(settings.scan.backbone).name}{closer_look}."
    )
    return sentences


def _doubts(totals: Totals) -> list[str]:
    """What was left out of the rates because a time is unknown."""

    def where(hours: Sequence[Hour]) -> str:
        return named(list(dict.fromkeys(hour.deployment for hour in hours)))

    def why(hours: Sequence[Hour]) -> str:
        return marks(doubt for hour in hours for doubt in hour.doubts if doubt is not NO_FIELD_DATES)

    sentences = []
    unplaced = [hour for hour in totals.hours if hour.start is None and hour.doubted_footage]
    if hours := [hour for hour in unplaced if not hour.has_length]:
        sentences.append(
            f"We do not know the real length of some footage in {where(hours)} ({why(hours)}), and give no effort, "
            "rates or durations for it."
        )
    if hours := [hour for hour in unplaced if hour.has_length]:
        sentences.append(
            f"The time of some footage in {where(hours)} is unknown or in doubt ({why(hours)}), so it is in no "
            "result by hour or by day."
        )
    if hours := [hour for hour in totals.hours if hour.start and hour.is_day_in_doubt]:
        sentences.append(
            f"We give no rates for {where(hours)}, since we do not know on which days the camera worked or was set off."
        )
    return sentences


def count_rounds(records: Sequence[ListRecord]) -> int:
    """Lists that were dealt out among people are one round. Format 1 did not say which: there, names tell."""
    rounds, people = set[int](), set[str]()
    for record in records:
        is_share = bool(record.person and people and record.person not in people)
        if "round" in record.round or not is_share:
            rounds.add(record.round.get("round", record.id))
            people = set()
        people |= {record.person} - {""}
    return len(rounds)


def _search(snapshot: Snapshot) -> list[str]:
    answered = {entry.list_id for entry in snapshot.labels.entries}
    records = [record for record in lists_of(snapshot) if record.selector and record.id in answered]
    if not records:
        return []
    selectors = {make_selector(r.selector, snapshot.settings, r.round.get("parameters")).describe(): r for r in records}
    rounds, live = (
        count_rounds([r for r in records if r.kind is not ListKind.LIVE]),
        sum(r.kind is ListKind.LIVE for r in records),
    )
    ways = [counted(rounds, "round")] if rounds else []
    ways += [f"{counted(live, 'session')} of live review"] if live else []
    sentences = [f"Clips were chosen in {_listed(ways)} by {'; and by '.join(selectors)}."]
    if any(make_selector(record.selector, snapshot.settings).ranks_by_score for record in selectors.values()):
        sentences.append(
            "The scores came from a logistic regression, retrained on the clear positives and the negatives."
        )
    if others := sorted({record.round["detector"] for record in records} - {"default"}):
        sentences.append(f"The choice also drew on scores from {_listed(others)}.")
    if starts := sorted({words for record in records for words in record.round.get("head_start") or ()}):
        sentences.append(f"The search had a head start, from {_listed(starts)}.")
    return sentences


def _labelling(snapshot: Snapshot, totals: Totals) -> list[str]:
    labels = snapshot.labels
    firsts = [next(iter(said.values())) for said in labels.opinions.values()]
    people = {person for said in [*labels.own_opinions.values(), *labels.opinions.values()] for person in said}
    labellers = "1 person" if len(people) == 1 else f"{len(people):,} people"
    sentences = [f"In all, {labellers} labelled {counted(totals.labels, 'clip')}."]
    parts = {
        "came from earlier logs of visits": sum(label.reason is Reason.VISIT_LOG for label in firsts),
        "had one answer for a whole event": sum(label.for_event for label in firsts),
    }
    if own := [f"{count:,} {words}" for words, count in parts.items() if count]:
        sentences.append(f"Of those, {_listed(own)}.")
    if watched := int(labels.watched.sum()):
        sentences.append(f"Footage that was watched in full makes up {counted(watched, 'clip')}.")
    if kappas := [f"{p.kappa:.2f} over {counted(p.clips, 'clip')}" for p in agreement(labels) if p.kappa is not None]:
        events = ", counting an event that both answered whole as one clip" if labels.answered_as_events else ""
        sentences.append(f"Cohen's kappa between pairs of labellers was {'; '.join(kappas)}{events}.")
    if labels.disputed:
        sentences.append(f"Labellers still disagreed on {counted(len(labels.disputed), 'clip')}.")
    sentences.append(
        f"Of the clips that count, {totals.positives:,} showed the target ({totals.hard:,} of them hard to see)."
    )
    return sentences


def _visits(snapshot: Snapshot) -> list[str]:
    edits, has_species = visit_edits(snapshot), any(visit.species for visit in snapshot.visits)
    sentences = [
        f"Positive clips at most {snapshot.settings.visits.gap_seconds:g} s apart were merged"
        f"{', unless their species differed' if has_species else ''}, giving {counted(edits.by_rule, 'visit')}."
    ]
    changes = {
        "struck out {}": edits.struck_out,
        "merged {} into others": edits.merged,
        "split off {}": edits.split_off,
    }
    if done := [words.format(f"{count:,}") for words, count in changes.items() if count]:
        sentences.append(
            f"On watching them again we {_listed(done)}, leaving {counted(len(snapshot.visits), 'visit')}."
        )
    if edits.trimmed:
        sentences.append(f"We set the start or the end of {counted(edits.trimmed, 'visit')} by eye.")
    return sentences


def _estimate(advice: Advice) -> str:
    remaining = advice.progress.remaining
    if advice.progress.is_all_labelled:
        return "Every clip that was read and not excluded was labelled."
    if remaining is None:
        return ""
    if advice.progress.is_partly_read:
        return "We did not estimate the visits not yet found, since some of the footage had not been read in full."
    return (
        f"rarefind's model, which cannot see visits that its detector is blind to, put the visits not yet found at "
        f"{remaining.visits:,.1f} ({RANGE:.0%} range {remaining.low:,} to {remaining.high:,}), and advised us to "
        f"{advice.verdict}."
    )


def _audit(result: AuditResult) -> str:
    where = f" in {', '.join(result.deployments)}" if result.deployments else ""
    if isinstance(result, VisitAuditResult):
        sample = (
            f"{result.sampled:,} stretches of up to {STRETCH_S} s{where}, stratified by score and watched speeded up"
        )
    else:
        sample = f"{counted(result.sampled, 'unlabelled clip')}{where}, stratified by score"
    if result.recall:
        finding = "the recall of {} at {} (95% interval {} to {}".format(result.unit, *percentages(result.recall))
    else:
        finding = "the {} missed at {:,.0f} (95% interval {:,.0f} to {:,.0f}".format(result.unit, *result.missed)
    words = f"From a random sample of {sample}, we estimate {finding}, by Fay and Feuer's gamma method)."
    if isinstance(result, VisitAuditResult) and result.known_visits_shown:
        shown = counted(result.known_visits_shown, "known visit")
        words += f" The auditor marked {result.known_visits_seen:,} of {shown} that were mixed in unannounced."
    if result.coverage.share < 1:
        words += (
            f" That holds only for the {result.coverage.percent} of today's footage that the sample was drawn from, "
            f"and not for the rest, in {named(result.coverage.deployments_outside)}."
        )
        if result.coverage.is_picked:
            words += f" {NO_FAIR_SAMPLE}"
    if result.coverage.unopened_videos:
        words += " It says nothing of the videos that we had not opened."
    return words
