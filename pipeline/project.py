"""`Project`: what the commands do, for people in notebooks."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..configs.io.errors import RarefindError, require_choice
from ..configs.io.files import explain
from ..configs.settings import DetectorSettings, save_settings
from ..labels.entries import Answer
from ..labels.settling import agreement, gather_opinions
from ..models.detectors.full import TRAINABLE
from . import corrections, rounds
from .checking import check
from .detectors import starts
from .labelling import importing, second_pass
from .labelling.handouts import Handout, hand_out, safe_name
from .labelling.importing import ImportOptions, ImportSummary
from .labelling.state import Labels
from .results import audit, status
from .results.effort import write_rates
from .results.exports import EXPORTS
from .results.visits import finishing_picks, write_visits
from .runtime.progress import notice
from .scan.inventory import list_folder
from .scan.scanning import ScanOptions, scan
from .search import Search
from .selectors.covering import check_assumptions
from .simulation import Game, Simulation, simulate_project
from .store.workspace import Workspace

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Round:
    imported: ImportSummary
    lists: list[Path]  # what to label now; empty when nothing is left
    visits: Path


class Project:
    """One project folder, looking for one target. `scan` or `run` creates it, with `preset` if one is given.

    Each method does what the command of the same name does, and raises `RarefindError` for what a user can put right.
    """

    def __init__(self, folder: StrPath = "rarefind-project", *, target: str | None = None, preset: str | None = None):
        self.folder, self._target, self._preset = Path(folder), target, preset

    @contextmanager
    def _open(self, *, writing: bool = False, create: bool = False) -> Iterator[Workspace]:
        try:
            with ExitStack() as stack:
                workspace = Workspace(self.folder, create=create, preset=self._preset if create else None)
                stack.callback(workspace.database.close)
                if writing:
                    stack.enter_context(workspace.database.writing())
                yield workspace
        except OSError as error:
            raise RarefindError(explain(error, None if error.filename else self.folder)) from error

    @contextmanager
    def _search(self, *, writing: bool = False, as_of: int | str | None = None) -> Iterator[Search]:
        with self._open(writing=writing) as workspace:
            yield Search(Labels(workspace, self._target, workspace.batch_at(as_of)))

    def scan(
        self,
        videos: StrPath,
        *,
        frame_interval: float | None = None,
        quick: bool = False,
        retry: bool = False,
        backbone: StrPath | None = None,
        cluster: str | None = None,
    ) -> dict[str, Any]:
        """Read what is new or changed, and return the `status`."""
        listing = list_folder(Path(videos))
        if self.folder.resolve() == listing.root:
            raise RarefindError("The project cannot be the folder of videos itself. Give --project another folder.")
        with self._open(writing=True, create=True) as workspace:
            if backbone:
                name = Path(backbone).resolve().as_posix() if Path(backbone).exists() else str(backbone)
                save_settings(workspace.settings_path, {"scan": {"backbone": name}})
                workspace.refresh()
            scan(workspace, listing, ScanOptions(frame_interval, quick, retry, cluster))
            return status.status(Labels(workspace, self._target))

    def run(
        self, videos: StrPath, *, previews: bool = True, count: int | None = None, selector: str | None = None
    ) -> Round:
        """Scan, import what is in lists/, retrain, and write the visits table and the next list."""
        self.scan(videos)
        return self.round(previews=previews, count=count, selector=selector)

    def round(
        self,
        *,
        previews: bool = True,
        count: int | None = None,
        selector: str | None = None,
        cluster: str | None = None,
    ) -> Round:
        """All that `run` does after the scan."""
        with self._open(writing=True) as workspace:
            files = importing.returned_lists(workspace)
            imported = importing.import_files(workspace, files, ImportOptions(automatic=True))
            if imported.batch:
                notice(str(imported))
            search = Search(Labels(workspace, self._target))
            if (options := workspace.settings.detector).name != "default":
                from .detectors import detecting, training

                trains = options.name in TRAINABLE and not options.config
                if trains and (search.answers == Answer.YES).any():
                    notice(str(training.train(search, options, None, None)))
                if not trains or training.trained_model(workspace, search.labels.target, options.name):
                    detecting.detect(search, options, None, cluster)
                    search = Search(search.labels)
            suffix = "" if search.labels.target == "default" else f"-{safe_name(search.labels.target)}"
            write_visits(search, visits := workspace.folder / f"visits{suffix}.csv")
            lists = rounds.untouched_lists(search) or rounds.next_list(
                search, count, selector, None, Handout(None, previews)
            )
            return Round(imported, lists, visits)

    def next(
        self,
        *,
        count: int | None = None,
        selector: str | None = None,
        seed: int | None = None,
        out: StrPath | None = None,
        previews: bool = True,
        people: Sequence[str] = (),
        overlap: float = 0,
    ) -> list[Path]:
        """Write the next list, or one for each of `people`. Returns the CSV files: none if nothing is left."""
        with self._search(writing=True) as search:
            return rounds.next_list(search, count, selector, seed, Handout(_path(out), previews, people, overlap))

    def import_files(
        self, *files: StrPath, person: str | None = None, as_yes: bool = False, watched: bool = False
    ) -> ImportSummary:
        with self._open() as workspace:
            options = ImportOptions(self._target, person, as_yes, watched)
            return importing.import_files(workspace, [Path(file) for file in files], options)

    def status(self, *, assumptions: bool = False) -> dict[str, Any]:
        with self._open() as workspace:
            facts = status.status(labels := Labels(workspace, self._target))
            if assumptions:
                search = Search(labels)
                checks = check_assumptions(search.points, search.radii, labels.positive, labels.answers >= Answer.NO)
                facts["assumptions"] = checks and asdict(checks) | {"text": str(checks)}
            return facts

    def export(
        self, format: str, out: StrPath, *, as_of: int | str | None = None, flowers: StrPath | None = None
    ) -> None:
        """`as_of` is a batch of the log, or a date and time."""
        require_choice(format, EXPORTS, "export")
        with self._search(as_of=as_of) as search:
            search.workspace.refuse_own_file(Path(out))
            if format == "rates":
                write_rates(search, Path(out), _path(flowers))
            else:
                EXPORTS[format](search, Path(out))

    def report(self, out: StrPath | None = None, *, as_of: int | str | None = None) -> Path:
        from .results.report import write_report

        with self._search(as_of=as_of) as search:
            search.workspace.refuse_own_file(path := Path(out or self.folder / "report.html"))
            write_report(search, path)
            return path

    def review(
        self, *, selector: str | None = None, person: str | None = None, port: int = 0, browser: bool = True
    ) -> None:
        from .review.server import serve

        with self._open() as workspace:
            serve(workspace, self._target, selector, person, port, browser)

    def release(self, number: int) -> None:
        """Give up on a list, so that its unanswered clips can be picked again."""
        with self._open(writing=True) as workspace:
            workspace.lists.release(rounds.find_list(workspace, number).id)

    def split(self, number: int, people: Sequence[str], *, overlap: float = 0, previews: bool = True) -> list[Path]:
        with self._open(writing=True) as workspace:
            record = rounds.find_list(workspace, number)
            return rounds.split_list(Search(Labels(workspace, record.target)), record, people, overlap, previews)

    def agreement(self) -> list[dict[str, Any]]:
        """For each pair of people, over the clips that both labelled, whatever was settled afterwards."""
        with self._open() as workspace:
            labels = Labels(workspace, self._target)
            return [
                asdict(pair) for pair in agreement(gather_opinions(labels.entries, labels.clips_of, verdicts=False))
            ]

    def settle(self, *, out: StrPath | None = None, previews: bool = True) -> list[Path]:
        with self._search(writing=True) as search:
            return rounds.verdict_list(search, Handout(_path(out), previews))

    def finish(self, *, out: StrPath | None = None, previews: bool = True) -> list[Path]:
        with self._search(writing=True) as search:
            return hand_out(search, finishing_picks(search), "finish", Handout(_path(out), previews))

    def second_pass(self, *, videos: bool = True, everything: bool = False) -> Path | None:
        with self._open(writing=True) as workspace:
            return second_pass.write_sheet(Labels(workspace, self._target), videos, everything)

    def audit(
        self,
        count: int = 500,
        *,
        deployments: Sequence[str] = (),
        seed: int | None = None,
        out: StrPath | None = None,
        previews: bool = True,
        dry_run: bool = False,
    ) -> list[Path]:
        """Says first what a sample of this size can show. With `dry_run` that is all."""
        with self._search(writing=not dry_run) as search:
            plan = audit.plan_audit(search, count, deployments, seed)
            print(plan.outlook, flush=True)
            return (
                []
                if dry_run
                else hand_out(search, plan.picks, "audit", Handout(_path(out), previews), design=plan.design)
            )

    def recall(self) -> dict[str, Any]:
        """What the audits, and footage watched in full, say was missed. Each entry has its `text` in words."""
        with self._open() as workspace:
            labels = Labels(workspace, self._target)
            watched = audit.full_watch_check(labels)
            audits = [asdict(result) | {"text": str(result)} for result in audit.audit_results(labels)]
            return {"audits": audits, "watched_in_full": watched and asdict(watched) | {"text": str(watched)}}

    def log(self) -> list[dict[str, Any]]:
        with self._open() as workspace:
            undone = workspace.log.undone()
            return [batch._asdict() | {"undone": batch.id in undone} for batch in workspace.log.batches()]

    def undo(self, batch: int | None = None) -> str:
        with self._open() as workspace:
            return importing.undo(workspace, batch)

    def clocks(self) -> list[dict[str, str]]:
        with self._open() as workspace:
            timeline = workspace.timeline
            return [
                {
                    "deployment": v.deployment.name,
                    "file": timeline.shared_path(v),
                    "start": v.clock(0),
                    "from": v.clock_origin,
                }
                for v in timeline.videos
            ]

    def set_clock(self, file: str, reads: str, *, at: str | float = 0) -> str:
        with self._open(writing=True) as workspace:
            return corrections.set_clock(workspace, file, str(at), reads)

    def exclude(self, place: str, reason: str, *, start: str | None = None, end: str | None = None) -> float:
        with self._open(writing=True) as workspace:
            return corrections.exclude(workspace, place, start, end, reason)

    def mask(self, deployment: str, boxes: Sequence[Sequence[float]] | None = None) -> Path:
        with self._open(writing=True) as workspace:
            return corrections.set_mask(workspace, deployment, boxes)

    def head_start(self, *, examples: Sequence[StrPath] = (), earlier: StrPath | None = None) -> None:
        """Start from photos of the target, or from what an earlier project learned."""
        with self._open(writing=True) as workspace:
            if examples:
                starts.add_examples(workspace, workspace.target(self._target), [Path(photo) for photo in examples])
            if earlier:
                starts.start_from(workspace, workspace.target(self._target), Path(earlier))

    def train(self, detector: str, *, device: str | None = None, boxes: StrPath | None = None, **settings: Any) -> str:
        """`settings` overrule those under [detector] in rarefind.toml. Returns the result in words."""
        from .detectors.training import train

        with self._search(writing=True) as search:
            return str(train(search, _detector(search, detector, settings), device, _path(boxes)))

    def detect(self, detector: str, *, device: str | None = None, cluster: str | None = None, **settings: Any) -> int:
        """`settings` overrule those under [detector] in rarefind.toml. Returns how many clips have its score."""
        from .detectors.detecting import detect

        with self._search(writing=True) as search:
            return detect(search, _detector(search, detector, settings), device, cluster)

    def simulate(
        self,
        truth: StrPath,
        selectors: Sequence[str],
        *,
        seeds: int = 3,
        count: int = 25,
        budget: int = 3000,
        initial: int = 0,
    ) -> Simulation:
        with self._open() as workspace:
            game = Game(selectors, seeds, count, budget, initial)
            return simulate_project(Labels(workspace, self._target), Path(truth), game)

    def check(self) -> list[str]:
        """The faults found, each with what to do."""
        with self._open(writing=True) as workspace:
            return check(workspace)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)


def _detector(search: Search, name: str, changes: dict[str, Any]) -> DetectorSettings:
    values = search.settings.detector.model_dump()
    if name != values["name"]:  # one detector's files and classes mean nothing to another
        values |= {"name": name, "weights": "", "config": "", "classes": []}
    values |= {key: value for key, value in changes.items() if value is not None}
    for key in ("weights", "config"):
        if changes.get(key):
            values[key] = str(Path(changes[key]).resolve() if Path(changes[key]).exists() else changes[key])
    try:
        return DetectorSettings.model_validate(values)
    except ValidationError as error:
        raise RarefindError(
            f"Correct the detector's {error.errors()[0]['loc'][0]}: {error.errors()[0]['msg']}."
        ) from error
