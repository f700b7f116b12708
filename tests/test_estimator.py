import numpy as np
import pytest
from sklearn import mixture
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from gmmcolor.estimator import GaussianMixture
from tests.synthetic import planted_mixture


@parametrize_with_checks([GaussianMixture(), GaussianMixture(2, n_init=2)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_agrees_with_scikit_learns_mixture():
    points = planted_mixture(0, 3)[0]
    own = GaussianMixture(3, prior=0).fit(points)
    other = mixture.GaussianMixture(3, reg_covar=0, random_state=0).fit(points)
    order = np.argsort(-other.weights_)
    assert np.allclose(own.covariances_, other.covariances_[order])
    assert np.allclose(own.predict_proba(points), other.predict_proba(points)[:, order])
    assert own.bic(points) == pytest.approx(other.bic(points))
    drawn, components = own.sample(5000)
    assert np.allclose(drawn[components == 1].mean(axis=0), own.means_[1], atol=0.15)


def test_a_grid_search_over_a_pipeline_finds_k():
    pipeline = make_pipeline(StandardScaler(), GaussianMixture())
    grid = {"gaussianmixture__n_components": [1, 2, 3]}
    search = GridSearchCV(pipeline, grid, cv=KFold(3, shuffle=True, random_state=0))
    assert search.fit(planted_mixture(0, 3)[0]).best_params_ == {"gaussianmixture__n_components": 3}
