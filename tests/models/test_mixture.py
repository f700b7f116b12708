from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import chi2
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import gmmcolor
from gmmcolor.em.points import merge_points
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.context import Context
from gmmcolor.models.gaussian.fitting import MixtureFitter
from gmmcolor.models.gaussian.mixture import Mixture, chi_squared_bound
from gmmcolor.models.gaussian.prior import Prior
from gmmcolor.models.gaussian.starts import kmeans_starts
from gmmcolor.settings import COVARIANCES, ModelOptions
from tests import oracles
from tests.synthetic import five_color_graphic, flat, planted_mixture


def random_mixture(rng, k=3, dimensions=3, diagonal=False):
    roots = rng.normal(size=(k, dimensions, dimensions))
    covariances = roots @ roots.mT + 0.2 * np.eye(dimensions)
    covariances *= np.eye(dimensions) if diagonal else 1
    return Mixture(rng.dirichlet([5] * k), rng.normal(50, 2, (k, dimensions)), covariances)


def problem_of(points, k, shape):
    return replace(MixtureFitter(points, ModelOptions(shape), Assumptions(), Context()).whole, k=k)


@pytest.mark.parametrize("prior", [0, 3])
@pytest.mark.parametrize("shape", COVARIANCES)
def test_one_step_agrees_with_scipy(shape, prior):
    rng = np.random.default_rng(1)
    start = random_mixture(rng, diagonal=shape in ("diag", "spherical"))
    points, counts = start.sample(60_000)[0], rng.integers(1, 9, 60_000).astype(float)
    problem = problem_of(merge_points(points, counts), 3, shape)
    scale = np.cov(points.T) / 50  # so small that no component counts as tight
    units = np.outer(problem.sample.unit, problem.sample.unit)
    problem = replace(problem, prior=Prior(prior, scale / units))
    own_score, moments = problem.e_step(start)
    stepped = problem.mixture(moments)
    score, *expected = oracles.em_step(points, counts, start, shape, prior, scale)
    assert own_score == pytest.approx(score, abs=1e-9)
    assert start.score(points, counts) == pytest.approx(score, abs=1e-9)
    for own, other in zip(
        (stepped.weights, stepped.means, stepped.covariances), expected, strict=True
    ):
        assert np.abs(own - other).max() < 1e-9


@pytest.mark.parametrize("min_sd", [None, 0.4])
@pytest.mark.parametrize("equal_weights", [False, True])
@pytest.mark.parametrize("shape", COVARIANCES)
def test_the_score_rises_at_every_step(shape, equal_weights, min_sd):
    points = np.random.default_rng(2).random((300, 3)) * (1, 4, 9)
    options = {"covariance": shape, "equal_weights": equal_weights, "min_sd": min_sd}
    model = gmmcolor.fit(points, 4, tol=1e-12, starts=1, **options).model
    assert len(model.fit.trace) > 8
    assert np.diff(model.fit.trace).min() > -1e-10
    assert np.linalg.eigvalsh(model.mixture.covariances).min() >= (min_sd or 0) ** 2 - 1e-12
    assert np.allclose(model.weights, 0.25) == equal_weights


def test_planted_parameters_are_recovered():
    truth = replace(random_mixture(np.random.default_rng(3)), weights=np.array([0.5, 0.3, 0.2]))
    truth = replace(truth, means=truth.means * 3)
    found = gmmcolor.fit(truth.sample(100_000)[0], 3).model.mixture
    assert np.allclose(found.weights, truth.weights, atol=0.01)
    assert np.allclose(found.means, truth.means, atol=0.05)
    assert np.allclose(found.covariances, truth.covariances, atol=0.2)


def test_weights_equal_repeated_rows():
    points = planted_mixture(0, 3)[0]
    counts = np.random.default_rng(0).integers(0, 4, len(points))
    weighted = gmmcolor.fit(points, 3, weights=counts).model
    repeated = gmmcolor.fit(points.repeat(counts, axis=0), 3).model
    assert weighted.fit == repeated.fit
    assert np.array_equal(weighted.mixture.covariances, repeated.mixture.covariances)


@pytest.mark.parametrize("shape", COVARIANCES)
def test_likelihood_and_bic_are_those_of_the_saved_parameters(shape):
    points = load_iris().data
    model = gmmcolor.fit(points, 3, covariance=shape).model
    mixture = model.mixture
    scores = oracles.log_joint(points, mixture.weights, mixture.means, mixture.covariances)
    total = logsumexp(scores, axis=0).sum()
    count = GaussianMixture(3, covariance_type=shape, random_state=0).fit(points)._n_parameters()
    assert model.fit.mean_log_likelihood == pytest.approx(total / 150, abs=1e-9)
    assert model.fit.bic == pytest.approx(-2 * total + count * np.log(150))


@pytest.mark.parametrize(
    ("shape", "published"), [("full", -180.1858), ("tied", -256.3547), ("diag", -307.1808)]
)
def test_mclusts_optima_on_iris(shape, published):
    fit = gmmcolor.fit(load_iris().data, 3, covariance=shape, prior=0, tol=1e-8).model.fit
    assert 150 * fit.mean_log_likelihood > published - 0.01


