"""Our mixture as a scikit-learn estimator. This module alone needs scikit-learn."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from gmmcolor.arrays import Floats, Ints
from gmmcolor.models.density import bic
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.settings import DEFAULT_PRIOR
from gmmcolor.workflows.fit import fit


class GaussianMixture(DensityMixin, BaseEstimator):  # type: ignore[misc]
    """`n_components` may also be `"auto"` or a range such as `"2-8"`.

    The other parameters are those of `gmmcolor.fit`, under scikit-learn's names where it has them.
    """

    def __init__(
        self,
        n_components: int | str = 1,
        *,
        covariance_type: str = "full",
        equal_weights: bool = False,
        n_init: int | None = None,
        tol: float | None = None,
        max_iter: int = 500,
        min_sd: float | None = None,
        prior: float = DEFAULT_PRIOR,
        random_state: Any = 0,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.equal_weights = equal_weights
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.min_sd = min_sd
        self.prior = prior
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        seed = self.random_state
        if not isinstance(seed, int):
            seed = check_random_state(seed).randint(2**31 - 1)
        model = fit(
            validate_data(self, X, dtype=np.float64),
            self.n_components,
            weights=sample_weight,
            covariance=self.covariance_type,
            equal_weights=self.equal_weights,
            starts=self.n_init,
            tol=self.tol,
            max_iter=self.max_iter,
            min_sd=self.min_sd,
            prior=self.prior,
            seed=seed,
        ).model
        assert isinstance(model.mixture, Mixture)
        self.mixture_, self.n_parameters_ = model.mixture, model.fit.parameters
        self.weights_, self.means_ = model.mixture.weights, model.mixture.means
        self.covariances_ = model.mixture.covariances  # whole matrices, for every shape
        self.converged_, self.n_iter_ = model.fit.converged, model.fit.iterations
        self._seed = seed
        return self

    def predict(self, X: ArrayLike) -> Ints:
        points = self._points(X)
        return self.mixture_.predict(points)

    def predict_proba(self, X: ArrayLike) -> Floats:
        points = self._points(X)
        return self.mixture_.predict_proba(points)

    def score_samples(self, X: ArrayLike) -> Floats:
        points = self._points(X)
        return self.mixture_.score_samples(points)

    def score(self, X: ArrayLike, y: object = None) -> float:
        return float(self.score_samples(X).mean())

    def bic(self, X: ArrayLike) -> float:
        scores = self.score_samples(X)
        return bic(float(scores.mean()), self.n_parameters_, len(scores))

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        check_is_fitted(self)
        return self.mixture_.sample(n_samples, self._seed)

    def _points(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)
