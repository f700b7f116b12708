"""The default fit, on planted data that a person could cluster by eye."""

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import gmmcolor
from gmmcolor.models.gaussian import bimodality


def labeled(*groups):
    points = np.vstack([np.reshape(group, (len(group), -1)) for group in groups])
    return points, np.repeat(range(len(groups)), [len(group) for group in groups])


def bar(rng, length, width, angle, count=300):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return rng.normal(size=(count, 2)) * (length, width) @ turn


def sds(model):
    return np.sqrt(np.linalg.eigvalsh(model.mixture.covariances))


APART = {
    "far cluster": lambda r: [r.normal(m, s, 200) for m, s in ((10, 1), (20, 1), (2e6, 5e4))],
    "far in one column": lambda r: [
        r.normal((x, 10), (s, 1), (200, 2)) for x, s in ((10, 1), (20, 1), (2e5, 5000))
    ],
    "whole numbers": lambda r: [r.normal(m, 0.9, (1500, 2)).round() for m in (3, 9)],
    "quarters": lambda r: [r.normal(m, 0.9, (1500, 2)).round() / 4 for m in (3, 9)],
    "few rows": lambda r: [r.normal(m, 1, (20, 12)) for m in r.normal(0, 3, (4, 12))],
    "two of 30 columns": lambda r: [r.normal(m, 1, (300, 30)) for m in 6 * np.eye(3, 30, -1)],
    "in a line, in 20 columns": lambda r: [r.normal(m, 1, (20, 20)) for m in (0, 10, 20)],
    "more columns than rows": lambda r: [r.normal(m, 1, (20, 70)) for m in (0, 10, 20)],
    "three rows each": lambda r: [r.normal(m, 0.2, (3, 2)) for m in (1, 9)],
    "thin": lambda r: [bar(r, 0.9, 0.04, 1.5, 70) + shift for shift in (0, 1.6)],
    "small": lambda r: [r.normal(0, 1, (3000, 3)), r.normal(8, 1, (15, 3))],
    "flat": lambda r: [r.random((600, 2)) + corner for corner in ((0, 0), (1.5, 0), (0.5, 1.6))],
    "skewed": lambda r: [r.gamma(2, 1, (500, 2)) + corner for corner in ((0, 0), (16, 0), (5, 16))],
    "fifty on a grid": lambda r: [
        r.normal((7 * (n // 7), 7 * (n % 7)), 1, (40, 2)) for n in range(50)
    ],
}
ONE = {
    "gaussian": lambda r: r.normal(size=(500, 3)),
    "square": lambda r: r.random((2000, 2)),
    "dice": lambda r: r.integers(0, 12, (3000, 2)),
    "rows copied": lambda r: r.normal(size=(300, 2)).repeat(10, axis=0),
    "one column of quarters": lambda r: r.normal(size=(3000, 1)).round() / 4,
    "lognormal": lambda r: r.lognormal(0, 0.7, (1500, 2)),
    "heavy tails": lambda r: r.standard_t(4, (1000, 2)),
}
TOUCHING = {
    "three deviations apart": lambda r: [r.normal((x, 0), 1, (500, 2)) for x in (0, 3)],
    "unequal": lambda r: [r.normal((0, 0), 1, (1600, 2)), r.normal((3.6, 0), 1, (400, 2))],
    "four in a square": lambda r: [
        r.normal((n // 2 * 3.5, n % 2 * 3.5), 1, (300, 2)) for n in range(4)
    ],
    "crossing": lambda r: [bar(r, 3, 0.25, angle) for angle in (0.7, -0.7)],
    "a spot on a backdrop": lambda r: [r.normal(0, 3, (500, 2)), r.normal(1, 0.3, (300, 2))],
    "beside a flat one": lambda r: [
        *(r.normal((x, 0), 1, (500, 2)) for x in (0, 3.5)),
        r.uniform(10, 16, (1000, 2)),
    ],
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", APART)
def test_clusters_that_stand_apart_are_found_and_counted(name, seed):
    points, labels = labeled(*APART[name](np.random.default_rng(seed)))
    for k in (labels.max() + 1, "auto"):
        result = gmmcolor.fit(points, k)
        assert len(result.model.names) == labels.max() + 1
        assert adjusted_rand_score(labels, result.assignments["cluster"]) > 0.97


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", ONE)
def test_one_cluster_is_not_split(name, seed):
    assert len(gmmcolor.fit(ONE[name](np.random.default_rng(seed))).model.names) == 1


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", TOUCHING)
def test_clusters_that_touch_are_not_merged(name, seed):
    points, labels = labeled(*TOUCHING[name](np.random.default_rng(seed)))
    result = gmmcolor.fit(points)
    assert len(result.model.names) == labels.max() + 1
    assert adjusted_rand_score(labels, result.assignments["cluster"]) > 0.65


def test_the_selection_shows_what_the_choice_was_made_on():
    points, _ = labeled(*APART["flat"](np.random.default_rng(0)))
    result = gmmcolor.fit(points, "1-12")
    rows = result.selection
    assert list(rows.columns)[:4] == ["k", "mean_log_likelihood", "bic", "chosen"]
    assert rows["k"] == list(range(1, 13))
    [chosen] = (row for row in rows if row["chosen"])
    better = [row["separate"] for row in rows if row["criterion"] < chosen["criterion"]]
    assert (chosen["k"], chosen["separate"], set(better)) == (3, True, {False})
    assert "K = 3 with tied covariance" in result.notes[0]
    assert len(gmmcolor.fit(points, "5-8").model.names) == 5


def test_only_a_plain_table_has_its_shape_chosen():
    points, _ = labeled(*(np.random.default_rng(n).normal(n / 4, 0.02, (40, 3)) for n in (1, 2, 3)))
    shapes = [
        gmmcolor.fit(points, **options).model.fit.covariance
        for options in ({}, {"k": 3}, {"covariance": "diag"}, {"features": "mean"})
    ]
    assert shapes == ["tied", "full", "diag", "full"]


def test_photos_in_flat_groups_are_counted_and_a_continuum_is_sliced():
    rng = np.random.default_rng(0)
    exposures = rng.uniform(0.5, 1, (3, 300, 1))
    colors = np.array([[(0.8, 0.15, 0.1)], [(0.1, 0.7, 0.2)], [(0.2, 0.2, 0.8)]])
    groups = exposures * colors + rng.normal(0, 0.005, (3, 300, 3))
    assert len(gmmcolor.fit(np.vstack(groups), features="mean").model.names) == 3
    assert 3 <= len(gmmcolor.fit(rng.random((1000, 3)), features="mean").model.names) <= 12


@pytest.mark.parametrize("count", [30, 300])
def test_a_tight_cluster_keeps_its_spread_among_broad_ones(count):
    rng = np.random.default_rng(0)
    groups = [
        rng.normal(m, s, (n, 2)) for m, s, n in ((0, 50, 500), (900, 50, 400), (-700, 2, count))
    ]
    points, labels = labeled(*groups)
    expected = [np.sqrt(np.linalg.eigvalsh(np.cov(group.T))) for group in groups]
    assert np.allclose(sds(gmmcolor.fit(points, 3).model), expected, rtol=0.15)
    table = gmmcolor.Table({"x": points[:, 0], "y": points[:, 1], "kind": labels})
    assert np.allclose(sds(gmmcolor.train(table, 1, label="kind").model), expected, rtol=0.15)


def test_a_class_of_one_example_borrows_its_spread():
    points, labels = labeled(np.random.default_rng(0).normal(0, 2, (200, 2)), [[30, 30]])
    table = gmmcolor.Table({"x": points[:, 0], "y": points[:, 1], "kind": labels})
    assert np.allclose(sds(gmmcolor.train(table, 1, label="kind").model), 1.9, atol=0.4)


def test_no_prior_is_plain_maximum_likelihood():
    points = np.random.default_rng(0).normal(size=(12, 3))
    mixture = gmmcolor.fit(points, 1, prior=0).model.mixture
    assert np.allclose(mixture.covariances[0], np.cov(points.T, bias=True), rtol=1e-9)


def test_a_fit_of_few_points_holds_on_new_ones():
    rng = np.random.default_rng(0)
    seen, unseen = rng.normal(size=(10, 20, 3)), rng.normal(size=(2000, 3))
    own = [gmmcolor.fit(points, 4).model.mixture.score(unseen) for points in seen]
    other = [GaussianMixture(4, random_state=0).fit(points).score(unseen) for points in seen]
    assert np.median(own) > np.median(other) + 3


@pytest.mark.parametrize("seed", range(5))
def test_the_best_single_peak_is_scipys_isotonic_fit(seed):
    counts = np.random.default_rng(seed).uniform(1, 40, 14)

    def score(peak):
        sides = (side for side in (counts[:peak], counts[peak:][::-1]) if len(side))
        fits = [(side, isotonic_regression(side).x) for side in sides]
        return 1 + sum(side @ np.log(levels) - len(np.unique(levels)) for side, levels in fits)

    assert bimodality._one_peak_score(counts) == pytest.approx(max(map(score, range(15))))


@pytest.mark.parametrize("seed", range(4))
def test_noise_in_more_columns_than_rows_is_one_cluster(seed):
    noise = np.random.default_rng(seed).normal(size=(90, 100))
    assert len(gmmcolor.fit(noise).model.names) == 1


def two_groups_and(*wild):
    rng = np.random.default_rng(6)
    return np.concatenate([rng.normal(50, 2, 150), rng.normal(70, 2, 150), wild])[:, None]


@pytest.mark.parametrize("k", ["auto", 2])
@pytest.mark.parametrize("wild", [[7000], [700], [1e12], [-999, 1e9]])
def test_a_wild_value_is_an_outlier_and_shapes_no_cluster(k, wild):
    points = two_groups_and(*wild)
    result, clean = gmmcolor.fit(points, k), gmmcolor.fit(points[:300], k)
    assert result.model.to_json() == clean.model.to_json()
    assert len(result.model.names) == 2
    assert result.assignments["outlier"][300:].all()
    assert any("far beyond" in note for note in result.notes)
    assert not any("far beyond" in note for note in clean.notes)


def test_a_spare_cluster_goes_to_a_wild_value_and_three_far_rows_are_a_cluster():
    result = gmmcolor.fit(two_groups_and(7000), 3)
    assert list(result.clusters["count"]) == [150, 150, 1]
    (note,) = (note for note in result.notes if "wild values" in note)
    assert note.startswith(result.assignments["name"][-1])
    assert list(gmmcolor.fit(two_groups_and(700, 702, 703)).clusters["count"]) == [150, 150, 3]


def test_with_no_prior_whole_numbers_get_their_plain_variance():
    counts = np.random.default_rng(0).binomial(3, 0.05, (500, 1))
    assert sds(gmmcolor.fit(counts, 1, prior=0).model).item() == pytest.approx(counts.std())
    assert sds(gmmcolor.fit(counts, 1).model).item() == pytest.approx(0.5)
