"""The Camtrap DP 1.0.2 export. What the standard requires and the project does not know is asked for."""

import json
import math
import mimetypes
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ....clips.catalogue import Video
from ....clips.deployments import Deployment
from ....clips.moments import to_moment
from ....clips.spans import Span
from ....clips.timeline.cautions import doubt_warnings, field_date_warnings
from ....clips.timeline.doubts import (
    TimeDoubt,
    lacks_field_dates,
    marks,
    other_possible_deployments,
    pace_doubt,
    time_doubts,
)
from ....configs.io.errors import RarefindError
from ....configs.io.files import admit, write_text
from ....configs.io.messages import Message, Remedy, Step, joined_messages
from ....configs.io.tables import write_table
from ....configs.io.wording import named
from ....labels.fields import COUNT
from ....labels.visits import Visit
from ...runtime.progress import notice
from ...state.privacy import PrivacyFilter, privacy_of
from ...state.snapshot import Snapshot
from ...store.database import now
from ..doubted import visit_doubts, warn_of_doubts
from ..unfinished import picked_deployments

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp"
VERSION, VERSION_FOR_R = "1.0.2", "1.0"  # camtraptor 0.28 refuses the newer
COLUMNS = {
    "deployments": """deploymentID locationID locationName latitude longitude coordinateUncertainty deploymentStart
        deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth cameraTilt cameraHeading
        detectionDistance timestampIssues baitUse featureType habitat deploymentGroups deploymentTags
        deploymentComments""",
    "media": """mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype exifData
        favorite mediaComments""",
    "observations": """observationID deploymentID mediaID eventID eventStart eventEnd observationLevel observationType
        cameraSetupType scientificName count lifeStage sex behavior individualID individualPositionRadius
        individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight classificationMethod classifiedBy
        classificationTimestamp classificationProbability observationTags observationComments""",
}
MEDIA_TYPES = {".mts": "video/mp2t", ".m2ts": "video/mp2t", ".tlv": "video/x-msvideo", ".tls": "video/x-msvideo"}
METRES_A_DEGREE = 111_700  # at most
READ_AS_MISSING = {"NA", "NaN", "nan"}
PICKED = (
    "Only the most promising footage has been read in full. It is no fair sample, and the time from start to end is "
    "not the effort: do not compute rates from this deployment."
)
UNFINISHED = "Not all the footage has been read, so the time from start to end is not the effort."
UNDATED = (
    "The set-up or the retrieval is unknown, and a trigger stands in for it. The time from start to end is less than "
    "the effort: do not compute rates from this deployment."
)
MAY_LACK = "Footage of another deployment, whose time is in doubt, may belong to this one."
Cells = dict[str, Any]


def write_camtrap_dp(snapshot: Snapshot, out: Path, for_r: bool = False) -> None:
    base = f"{STANDARD}/{VERSION_FOR_R if for_r else VERSION}"
    # Said first, since a clock in doubt can leave footage in a deployment that has none of the facts below.
    doubted = [(video, 0.0) for video in snapshot.timeline.videos if video.doubts]
    undated = field_date_warnings(snapshot.timeline)
    warn_of_doubts("Their deployments get timestampIssues, and their rows a comment.", doubted, undated)
    _require_facts(snapshot)
    admit(*(out / f"{name}.csv" for name in COLUMNS), out / "datapackage.json")
    study, videos = snapshot.settings.study, snapshot.timeline.videos
    tables = {
        "deployments": list(_deployments(snapshot, doubted)),
        "media": _media(snapshot),
        "observations": list(_observations(snapshot)),
    }
    if for_r:
        tables["media"] += _visit_media(snapshot, tables["media"])
    if study.media_public == "yes":  # a later flag must take back a table that calls its footage public
        privacy_of(snapshot).will_show(out / "media.csv", _public_footage(snapshot))
    for name, rows in tables.items():
        columns = COLUMNS[name].split()
        write_table(out / f"{name}.csv", columns, ([row.get(column, "") for column in columns] for row in rows))
    names = {_scientific_name(snapshot, visit) for visit in snapshot.visits} or {
        study.scientific_names[snapshot.target]
    }
    places = sorted({(row["longitude"], row["latitude"]) for row in tables["deployments"]})
    package: dict[str, Any] = {
        "profile": f"{base}/camtrap-dp-profile.json",
        "created": now(),
        "contributors": [{"title": name, "role": "contributor"} for name in study.contributors],
        "project": {
            "title": study.title,
            "description": "Video searched with rarefind; people labelled the clips that it chose. The standard has no "
            "capture method for continuous recording, so timeLapse stands in for it.",
            "samplingDesign": study.sampling_design,
            "captureMethod": sorted({_capture_method(snapshot, video) or "timeLapse" for video in videos}),
            "individualAnimals": False,
            "observationLevel": ["media", "event"],
        },
        "spatial": {"type": "MultiPoint", "coordinates": places},
        "temporal": {
            "start": min(_clock(video, 0)[:10] for video in _surest(videos)),
            "end": max(_clock(video, video.grid.duration_s)[:10] for video in _surest(videos)),
        },
        "taxonomic": [{"scientificName": name} for name in sorted(names)],
        "resources": [
            {"name": name, "path": f"{name}.csv", "profile": "tabular-data-resource", "format": "csv",
             "encoding": "utf-8", "schema": f"{base}/{name}-table-schema.json"}
            for name in COLUMNS
        ],
    }  # fmt: skip
    if (decimals := privacy_of(snapshot).coordinate_decimals) is not None:
        package["coordinatePrecision"] = 10**-decimals
        remedy = Remedy(Step.DESCRIBE_STUDY, "To change that, set coordinates")
        notice(Message(f"Coordinates are rounded to about {study.coordinates}.", remedy))
    write_text(out / "datapackage.json", json.dumps(package, indent=1))


