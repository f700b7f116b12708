"""Greedy k-means++ (Arthur and Vassilvitskii, 2007), over any distance."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gmmcolor.arrays import Floats, Ints


def seed_clusters(
    distances_to: Callable[[Ints], Floats],
    weights: Floats,
    k: int,
    rngs: Sequence[np.random.Generator],
    tries: int = 2,
) -> tuple[Ints, Ints]:
    """For each of S generators: K well-spread points (S, K), and each point's nearest (S, N).

    `distances_to(rows)` gives squared distances (len(rows), N) from those points to all.
    """
    shape, each = (len(rngs), len(weights)), np.arange(len(rngs))
    seeds, labels = np.zeros((len(rngs), k), np.intp), np.zeros(shape, np.intp)
    nearest, chances = np.full(shape, np.inf), np.broadcast_to(weights, shape)
    for cluster in range(k):
        count = tries + int(math.log(k)) if cluster else 1
        pairs = zip(rngs, chances.cumsum(axis=1), strict=True)
        candidates = np.array(
            [sums.searchsorted(rng.random(count) * sums[-1]) for rng, sums in pairs]
        )
        distances = distances_to(candidates.ravel()).reshape(len(rngs), count, -1)
        best = (np.minimum(distances, nearest[:, None], out=distances) @ weights).argmin(axis=1)
        seeds[:, cluster], nearer = candidates[each, best], distances[each, best]
        np.putmask(labels, nearer < nearest, cluster)
        nearest, chances = nearer, weights * nearer
    return seeds, labels


def euclidean(columns: Floats) -> Callable[[Ints], Floats]:
    """Squared distances among points (D, N), in the form that `seed_clusters` takes."""
    lengths = np.square(columns).sum(axis=0)
    ones = np.ones_like(lengths)
    left, right = np.vstack([-2 * columns, lengths, ones]), np.vstack([columns, ones, lengths])

    def distances_to(rows: Ints) -> Floats:
        squares = left[:, rows].T @ right
        return np.abs(squares, out=squares)  # rounding can take a zero below itself

    return distances_to
