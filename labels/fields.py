"""A visit's fields and their types. A name is spelled one way, or one species would pass for three."""

import copy
import re
import unicodedata
from collections.abc import Iterable, Mapping

from ..configs.io.errors import suggest
from ..configs.io.tables import tidy_name
from ..configs.io.values import parse_count
from ..configs.settings import FieldType

UNIDENTIFIED = "unidentified"  # in results, for visits with no species
SPECIES, COUNT = "species", "count"


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def near_miss(typed: str, names: Iterable[str]) -> str | None:
    """The name that `typed` is probably a slip for, or short for. "sp. 1" is no slip for "sp. 2"."""
    from rapidfuzz.distance import OSA

    words = plain(typed).split()
    for name in sorted(names, key=lambda name: OSA.distance(plain(typed), plain(name))):
        others = plain(name).split()
        differing = [pair for pair in zip(words, others, strict=False) if pair[0] != pair[1]]
        if len(words) == len(others) and len(differing) == 1:
            short, long = sorted(differing[0], key=len)
            if len(words) > 1 and words[0] != others[0] and re.fullmatch(r"\w\.?", short) and short[0] == long[0]:
                return name  # a genus by its initial
            if len(long) < 4 or re.sub(r"\d", "", short) == re.sub(r"\d", "", long):
                continue
        longest = max(len(plain(typed)), len(plain(name)))
        if OSA.distance(plain(typed), plain(name)) <= (2 if longest >= 10 else 1 if longest >= 5 else 0):
            return name
    return None


class FieldReader:
    """Reads cells by their field's type. Its parsers raise ValueError with the end of a sentence."""

    def __init__(self, types: Mapping[str, FieldType], species: Iterable[str], as_typed: bool) -> None:
        self._types: dict[str, FieldType] = {COUNT: "count", **{tidy_name(name): types[name] for name in types}}
        self._spellings = {SPECIES: SPECIES, COUNT: COUNT} | {tidy_name(name): name for name in types}
        self._species = {plain(name): name for name in reversed(list(species))}
        self._as_typed = as_typed

    def lenient(self) -> "FieldReader":
        """For what has been recorded already, perhaps under other rules."""
        other = copy.copy(self)
        other._species, other._as_typed = dict(self._species), True
        return other

    def name_of(self, heading: str) -> str:
        return self._spellings.get(tidy_name(heading), heading)

    def is_text(self, field: str) -> bool:
        return self._types.get(tidy_name(field), "text") == "text" and tidy_name(field) != SPECIES

    def species(self, text: str) -> tuple[str, ...]:
        """A name that is like no other is a new species."""
        for name in split_species(text):
            if plain(name) not in self._species:
                if not self._as_typed and (meant := near_miss(name, self._species.values())):
                    raise ValueError(
                        f"looks like a slip for '{meant}'. Correct it, or if it is not, import with --as-typed."
                    )
                self._species[plain(name)] = name
        return tuple(dict.fromkeys(self._species[plain(name)] for name in split_species(text)))

    def value(self, field: str, text: str) -> str:
        try:
            return self._checked(field, text)
        except ValueError:
            if self._as_typed:
                return text
            raise

    def _checked(self, field: str, text: str) -> str:
        kind = self._types.get(tidy_name(field), "text")
        if isinstance(kind, list):
            fitting = [c for c in kind if plain(c) == plain(text)] or [
                c for c in kind if plain(c).startswith(plain(text))
            ]
            if len(fitting) != 1:
                raise ValueError(f"is not one of {', '.join(kind)}. {suggest(text, kind)}")
            return fitting[0]
        if tidy_name(field) == SPECIES:
            return " + ".join(self.species(text))
        if kind == "count" and text.upper() != "NA":
            if not (number := parse_count(text)).is_integer():
                raise ValueError("is not a whole number. Write a count, like 3.")
            return str(int(number))
        return text


def split_species(text: str) -> tuple[str, ...]:
    """Two animals at once are written with + between them."""
    return tuple(dict.fromkeys(name for part in text.split("+") if (name := " ".join(part.split()))))


def species_of(details: Mapping[str, str]) -> str:
    """However the user spells that field."""
    return next((value for name, value in details.items() if name.casefold() == SPECIES), "")
