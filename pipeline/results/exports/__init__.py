"""Every export by name. To add one, write its function and give it a line here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...detectors.heads import export_head
from ...state.snapshot import Snapshot
from ..effort import write_effort, write_rates
from ..species import write_matrix, write_species_rates
from ..visits import write_visits
from .camtrap_dp import write_camtrap_dp
from .interchange import write_boris, write_coco
from .media import write_clips, write_visit_playlist
from .megadetector import write_megadetector
from .tables import write_log, write_scores

EXPORTS: dict[str, Callable[[Snapshot, Path], object]] = {
    "visits": write_visits,
    "scores": write_scores,
    "rates": write_rates,
    "species-rates": write_species_rates,
    "matrix": write_matrix,
    "effort": write_effort,
    "labels": write_log,
    "camtrap-dp": write_camtrap_dp,
    "camtrap-dp-r": partial(write_camtrap_dp, for_r=True),
    "megadetector": write_megadetector,
    "boris": write_boris,
    "coco": write_coco,
    "playlist": write_visit_playlist,
    "clips": write_clips,
    "head": export_head,
}
