"""The loop, its state and the ways in. The names below are rarefind's whole public API."""

from typing import TYPE_CHECKING, Any

from ..configs.io.errors import RarefindError

if TYPE_CHECKING:
    from .api import Project
    from .selectors.covering import cover

__all__ = ["Project", "RarefindError", "cover"]


def __getattr__(name: str) -> Any:
    # Imported on first use, because every worker process imports this package and needs neither.
    if name == "Project":
        from .api import Project

        return Project
    if name == "cover":
        from .selectors.covering import cover

        return cover
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