def _require_facts(snapshot: Snapshot) -> None:
    study, timeline, wanted = snapshot.settings.study, snapshot.timeline, []
    keys = [key for key in ("title", "contributors", "sampling_design", "media_public") if not getattr(study, key)]
    all_are_named = snapshot.visits and all(visit.species for visit in snapshot.visits)
    if not study.scientific_names.get(snapshot.target) and not all_are_named:
        keys.append(f"scientific_names.{snapshot.target}")
    if keys:
        wanted.append(Remedy(Step.DESCRIBE_STUDY, f"Give {', '.join(keys)}"))
    deployments = [deployment for deployment, _ in timeline.deployments.values()]
    if names := [each.name for each in deployments if None in (each.latitude, each.longitude)]:
        wanted.append(Remedy(Step.DESCRIBE_CAMERA, f"Give the place of {named(names)}", "latitude and longitude"))
    if names := [each.name for each in deployments if not each.zone]:
        wanted.append(Remedy(Step.DESCRIBE_CAMERA, f"Give the time zone of {named(names)}", "time_zone"))
    if names := [each.name for each in deployments if each.name in READ_AS_MISSING]:
        wanted.append(Remedy(Step.EDIT_CAMERA_TABLE, f"Give {named(names)} another name"))
    if files := [video.file for video in timeline.videos if video.start_epoch_s is None]:
        wanted.append(Remedy(Step.SET_CLOCK, f"Give {named(files)} a start time"))
    if not timeline.videos:
        wanted.append(Remedy(Step.SCAN, "Read some footage"))
    lines: list[str] = list(map(Message, wanted))
    # The standard has no way to leave a visit's times unknown.
    lines += doubt_warnings((video, 0) for video in timeline.videos if pace_doubt(video))
    if lines:
        raise RarefindError(joined_messages(["Camtrap DP needs facts that only you know.", *lines], "\n"))


def _surest(videos: Sequence[Video]) -> Sequence[Video]:
    """The videos whose clocks are not in doubt, or all if there are none."""
    return [video for video in videos if not video.doubts] or videos


def _comment(doubts: Iterable[TimeDoubt]) -> str:
    words = marks(doubts)
    return f"Time in doubt: {words}." if words else ""


def _clock(video: Video, seconds: float, is_end: bool = False) -> str:
    """Whole seconds: starts round down and ends up."""
    epoch_s = round(video.epoch_s(seconds, is_end) or 0, 3)
    return to_moment(math.ceil(epoch_s) if is_end else math.floor(epoch_s), video.deployment.zone).isoformat()


def _tags(values: dict[str, str]) -> str:
    return "|".join(f"{key}:{value}".replace("|", "/") for key, value in values.items() if value)


def _place(privacy: PrivacyFilter, deployment: Deployment) -> Cells:
    """A rounded place says how far off it may be: half the diagonal of its square, which is largest at the equator."""
    place: Cells = {
        "latitude": privacy.degrees(deployment.latitude or 0),
        "longitude": privacy.degrees(deployment.longitude or 0),
    }
    if (decimals := privacy.coordinate_decimals) is not None:
        place["coordinateUncertainty"] = math.ceil(METRES_A_DEGREE * 10**-decimals / math.sqrt(2))
    return place


def _deployments(snapshot: Snapshot, doubted: Sequence[tuple[Video, float]]) -> Iterator[Cells]:
    picked = set(picked_deployments(snapshot))
    privacy = privacy_of(snapshot)
    may_lack = {row.name for row in other_possible_deployments(doubted, snapshot.workspace.deployments_table())}
    for name, videos in snapshot.timeline.by_deployment.items():
        deployment = videos[0].deployment
        times_s = [epoch_s or 0 for video in _surest(videos) for epoch_s in (video.start_epoch_s, video.end_epoch_s)]
        if name in snapshot.timeline.triggered:  # it was in the field for longer than it filmed
            times_s += filter(math.isfinite, deployment.epochs_s)
        is_undated = name in snapshot.timeline.triggered and lacks_field_dates(deployment)
        time_issues = [
            _comment(doubt for video in videos for doubt in time_doubts(video)),
            MAY_LACK if name in may_lack else "",
            UNDATED if is_undated else "",
        ]
        comments = time_issues.copy()
        if name in picked:
            comments.append(PICKED)
        elif name in snapshot.unfinished_deployments:
            comments.append(UNFINISHED)
        yield {
            "deploymentID": name,
            **_place(privacy, deployment),
            "deploymentStart": to_moment(math.floor(round(min(times_s), 3)), deployment.zone).isoformat(),
            "deploymentEnd": to_moment(math.ceil(round(max(times_s), 3)), deployment.zone).isoformat(),
            "timestampIssues": "true" if any(time_issues) else "",
            "deploymentTags": _tags(privacy.own_columns(deployment)),
            "deploymentComments": " ".join(filter(None, comments)),
        }


