import pytest

from sequences import play_sequence, scanned_project


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return scanned_project(tmp_path_factory.mktemp("small"))


@pytest.mark.parametrize("seed", range(16))
def test_the_project_and_a_simple_model_agree_on_who_said_what(small, tmp_path, seed):
    play_sequence(*small, tmp_path, seed, length=24)