def test_a_photo_gets_a_better_optimum_than_scikit_learns(photos):
    photo = photos[1][::2, ::2]
    own = gmmcolor.fit(photo, 8, features="pixels", min_sd=0.001, prior=0).model
    pixels = photo.reshape(-1, 3) / 255
    assert own.fit.n == len(pixels)
    assert own.fit.mean_log_likelihood == pytest.approx(own.mixture.score(pixels), abs=1e-8)
    assert own.mixture.score(pixels) >= GaussianMixture(8, random_state=0).fit(pixels).score(pixels)


def test_columns_in_unlike_units_all_count():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    points = np.column_stack([rng.normal(5e9, 1e8, 200), rng.normal(labels * 1e-4, 1e-5)])
    assert adjusted_rand_score(labels, gmmcolor.fit(points).assignments["cluster"]) == 1


def test_auto_finds_planted_k_and_two_irises():
    trials = [(seed, k) for seed in range(2) for k in range(2, 9)]
    hits = [len(gmmcolor.fit(planted_mixture(s, k)[0]).model.names) == k for s, k in trials]
    assert np.mean(hits) >= 0.9
    assert len(gmmcolor.fit(load_iris().data).model.names) == 2


@pytest.mark.parametrize("side", [50, 700])
def test_auto_finds_five_flat_colors_at_any_resolution(side):
    assert len(gmmcolor.fit(five_color_graphic(side), features="pixels").model.names) == 5


@pytest.mark.parametrize("space", ["rgb", "lab", "oklab"])
def test_degenerate_images_give_fewer_clusters_and_say_so(space):
    two = np.concatenate([flat((0, 0, 0)), flat((255, 0, 0), height=4)])
    for image, colors in ((flat((128, 128, 128)), ("#808080",)), (two, ("#000000", "#ff0000"))):
        result = gmmcolor.fit(image, 4, features="pixels", space=space)
        assert result.model.colors == colors
        assert "distinct colors" in result.notes[0]
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, axis=2)
    assert np.isfinite(gmmcolor.fit(ramp, 3, features="pixels", space=space).model.fit.bic)


@pytest.mark.parametrize("k", [5, 9, 20])
def test_k_clusters_among_few_points_are_none_of_them_empty(k):
    result = gmmcolor.fit(planted_mixture(1, 2, each=14)[0][:20], k)
    assert len(set(result.assignments["cluster"])) == len(result.model.names) == k


@pytest.mark.parametrize("dimensions", [1, 2, 3, 10, 101, 512])
def test_the_outlier_bound_is_chi_squareds(dimensions):
    assert chi_squared_bound(dimensions, 0.001) == pytest.approx(chi2.isf(0.001, dimensions))


def test_outliers_lie_outside_every_ellipsoid():
    mixture = random_mixture(np.random.default_rng(4))
    points = np.random.default_rng(5).normal(50, 4, (2000, 3))
    offsets = points[:, None] - mixture.means
    squares = np.einsum("nki,kij,nkj->nk", offsets, np.linalg.inv(mixture.covariances), offsets)
    expected = squares.min(axis=1) > chi2.isf(0.001, 3)
    assert 0.1 < expected.mean() < 0.9
    assert np.array_equal(mixture.evaluate(points).outlier, expected)


@pytest.mark.parametrize(("k", "dimensions"), [(11, 5), (3, 40), (254, 3)])
def test_a_points_score_does_not_depend_on_its_batch(k, dimensions):
    mixture = random_mixture(np.random.default_rng(6), k, dimensions)
    points = mixture.sample(400)[0]
    alone = np.concatenate([mixture.predict_proba(point[None]) for point in points])
    assert np.array_equal(alone, mixture.predict_proba(points))


@pytest.mark.parametrize("count", [300, 40_000])
@pytest.mark.parametrize("shape", COVARIANCES)
def test_starts_step_together_as_they_would_alone(shape, count):
    points = merge_points(np.random.default_rng(7).random((count, 3)))
    problem = problem_of(points, 12, shape)
    starts = kmeans_starts(problem.sample, 12, 0, 6)[1]
    for n, (score, moments) in enumerate(problem.steps(starts)):
        [(own_score, own_moments)] = problem.steps([starts[n]])
        assert score == pytest.approx(own_score, abs=1e-9)
        assert np.allclose(moments, own_moments)


def test_a_chosen_k_is_finished_like_a_given_one(photos):
    chosen = gmmcolor.fit(photos[0], "3-5", features="pixels")
    given = gmmcolor.fit(photos[0], len(chosen.model.names), features="pixels").model
    assert chosen.model.fit.converged
    assert chosen.model.fit.n == given.fit.n
    assert chosen.model.fit.mean_log_likelihood > given.fit.mean_log_likelihood - 0.02
    pixels = photos[0].reshape(-1, 3) / 255
    assert chosen.model.fit.mean_log_likelihood == pytest.approx(chosen.model.mixture.score(pixels))
    assert [row["bic"] for row in chosen.selection if row["chosen"]] == [chosen.model.fit.bic]


def test_samples_follow_their_components():
    mixture = random_mixture(np.random.default_rng(8))
    points, components = mixture.sample(90_000)
    assert np.allclose(np.bincount(components[:30_000]) / 30_000, mixture.weights, atol=0.01)
    for k in range(3):
        assert np.allclose(points[components == k].mean(axis=0), mixture.means[k], atol=0.05)
        assert np.allclose(np.cov(points[components == k].T), mixture.covariances[k], atol=0.2)
