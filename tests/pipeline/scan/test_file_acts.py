import pytest
from file_acts import Season


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 57, 727])
def test_whatever_is_done_to_files_answers_stay_with_their_pictures_and_nothing_counts_twice(tmp_path, seed):
    Season(tmp_path.resolve(), seed).play()
