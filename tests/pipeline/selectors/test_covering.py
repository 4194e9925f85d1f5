import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rarefind.labels.entries import Answer
from rarefind.pipeline import cover
from rarefind.pipeline.loop.simulation import Game, play, points_board
from rarefind.pipeline.selectors import faiss_index, neighbours
from rarefind.pipeline.selectors.covering import NearestPositive, check_assumptions

from helpers import cli, rows_of, write_rows

METHODS = ["offline", "active", "dana", "daa"]


def by_definition(points, positive, method, first_sample, k):
    distances = np.linalg.norm(points[:, None] - points[None], axis=2)
    radii = (
        np.sort(distances, axis=1)[:, min(k, len(points) - 1)] if method in ("dana", "daa") else np.ones(len(points))
    )
    order = list(first_sample)
    while len(order) < len(points):
        known = [i for i in (order if method in ("active", "daa") else first_sample) if positive[i]]
        order.append(min(set(range(len(points))) - set(order), key=lambda i: (distances[i, known].min() / radii[i], i)))
    return order


@given(st.integers(0, 10**6), st.integers(3, 40), st.sampled_from(METHODS), st.integers(1, 50), st.integers(0, 8))
def test_each_method_asks_in_the_order_of_its_definition(seed, count, method, k, initial):
    rng = np.random.default_rng(seed)
    points, positive, asked = rng.normal(size=(count, 3)), rng.random(count) < 0.3, []
    positive[0] = True
    order = []
    for index in cover(
        points, lambda i: asked.append(i) or positive[i], method=method, initial=initial, k=k, seed=seed
    ):
        order.append(index)
        assert asked == order  # each once, and before it is yielded
    first_sample = order[: max(initial, positive[order].argmax() + 1)]
    assert order == by_definition(points, positive, method, first_sample, k)


@pytest.mark.parametrize("method", METHODS)
def test_a_selector_asked_one_at_a_time_follows_the_definition_too(method):
    points = np.random.default_rng(1).normal(size=(90, 2))
    positive = points[:, 0] > 0.5
    board = points_board(points, np.where(positive, Answer.HARD, Answer.NO))
    order = [clips[0] for clips in play(board, method, Game([], count=1, initial=10), seed=0)]
    assert positive[order].sum() == positive.sum()
    assert order == by_definition(points, positive, method, order[:10], 50)[: len(order)]


@pytest.mark.parametrize("method", [*METHODS, "uniform"])
@pytest.mark.parametrize("points", [np.zeros((0, 2)), np.zeros((1, 2)), np.ones((30, 2)), np.arange(40)[:, None] // 10])
@pytest.mark.parametrize("approximate", [False, True])
def test_duplicates_tiny_inputs_and_no_positives_still_cover_everything(method, points, approximate):
    for oracle in (lambda _: False, lambda i: i % 3 == 0):
        assert sorted(cover(points, oracle, method=method, initial=2, k=5, approximate=approximate)) == list(
            range(len(points))
        )


def test_bad_arguments_are_refused_before_any_question():
    for options, message in [
        ({"points": [[0.0], [np.nan]]}, "row 1 .*NaN"),
        ({"method": "x"}, "one of"),
        ({"k": 0}, "k is 0"),
    ]:
        with pytest.raises(ValueError, match=message):
            cover(**{"points": np.eye(2), "oracle": pytest.fail, **options})


@given(st.lists(st.sets(st.integers(0, 49), max_size=6), max_size=6), st.sampled_from([np.float32, np.float64]))
def test_nearest_distances_are_right_after_any_additions_and_withdrawals(steps, dtype):
    points = np.random.default_rng(0).normal(size=(50, 4)).astype(dtype)
    nearest = NearestPositive(points)
    for positives in map(sorted, steps):
        nearest.update(np.array(positives, np.int64))
        expected = np.linalg.norm(points[:, None] - points[positives], axis=2).min(axis=1, initial=np.inf)
        assert nearest.distances == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize(("limit", "error"), [(10**6, 0.01), (500, 0.1)])
def test_faiss_radii_are_close_to_exact_ones_also_when_thinned(monkeypatch, limit, error):
    monkeypatch.setattr(neighbours, "FULL_INDEX_LIMIT", limit)
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4000, 5)) * rng.choice([0.2, 1], (4000, 1))
    exact, approximate = (neighbours.kth_neighbour_distance(points, 50, flag) for flag in (False, True))
    assert np.median(np.abs(approximate / exact - 1)) < error


def test_on_macos_faiss_gives_the_same_radii_from_another_process(monkeypatch):
    points = np.random.default_rng(0).normal(size=(2000, 5))
    expected = neighbours.kth_neighbour_distance(points, 50, approximate=True)
    monkeypatch.setattr(faiss_index, "KEEP_APART", True)
    monkeypatch.setitem(sys.modules, "faiss", None)  # importing it here would now fail
    assert neighbours.kth_neighbour_distance(points, 50, approximate=True) == pytest.approx(expected)


def test_the_assumption_checks_tell_clustered_positives_from_scattered_ones():
    points = np.random.default_rng(0).random((2000, 2))
    radii, everything = neighbours.kth_neighbour_distance(points, 50), np.ones(2000, bool)
    clustered, scattered = (
        check_assumptions(points, radii, p, everything) for p in (points[:, 0] < 0.3, np.arange(2000) < 600)
    )
    assert (clustered.positive_share[1], scattered.positive_share[1]) == pytest.approx((1, 0.3), abs=0.04)
    assert clustered.density_ratio[1] == pytest.approx(1, abs=0.05)


@pytest.mark.slow
def test_a_feature_table_is_simulated_without_a_project(tmp_path):
    points = np.random.default_rng(0).normal(size=(1200, 2))
    write_rows(
        tmp_path / "t.csv", [{"x": x, "y": y, "kind": "A" if x > 1.6 else "B"} for x, y in points.round(4).tolist()]
    )
    options = "--table", "--label-column", "kind", "--positive", "a", "--initial", 40, "--selectors", "daa,rank,uniform"
    cli("simulate", tmp_path / "t.csv", *options, "--out", tmp_path)
    daa, rank, uniform = rows_of(tmp_path / "simulation.csv")
    assert float(daa["area"]) > 90 and float(rank["area"]) > 90 and float(uniform["area"]) == pytest.approx(50, abs=8)
    assert float(daa["precision_at_1000"]) == pytest.approx((points[:, 0] > 1.6).sum() / 10)
