"""A visit's fields and their types."""

import copy
from collections.abc import Collection, Iterable, Mapping

from ..configs.io.errors import suggest
from ..configs.io.tables import tidy_name
from ..configs.io.values import parse_count
from ..configs.settings import FieldType
from .names import SPECIES, plain
from .species import Speller

COUNT = "count"


def count_field(types: Iterable[str]) -> str:
    """As the study spells it."""
    return next((name for name in types if tidy_name(name) == COUNT), COUNT)


class FieldReader:
    """Reads cells by their field's type. Its parsers raise ValueError with the end of a sentence."""

    def __init__(self, types: Mapping[str, FieldType], speller: Speller, as_typed: bool) -> None:
        self._types: dict[str, FieldType] = {COUNT: "count", **{tidy_name(name): types[name] for name in types}}
        self._spellings = {SPECIES: SPECIES, COUNT: COUNT} | {tidy_name(name): name for name in types}
        self.speller = speller
        self._as_typed = as_typed

    def lenient(self) -> "FieldReader":
        """For what has been recorded already, perhaps under other rules."""
        other = copy.copy(self)
        other.speller = self.speller.lenient()
        other._as_typed = True
        return other

    def name_of(self, heading: str) -> str:
        return self._spellings.get(tidy_name(heading), heading)

    def is_text(self, field: str) -> bool:
        return self._types.get(tidy_name(field), "text") == "text" and tidy_name(field) != SPECIES

    def value(self, field: str, text: str, said_before: Collection[str] = ()) -> str:
        try:
            return self._checked(field, text, said_before)
        except ValueError:
            if self._as_typed:
                return text
            raise

    def _checked(self, field: str, text: str, said_before: Collection[str]) -> str:
        kind = self._types.get(tidy_name(field), "text")
        if isinstance(kind, list):
            fitting = [c for c in kind if plain(c) == plain(text)] or [
                c for c in kind if plain(c).startswith(plain(text))
            ]
            if len(fitting) != 1:
                raise ValueError(f"is not one of {', '.join(kind)}. {suggest(text, kind)}")
            return fitting[0]
        if tidy_name(field) == SPECIES:
            return " + ".join(self.speller.names(text, said_before))
        if kind == "count" and text.upper() != "NA":
            if not (number := parse_count(text)).is_integer():
                raise ValueError("is not a whole number. Write a count, like 3.")
            return str(int(number))
        return text
