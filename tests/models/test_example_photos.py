import pytest
from PIL import Image

from rarefind.configs.io.errors import RarefindError
from rarefind.models.photos import read_photo


def test_a_huge_example_is_refused_before_it_is_decoded_and_a_large_one_is_shrunk(tmp_path):
    Image.new("1", (12_000, 10_000)).save(tmp_path / "huge.png")
    with pytest.raises(RarefindError, match="over the limit of 65 megapixels"):
        read_photo(tmp_path / "huge.png")
    Image.new("RGB", (4000, 2000), "red").save(tmp_path / "large.jpg")
    assert read_photo(tmp_path / "large.jpg").shape == (128, 256, 3)
