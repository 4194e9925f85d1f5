"""One self-contained page that says what was found, how, and what may have been missed."""

import base64
import itertools
import tempfile
from collections import Counter
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...clips.previews import to_jpeg
from ...clips.timeline import Flags
from ...clips.video.pictures import Image
from ...configs.io.files import admit, write_text
from ...configs.io.values import format_duration
from ...configs.io.wording import counted, safe_name
from ...labels.agreement import agreement
from ...labels.audits import AuditResult
from ...labels.entries import Exclusion
from ...labels.label_set import LabelSet
from ...labels.reasons import Reason
from ...labels.visits import Edge, Visit
from ...models.regions import Box
from ..loop.detectors.frames import save_stills
from ..loop.second_pass import best_frames
from ..loop.snapshot import Snapshot
from ..pages import render
from ..selectors import make_selector
from . import figures
from .audit import audit_results, full_watch_check
from .effort import EFFORT_COLUMNS, Hour, rates_by_hour
from .problems import problem_line
from .status import footage_in_words, status

GALLERY_SIZE = 120
GALLERY_PIXELS, CARD_WIDTH = 1280 * 720, 400
RECENT_LABELS = 100  # or a tenth of all, if that is more


def finds_curve(labels: LabelSet, visits: list[Visit]) -> tuple[Flags, Flags]:
    """For each label in the order asked: whether it was a find, and whether it was a visit's first."""
    clips = np.array([clip for clip, _ in labels.asked_in_order], np.int64)
    places = {clip: place for place, clip in enumerate(clips.tolist())}
    new_visit = np.zeros(len(clips), bool)
    new_visit[[min(places[clip] for clip in visit.clips) for visit in visits]] = True
    return labels.positive[clips], new_visit


def write_report(snapshot: Snapshot, out: Path) -> None:
    """The figures are also saved, in a folder beside `out`."""
    admit(out)
    labels, visits, hours = snapshot.labels, snapshot.visits, rates_by_hour(snapshot)
    facts, (found, new_visit), audits = status(snapshot), finds_curve(labels, visits), audit_results(snapshot)

    def saved(figure: Any, name: str) -> str:
        figures.save_figure(figure, path := out.parent / f"{out.stem}-figures" / f"{name}.png")
        return _data_address(path.read_bytes(), "png")

    deployments = []
    for number, (name, group) in enumerate(itertools.groupby(hours, lambda hour: hour.deployment), 1):
        own = list(group)
        totals = {
            c: sum(getattr(hour, c) for hour in own) for c in [*EFFORT_COLUMNS, "effort_s", "visits", "labels_spent"]
        }
        has_clock = any(hour.start for hour in own)
        figure = has_clock and saved(figures.activity_figure(own), f"activity-{number}-{safe_name(name)}")
        unreviewed_s = sum(hour.effort_s for hour in own if not hour.reviewed)
        deployments.append(
            {
                "name": name,
                "figure": figure,
                "unreviewed": unreviewed_s,
                "is_triggered": name in labels.timeline.triggered,
                **totals,
            }
        )
    exclusions: Counter[str] = Counter()
    for entry in labels.of_kind(Exclusion):
        if video := labels.timeline.by_id.get(entry.video_id):
            exclusions[entry.cause] += round((entry.end_s - entry.start_s) * video.grid.speed)
    page = render(
        Path(__file__).parent,
        "report.html",
        title=snapshot.settings.study.title or snapshot.workspace.folder.name,
        today=date.today().isoformat(),
        batch=facts["log_batch"] if snapshot.as_of is None else snapshot.as_of,
        facts=facts,
        labels_spent=len(found),
        finds_figure=saved(figures.finds_figure(found, new_visit), "finds"),
        advice=_advice(new_visit[_first_recent(labels) :], visits, hours, bool(audits)),
        recall=[str(result) for result in [*audits, full_watch_check(snapshot)] if result],
        gallery=_gallery(snapshot, visits),
        deployments=deployments,
        exclusions=exclusions,
        problems=[problem_line(problem) for problem in facts["problems"]],
        methods=_methods(snapshot, facts, len(found)) + "".join(_audit_method(result) for result in audits[-1:]),
        duration=format_duration,
    )
    write_text(out, page)


