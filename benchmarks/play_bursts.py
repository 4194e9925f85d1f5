"""Given one visit of a species, how many bursts must be answered to reach its others. Lists have 10 rows."""

import csv
import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from rarefind.pipeline import Project

from common import SCANNED, arguments, fill, rows_of

ROWS = 10


def answers_until_all_found(project, given, sought):
    """Each visit is the set of its photos that show the animal."""
    with (log := project.folder / "given.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("file", "label"), *((photo, "yes") for photo in sorted(given))])
    project.import_files(log)

    def shows(row, visit):
        return any(row["file"] <= photo <= (row["last_file"] or row["file"]) for photo in visit)

    left = list(sought)
    answers = 0
    while True:
        (path,) = project.next(count=ROWS, events=True, previews=False)
        for row in rows_of(path):
            answers += 1
            if not (left := [visit for visit in left if not shows(row, visit)]):
                return answers
        project.import_files(fill(path, lambda row: "yes" if any(shows(row, v) for v in [given, *sought]) else "no"))


def main():
    parser = arguments(__doc__, archive="a folder with videos/ and truth.csv, such as forest", scanned=SCANNED)
    parser.add_argument("--given", type=int, default=0, help="which of each species' visits is given, from 0")
    args = parser.parse_args()
    by_species = defaultdict(lambda: defaultdict(set))
    for row in rows_of(args.archive / "truth.csv"):
        by_species[row["species"]][int(row["visit"].removeprefix("v"))].add(row["file"])
    spent = {}
    for species, by_number in sorted(by_species.items()):
        visits = [by_number[number] for number in sorted(by_number)]
        with tempfile.TemporaryDirectory() as scratch:
            project = Project(shutil.copytree(args.scanned, Path(scratch, "project")), on_notice=len)
            spent[species] = answers_until_all_found(project, visits.pop(args.given), visits)
        print(species, spent[species], flush=True)
    print("In all:", sum(spent.values()))


if __name__ == "__main__":
    main()
