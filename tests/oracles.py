"""Slow, plain versions of the mathematics, which share no code with the product."""

import itertools

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def log_joint(points, weights, means, covariances):
    components = zip(weights, means, covariances, strict=True)
    return np.array(
        [np.log(w) + multivariate_normal(m, c).logpdf(points) for w, m, c in components]
    )


def em_step(points, counts, mixture, shape, prior, prior_scale):
    """The mean log-likelihood, and the next weights, means and covariances."""
    scores = log_joint(points, mixture.weights, mixture.means, mixture.covariances)
    densities = logsumexp(scores, axis=0)
    shares = np.exp(scores - densities) * counts
    mass, dimensions = shares.sum(axis=1), points.shape[1]
    scatters = [own.sum() * np.cov(points.T, aweights=own, bias=True) for own in shares]
    scatters = np.array(scatters) + prior * prior_scale
    covariances = scatters / (mass + prior)[:, None, None]
    if shape == "tied":
        covariances[:] = scatters.sum(axis=0) / (mass + prior).sum()
    elif shape == "diag":
        covariances *= np.eye(dimensions)
    elif shape == "spherical":
        covariances = np.array([np.eye(dimensions) * np.trace(c) / dimensions for c in covariances])
    means = shares @ points / mass[:, None]
    return np.average(densities, weights=counts), mass / mass.sum(), means, covariances


def ppca_optimum(points, rank):
    """The closed form of Tipping and Bishop: the mean log-likelihood."""
    variances = np.linalg.eigvalsh(np.cov(points.T, bias=True))[::-1].copy()
    variances[rank:] = variances[rank:].mean()
    return -0.5 * (np.log(2 * np.pi * variances) + 1).sum()


def layout_log_joint(images, mixture):
    """(K, N), from one dense Gaussian for each component, offset and pose."""
    geometry = mixture.geometry
    side, wide = geometry.side, geometry.side + 2 * geometry.shift
    places = np.arange(wide * wide * 3).reshape(wide, wide, 3)
    views = []
    for top, left in itertools.product(range(wide - side + 1), repeat=2):
        window = places[top : top + side, left : left + side]
        for mirrored in [window, window[:, ::-1]][: 1 + geometry.flip]:
            views += [np.rot90(mirrored, n).ravel() for n in range(4 if geometry.rotate else 1)]
    result = []
    for k, weight in enumerate(mixture.weights):
        covariance = mixture.factors[k].T @ mixture.factors[k] + np.diag(mixture.variances[k])
        gaussians = (
            multivariate_normal(mixture.means[k][v], covariance[np.ix_(v, v)]) for v in views
        )
        scores = [gaussian.logpdf(images) for gaussian in gaussians]
        result.append(np.log(weight / len(views)) + logsumexp(scores, axis=0))
    return np.array(result)


def chain_by_listing(log_likelihoods, steps, jump):
    """The log-likelihood, state posteriors and jump posteriors, summed over every path."""
    frames, shape = len(log_likelihoods), log_likelihoods.shape[1:]
    states = list(np.ndindex(shape))
    total, posteriors, jumps = 0, np.zeros_like(log_likelihoods), np.zeros(frames)
    for path in itertools.product(states, repeat=frames):
        chance = np.exp(sum(log_likelihoods[t][s] for t, s in enumerate(path))) / len(states)
        jumped = [0]
        for (k, y, x), (next_k, next_y, next_x) in itertools.pairwise(path):
            stay = (1 - jump) * (k == next_k) * steps[y, next_y] * steps[x, next_x]
            chance *= stay + jump / len(states)
            jumped.append(jump / len(states) / (stay + jump / len(states)))
        total += chance
        jumps += chance * np.array(jumped)
        for t, state in enumerate(path):
            posteriors[t][state] += chance
    return np.log(total), posteriors / total, jumps / total


def warped_window(canvas, side, angle, scale, shift):
    """A canvas (C, C, 3) turned counterclockwise, enlarged and moved, through SciPy."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    y, x = np.indices((side, side)) - (side - 1) / 2 - np.reshape(shift[::-1], (2, 1, 1))
    places = np.array([sin * x + cos * y, cos * x - sin * y]) / scale + (len(canvas) - 1) / 2
    return np.dstack([map_coordinates(canvas[..., c], places, order=1) for c in range(3)])
