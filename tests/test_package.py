import re
import runpy
import shutil
import subprocess
import sys
import zipfile

import pytest

from rarefind import pipeline
from rarefind.pipeline.cli.app import app
from rarefind.pipeline.results.exports import EXPORTS

from helpers import ROOT, cli, rows_of

FOLDERS = ["clips", "configs", "labels", "models", "pipeline"]


@pytest.mark.slow
def test_the_wheel_holds_every_module_and_data_file(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    wanted = {f"rarefind/{path.relative_to(tmp_path).as_posix()}" for path in tmp_path.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, tmp_path)
    subprocess.run([sys.executable, "-m", "uv", "build", "--wheel"], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("rarefind/")} == wanted


def test_the_demo_finds_its_visits_and_says_that_it_is_synthetic(tmp_path, real_backbone):
    said = cli("demo", cwd=tmp_path).stdout
    assert "synthetic" in said and "found 7 of the 7" in said
    assert len(rows_of(tmp_path / "rarefind-demo" / "visits.csv")) == 7
    assert (tmp_path / "rarefind-demo" / "report-figures" / "finds.png").exists()
    assert "holds other files" in cli("demo", "--project", tmp_path, expect=1).stderr


@pytest.mark.parametrize("arguments", [["nxet"], ["next", "--count", "0"], ["export", "vists", "--out", "x"], ["scan"]])
def test_wrong_usage_exits_with_2(arguments):
    assert "Usage" in cli(*arguments, expect=2).stderr


@pytest.mark.parametrize("command", [[], ["run"]])
def test_help_shows_flags_without_a_type(command):
    shown = cli(*command, "--help").stdout
    assert "--help" in shown and "bool" not in shown.lower()


def test_the_docs_name_every_command_export_and_method():
    commands, python = ((ROOT / "docs" / name).read_text("utf-8") for name in ("commands.md", "python.md"))
    assert set(re.findall(r"^\| `rarefind ([a-z-]+)", commands, re.M)) == {c.name for c in app.registered_commands}
    assert not [name for name in EXPORTS if f"| `{name}`" not in (ROOT / "docs" / "results.md").read_text("utf-8")]
    assert not [name for name in dir(pipeline.Project) if name[0] != "_" and f"`{name}(" not in python]


def test_the_reference_is_up_to_date_and_says_what_each_flag_is_for():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == made, "run docs/make_reference.py"
    assert "| None |" not in made and made.count("`--project`") == len(app.registered_commands)
