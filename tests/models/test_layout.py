from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import load_wine
from sklearn.decomposition import FactorAnalysis
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from gmmcolor.models.context import Context
from gmmcolor.models.layout.fitting import LayoutFitter
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.settings import ModelOptions
from tests import oracles
from tests.synthetic import share_of_exact_shifts, shifted_crops

SETTINGS = [(0, 0, False, False), (2, 0, True, False), (0, 2, False, False), (2, 1, True, True)]


def random_layout(rank, shift, flip, rotate):
    rng, geometry = np.random.default_rng(0), Geometry(48, 4, shift, flip, rotate)
    length = geometry.canvas_length
    factors, variances = rng.normal(0, 0.1, (2, rank, length)), rng.uniform(0.02, 0.1, (2, length))
    weights, means = np.array([0.7, 0.3]), rng.random((2, length))
    return LayoutMixture(weights, means, factors, variances, np.zeros(2), geometry)


@pytest.mark.parametrize("settings", SETTINGS)
def test_the_e_step_agrees_with_dense_gaussians(settings):
    mixture = random_layout(*settings)
    images = mixture.sample(30)[0]
    expected = oracles.layout_log_joint(images, mixture)
    assert np.abs(mixture.evaluate(images).log_joint - expected).max() < 1e-9


@pytest.mark.parametrize("noise", ["diagonal", "isotropic"])
@pytest.mark.parametrize("settings", SETTINGS)
def test_plain_em_never_lowers_the_score(settings, noise):
    truth = random_layout(*settings)
    rank, shift, flip, rotate = settings
    options = ModelOptions(prior=0, min_sd=0.01, rank=rank, noise=noise, shift=shift)
    images = truth.sample(150)[0]
    fitter = LayoutFitter(
        images, None, 4, replace(options, flip=flip, rotate=rotate), None, Context()
    )
    problem = replace(fitter.problem, k=2)
    mixture = replace(truth, means=truth.means * 0.05, variances=np.full_like(truth.variances, 0.2))
    scores = []
    for _ in range(25):
        [(score, mixture)] = problem.steps([mixture])
        scores.append(score)
    assert np.diff(scores).min() > -1e-9
    assert scores[-1] > scores[0] + 5


def test_factor_scores_are_the_posterior_mean():
    mixture = random_layout(2, 0, False, False).select(np.array([0]))
    images, factors = mixture.sample(5)[0], mixture.factors[0]
    covariance = factors.T @ factors + np.diag(mixture.variances[0])
    expected = (images - mixture.means) @ np.linalg.solve(covariance, factors.T)
    assert np.allclose(mixture.evaluate(images).factors, expected)


def test_ppca_and_factor_analysis_reach_their_optima():
    points = load_wine().data
    points = points / points.std(axis=0)
    ppca = gmmcolor.fit(points, 1, rank=3, noise="isotropic", prior=0).model
    assert ppca.mixture.score(points) == pytest.approx(oracles.ppca_optimum(points, 3), abs=0.001)
    analysis = gmmcolor.fit(points, 1, rank=3, prior=0).model
    assert analysis.fit.mean_log_likelihood == pytest.approx(analysis.mixture.score(points))
    assert analysis.mixture.score(points) > FactorAnalysis(3).fit(points).score(points) - 0.01


@pytest.mark.parametrize("count", [8, 60])  # fewer rows than columns, and more
def test_factor_analysis_of_weighted_rows_matches_the_dense_gaussian(count):
    rng = np.random.default_rng(0)
    rows = rng.normal(5, 1, (count, 12)) @ rng.normal(size=(12, 12))
    weights = rng.integers(1, 5, count)
    model = gmmcolor.fit(rows, 1, rank=2, weights=weights, prior=0).model
    (mean,), (factors,), (noise,) = (
        getattr(model.mixture, name) for name in ("means", "factors", "variances")
    )
    scores = multivariate_normal(mean, factors.T @ factors + np.diag(noise)).logpdf(rows)
    assert model.fit.mean_log_likelihood == pytest.approx(np.average(scores, weights=weights))
    repeated = rows.repeat(weights, axis=0)
    assert model.fit.mean_log_likelihood > FactorAnalysis(2).fit(repeated).score(repeated) - 0.01


@pytest.mark.parametrize("flip", [False, True])
def test_shifted_crops_are_sorted_and_placed(photos, flip):
    images, labels, *truth = shifted_crops(photos[:4], 0, flip, each=25)
    result = gmmcolor.fit(images, 4, features="layout", shift=8, flip=flip, starts=2)
    assert adjusted_rand_score(labels, result.assignments["cluster"]) >= 0.98
    assert share_of_exact_shifts(result.assignments, labels, *truth) >= 0.95
    new, strange = (shifted_crops(own, 1, flip, each=10)[0] for own in (photos[:4], photos[4:]))
    assert gmmcolor.assign(result, new)["outlier"].mean() < 0.1
    assert gmmcolor.assign(result, strange)["outlier"].all()


def test_auto_finds_the_number_of_layouts(photos):
    images = shifted_crops(photos[:3], 0, each=20, shift=2)[0]
    assert len(gmmcolor.fit(images, features="layout", shift=3, starts=2).model.names) == 3


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"shift": 2}, "need --features layout"),
        ({"rank": 1}, "too few dimensions"),
        ({"noise": "isotropic"}, "--noise needs"),
        ({"size": 16}, "--size needs"),
        ({"features": "layout", "covariance": "diag"}, "set by --noise"),
        ({"features": "layout", "ignore": "white"}, "every position"),
        ({"features": "layout", "space": "lab"}, "--space"),
        ({"features": "layout", "shift": 17}, "half of --size"),
        ({"features": "pixels", "fast": True}, "every pixel"),
    ],
)
def test_senseless_settings_are_refused_with_the_reason(samples, options, reason):
    with pytest.raises(gmmcolor.UsageError, match=reason):
        gmmcolor.fit(samples, 2, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"size": 256, "shift": 128},
        {"size": 200, "flip": True, "rotate": True},
        {"size": 32, "shift": 16, "rank": 254},
        {"size": 256, "k": 200},
    ],
)
@pytest.mark.parametrize("command", [gmmcolor.fit, gmmcolor.train])
def test_a_model_that_is_too_large_is_refused_before_any_image_is_read(command, options, tmp_path):
    with pytest.raises(gmmcolor.UsageError, match="lower"):
        command(tmp_path, features="layout", **options)  # reading would find no images
