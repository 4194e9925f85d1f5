import shutil

import pytest

from rarefind.pipeline import Project


@pytest.fixture
def copy_of(tmp_path):
    """Copies a project's folder as it is now."""
    return lambda project, name="laptop": Project(shutil.copytree(project.folder, tmp_path / name / "project"))
