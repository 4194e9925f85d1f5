"""Where the other copy's settings and tables differ from ours. A merge names these, and keeps ours."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from ....clips.deployments import ALIASES
from ....configs.io.errors import RarefindError
from ....configs.io.tables import read_table
from ....configs.io.wording import named
from ....labels.names import plain
from ...store.workspace import Workspace
from .other_copy import TYPED_TABLES
from .renumbering import Renumbering

MOST_CELLS_NAMED = 40


def new_species(ours: Workspace, theirs: Workspace) -> dict[str, list[str]]:
    """By target, those that only they have listed."""
    listed = {plain(name) for names in ours.settings.species.values() for name in names}
    lists = {
        target: [name for name in names if plain(name) not in listed]
        for target, names in theirs.settings.species.items()
    }
    return {target: names for target, names in lists.items() if names}


def differences(ours: Workspace, theirs: Workspace, media: Renumbering) -> list[str]:
    return [
        *_in_settings(ours, theirs),
        *_in_species(ours, theirs),
        *_in_tables(ours, theirs),
        *_in_footage(ours, theirs, media),
    ]


def _in_settings(ours: Workspace, theirs: Workspace) -> Iterator[str]:
    own, others = (
        dict(_flattened(each.settings.model_dump(mode="json", exclude={"species"}))) for each in (ours, theirs)
    )
    for name in dict.fromkeys([*own, *others]):
        if own.get(name) != others.get(name):
            yield f"The setting {name} is {_in_words(others.get(name))} there, and {_in_words(own.get(name))} here."
    for target in theirs.targets():
        if (words := theirs.searches.words(target)) and words != (own_words := ours.searches.words(target)):
            yield f"The words for '{target}' are {_in_words(words)} there, and {_in_words(own_words)} here."


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        yield from _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else [(prefix + name, value)]


def _in_words(value: object) -> str:
    return "not set" if value in (None, "", []) else repr(value)[:120]


def _in_species(ours: Workspace, theirs: Workspace) -> Iterator[str]:
    own = {plain(name): target for target, names in ours.settings.species.items() for name in names}
    for target, names in theirs.settings.species.items():
        listed_here = set(map(plain, ours.settings.species.get(target, ())))
        for name in names:
            if plain(name) in own and plain(name) not in listed_here:
                yield f"{name} is listed for '{target}' there, and for '{own[plain(name)]}' here."


def _in_tables(ours: Workspace, theirs: Workspace) -> Iterator[str]:
    for name in TYPED_TABLES:
        own, other = (path.read_bytes() if (path := each.folder / name).is_file() else b"" for each in (ours, theirs))
        if own == other:
            continue
        if not (own and other):
            yield f"Only {'this copy' if own else 'the other copy'} has {name}."
        elif name != "deployments.csv":
            yield f"{name} differs."
        else:
            yield from (f"In {name}, {line}" for line in islice(_in_cameras(ours, theirs), MOST_CELLS_NAMED))


def _in_cameras(ours: Workspace, theirs: Workspace) -> Iterator[str]:
    try:
        own, others = (_cells_of(each) for each in (ours, theirs))
    except RarefindError:
        yield "one of the two cannot be read."
        return
    for camera, column in dict.fromkeys([*own, *others]):
        there, here = (cells.get((camera, column)) for cells in (others, own))
        if there != here:
            yield f"{column} of '{camera}' is {_in_words(there)} there, and {_in_words(here)} here."


def _cells_of(workspace: Workspace) -> dict[tuple[str, str], str]:
    """By camera and column. A camera's several rows count as one."""
    cells = defaultdict(list)
    for row in read_table(workspace.folder / "deployments.csv", [{"deployment"}], ALIASES).rows:
        for column, cell in row.cells.items():
            if cell and column != "deployment":
                cells[row["deployment"], column].append(cell)
    return {key: ", ".join(own) for key, own in cells.items()}


def _in_footage(ours: Workspace, theirs: Workspace, media: Renumbering) -> Iterator[str]:
    own = {row.id: row for row in ours.footage.videos()}
    pairs = [(own[media.ours[row.id]], row) for row in theirs.footage.videos() if row.id not in media.new]
    if files := [mine.path for mine, other in pairs if mine.frame_interval_s != other.frame_interval_s]:
        yield f"The time-lapse interval of {named(files)} differs."
    if files := [mine.path for mine, other in pairs if mine.duration_s < other.duration_s]:
        yield f"There is more of {named(files)} there. Copy it here whole, and scan again."
    if files := [mine.path for mine, other in pairs if mine.created != other.created]:
        yield f"The time in the tags of {named(files)} differs."
