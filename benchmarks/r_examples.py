"""Run every R example in the manual with Rscript, on a project's own exports, and again with one deployment's rows."""

import csv
import re
import subprocess
import tempfile
from pathlib import Path

from rarefind.pipeline import Project

from common import arguments

DOCS = Path(__file__).parent.parent / "docs"


def keep_first_deployment(path):
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *(row for row in rows if row[0] == rows[0][0])])


def main():
    args = arguments(__doc__, project="a project with visits, such as the demo's").parse_args()
    examples = [
        (page.name, code)
        for page in DOCS.glob("*.md")
        for code in re.findall(r"```r\n(.*?)```", page.read_text("utf-8"), re.S)
    ]
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        for page, code in examples:
            names = re.findall(r'read\.csv\("([\w-]+)\.csv"', code)
            for name in names:
                Project(args.project).export(name, Path(scratch, f"{name}.csv"))
            for case in ("all deployments", "one deployment"):
                done = subprocess.run(["Rscript", "-"], input=code, cwd=scratch, capture_output=True, text=True)
                failures += bool(done.returncode)
                print(f"{page}, {case}: {'failed' if done.returncode else 'ran'}\n{done.stdout}{done.stderr}")
                for name in names:
                    keep_first_deployment(Path(scratch, f"{name}.csv"))
            for name in names:
                Path(scratch, f"{name}.csv").unlink()
    raise SystemExit(bool(failures) or not examples)


if __name__ == "__main__":
    main()
