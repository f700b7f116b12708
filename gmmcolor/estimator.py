"""scikit-learn's GaussianMixture, fitted and scored by our EM. This module alone needs it."""

import warnings
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import mixture as sklearn_mixture
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from gmmcolor.arrays import Array, Floats, Ints
from gmmcolor.em.covariance import parameter_count
from gmmcolor.em.points import merge_points
from gmmcolor.kinds.table import PlainTable
from gmmcolor.models.assumptions import Assumptions
from gmmcolor.models.gaussian.mixture import Mixture
from gmmcolor.models.gaussian.search import STARTS
from gmmcolor.models.gaussian.selection import MixtureChooser
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_PRIOR,
    MAX_STARTS,
    ModelOptions,
    RunOptions,
    cluster_counts,
    require,
)

SEARCH_STEPS = 20  # with a lower max_iter there is no room to search, and the steps are the point
WIDE = 48  # columns; with more, scikit-learn's own arithmetic is the quicker
FINER = 100  # times `tol`, for the search: at scikit-learn's 1e-3, EM stops short of the optimum
INITIAL_VALUES = ("weights_init", "means_init", "precisions_init")
START_PARAMETERS = ("n_components", "covariance_type", "reg_covar", "init_params", *INITIAL_VALUES)
NOT_CONVERGED = (
    "Best performing initialization did not converge. Try different init parameters, "
    "or increase max_iter, tol, or check for degenerate data."
)
COLLAPSED = (
    "Fitting the mixture model failed because some components have ill-defined empirical "
    "covariance (for instance caused by singleton or collapsed samples). Try to decrease the "
    "number of components, increase reg_covar, or scale the input data."
)

History = list[float]  # EM's score at each step


