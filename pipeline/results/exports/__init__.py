"""Every export by name. To add one, write its function and give it a line here."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ....configs.io.errors import RarefindError
from ....configs.io.workbooks import WORKBOOK_SUFFIXES
from ...detectors.handing_on import export_detector, export_head
from ...state.privacy import privacy_of
from ...state.snapshot import Snapshot
from ..effort import write_effort, write_rates
from ..species import write_matrix, write_species_rates
from ..visits import export_visits
from .camtrap_dp import write_camtrap_dp
from .interchange import write_boris, write_coco
from .media import write_clips, write_visit_playlist
from .megadetector import write_megadetector
from .tables import write_log, write_scores


class Export(NamedTuple):
    write: Callable[[Snapshot, Path], object]
    suffix: str  # its usual one. An export that is a folder has none


EXPORTS = {
    "visits": Export(export_visits, ".csv"),
    "scores": Export(write_scores, ".csv"),
    "rates": Export(write_rates, ".csv"),
    "species-rates": Export(write_species_rates, ".csv"),
    "matrix": Export(write_matrix, ".csv"),
    "effort": Export(write_effort, ".csv"),
    "labels": Export(write_log, ".csv"),
    "camtrap-dp": Export(write_camtrap_dp, ""),
    "camtrap-dp-r": Export(partial(write_camtrap_dp, for_r=True), ""),
    "megadetector": Export(write_megadetector, ".json"),
    "boris": Export(write_boris, ".boris"),
    "coco": Export(write_coco, ""),
    "playlist": Export(write_visit_playlist, ".m3u8"),
    "clips": Export(write_clips, ""),
    "head": Export(export_head, ".npz"),
    "detector": Export(export_detector, ".safetensors"),
}


def export(snapshot: Snapshot, name: str, out: Path, flowers: Path | None = None) -> None:
    """Write one export through the privacy filter's gate. `flowers` is a table for `rates`."""
    if out.suffix.lower() in WORKBOOK_SUFFIXES and EXPORTS[name].suffix != ".csv":
        raise RarefindError(f"The {name} export is no table, so it cannot be {out.name}. Give it another name.")
    is_folder = not EXPORTS[name].suffix and out.suffix.lower() != ".json"  # COCO's file can be named too
    output = f"{name} of {snapshot.target}" if is_folder else f"{name} of {snapshot.target} as {out.name}"
    folder = out if is_folder else out.parent
    with privacy_of(snapshot).gate(output, folder, is_named_by_user=True, inputs=[flowers]).writing():
        if name == "rates":
            write_rates(snapshot, out, flowers)
        else:
            EXPORTS[name].write(snapshot, out)
