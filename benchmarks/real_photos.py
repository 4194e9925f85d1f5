"""Real photos and printed clocks, from the folder of real data: stills/, banners/ and wildlife/."""

import shutil
import tempfile
from pathlib import Path

from PIL import Image

from rarefind.pipeline import Project
from rarefind.pipeline.detectors.learned import scores_of
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store.workspace import Workspace

from common import arguments, fill, rows_of

# Read off the pictures by a model: frame numbers, and what their banners print.
PLOTWATCHER = {
    "plotwatcher_FL099.avi": {0: "2013-08-14T11:44:04", 20: "2013-08-14T11:44:24", 39: "2013-08-14T11:44:43"},
    "plotwatcher_Betts.avi": {0: "2016-02-18T05:53:27", 20: "2016-02-18T05:53:51", 39: "2016-02-18T05:55:14"},
}


def stills(folder, scratch):
    project = Project(scratch / folder.name)
    project.scan(folder)
    (path,) = project.next(count=10)
    project.import_files(fill(path, lambda row: "yes" if float(row["score"]) > 0.3 else "no"))
    right = 0
    for row in project.clocks():
        with Image.open(folder / row["file"]) as photo:
            right += row["start"] == photo.getexif().get_ifd(0x8769)[0x9003].replace(":", "-", 2).replace(" ", "T")
    print(
        f"{folder.name}: {right} of {len(project.clocks())} photos have their EXIF time; wrote {project.report().name}"
    )
    return project


def bee(project, folder):
    snapshot, hits = Snapshot(Workspace(project.folder)), []
    for row in rows_of(folder.with_suffix(".labels.tsv"), delimiter="\t"):
        if row["label (model-labelled)"] == "bee":
            photo = snapshot.timeline.find_video(row["file"])
            left, top, right, bottom = scores_of(snapshot).sighting(photo.first_clip).box
            hits.append(left <= int(row["x"]) / 1920 <= right and top <= int(row["y"]) / 1080 <= bottom)
    print(f"the bee lies in the marked region in {sum(hits)} of {len(hits)} photos")


def banners(folder, scratch):
    """Each as a camera of its own, with no EXIF to help."""
    truth = {row["file"]: row["time"] for row in rows_of(folder / "truth.tsv", delimiter="\t")}
    for name in truth:
        (scratch / "banners" / name[:-4]).mkdir(parents=True)
        with Image.open(folder / name) as photo:
            photo.save(scratch / "banners" / name[:-4] / name, quality="keep")
    project = Project(scratch / "banner-project")
    project.scan(scratch / "banners")
    for order in (None, "mdy"):
        asked = len(project.read_clocks(date_order=order)["ambiguous"])
        read = {Path(row["file"]).name: row["start"] for row in project.clocks() if row["start"]}
        right = sum(start.startswith(truth[name]) for name, start in read.items())
        print(f"{len(truth)} banners, order {order}: {right} right, {len(read) - right} wrong, {asked} asked about")


def plotwatcher(folder, scratch):
    for name, times in PLOTWATCHER.items():
        (scratch / name).mkdir()
        shutil.copy(folder / name, scratch / name)
        project = Project(scratch / f"project-{name}")
        project.scan(scratch / name)
        project.read_clocks()
        (video,) = Workspace(project.folder).timeline.videos
        right = sum(video.clock(frame) == clock for frame, clock in times.items())
        print(f"{name}: {right} of {len(times)} frames have their printed time, with {len(video.jumps)} jumps")


if __name__ == "__main__":
    data = arguments(__doc__, data="the folder of real data").parse_args().data
    with tempfile.TemporaryDirectory() as temporary:
        stills(data / "stills" / "bushnell_trail", Path(temporary))
        fresh = Project(Path(temporary) / "unlabelled")
        fresh.scan(data / "stills" / "pi_flowers")
        bee(fresh, data / "stills" / "pi_flowers")
        stills(data / "stills" / "pi_flowers", Path(temporary))
        banners(data / "banners", Path(temporary))
        plotwatcher(data / "wildlife", Path(temporary))
