"""Results by species: plants by species, and each species' rates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...clips.deployments import Deployment
from ...configs.io.tables import tidy_name, write_table
from ...configs.io.wording import named
from ...labels.entries import Answer
from ...labels.names import UNIDENTIFIED
from ...labels.visits import Visit
from ..runtime.progress import notice
from ..state.snapshot import Snapshot
from .doubted import NA, warn_of_doubts
from .effort import Hour, by_camera_day, rates_by_hour, warn_if_in_doubt, warn_if_unsearched, write_hours


@dataclass(frozen=True)
class Matrix:
    """Counts of visits. A plant's counts are known all together or not at all, whatever was found on it."""

    species: list[str]
    visits_by_plant: dict[str, list[int] | None]  # None where they are not known
    unsearched_plants: list[str]  # left out, since nothing is labelled there

    @property
    def unknown_plants(self) -> list[str]:
        return [plant for plant, counts in self.visits_by_plant.items() if counts is None]

    def cells(self, plant: str) -> Sequence[int | str]:
        counts = self.visits_by_plant[plant]
        return [NA] * len(self.species) if counts is None else counts


def plant_of(deployment: Deployment) -> str:
    """From the column `plant` of deployments.csv. Without one, a deployment stands for its plant."""
    values = (value for name, value in deployment.own_columns.items() if tidy_name(name) in ("plant", "plant_species"))
    return next(values, "") or deployment.name


def species_seen(visits: Sequence[Visit]) -> list[str]:
    return sorted({visit.species or UNIDENTIFIED for visit in visits}, key=lambda name: (name == UNIDENTIFIED, name))


def _is_count_in_doubt(hour: Hour) -> bool:
    """With no pace, nobody knows which finds are one visit. A clock in doubt matters only if it decides the plant."""
    return bool(hour.doubted_footage) and (hour.shares_footage or not hour.has_length)


def _is_count_open(hour: Hour) -> bool:
    if hour.shares_footage or hour.seconds_key_frames_only or _is_count_in_doubt(hour):
        return True
    return bool(hour.seconds_read) and not (hour.is_searched and hour.is_fair)


def plants_by_species(snapshot: Snapshot, hours: Sequence[Hour]) -> Matrix:
    """`hours` are those of `rates_by_hour`, so that a plant has counts only where its search gives rates."""
    deployments = snapshot.timeline.deployments
    plants = {name: plant_of(deployment) for name, (deployment, _) in deployments.items()}
    is_answered = snapshot.labels.answers >= Answer.NO
    begun = {plants[name] for name, (_, clips) in deployments.items() if is_answered[clips.start : clips.stop].any()}
    known = {plants[hour.deployment] for hour in hours if hour.seconds_read}
    known -= {plants[hour.deployment] for hour in hours if _is_count_open(hour)}
    known -= {plants[name] for name in snapshot.unfinished_deployments}
    counts = Counter((plants[v.video.deployment.name], v.species or UNIDENTIFIED) for v in snapshot.visits)
    species = species_seen(snapshot.visits)
    rows = {plant: [counts[plant, name] for name in species] if plant in known else None for plant in sorted(begun)}
    return Matrix(species, rows, sorted(set(plants.values()) - begun))


def write_matrix(snapshot: Snapshot, out: Path) -> None:
    hours = rates_by_hour(snapshot)
    matrix = plants_by_species(snapshot, hours)
    if matrix.unsearched_plants:
        notice(f"Left out, because nothing is labelled there yet: {named(matrix.unsearched_plants)}.")
    unknown = set(matrix.unknown_plants)
    lacking = [hour for hour in hours if plant_of(snapshot.timeline.deployments[hour.deployment][0]) in unknown]
    warn_if_unsearched(lacking, "counts")
    footage = (place for hour in hours if _is_count_in_doubt(hour) for place in hour.doubted_footage)
    warn_of_doubts("A plant whose counts depend on them is NA.", footage)
    write_table(out, ["plant", *matrix.species], ([plant, *matrix.cells(plant)] for plant in matrix.visits_by_plant))


def write_species_rates(snapshot: Snapshot, out: Path) -> None:
    """The rows of `rates`, once for each species, so that its zeros are there too."""
    species, rows = species_seen(snapshot.visits), []
    hours = rates_by_hour(snapshot)
    warn_if_unsearched(hours)
    warn_if_in_doubt(hours, snapshot.timeline)
    for hour, is_counted in by_camera_day(hours):
        for name in species:
            visits = hour.visits_by_species[name] if is_counted else None
            rate = None if visits is None else visits * 3600 / hour.effort_s
            rows.append((hour, list[object]([name, hour.effort_s if hour.has_effort else None, visits, rate])))
    write_hours(out, snapshot.timeline, ["species", "seconds_of_effort", "visits", "visits_per_hour"], rows)