def _data_address(data: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


def _first_recent(labels: LabelSet) -> int:
    """An audit's clips are mostly empty however much is left to find, so they do not push the search's out of view."""
    searched = [place for place, (_, entry) in enumerate(labels.asked_in_order) if entry.reason != Reason.AUDIT]
    return min(searched[-max(RECENT_LABELS, len(searched) // 10) :], default=0)


def _advice(recent: Flags, visits: list[Visit], hours: list[Hour], audited: bool) -> list[str]:
    waiting = sum(hour.high_scorers_unwatched for hour in hours)
    if not visits:
        advice = ["Go on: nothing has been found yet. A photo of the target (--example) can help the search to start."]
    elif recent.any():
        advice = [f"Go on: the last {counted(len(recent), 'label')} found {counted(int(recent.sum()), 'new visit')}."]
    elif waiting:
        advice = [f"Label one more list: no new visit lately, but {counted(waiting, 'high scorer')} are unwatched."]
    else:
        advice = [
            f"The search has run dry: the last {len(recent)} labels found no new visit, and no high scorer is left."
        ]
        advice += [] if audited else ["That does not show what was missed. Draw an audit with “rarefind audit”."]
    if unfinished := sum(Edge.UNCHECKED in (visit.start_edge, visit.end_edge) for visit in visits):
        advice.append(
            f"An edge is unchecked in {counted(unfinished, 'visit')}, which may be longer. Use “rarefind finish”."
        )
    return advice


def _close_up(image: Image, box: Box) -> Image:
    height, width = image.shape[:2]
    share = min(1.0, max(0.4, 2.2 * (box[2] - box[0]), 2.2 * (box[3] - box[1])))
    left, top = (min(max(0.0, (box[side] + box[side + 2] - share) / 2), 1 - share) for side in (0, 1))
    part = image[int(top * height) : int((top + share) * height), int(left * width) : int((left + share) * width)]
    return np.asarray(
        cv2.resize(part, (CARD_WIDTH, CARD_WIDTH * height // width), interpolation=cv2.INTER_AREA), np.uint8
    )


def _gallery(snapshot: Snapshot, visits: list[Visit]) -> list[dict[str, str]]:
    shown = [visits[n] for n in np.unique(np.linspace(0, len(visits) - 1, min(len(visits), GALLERY_SIZE)).astype(int))]
    frames = {}
    for visit in shown:
        for best in best_frames(snapshot, visit, 1):  # none, if every clip shows a person
            frames[visit.name] = best
    cards = []
    with tempfile.TemporaryDirectory() as scratch:
        saved = {
            frame.name
            for frame in save_stills(snapshot.workspace, list(frames.values()), Path(scratch), GALLERY_PIXELS)
        }
        for visit in shown:
            picture, frame = "", frames.get(visit.name)
            if frame and frame.name in saved:
                pixels = cv2.imdecode(np.fromfile(Path(scratch, frame.name), np.uint8), cv2.IMREAD_COLOR_RGB)
                picture = _data_address(to_jpeg(_close_up(np.asarray(pixels, np.uint8), frame.box)), "jpeg")
            when = visit.video.clock(visit.start_s)[:19].replace("T", " ")
            facts = visit.video.deployment.name, f"{visit.duration_s:.0f} s"
            cards.append({
                "picture": picture,
                "absent": "The footage is not at hand" if frame else "Left out: a person is in the picture",
                "when": when or f"{visit.video.file_at(visit.start_s)} at {format_duration(visit.start_s)}",
                "about": " · ".join([*facts, *visit.details.values()]),
            })  # fmt: skip
    return cards


def _methods(snapshot: Snapshot, facts: dict[str, Any], spent: int) -> str:
    labels, settings = snapshot.labels, snapshot.settings
    answered = {entry.list_id for entry in labels.entries}
    rounds = [r for r in snapshot.lists if r.selector and r.id in answered]
    selectors = dict.fromkeys(
        make_selector(r.selector, settings, r.design.get("parameters")).describe() for r in rounds
    )
    others = sorted({record.design["detector"] for record in rounds} - {"default"})
    opinions = labels.own_opinions
    people = {person for said in opinions.values() for person in said}
    kappas = [f"{pair.kappa:.2f} over {pair.clips} clips" for pair in agreement(opinions) if pair.kappa is not None]
    time_lapse = " (every frame of time-lapse)" if any(video.is_time_lapse for video in labels.timeline.videos) else ""
    kind, files = (
        ("footage", footage_in_words(facts)) if facts["photos"] else ("video", counted(facts["videos"], "file"))
    )
    each_photo = " (each photo is one)" if facts["photos"] else ""
    return (
        f"We searched {facts['seconds_read'] / 3600:,.2f} hours of {kind} ({files}, "
        f"{counted(facts['deployments'], 'deployment')}) with rarefind {version('rarefind')}. The footage was cut into "
        f"{facts['clips']:,} clips of {settings.clips.seconds:g} s{each_photo} and sampled at "
        f"{settings.scan.frames_per_second:g} frames a second{time_lapse}. Regions that changed against the background "
        f"were embedded with {Path(settings.scan.backbone).name} and scored by a logistic regression, retrained on the "
        f"clear positives and the negatives{'; also by ' + ' and '.join(others) if others else ''}. "
        + (f"Clips were chosen in {counted(len(rounds), 'round')} by {' and by '.join(selectors)}. " if rounds else "")
        + f"In all, {counted(spent, 'clip')} were labelled by {counted(len(people), 'labeller')}, and "
        f"{facts['positives']:,} showed the target ({facts['answers']['hard']:,} of them hard to see). "
        + (f"Cohen's kappa between pairs of labellers was {'; '.join(kappas)}. " if kappas else "")
        + f"Positive clips at most {settings.visits.gap_seconds:g} s apart were merged, giving "
        f"{counted(facts['visits'], 'visit')}."
    )


def _audit_method(result: AuditResult) -> str:
    if not result.recall or result.undecided == result.sampled:
        return ""
    where = f" in {', '.join(result.deployments)}" if result.deployments else ""
    estimate, low, high = result.recall
    return (
        f" From a random sample of {result.sampled:,} unlabelled clips{where}, stratified by score, we estimate the "
        f"recall of clips at {estimate:.0%} (95% interval {low:.0%} to {high:.0%}, by Fay and Feuer's gamma method)."
    )
