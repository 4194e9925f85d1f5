from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.labels.agreement import share_out
from rarefind.labels.fields import FieldReader
from rarefind.labels.merging import Find, merge_visits
from rarefind.labels.species import Speller, near_miss


@given(st.integers(0, 200), st.integers(2, 6), st.sampled_from([0, 0.1, 0.25, 1]))
def test_sharing_out_gives_every_row_to_one_person_and_the_overlap_to_two(count, people, overlap):
    hands = share_out(count, people, overlap)
    dealt = Counter(row for hand in hands for row in set(hand))
    assert set(dealt) == set(range(count))
    assert sum(dealt.values()) - count == int(count * overlap + 1e-9)
    assert max(map(len, hands)) - min(map(len, hands)) <= (1 if people == 2 else 2)


@given(st.sets(st.integers(0, 60)), st.sampled_from([0, 2, 10]))
def test_visits_hold_every_find_once_and_lie_more_than_the_gap_apart(clips, gap_s):
    visits = merge_visits([Find(c, 2 * c, 2 * c + 2, -c, f"v{c}") for c in sorted(clips)], [], gap_s)
    assert [find.clip for visit in visits for find in visit.finds] == sorted(clips)
    assert all(visits[n + 1].start_s - visits[n].end_s > gap_s for n in range(len(visits) - 1))
    assert all(v.finds[n + 1].start_s - v.finds[n].end_s <= gap_s for v in visits for n in range(len(v.finds) - 1))
    assert all(visit.name == visit.finds[-1].name for visit in visits)  # the one that was labelled first


def test_half_an_overlap_of_twenty_deals_fifteen_each():
    assert [len(hand) for hand in share_out(20, 2, 0.5)] == [15, 15]


@pytest.mark.parametrize(
    ("typed", "is_slip"),
    [
        ("Amazilia tzactl", True),
        ("A. tzacatl", True),
        ("Amazilia tzacalt", True),
        ("Amazilia amabilis", False),
        ("sp. 2", False),
        ("bat", False),
    ],
)
def test_a_near_miss_is_caught_and_another_species_is_not(typed, is_slip):
    assert near_miss(typed, ["Amazilia tzacatl", "sp. 1", "cat"]) == ("Amazilia tzacatl" if is_slip else None)


def test_fields_are_read_by_their_type():
    reader = FieldReader({"Sex": ["female", "male"], "probes": "count"}, Speller(["Colibri coruscans"], False), False)
    cells = [("sex", "F"), ("probes", "3.0"), ("species", "colibri  CORUSCANS + Apis"), ("other", "3+")]
    assert [reader.value(*cell) for cell in cells] == ["female", "3", "Colibri coruscans + Apis", "3+"]
    for cell, cause in [
        (("sex", "femal e"), "Did you mean 'female'"),
        (("probes", "many"), "like 3"),
        (("count", "1.5"), "whole"),
    ]:
        with pytest.raises(ValueError, match=cause):
            reader.value(*cell)
