"""What counts as isolated, and what a wild value leaves alone.

The color models have one cluster. Its ellipsoid holds every probe, so isolation alone decides.
"""

import numpy as np
import pytest

import gmmcolor


def group(center, count, sd):
    return np.random.default_rng(count).normal(center, sd, (count, 3))


def flagged(model, probes):
    return list(gmmcolor.assign(model, np.array(probes))["outlier"])


def test_no_color_within_twenty_floors_of_the_collection_is_isolated():
    strays = 0.5 + 0.45 * np.vstack([np.eye(3), -np.eye(3)])
    colors = np.vstack([group(0.5, 500, sd=0.0005), strays])
    model = gmmcolor.fit(colors, 1, features="mean", min_sd=0.001).model
    assert flagged(model, [(0.517, 0.5, 0.5), (0.523, 0.5, 0.5)]) == [False, True]


def test_a_tenth_of_a_small_collection_are_neighbors_enough():
    colors = np.vstack([group(0.3, 30, sd=0.005), group(0.7, 10, sd=0.005)])
    model = gmmcolor.fit(colors, 1, features="mean").model
    assert flagged(model, [[0.3] * 3, [0.5] * 3, [0.7] * 3]) == [False, True, False]


@pytest.mark.parametrize(("weight", "isolated"), [(1, True), (5, False)])
def test_a_weight_counts_as_that_many_neighbors(weight, isolated):
    """Eight images are too few to vouch for a color, and forty are enough."""
    colors = np.vstack(
        [group(0.2, 300, sd=0.005), group(0.8, 290, sd=0.005), group(0.5, 8, sd=0.005)]
    )
    weights = np.repeat([1, weight], [590, 8])
    model = gmmcolor.fit(colors, 1, features="mean", weights=weights).model
    assert flagged(model, [[0.5] * 3]) == [isolated]


@pytest.mark.parametrize("min_sd", [None, 0.01])
def test_a_wild_value_leaves_the_other_clusters_as_they_are(min_sd):
    clusters = [group(0, 120, sd=1), group((20, 0, 0), 80, sd=1)]
    points = np.vstack([*clusters, (1e12, 0, 0)])
    mixture = gmmcolor.fit(points, 3, min_sd=min_sd, prior=0).model.mixture
    for index, own in enumerate(clusters):
        assert mixture.means[index] == pytest.approx(own.mean(axis=0), abs=1e-4)
        assert mixture.covariances[index] == pytest.approx(np.cov(own.T, ddof=0), abs=1e-4)
