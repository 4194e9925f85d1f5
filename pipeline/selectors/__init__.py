"""Selectors pick the next clips, each with a reason. To add one, write its file and give it a line here."""

import dataclasses
from collections.abc import Mapping

from ...configs.io.errors import require_choice
from ...configs.settings import Settings
from .auto import Auto
from .baselines import Rank, Uniform
from .covering_selectors import Active, Daa, Dana, Offline
from .ezmode import Ezmode
from .selector import Selector

SELECTORS: dict[str, type[Selector]] = {
    "auto": Auto,
    "ezmode": Ezmode,
    "rank": Rank,
    "daa": Daa,
    "dana": Dana,
    "active": Active,
    "offline": Offline,
    "uniform": Uniform,
}


def make_selector(name: str, settings: Settings, parameters: Mapping[str, object] | None = None) -> Selector:
    """With the parameters under [lists] and [covering], unless others are given."""
    require_choice(name, SELECTORS, "selector")
    values = {**settings.lists.model_dump(), **settings.covering.model_dump(), **(parameters or {})}
    wanted = {field.name for field in dataclasses.fields(SELECTORS[name]) if field.init}
    return SELECTORS[name](**{key: value for key, value in values.items() if key in wanted})
