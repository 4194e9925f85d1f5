"""Results by species: plants by species, and each species' rates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...clips.deployments import Deployment
from ...configs.io.tables import tidy_name, write_table
from ...configs.io.wording import named
from ...labels.entries import Answer
from ...labels.fields import UNIDENTIFIED
from ...labels.visits import Visit
from ..runtime.progress import notice
from ..state.snapshot import Snapshot
from .effort import by_camera_day, rates_by_hour, warn_if_unsearched, write_hours


@dataclass(frozen=True)
class Matrix:
    """Counts of visits. A plant on which nothing is labelled is left out, since its zeros would be unknowns."""

    species: list[str]
    visits_by_plant: dict[str, list[int]]
    unsearched_plants: list[str]


def plant_of(deployment: Deployment) -> str:
    """From the column `plant` of deployments.csv. Without one, a deployment stands for its plant."""
    values = (value for name, value in deployment.own_columns.items() if tidy_name(name) in ("plant", "plant_species"))
    return next(values, "") or deployment.name


def species_seen(visits: Sequence[Visit]) -> list[str]:
    return sorted({visit.species or UNIDENTIFIED for visit in visits}, key=lambda name: (name == UNIDENTIFIED, name))


def plants_by_species(snapshot: Snapshot) -> Matrix:
    counts = Counter((plant_of(v.video.deployment), v.species or UNIDENTIFIED) for v in snapshot.visits)
    species, is_searched = species_seen(snapshot.visits), defaultdict[str, bool](bool)
    for deployment, clips in snapshot.timeline.deployments.values():
        is_searched[plant_of(deployment)] |= bool(
            (snapshot.labels.answers[clips.start : clips.stop] >= Answer.NO).any()
        )
    rows = {plant: [counts[plant, name] for name in species] for plant in sorted(is_searched) if is_searched[plant]}
    return Matrix(species, rows, sorted(is_searched.keys() - rows.keys()))


def write_matrix(snapshot: Snapshot, out: Path) -> None:
    matrix = plants_by_species(snapshot)
    if matrix.unsearched_plants:
        notice(f"Left out, because nothing is labelled there yet: {named(matrix.unsearched_plants)}.")
    write_table(out, ["plant", *matrix.species], ([plant, *counts] for plant, counts in matrix.visits_by_plant.items()))


def write_species_rates(snapshot: Snapshot, out: Path) -> None:
    """The rows of `rates`, once for each species, so that its zeros are there too."""
    species, rows = species_seen(snapshot.visits), []
    hours = rates_by_hour(snapshot)
    warn_if_unsearched(hours)
    for hour, is_counted in by_camera_day(hours):
        for name in species:
            visits = hour.visits_by_species[name] if is_counted else None
            rate = None if visits is None else visits * 3600 / hour.effort_s
            rows.append((hour, list[object]([name, hour.effort_s, visits, rate])))
    write_hours(out, snapshot.timeline, ["species", "seconds_of_effort", "visits", "visits_per_hour"], rows)
