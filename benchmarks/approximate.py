"""What approximate neighbours, and the shortcuts of very large archives, cost DAA on clip embeddings."""

from letters import area

from rarefind.labels.entries import Answer
from rarefind.pipeline.detectors import default
from rarefind.pipeline.selectors import neighbours

from common import ARCHIVE, SCANNED, arguments, labels_and_truth


def main():
    args = arguments(__doc__, archive=ARCHIVE, scanned=SCANNED).parse_args()
    labels, truth = labels_and_truth(args.scanned, args.archive)

    def report(name, approximate):
        points = default.FeatureCache(labels.workspace, labels.timeline)[:]
        print(f"{name}: area {area(points, truth >= Answer.HARD, approximate=approximate):.2f}", flush=True)

    report("exact", False)
    report("faiss", True)
    default.FULL_EMBEDDING_CLIPS, neighbours.FULL_INDEX_LIMIT = 0, 1
    report("faiss, on 64 axes and a thinned index, as at 8 million clips", True)


if __name__ == "__main__":
    main()
