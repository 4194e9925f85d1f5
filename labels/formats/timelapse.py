"""The table that Timelapse exports, as a visit log.

It has a row for every file, whether or not anybody saw an animal there, or looked. So unlike a log's, a row is a find
only if it says so. Apart from the few columns that place the file, the user's template names the columns.
"""

import itertools
import re
from dataclasses import replace
from pathlib import Path

from ...clips.catalogue import Video
from ...clips.deployments import folded
from ...clips.timeline.timeline import Timeline
from ...configs.io.errors import RarefindError
from ...configs.io.messages import Remedy, Step
from ...configs.io.tables import Row, Table, tidy_name
from ...configs.io.values import parse_count
from ..entries import ANSWER_WORDS, Answer, parse_answer
from ..fields import COUNT
from ..names import SPECIES, split_species
from .lists import PERSON_FLAG
from .visit_logs import TIME_COLUMNS, NoFootage, file_of

FOLDER = "relativepath"
LAYOUT = {"file", FOLDER}
ALIASES = {
    "relative_path": FOLDER, "root_folder": "rootfolder", "delete_flag": "deleteflag", "image_quality": "imagequality",
}  # fmt: skip
# These are about the file, and not about what it shows.
BOOKKEEPING = {
    FOLDER, "rootfolder", "folder", "source", "deleteflag", "imagequality", "dark", "utcoffset", "datetime", "date",
    "time", "duration", *itertools.chain(*TIME_COLUMNS),
}  # fmt: skip
NUMBERED_SPECIES = re.compile(r"species_?\d")
EMPTY_FLAGS = {"empty", "is_empty", "blank", "nothing", "no_animal", "no_animals", "false_trigger", "falsetrigger"}
# Choices in a list of species that mean no animal.
EMPTY_WORDS = {
    *EMPTY_FLAGS, "none", "nil", "no_species", "no_detection", "misfire", "ghost", "vegetation", "wind", "vehicle",
    "leer", "vide", "vacio", "vacío", "vacia", "vacía", "vazio", "vazia", "nada",
}  # fmt: skip
PERSON_WORDS = {"person", "people", "human", "humans", "homo_sapiens"}
ANIMAL_FLAGS = {"animal", "animals", "wildlife", "animal_present"}
UNSURE_WORDS = {"unknown", "unsure", "unidentifiable"}
UNFILLED_WORDS = {"", "na", "n_a", "0", "false", "unclassified", "unreviewed", "untagged"}


