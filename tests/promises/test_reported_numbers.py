"""The numbers in tables and summaries are those that another library works out."""

from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.metrics import jaccard_score, precision_score, recall_score

import gmmcolor


def joint_densities(mixture, points):
    """Weight times density (K, N), by SciPy."""
    parts = zip(mixture.weights, mixture.means, mixture.covariances, strict=True)
    return np.array([w * multivariate_normal(mean, cov).pdf(points) for w, mean, cov in parts])


def three_clusters():
    rng = np.random.default_rng(0)
    return [
        rng.normal(size=(count, 3)) @ rng.normal(size=(3, 3)) + center
        for count, center in ((90, 0), (60, 40), (30, -40))
    ]


@pytest.mark.parametrize(
    ("name", "score"),
    [("precision", precision_score), ("recall", recall_score), ("iou", jaccard_score)],
)
def test_class_scores_are_those_of_scikit_learn(name, score):
    rng = np.random.default_rng(0)
    truth = np.repeat(["a", "b", "c"], [90, 40, 20])
    table = pd.DataFrame({"x": rng.normal(np.repeat([0, 1.5, 3], [90, 40, 20])), "kind": truth})
    model = gmmcolor.train(table, 1, label="kind", priors="equal").model
    predicted = list(gmmcolor.assign(model, table[["x"]])["name"])

    classes = gmmcolor.evaluate(model, table, label="kind").classes
    expected = score(truth, predicted, average=None)
    assert [classes[label][name] for label in "abc"] == pytest.approx(expected)


def test_an_objects_probability_is_the_mean_over_its_pixels(cli, save):
    rng = np.random.default_rng(0)
    for name, level in (("floor", 100), ("spot", 140)):
        save(f"swatches/{name}/0.png", rng.normal(level, 20, (30, 30, 3)).astype(np.uint8))
    model = gmmcolor.train("swatches", 1, features="pixels", output="model").model
    image = np.full((20, 30, 3), 90, np.uint8)
    large, small = np.s_[10:18, 2:12], np.s_[2:6, 20:25]
    image[large] = rng.integers(123, 128, (8, 10, 3))
    image[small] = rng.integers(128, 150, (4, 5, 3))

    cli("segment", "model", save("image.png", image), "--objects", "spot", "-o", "out")
    objects = pd.read_csv("out/objects.csv")
    joints = [joint_densities(model.mixture, image[box] / 255) for box in (large, small)]
    assert list(objects["area"]) == [80, 20]
    expected = [(joint[1] / joint.sum(axis=0)).mean() for joint in joints]
    assert list(objects["probability"]) == pytest.approx(expected, abs=1e-5)


def test_every_cell_of_the_components_table_is_that_of_its_cluster():
    clusters = three_clusters()
    gmmcolor.fit(pd.DataFrame(np.vstack(clusters), columns=list("xyz")), 3, prior=0, output="out")
    rows = pd.read_csv("out/components.csv").to_dict("records")
    for row, points in zip(rows, clusters, strict=True):
        frame = pd.DataFrame(points, columns=list("xyz"))
        covariance = frame.cov(ddof=0)
        expected = {f"mean_{axis}": frame[axis].mean() for axis in "xyz"} | {
            f"cov_{a}_{b}": covariance[a][b] for a, b in combinations_with_replacement("xyz", 2)
        }
        cells = {name: cell for name, cell in row.items() if name.startswith(("mean_", "cov_"))}
        assert cells == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("equal_weights", "free_weights"), [(False, 2), (True, 0)])
@pytest.mark.parametrize(
    ("covariance", "free_covariances"), [("full", 18), ("tied", 6), ("diag", 9), ("spherical", 3)]
)
def test_bic_counts_the_free_parameters(equal_weights, free_weights, covariance, free_covariances):
    points = np.vstack(three_clusters())
    model = gmmcolor.fit(points, 3, covariance=covariance, equal_weights=equal_weights).model
    log_likelihood = np.log(joint_densities(model.mixture, points).sum(axis=0)).sum()
    parameters = free_weights + 9 + free_covariances
    assert model.fit.bic == pytest.approx(-2 * log_likelihood + parameters * np.log(len(points)))


@pytest.mark.parametrize(("equal_weights", "free_weights"), [(False, 2), (True, 0)])
def test_bic_counts_the_free_parameters_of_a_low_rank_model(equal_weights, free_weights):
    points = np.vstack(three_clusters())
    fit = gmmcolor.fit(points, 3, rank=1, equal_weights=equal_weights, starts=1).model.fit
    parameters = free_weights + 3 * 9  # a mean, a factor and the variances, of three values each
    expected = -2 * len(points) * fit.mean_log_likelihood + parameters * np.log(len(points))
    assert fit.bic == pytest.approx(expected)