class GaussianMixture(sklearn_mixture.GaussianMixture):  # type: ignore[misc]
    """A replacement for `sklearn.mixture.GaussianMixture`, with its parameters and attributes.

    Left to itself, it searches from at least ten starts. If you steer it, by `init_params`, an
    initial value, a warm start or a `max_iter` under 20, it takes scikit-learn's very steps.

    n_components: also "auto", or a range such as "2-8".
    equal_weights: hold every weight at 1/K.
    min_sd: the least standard deviation in any direction.
    prior: pseudo-points that steady each covariance. The default is 0 for a number of
        components, which is maximum likelihood, and 3 where the number is chosen.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **sklearn_mixture.GaussianMixture._parameter_constraints,
        "n_components": [Interval(Integral, 1, None, closed="left"), str, range],
        "equal_weights": ["boolean"],
        "min_sd": [Interval(Real, 0, None, closed="left"), None],
        "prior": [Interval(Real, 0, None, closed="left"), None],
    }

    def __init__(
        self,
        n_components: int | str | range = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float = 1e-6,
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: Any = None,
        warm_start: bool = False,
        verbose: int = 0,
        verbose_interval: int = 10,
        equal_weights: bool = False,
        min_sd: float | None = None,
        prior: float | None = None,
    ) -> None:
        super().__init__(
            n_components,
            covariance_type=covariance_type,
            tol=tol,
            reg_covar=reg_covar,
            max_iter=max_iter,
            n_init=n_init,
            init_params=init_params,
            weights_init=weights_init,
            means_init=means_init,
            precisions_init=precisions_init,
            random_state=random_state,
            warm_start=warm_start,
            verbose=verbose,
            verbose_interval=verbose_interval,
        )
        self.equal_weights, self.min_sd, self.prior = equal_weights, min_sd, prior

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """A weight counts like that many repeats of its row."""
        self._validate_params()
        rows = validate_data(self, X, dtype=[np.float64, np.float32], ensure_min_samples=2)
        weights = self._check(rows, sample_weight)
        if self._is_wide and sample_weight is None and not self._asks_for_more:
            super().fit_predict(X)
            return self
        with Run(RunOptions()) as run:
            assumed = PlainTable.assumptions if self._chooses else Assumptions(same_units=False)
            fitter = MixtureChooser(
                merge_points(rows, weights), self._options, assumed, run.context
            )
            mixture, history, converged = self._search(fitter) or self._follow(
                fitter, rows, weights
            )
        if not (self.reg_covar or fitter.options.prior) and fitter.options.min_sd == 0:
            require(not fitter.has_collapsed(mixture), COLLAPSED)
        self._keep(mixture, rows.dtype)
        self.converged_, self.n_iter_, self.lower_bounds_ = converged, len(history), history
        self.lower_bound_: float = history[-1] if history else -np.inf
        if self.max_iter and not converged:
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
        return self

    def fit_predict(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Ints:
        return self.fit(X, y, sample_weight).predict(X)

    def predict(self, X: ArrayLike) -> Ints:
        if self._is_wide:
            return super().predict(X)
        points = self._points(X)
        return _mixture_of(self).predict(points)

    def predict_proba(self, X: ArrayLike) -> Floats:
        if self._is_wide:
            return super().predict_proba(X)
        points = self._points(X)
        return _mixture_of(self).predict_proba(points).astype(self._dtype(points), copy=False)

    def score_samples(self, X: ArrayLike) -> Floats:
        if self._is_wide:
            return super().score_samples(X)
        points = self._points(X)
        return _mixture_of(self).score_samples(points).astype(self._dtype(points), copy=False)

    def sample(self, n_samples: int = 1) -> tuple[Floats, Ints]:
        """Random points and their components, sorted by component."""
        check_is_fitted(self)
        if n_samples < 1:
            return super().sample(n_samples)  # its refusal
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        return _mixture_of(self).sample_in_groups(n_samples, rng)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.array_api_support = False
        return tags

    @property
    def _chooses(self) -> bool:
        return not isinstance(self.n_components, Integral)

    @property
    def _asks_for_more(self) -> bool:
        return bool(self._chooses or self.equal_weights or self.min_sd or self.prior)

    @property
    def _is_wide(self) -> bool:
        return getattr(self, "n_features_in_", 0) > WIDE

    @property
    def _is_warm(self) -> bool:
        return self.warm_start and hasattr(self, "converged_")

    @property
    def _has_start(self) -> bool:
        given = (getattr(self, name) for name in INITIAL_VALUES)
        return self.init_params != "kmeans" or any(value is not None for value in given)

    @property
    def _options(self) -> ModelOptions:
        seed = self.random_state or 0
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        prior, min_sd = (DEFAULT_PRIOR, None) if self._chooses else (0.0, 0.0)
        return ModelOptions(
            covariance=self.covariance_type,
            equal_weights=self.equal_weights,
            starts=min(max(self.n_init, STARTS), MAX_STARTS),
            seed=int(seed),
            tol=self.tol / FINER,
            max_iter=max(self.max_iter, 1),
            min_sd=min_sd if self.min_sd is None else self.min_sd,
            prior=prior if self.prior is None else self.prior,
            ridge=self.reg_covar,
        )

    def _check(self, X: Array, sample_weight: ArrayLike | None) -> Floats:
        """Refuse what makes no sense, and return the rows' weights."""
        if self._chooses:
            require(not self._has_start, "a start needs a number for n_components")
        elif len(X) < self.n_components:
            raise ValueError(
                "Expected n_samples >= n_components "
                f"but got n_components = {self.n_components}, n_samples = {len(X)}"
            )
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        require(weights.any(), "sample weights must not all be zero")
        return weights

    def _search(self, fitter: MixtureChooser) -> tuple[Mixture, History, bool] | None:
        """Our own fit; or None, if the caller steers or some component came out empty."""
        if self._is_warm or self._has_start:
            return None
        if self._chooses:
            mixture, summary = fitter.fit(cluster_counts(self.n_components))
        elif self.max_iter < SEARCH_STEPS:
            return None
        else:
            mixture, summary = fitter.fit_exactly(self.n_components)
            if len(mixture.weights) < self.n_components:
                return None
        history = list(summary.trace[-self.max_iter :])
        converged = abs(summary.trace[-1] - summary.trace[-2]) < self.tol
        self._print_verbose_msg_init_beg(0)
        self._print_verbose_msg_init_end(history[-1], converged)
        return mixture, history, converged

    def _follow(
        self, fitter: MixtureChooser, X: Array, weights: Floats
    ) -> tuple[Mixture, History, bool]:
        """The best of `n_init` runs of plain EM, from scikit-learn's starts."""
        if self._is_warm:
            self._print_verbose_msg_init_beg(0)
            return self._plain_em(fitter, _mixture_of(self), self.lower_bound_)
        rng, runs = check_random_state(self.random_state), []
        for attempt in range(self.n_init):
            self._print_verbose_msg_init_beg(attempt)
            runs.append(self._plain_em(fitter, self._start(X[weights > 0], rng), -np.inf))
        return max(runs, key=lambda run: run[1][-1:])

    def _start(self, X: Array, rng: np.random.RandomState) -> Mixture:
        """scikit-learn checks the initial values, and fills in the rest."""
        starter = sklearn_mixture.GaussianMixture(max_iter=0, random_state=rng)
        starter.set_params(**{name: getattr(self, name) for name in START_PARAMETERS})
        starter.covariances_ = None  # with precisions_init, it expects them and makes none
        if all(getattr(self, name) is not None for name in INITIAL_VALUES):
            X = X[: self.n_components + 1]
        return _mixture_of(starter.fit(X))

    def _plain_em(
        self, fitter: MixtureChooser, mixture: Mixture, bound: float
    ) -> tuple[Mixture, History, bool]:
        """As in scikit-learn, each score is that of the parameters before its M-step."""
        history, converged = History(), False
        steps = fitter.plain_steps(mixture)
        while not converged and len(history) < self.max_iter:
            previous, (bound, mixture) = bound, next(steps)
            history.append(bound)
            self._print_verbose_msg_iter_end(len(history), bound - previous)
            converged = abs(bound - previous) < self.tol
        self._print_verbose_msg_init_end(bound, converged)
        return mixture, history, converged

    def _keep(self, mixture: Mixture, dtype: np.dtype[Any]) -> None:
        """Set the fitted attributes, in scikit-learn's shapes."""
        covariances = mixture.covariances
        roots = np.linalg.inv(np.linalg.cholesky(covariances)).mT
        self.weights_, self.means_ = mixture.weights.astype(dtype), mixture.means.astype(dtype)
        self.covariances_, self.precisions_cholesky_, self.precisions_ = (
            _compact(matrices, self.covariance_type).astype(dtype)
            for matrices in (covariances, np.triu(roots), roots @ roots.mT)
        )

    def _n_parameters(self) -> int:
        count, dimensions = self.means_.shape
        return parameter_count(self.covariance_type, count, dimensions, self.equal_weights)

    def _points(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, reset=False)

    def _dtype(self, points: Array) -> np.dtype[Any]:
        return np.result_type(points, self.means_)


def _mixture_of(estimator: Any) -> Mixture:
    """From the attributes that scikit-learn scores with, which a caller may have set."""
    weights, means, roots = (
        np.asarray(values, np.float64)
        for values in (estimator.weights_, estimator.means_, estimator.precisions_cholesky_)
    )
    count, dimensions = means.shape
    if estimator.covariance_type in ("diag", "spherical"):
        roots = roots.reshape(count, -1, 1) * np.eye(dimensions)
    inverses = np.linalg.inv(np.broadcast_to(roots, (count, dimensions, dimensions)))
    return Mixture(np.maximum(weights, 1e-300), means, inverses.mT @ inverses)


def _compact(matrices: Floats, shape: str) -> Floats:
    """Whole matrices (K, D, D), with only what this covariance type leaves free."""
    forms = {
        "full": matrices,
        "tied": matrices[0],
        "diag": matrices.diagonal(axis1=1, axis2=2),
        "spherical": matrices[:, 0, 0],
    }
    return forms[shape]
