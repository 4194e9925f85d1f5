from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from rarefind.labels.agreement import share_out
from rarefind.labels.merging import Find, merge_visits


@given(st.integers(0, 200), st.integers(2, 6), st.sampled_from([0, 0.1, 0.25, 1]))
def test_sharing_out_gives_every_row_to_one_person_and_the_overlap_to_two(count, people, overlap):
    hands = share_out(count, people, overlap)
    dealt = Counter(row for hand in hands for row in set(hand))
    assert set(dealt) == set(range(count))
    assert sum(dealt.values()) - count == int(count * overlap + 1e-9)


@given(st.sets(st.integers(0, 60)), st.sampled_from([0, 2, 10]))
def test_visits_hold_every_find_once_and_lie_more_than_the_gap_apart(clips, gap_s):
    visits = merge_visits([Find(c, 2 * c, 2 * c + 2, -c, f"v{c}") for c in sorted(clips)], [], gap_s)
    assert [find.clip for visit in visits for find in visit.finds] == sorted(clips)
    assert all(visits[n + 1].start_s - visits[n].end_s > gap_s for n in range(len(visits) - 1))
    assert all(v.finds[n + 1].start_s - v.finds[n].end_s <= gap_s for v in visits for n in range(len(v.finds) - 1))
    assert all(visit.name == visit.finds[-1].name for visit in visits)  # the one that was labelled first
