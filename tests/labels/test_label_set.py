from rarefind.labels.agreement import Agreement, agreement
from rarefind.labels.entries import Answer, Exclusion, FinalSay, Watched
from rarefind.labels.visits import find_visits

from made_up import label_set, said, timeline_of

TIMELINE = timeline_of(20, 20)


def words(labels):
    return {clip: Answer(answer).word for clip, answer in enumerate(labels.answers) if answer}


def test_a_persons_latest_answer_counts_and_can_be_taken_back():
    entries = said("ana", 0, "no"), said("ana", 0, "yes"), said("ana", 2, "hard", video=2), said("ana", 4, "no")
    assert words(label_set(TIMELINE, *entries, said("ana", 4, "none"))) == {0: "yes", 11: "hard"}


def test_a_dispute_is_unsure_until_a_final_say_which_leaves_the_agreement_alone():
    entries = [said("ana", 2 * n, "yes" if n < 2 else "no") for n in range(4)]
    entries += [said("ben", 2 * n, "yes" if n < 1 else "no") for n in range(4)]
    before, after = label_set(TIMELINE, *entries), label_set(TIMELINE, *entries, said("ben", 2, "hard", FinalSay))
    assert (words(before)[1], before.disputed, words(after)[1], after.disputed) == ("unsure", [1], "hard", [])
    assert agreement(before.own_opinions) == agreement(after.own_opinions) == [Agreement("ana", "ben", 4, 3, 0.5, 0.5)]


def test_kappa_is_unknown_where_everyone_always_said_the_same():
    (pair,) = agreement(label_set(TIMELINE, said("ana", 0, "no"), said("ben", 0, "no")).own_opinions)
    assert pair.kappa is None


def test_footage_watched_in_full_is_no_wherever_it_has_no_label():
    labels = label_set(TIMELINE, said("ana", 2, "yes"), Watched("default", 1, 0, 7))
    assert words(labels) == {0: "no", 1: "yes", 2: "no"}


def test_a_visit_runs_into_the_next_file_and_stops_at_an_exclusion():
    finds = said("ana", 18, "yes"), said("ana", 0, "hard", video=2), said("ana", 6, "yes", video=2)
    whole, parted = (label_set(TIMELINE, *finds, *more) for more in ([], [Exclusion("", 2, 2, 4)]))
    assert [(v.start_run_s, v.end_run_s) for v in find_visits(whole, 10)] == [(18, 28)]
    assert [(v.start_run_s, v.end_run_s) for v in find_visits(parted, 10)] == [(18, 22), (26, 28)]
