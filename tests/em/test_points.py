import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from gmmcolor.em.points import merge_points


@given(arrays(float, st.tuples(st.integers(1, 30), st.integers(1, 4)), elements=st.integers(-2, 2)))
def test_merging_is_numpys_unique(rows):
    distinct, counts = np.unique(rows, axis=0, return_counts=True)
    points = merge_points(rows)
    assert np.array_equal(points.columns.T, distinct)
    assert np.array_equal(points.weights, counts)


def test_a_sketch_keeps_the_moments_and_a_tiny_far_cluster():
    rows = np.random.default_rng(0).normal(size=(200_000, 3))
    rows[:20] += 100
    points = merge_points(rows)
    sketch = points.sketch(2000)
    assert len(sketch) <= 2000
    assert np.allclose(sketch.covariance, np.cov(rows.T), atol=0.1)
    assert 15 < sketch.weights[sketch.columns[0] > 50].sum() < 25
