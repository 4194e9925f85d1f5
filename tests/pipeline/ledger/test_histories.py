import pytest
from histories import History, scan_cards


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(7), 135])  # in the last, a visit is edited apart from its split
def test_three_copies_come_to_agree_in_whatever_order_they_merge(tmp_path, made_once, seed):
    History(tmp_path, made_once("cards", scan_cards), seed).play()
