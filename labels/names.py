"""How species are written in cells and in a visit's details."""

import unicodedata
from collections.abc import Mapping

UNIDENTIFIED = "unidentified"  # in results, for visits with no species
SPECIES = "species"
NO_NAMES = {UNIDENTIFIED, "unknown", "unid", "unid.", "indet", "indet.", "unsure", "na", "n/a", "?", "??", "-"}


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().replace("_", " ").split())


def split_species(text: str) -> tuple[str, ...]:
    """Two animals at once are written with + between them."""
    return tuple(dict.fromkeys(name for part in text.split("+") if (name := " ".join(part.split()))))


def species_of(details: Mapping[str, str]) -> str:
    """However the user spells that field."""
    return next((value for name, value in details.items() if name.casefold() == SPECIES), "")
