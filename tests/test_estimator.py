import numpy as np
import pytest
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import gmmcolor
from gmmcolor.estimator import GaussianMixture
from gmmcolor.settings import COVARIANCES
from tests.synthetic import planted_mixture


@parametrize_with_checks([GaussianMixture(), GaussianMixture(2, n_init=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


ATTRIBUTES = ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_")
STEERED = [
    {"init_params": "random", "n_init": 3},
    {"init_params": "k-means++", "reg_covar": 0.5},
    {"means_init": planted_mixture(0, 4)[2][:3] + 1},
    {"weights_init": [0.2, 0.3, 0.5], "max_iter": 0},
    {"max_iter": 3, "tol": 0, "warm_start": True},
]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("steering", STEERED, ids=lambda steering: "-".join(steering))
@pytest.mark.parametrize("shape", COVARIANCES)
def test_when_steered_it_takes_scikit_learns_very_steps(shape, steering):
    points = planted_mixture(0, 4)[0]
    own, other = (
        kind(3, covariance_type=shape, random_state=0, **steering).fit(points).fit(points + 0.1)
        for kind in (GaussianMixture, mixture.GaussianMixture)
    )
    for name in (*ATTRIBUTES, "lower_bound_", "n_iter_", "converged_"):
        assert np.shape(getattr(own, name)) == np.shape(getattr(other, name))
        assert np.allclose(getattr(own, name), getattr(other, name), atol=1e-6), name
    for method in ("predict", "predict_proba", "score_samples", "score", "aic", "bic"):
        assert np.allclose(getattr(own, method)(points), getattr(other, method)(points), atol=1e-6)


@pytest.mark.parametrize("shape", COVARIANCES)
def test_its_own_search_ends_at_a_fixed_point_of_scikit_learns(shape):
    points = planted_mixture(0, 3)[0].round()  # whole numbers get no floor here
    own = GaussianMixture(3, covariance_type=shape, reg_covar=0.01, tol=1e-9).fit(points)
    start = {"weights_init": own.weights_, "means_init": own.means_}
    start |= {"precisions_init": own.precisions_, "covariance_type": shape, "reg_covar": 0.01}
    for kind in (mixture.GaussianMixture, GaussianMixture):
        other = kind(3, **start).fit(points)
        for name in (*ATTRIBUTES, "lower_bound_"):
            assert np.allclose(getattr(own, name), getattr(other, name), atol=1e-6), name


def test_it_finds_a_better_optimum(photos):
    points = photos[1][::8, ::8].reshape(-1, 3) / 255
    other = mixture.GaussianMixture(8, random_state=0).fit(points)
    assert GaussianMixture(8).fit(points).score(points) > other.score(points) + 0.01


def test_it_warns_when_em_runs_out_of_steps():
    points = np.random.default_rng(0).random((400, 2))
    for max_iter in (1, 20):
        with pytest.warns(ConvergenceWarning, match="did not converge"):
            estimator = GaussianMixture(5, max_iter=max_iter, tol=1e-14).fit(points)
        assert (estimator.converged_, estimator.n_iter_) == (False, max_iter)


def test_it_returns_every_component_or_says_that_they_collapsed():
    points = np.eye(2).repeat(5, axis=0)
    with pytest.warns(ConvergenceWarning, match="distinct clusters"):
        assert GaussianMixture(4).fit(points).means_.shape == (4, 2)
    with pytest.raises(ValueError, match="ill-defined empirical covariance"):
        GaussianMixture(2, reg_covar=0).fit(points)


@pytest.mark.parametrize("dimensions", [3, 60])
def test_weights_count_as_repeats(dimensions):
    rng = np.random.default_rng(0)
    points = rng.normal(np.arange(300)[:, None] % 2 * 9, 1, (300, dimensions))
    counts = rng.integers(0, 4, len(points))
    weighted = GaussianMixture(2).fit(points, sample_weight=counts)
    repeated = GaussianMixture(2).fit(points.repeat(counts, axis=0))
    assert np.allclose(weighted.score_samples(points), repeated.score_samples(points), atol=1e-3)


def test_it_chooses_k_under_our_prior():
    points = planted_mixture(0, 4)[0]
    estimator = GaussianMixture("auto").fit(points)
    own = gmmcolor.fit(points, covariance="full").model
    assert np.allclose(estimator.covariances_, own.mixture.covariances, atol=1e-4)
    assert estimator.bic(points) == pytest.approx(own.fit.bic)
    assert len(np.unique(estimator.sample(200)[1])) == 4


def test_a_grid_search_over_a_pipeline_finds_k():
    pipeline = make_pipeline(StandardScaler(), GaussianMixture())
    grid = {"gaussianmixture__n_components": [1, 2, 3]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3, shuffle=True, random_state=0))
    assert search.fit(planted_mixture(0, 3)[0]).best_params_ == {"gaussianmixture__n_components": 3}
