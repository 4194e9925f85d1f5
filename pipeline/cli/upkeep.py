"""Commands that correct what is known of the footage, and look after the log."""

from typing import Annotated

from typer import Argument, BadParameter, Option

from ...configs.io.errors import RarefindError
from ...configs.io.values import format_duration
from ..api import Project
from . import options as o


def clock(
    file: Annotated[str | None, Argument(help="The video to correct. Leave it out to see every start time.")] = None,
    reads: Annotated[
        str | None, Option(metavar="TIME", help='The true time of a frame: "2026-05-31 06:02:11".')
    ] = None,
    at: Annotated[str, Option(metavar="SECONDS", help="Where that frame is, as a player shows it.")] = "0",
    project: o.Folder = o.DEFAULT_PROJECT,
) -> None:
    """Show when each video starts and how that is known, or set it. No rescan is needed."""
    if bool(file) != bool(reads):
        raise BadParameter("give both a video and --reads, or neither")
    if file and reads:
        print(f"{file} now starts at {Project(project).set_clock(file, reads, at=at)}.")
    else:
        o.print_table(["deployment", "file", "start", "from"], map(dict.values, Project(project).clocks()))


def exclude(
    place: Annotated[
        str, Argument(help="A deployment, with clock times, or a video, with times as a player shows them.")
    ],
    reason: Annotated[str, Option(help='Such as "people at the plant".')],
    start: Annotated[str | None, Option(metavar="TIME")] = None,
    end: Annotated[str | None, Option(metavar="TIME")] = None,
    project: o.Folder = o.DEFAULT_PROJECT,
) -> None:
    """Leave a span out of the effort, the visits and the lists."""
    seconds = Project(project).exclude(place, reason, start=start, end=end)
    print(f"Excluded {format_duration(seconds)} of footage. To take this back: rarefind undo")


def mask(
    deployment: str,
    box: Annotated[
        list[str] | None, Option(metavar="L,T,R,B", help="In percent of the picture. Can be repeated.")
    ] = None,
    clear: Annotated[bool, Option("--clear", help="Remove the mask.")] = False,
    project: o.Folder = o.DEFAULT_PROJECT,
) -> None:
    """Ignore part of a deployment's view, such as a road. With no --box, only draw the view with a ruler."""
    try:
        boxes = [[float(side) for side in text.split(",")] for text in box or []]
    except ValueError as error:
        raise BadParameter("a box is four numbers, such as 0,90,100,100") from error
    picture = Project(project).mask(deployment, boxes if boxes or clear else None)
    print(f"See {picture}")
    if boxes or clear:
        print("The next scan reads this deployment again. Its labels stay.")


def log(project: o.Folder = o.DEFAULT_PROJECT) -> None:
    """Show every change to the labels, with the numbers that undo and --as-of take."""
    batches = Project(project).log()
    rows = (
        [b["id"], b["time"], b["entries"], b["description"] + (" (undone)" if b["undone"] else "")] for b in batches
    )
    o.print_table(["number", "time", "entries", "what"], rows)


def undo(
    number: Annotated[int | None, Argument(help="A number from `rarefind log`. By default, the latest.")] = None,
    project: o.Folder = o.DEFAULT_PROJECT,
) -> None:
    """Take back an import or another change. The log keeps both."""
    print(f"Took back the {Project(project).undo(number)}.")


def check(project: o.Folder = o.DEFAULT_PROJECT) -> None:
    """Verify the project, and say how to restore it if it is damaged."""
    if faults := Project(project).check():
        raise RarefindError("\n".join(faults))
    print(f"The project is sound. To go back to a backup, copy one from {project / 'backups'} over rarefind.sqlite.")
