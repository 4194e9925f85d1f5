"""Bringing earlier outputs into line with today's flags and exclusions."""

from ...clips.spans import joined, without
from ...configs.io.errors import RarefindError
from ...configs.io.files import explain
from ...configs.io.wording import named
from ..runtime.progress import notice
from ..state.privacy import PrivacyFilter
from ..state.snapshot import Snapshot
from ..store.database import ProjectBusy
from ..store.output_record import FootageSpans, OutputRecord
from ..store.outputs import remove_output, say_taken_back
from ..store.workspace import Workspace


def take_back(workspace: Workspace) -> None:
    """Cut lists' videos again, delete what else in the project shows withheld footage, and name what lies outside it.

    It is quick while nothing has changed.
    """
    record = OutputRecord(workspace.folder)
    before = record.last_withheld()
    if not before and not workspace.log.flags_and_exclusions():
        return
    withheld = PrivacyFilter(workspace, workspace.timeline).withheld
    if not (changed := _difference(before, withheld)):
        return
    from .recutting import cut_again  # which loads the decoder

    with workspace.database.writing(wait_s=0):
        cut_again(Snapshot(workspace), changed)
        showing = [(file, workspace.folder / file.path) for file in record.files_showing(withheld)]
        say_taken_back([path for file, path in showing if remove_output(record, file, path, workspace.folder)])
        record.save_withheld(withheld)
    if left := [str(path) for _, path in showing if path.exists()]:
        notice(
            f"{named(left)}: written earlier, and showing a flagged person or excluded footage. "
            "Export again to the same place, which takes that out, and replace any copy that you have sent."
        )


def try_taking_back(workspace: Workspace) -> None:
    """`take_back`, beside a command's own work, which must not fail for it. The next command tries again."""
    try:
        take_back(workspace)
    except ProjectBusy:
        return
    except (RarefindError, OSError) as error:
        cause = explain(error) if isinstance(error, OSError) else error
        notice(f"Earlier outputs may still show a flagged person or excluded footage. {cause}")


def _difference(one: FootageSpans, other: FootageSpans) -> FootageSpans:
    """The footage that is in one of the two, and not in both."""
    difference = {}
    for fingerprint in one.keys() | other.keys():
        ours = one.get(fingerprint, [])
        theirs = other.get(fingerprint, [])
        if ours != theirs and (spans := joined([*without(ours, theirs), *without(theirs, ours)])):
            difference[fingerprint] = spans
    return difference