class TimelapseTable:
    """Turns each row into a row of a visit log. `usual` is the answer for an animal where no label is given."""

    def __init__(self, path: Path, table: Table, usual: Answer) -> None:
        self._usual = usual
        self._empty_flags = [name for name in table.headings if name in EMPTY_FLAGS]
        self._person_flags = _flags_among({*PERSON_WORDS, PERSON_FLAG}, table)
        self._animal_flags = _flags_among(ANIMAL_FLAGS, table)
        self._species_columns = [name for name in table.headings if name == SPECIES or NUMBERED_SPECIES.fullmatch(name)]
        if not self._species_columns and "animal" in table.headings and not self._animal_flags:
            self._species_columns = ["animal"]
        if not (
            self._species_columns or self._animal_flags or self._empty_flags or {"label", COUNT} & {*table.headings}
        ):
            own = [typed for name, typed in table.headings.items() if name not in {"file", *BOOKKEEPING}]
            raise RarefindError(
                f"{path} is a table from Timelapse, and it is not clear which column says what a photo shows. "
                f"Its own columns are: {', '.join(own)[:400] or 'none'}.",
                Remedy(Step.NAME_COLUMNS, "Name the one that holds the species", "species=Taxa"),
                Remedy(Step.NAME_COLUMNS, "Or name the flag or counter for your target", "label=Deer"),
            )
        self._used = {*BOOKKEEPING, *self._species_columns, *self._empty_flags, *self._person_flags}
        self._used.update(self._animal_flags)
        kept = {name: typed for name, typed in table.headings.items() if name not in self._used}
        self.headings = {"label": "label", SPECIES: SPECIES} | kept

    def log_row(self, row: Row, timeline: Timeline, even_unanswered: bool) -> Row | None:
        """The row as a log would have it. One that says nothing is None, and needs no footage."""
        names = [name for column in self._species_columns for name in split_species(row[column])]
        words = {tidy_name(name) for name in names}
        no_species = EMPTY_WORDS | PERSON_WORDS | UNSURE_WORDS | UNFILLED_WORDS
        species = [name for name in names if tidy_name(name) not in no_species]
        has_person = bool(words & PERSON_WORDS) or _any_set(row, self._person_flags)
        answer = self._answer(row, words, bool(species), has_person)
        if not (answer or even_unanswered):
            return None
        cells = {name: cell for name, cell in row.cells.items() if name not in self._used}
        cells["file"] = "/".join(filter(None, [row["rootfolder"] or row["folder"], row[FOLDER], row["file"]]))
        cells[SPECIES] = " + ".join(species)
        cells[PERSON_FLAG] = "yes" if has_person else ""
        if row[COUNT] == "0":  # where every counter starts
            cells[COUNT] = ""
        file = file_of(replace(row, cells=cells), timeline)
        _require_its_folder(row, file)
        if answer and not file.is_photo:
            # The row does not say when in the video the animal shows, so none of it may train the detector.
            answer = min(answer, Answer.HARD)
            cells["start_s"] = "0"
            cells["end_s"] = repr(file.grid.duration_s)
        cells["label"] = answer.word
        return replace(row, cells=cells)

    def _answer(self, row: Row, species_words: set[str], has_species: bool, has_person: bool) -> Answer:
        label = row.parse("label", _parse_label)
        is_empty = _any_set(row, self._empty_flags) or (bool(species_words & EMPTY_WORDS) and not has_species)
        if is_empty and (has_species or (label or Answer.NONE) >= Answer.HARD):
            raise row.error("it is marked as empty, and also as showing an animal. Correct one of the two.")
        if label:
            return label
        if has_species:
            return self._usual
        if is_empty:
            return Answer.NO
        if species_words & UNSURE_WORDS:
            return Answer.UNSURE
        if _any_set(row, self._animal_flags):
            return self._usual
        if has_person:
            return Answer.NO
        # Beside a column that names the animal, a count alone may only be the template's default.
        is_only_counted = not (self._species_columns or self._animal_flags)
        count = row.parse(COUNT, parse_count) if is_only_counted else None
        return self._usual if count else Answer.NONE


def _flags_among(names: set[str], table: Table) -> list[str]:
    """The columns with these names that hold only true and false. `Person` may instead say who filled the row in."""
    columns = [name for name in table.headings if name in names]
    return [
        column
        for column in columns
        if all(row[column].casefold() in ANSWER_WORDS or row[column].isdecimal() for row in table.rows if row[column])
    ]


def _any_set(row: Row, flags: list[str]) -> bool:
    return any(row.parse(flag, _parse_label) == Answer.YES for flag in flags)


def _parse_label(text: str) -> Answer:
    """An answer, a flag or a counter."""
    if text.isdecimal():
        return Answer.YES if int(text) else Answer.NO
    return parse_answer(text)


def _require_its_folder(row: Row, file: Video) -> None:
    """Cameras use the same names. If only one was scanned, the rows of the others must not land on its photos."""
    named = re.split(r"[\\/]+", folded(f"{row[FOLDER]}/{row['file']}").strip("\\/"))
    found = folded(f"{Path(file.source.path).name}/{file.file}").split("/")
    if any(one != other for one, other in zip(reversed(named), reversed(found), strict=False) if one != "."):
        raise NoFootage(str(row.error(f"'{row['file']}' in '{row[FOLDER]}' has not been scanned.")))
