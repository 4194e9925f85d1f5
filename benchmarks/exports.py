"""Validate a Camtrap DP export against the standard's own schemas, with frictionless and jsonschema."""

import json

import jsonschema
from frictionless import Package

from common import arguments


def main():
    args = arguments(__doc__, export="a folder from `rarefind export camtrap-dp`", schemas="Camtrap DP's").parse_args()
    package = json.loads((args.export / "datapackage.json").read_text("utf-8"))
    profile = json.loads((args.schemas / "camtrap-dp-profile.json").read_text("utf-8"))
    # The parts that are only links to other schemas need the internet. frictionless itself checks the data package's.
    offline = json.loads(json.dumps(profile), object_hook=lambda part: {k: v for k, v in part.items() if k != "$ref"})
    jsonschema.Draft4Validator(offline).validate(package)
    del package["profile"]
    for resource in package["resources"]:
        resource["schema"] = json.loads((args.schemas / f"{resource['name']}-table-schema.json").read_text("utf-8"))
    report = Package(package, basepath=str(args.export)).validate()
    print(
        "valid" if report.valid else report.flatten(["message"]),
        {task.name: task.stats["rows"] for task in report.tasks},
    )
    raise SystemExit(not report.valid)


if __name__ == "__main__":
    main()
