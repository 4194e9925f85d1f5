"""What approximate neighbours, and the shortcuts of very large archives, cost DAA on clip embeddings."""

from letters import area

from rarefind.labels.entries import Answer
from rarefind.pipeline.selectors import neighbours
from rarefind.pipeline.state.snapshot import Snapshot
from rarefind.pipeline.store import feature_cache
from rarefind.pipeline.store.workspace import Workspace

from common import ARCHIVE, SCANNED, arguments, board_of


def main():
    args = arguments(__doc__, archive=ARCHIVE, scanned=SCANNED).parse_args()
    truth = board_of(args.scanned, args.archive).truth

    def report(name, approximate):
        points = Snapshot(Workspace(args.scanned)).features[:]
        print(f"{name}: area {area(points, truth >= Answer.HARD, approximate=approximate):.2f}", flush=True)

    report("exact", False)
    report("faiss", True)
    feature_cache.FULL_EMBEDDING_CLIPS, neighbours.FULL_INDEX_LIMIT = 0, 1
    report("faiss, on 64 axes and a thinned index, as at 8 million clips", True)


if __name__ == "__main__":
    main()