def _media_id(video: Video) -> str:
    return f"m{video.row.former_place or video.row.fingerprint}"


def _capture_method(snapshot: Snapshot, video: Video) -> str:
    if video.deployment.name in snapshot.timeline.triggered:
        return "activityDetection"
    return "timeLapse" if video.is_time_lapse else ""


def _public_footage(snapshot: Snapshot) -> list[tuple[str, Span]]:
    privacy = privacy_of(snapshot)
    shown = (video for video in snapshot.timeline.videos if not privacy.withholds(video, video.whole_span))
    return [(video.row.fingerprint, video.whole_span) for video in shown]


def _media(snapshot: Snapshot) -> list[Cells]:
    rows = []
    privacy = privacy_of(snapshot)
    for video in snapshot.timeline.videos:
        is_public = snapshot.settings.study.media_public == "yes" and not privacy.withholds(video, video.whole_span)
        suffix = video.path.suffix.lower()
        path = snapshot.timeline.shared_path(video)
        guessed = MEDIA_TYPES.get(suffix) or mimetypes.guess_type(f"video{suffix}")[0] or ""
        is_allowed = path[0] not in ".~=+-@" and ".." not in path
        rows.append({
            "mediaID": _media_id(video),
            "deploymentID": video.deployment.name,
            "captureMethod": _capture_method(snapshot, video),
            "timestamp": _clock(video, 0),
            "filePath": path if is_allowed else "".join(f"%{ord(c):02X}" if c in ".~-" else c for c in quote(path)),
            "filePublic": "true" if is_public else "false",
            "fileName": video.path.name,
            "fileMediatype": guessed if guessed.startswith(("video/", "image/")) else f"video/{suffix[1:]}",
            "mediaComments": _comment(time_doubts(video)),
        })  # fmt: skip
    return rows


def _visit_media(snapshot: Snapshot, media: Sequence[Cells]) -> list[Cells]:
    """R's readers link media to an event only by a timestamp inside it, so a video is listed again for each visit."""
    by_id, rows = {row["mediaID"]: row for row in media}, []
    for visit in (visit for visit in snapshot.visits if not visit.video.is_photo):
        own = {"mediaID": f"m{visit.name}", "timestamp": _clock(visit.video, visit.start_s)}
        row = by_id[_media_id(visit.video)]
        comment = f"From {visit.start_s:g} s of the file. {row['mediaComments']}".strip()
        rows.append(row | own | {"mediaComments": comment})
    return rows


def _scientific_name(snapshot: Snapshot, visit: Visit) -> str:
    """Its species, which `scientific_names` may translate, or else the target's."""
    names = snapshot.settings.study.scientific_names
    return names.get(visit.species, visit.species) if visit.species else names[snapshot.target]


def _observations(snapshot: Snapshot) -> Iterator[Cells]:
    """A row for each visit, and one for its part in each file."""
    for visit in snapshot.visits:
        details = {key.casefold(): value for key, value in visit.details.items()}
        event = {
            "deploymentID": visit.video.deployment.name,
            "eventID": visit.name,
            "observationType": "animal",
            "scientificName": _scientific_name(snapshot, visit),
            "count": max(1, int(details[COUNT])) if details.get(COUNT, "").isdecimal() else 1,
            "sex": {"f": "female", "female": "female", "m": "male", "male": "male"}.get(
                details.get("sex", "").lower(), ""
            ),
            "behavior": details.get("behaviour") or details.get("behavior", ""),
            "classificationMethod": "human",
            "observationTags": _tags(visit.details),
            "observationComments": _comment(visit_doubts(visit)),
        }
        times = {
            "eventStart": _clock(visit.video, visit.start_s),
            "eventEnd": _clock(visit.last_video, visit.end_s, True),
        }
        yield event | times | {"observationID": visit.name, "observationLevel": "event"}
        parts = snapshot.timeline.across_run(visit.video.run, visit.start_run_s, visit.end_run_s)
        for part, (video, own_span) in enumerate(parts, 1):
            span = video.whole_span if video.is_photo else own_span
            times = {"eventStart": _clock(video, span[0]), "eventEnd": _clock(video, span[1], True)}
            yield (
                event
                | times
                | {
                    "observationID": f"{visit.name}_{part}",
                    "observationLevel": "media",
                    "mediaID": _media_id(video),
                }
            )
