"""The optional table that says which camera watched which place, and when."""

import fnmatch
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path

from ..configs.io.tables import Row, read_table
from ..configs.io.values import parse_flag, parse_moment, parse_number, parse_positive, parse_seconds, parse_zone

MAX_CORRECTION_S = 60 * 365 * 86_400  # a reset clock can be decades out
COLUMNS = {
    "deployment": ["id", "deployment_id", "deploymentid"],
    "path": ["path_pattern", "pattern", "folder"],
    "start": [],
    "end": [],
    "time_zone": ["timezone", "zone", "tz"],
    "clock_correction_s": ["clock_correction"],
    "frame_interval_s": ["frame_interval", "time_lapse_interval"],
    "frame_rate": ["fps"],
    "metadata_is_utc": [],
    "latitude": ["lat"],
    "longitude": ["lon", "long"],
}


@dataclass(frozen=True)
class Deployment:
    name: str
    path_pattern: str = ""
    start: datetime | None = None
    end: datetime | None = None
    zone: tzinfo | None = None
    clock_correction_s: float = 0
    frame_interval_s: float | None = None
    frame_rate: float | None = None
    metadata_is_utc: bool = False
    latitude: float | None = None
    longitude: float | None = None
    own_columns: dict[str, str] = field(default_factory=dict)

    @cached_property
    def _regex(self) -> re.Pattern[str]:
        pattern = self.path_pattern.replace("\\", "/").removeprefix("./").strip("/").replace("[", "[[]")
        return re.compile(f"{fnmatch.translate(pattern)}|{fnmatch.translate(pattern + '/*')}", re.IGNORECASE)

    def matches(self, path: str) -> bool:
        """Whether the pattern names this file, or a folder that holds it. Only * and ? are special."""
        return bool(self._regex.match(path))


def read_deployments(path: Path, default_zone: tzinfo | None) -> list[Deployment]:
    if not path.exists():
        return []
    aliases = {alias: column for column, others in COLUMNS.items() for alias in others}
    table = read_table(path, [{"deployment"}], aliases)
    own = {name: heading for name, heading in table.headings.items() if name not in COLUMNS}
    return [_deployment(row, own, default_zone) for row in table.rows]


def _deployment(row: Row, own: dict[str, str], default_zone: tzinfo | None) -> Deployment:
    end = row.parse("end", parse_moment)
    if end and ":" not in row["end"]:
        end += timedelta(days=1)  # a last day counts in full
    deployment = Deployment(
        row.require("deployment", str),
        row["path"] or row["deployment"],
        row.parse("start", parse_moment),
        end,
        row.parse("time_zone", parse_zone) or default_zone,
        row.parse("clock_correction_s", parse_seconds) or 0,
        row.parse("frame_interval_s", parse_positive),
        row.parse("frame_rate", parse_positive),
        bool(row.parse("metadata_is_utc", parse_flag)),
        row.parse("latitude", parse_number),
        row.parse("longitude", parse_number),
        {heading: row[name] for name, heading in own.items()},
    )
    if abs(deployment.latitude or 0) > 90 or abs(deployment.longitude or 0) > 180:
        raise row.error("the coordinates are off the globe. Give decimal degrees, such as -0.12 and -78.6.")
    if abs(deployment.clock_correction_s) > MAX_CORRECTION_S:
        raise row.error("clock_correction_s is over 60 years. Give the seconds to add to the camera's clock.")
    if not all(0.001 <= (value or 1) <= 86_400 for value in (deployment.frame_interval_s, deployment.frame_rate)):
        raise row.error("frame_interval_s and frame_rate must be from 0.001 to 86400. Correct the one that is not.")
    if deployment.start and end and end.replace(tzinfo=None) <= deployment.start.replace(tzinfo=None):
        raise row.error("end is not after start. Correct one of them.")
    if deployment.metadata_is_utc and not deployment.zone:
        raise row.error("metadata_is_utc needs a time_zone to turn the times into. Add one.")
    return deployment
