"""The Results screen: the report, the audit and the exports."""

from dataclasses import dataclass

from fastapi import APIRouter
from pydantic import BaseModel, Field

from ....configs.io.errors import require_choice
from ....configs.settings import StudySettings
from ...lists.zips import zip_export
from ...project import ProjectBase
from ...results.audits.audit import audit_results, full_watch_check
from ...results.audits.stretch_audit import MOST_MINUTES, plan_stretch_audit
from ...results.exports import EXPORTS
from ...study import setting_up
from ..background import JobState, Outcome
from ..requests import Name
from ..showing import Shown, shown
from .files import export_folder, served_name
from .given import Done, TheProject, done
from .team import OpenList, list_outcome, open_lists

router = APIRouter(prefix="/api/results")


@dataclass(frozen=True)
class ResultsScreen:
    labelled: int
    visits: int
    species: int
    open_audits: list[OpenList]
    study: StudySettings


@router.get("")
def results(project: TheProject) -> ResultsScreen:
    snapshot = project.snapshot()
    return ResultsScreen(
        len(snapshot.labels.opinions),
        len(snapshot.visits),
        len({visit.species for visit in snapshot.visits} - {""}),
        [each for each in open_lists(project) if each.kind.is_audit],
        snapshot.settings.study,
    )


@router.get("/recall")
def recall(project: TheProject) -> list[Shown]:
    snapshot = project.snapshot()
    return [shown(result.message) for result in [*audit_results(snapshot), full_watch_check(snapshot)] if result]


class Audit(BaseModel):
    minutes: int = Field(ge=1, le=MOST_MINUTES)


@router.post("/outlook")
def outlook(project: TheProject, request: Audit) -> Done:
    return done(plan_stretch_audit(project.snapshot(), request.minutes, (), None).outlook)


@router.post("/audit")
def audit(project: TheProject, request: Audit) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        return list_outcome(project, commands.audit(minutes=request.minutes), "There is nothing to audit.")

    return project.start_job("Drawing the audit", work)


@router.post("/report")
def report(project: TheProject) -> JobState:
    def work(commands: ProjectBase) -> Outcome:
        name = served_name(project, path := commands.report(export_folder(project) / "report.html"))
        return Outcome(f"The report and its figures are in {path.parent}.", download=name, page=name)

    return project.start_job("Writing the report", work)


class Export(BaseModel):
    format: Name


@router.post("/export")
def export(project: TheProject, request: Export) -> JobState:
    require_choice(request.format, EXPORTS, "export")

    def work(commands: ProjectBase) -> Outcome:
        suffix = EXPORTS[request.format].suffix
        out = export_folder(project) / f"{request.format}{suffix}"
        commands.export(request.format, out, full_paths=True)  # the browser will put the file in another folder
        if not suffix:
            zip_export(project.workspace(), out, out.with_suffix(".zip"))
            out = out.with_suffix(".zip")
        return Outcome(f"{out.name} is ready. A copy is in {out.parent}.", download=served_name(project, out))

    return project.start_job(f"Exporting {request.format}", work)


@router.post("/study")
def save_study(project: TheProject, facts: StudySettings) -> Done:
    setting_up.save_study_facts(project.workspace(), facts)
    return done("Saved.")
