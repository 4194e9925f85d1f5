"""One self-contained page that says what was found, how, and what may have been missed."""

from datetime import date
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from ...clips.timeline.timeline import Flags
from ...configs.io.files import admit, write_text
from ...configs.io.messages import Message, joined_messages
from ...configs.io.values import format_duration
from ...configs.io.wording import counted, safe_name
from ...labels.advice import WRITE_UP
from ...labels.label_set import LabelSet
from ...labels.names import UNIDENTIFIED
from ...labels.remaining import RANGE
from ...labels.visits import Edge, Visit
from ..pages import render
from ..runtime.progress import progress
from ..state.privacy import privacy_of
from ..state.snapshot import Snapshot
from . import figures
from .advice import advice_facts, advice_for
from .audits.audit import full_watch_check
from .doubted import known_duration_s
from .effort import rates_by_hour, unsearched_in_words, warn_if_in_doubt
from .gallery import data_address, gallery
from .methods import methods
from .problems import problem_line, problems, warnings
from .species import plants_by_species, species_seen
from .totals import Totals, excluded_by_cause, totals_by_deployment
from .unfinished import caveats, picked_deployments


def finds_curve(labels: LabelSet, visits: list[Visit]) -> tuple[Flags, Flags]:
    """For each label in the order asked: whether it is a find in one of the visits, and whether a visit's first."""
    places = {clip: place for place, clip in enumerate(labels.asked["clip"].tolist())}
    found, new_visit = np.zeros((2, len(places)), bool)
    found[[places[clip] for visit in visits for clip in visit.clips]] = True
    new_visit[[min(places[clip] for clip in visit.clips) for visit in visits]] = True
    return found, new_visit


def _known_durations_s(visits: list[Visit], species: list[str]) -> dict[str, list[float]]:
    """By species, or under one heading if none is named."""
    durations_s: dict[str, list[float]] = {name: [] for name in species or ["all visits"]}
    for visit in visits:
        if (duration_s := known_duration_s(visit)) is not None:
            durations_s[(visit.species or UNIDENTIFIED) if species else "all visits"].append(duration_s)
    return {name: own for name, own in durations_s.items() if own}


def write_report(snapshot: Snapshot, out: Path | None) -> Path:
    """Write the page, by default into the project. Its figures also go in a folder beside it, as PNG and SVG."""
    page = out or snapshot.workspace.folder / "report.html"
    with privacy_of(snapshot).gate(f"report as {page.name}", page.parent, is_named_by_user=bool(out)).writing():
        admit(page)
        write_text(page, _page(snapshot, page))
    return page


def _page(snapshot: Snapshot, out: Path) -> str:
    without_paths = privacy_of(snapshot).without_paths
    workspace, labels, visits = snapshot.workspace, snapshot.labels, snapshot.visits
    totals = Totals.of("", rates_by_hour(snapshot), visits, labels)
    deployments = totals_by_deployment(totals, labels)
    matrix = plants_by_species(snapshot, totals.hours)
    warn_if_in_doubt(totals.hours, snapshot.timeline, "The report leaves out what depends on them, and says so.")
    advice, watched = advice_for(snapshot), full_watch_check(snapshot)
    is_picked = bool(picked_deployments(snapshot))
    species = species_seen(visits) if any(visit.species for visit in visits) else []

    def saved(figure: Figure, name: str) -> str:
        path = out.parent / f"{out.stem}-figures" / f"{name}.png"
        figures.save_figure(figure, path)
        figure.set_layout_engine("none")  # it is laid out by now, which is half the work
        return data_address(figures.save_svg(figure, path.with_suffix(".svg")), "svg+xml")

    # A species that came only at unknown times would be drawn as zeros.
    timed = {
        name for hour in totals.hours if hour.start and not hour.is_day_in_doubt for name in hour.visits_by_species
    }
    charted = [name for name in species if name in timed and not is_picked]
    activity, by_species = {}, {}
    with progress("Drawing", len(deployments) + len(charted)) as advance:
        for number, own in enumerate(deployments, 1):
            if any(hour.start for hour in own.hours):
                activity[own.name] = saved(
                    figures.activity_figure(own.hours), f"activity-{number}-{safe_name(own.name)}"
                )
            advance(1)
        # These pool the deployments, and those that the scan finished first are the promising ones.
        for number, name in enumerate(charted, 1):
            by_species[name] = saved(figures.species_figure(totals.hours, name), f"species-{number}-{safe_name(name)}")
            advance(1)
    durations_s = _known_durations_s(visits, species)
    every_duration_s = [seconds for own in durations_s.values() for seconds in own]
    remaining = advice_facts(advice)
    return render(
        Path(__file__).parent,
        "report.html",
        title=snapshot.settings.study.title or workspace.folder.name,
        target=snapshot.target,
        today=date.today().isoformat(),
        batch=workspace.log.latest_batch() if snapshot.as_of is None else snapshot.as_of,
        clips=snapshot.timeline.clip_count,
        totals=totals,
        advice=advice,
        left={row["deployment"]: row for row in remaining["deployments"] if row["visits"] is not None},
        is_picked=is_picked,
        caveats=joined_messages(caveats(snapshot)).in_plain_words,
        next_step=Message(*(part for part in advice.next_step.parts if part != WRITE_UP)).in_plain_words,
        range_share=RANGE,
        finds_figure=saved(figures.finds_figure(*finds_curve(labels, visits)), "finds"),
        recall=[result.message.in_plain_words for result in [*advice.progress.audits, watched] if result],
        gallery=gallery(snapshot, visits, out),
        matrix=matrix,
        matrix_figure=species and matrix.visits_by_plant and saved(figures.matrix_figure(matrix), "matrix"),
        by_species=by_species,
        untimed_species=[name for name in species if name not in timed],
        durations_figure=durations_s and saved(figures.durations_figure(durations_s), "durations"),
        median_s=float(np.median(every_duration_s)) if durations_s else None,
        without_duration=len(visits) - len(every_duration_s),
        open_ended=sum({visit.start_edge, visit.end_edge} != {Edge.CHECKED} for visit in visits),
        deployments=deployments,
        activity=activity,
        unsearched=unsearched_in_words(totals.hours),
        exclusions=excluded_by_cause(labels),
        problems=[without_paths(problem_line(problem).in_plain_words) for problem in problems(workspace)],
        warnings=[without_paths(Message(warning).in_plain_words) for warning in warnings(workspace)],
        methods=methods(snapshot, totals, advice, watched),
        duration=format_duration,
        counted=counted,
    )
