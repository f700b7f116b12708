"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), over any distance."""

from collections.abc import Callable

import numpy as np

from gmmcolor.arrays import Floats, Ints


def seed_clusters(
    distances_to: Callable[[Ints], Floats],
    weights: Floats,
    k: int,
    rng: np.random.Generator,
    tries: int = 2,
) -> tuple[Ints, Ints]:
    """K well-spread points (K,), and which of them each point is nearest to (N,).

    `distances_to(rows)` gives squared distances (len(rows), N) from those points to all.
    """
    seeds, labels = np.zeros(k, np.intp), np.zeros(len(weights), np.intp)
    nearest, chances = np.full(len(weights), np.inf), weights
    for cluster in range(k):
        running = chances.cumsum()
        draws = rng.random(tries + int(np.log(k)) if cluster else 1) * running[-1]
        candidates = running.searchsorted(draws)
        distances = np.minimum(distances_to(candidates), nearest)
        best = (distances @ weights).argmin()
        seeds[cluster] = candidates[best]
        labels[distances[best] < nearest] = cluster
        nearest = distances[best]
        chances = weights * nearest
    return seeds, labels


def euclidean(columns: Floats) -> Callable[[Ints], Floats]:
    """Squared distances among points (D, N), in the form that `seed_clusters` takes."""
    lengths = np.square(columns).sum(axis=0)

    def distances_to(rows: Ints) -> Floats:
        squares = lengths + lengths[rows, None] - 2 * (columns[:, rows].T @ columns)
        return squares.clip(0.0, None)

    return distances_to
