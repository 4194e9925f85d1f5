"""How many visits are found within 300 labels, when only a share of the footage has been read in full.

The labels come after the scan, so they do not guide it. Every row of every list counts as one label.
"""

import math
import tempfile
from pathlib import Path

import av
from play import CLIP_SECONDS, answer, read_truth
from recoding import recode

from rarefind.pipeline import Project
from rarefind.pipeline.store.workspace import Workspace

from common import ARCHIVE, arguments

LIST_CLIPS = 25


def with_key_frames(videos, apart_s):
    """A copy beside the videos, which is kept."""
    folder = videos.with_name(f"{videos.name}-keys-{apart_s}")
    for source in sorted(videos.rglob("*.mp4")):
        with av.open(str(source)) as video:
            group = round(apart_s * video.streams.video[0].average_rate)
        options = {"preset": "superfast", "crf": "25", "bf": "0", "g": str(group), "x264-params": "scenecut=0"}
        recode(source, folder / source.relative_to(videos), "libx264", options)
    return folder


def clips_read(project):
    timeline = Workspace(project.folder).timeline
    spans = ((video.file, span) for video in timeline.videos for span in timeline.read_spans(video))
    return {(file, n) for file, (a, b) in spans for n in range(round(a / CLIP_SECONDS), round(b / CLIP_SECONDS))}


def play(project, truth, budget):
    listed = []
    while len(listed) < budget:
        (path,) = project.next(count=LIST_CLIPS, previews=False)
        listed += answer(path, truth)
        project.import_files(path)
    return {clip: spent for spent, clip in enumerate(listed[:budget], 1)}


def main():
    parser = arguments(__doc__, archive=ARCHIVE)
    parser.add_argument("--share", type=float, default=0.2)
    parser.add_argument("--budget", type=int, default=300)
    parser.add_argument("--key-seconds", type=int, help="encode the videos again, with key frames this far apart")
    args = parser.parse_args()
    videos = args.archive / "videos"
    truth, visits = read_truth(args.archive / "truth.csv")
    with tempfile.TemporaryDirectory() as scratch:
        project = Project(Path(scratch, "project"))
        project.scan(with_key_frames(videos, args.key_seconds) if args.key_seconds else videos, share=args.share)
        read, spent_by = clips_read(project), play(project, truth, args.budget)
    found_at = sorted(min(spent_by[clip] for clip in seen) for visit in visits if (seen := visit & spent_by.keys()))
    most = math.ceil(0.9 * len(visits))
    print(
        f"Of {len(visits)} visits, {sum(bool(visit & read) for visit in visits)} were read in full, at least in part, "
        f"and {len(found_at)} were found within {args.budget} labels. "
        + (f"90% took {found_at[most - 1]}." if len(found_at) >= most else "90% was not reached.")
    )


if __name__ == "__main__":
    main()
