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


def euclidean(columns: Floats, stretches: Floats) -> Callable[[Ints], Floats]:
    """Squared distances among points (D, N), in the form that `seed_clusters` takes.

    Each of S generators measures with its own weight (S, D) on each column.
    """
    stretches = np.square(stretches)
    lengths = stretches @ np.square(columns)

    def distances_to(rows: Ints) -> Floats:
        by_generator = rows.reshape(len(stretches), -1)
        pulls = -2 * columns.T[by_generator] * stretches[:, None]
        squares = (pulls.reshape(len(rows), -1) @ columns).reshape(*by_generator.shape, -1)
        squares += lengths[:, None]
        squares += np.take_along_axis(lengths, by_generator, axis=1)[..., None]
        return np.abs(squares, out=squares)  # rounding can take a zero below itself

    return distances_to


def lloyd(columns: Floats, weights: Floats, members: Floats, steps: int) -> Floats:
    """Improve S partitions of points (D, N) by k-means. `members` (S, K, N) holds 0 or 1."""
    extended = np.vstack([columns, np.ones(len(weights))]).astype(np.float32)
    weighted = (extended * (weights / weights.sum())).T.astype(np.float32)
    earlier = np.empty(0)
    for _ in range(steps):
        sums = members @ weighted
        if np.array_equal(sums, earlier):
            break
        centers, earlier = sums / np.maximum(sums[..., -1:], 1e-30), sums
        centers[..., -1] = -np.square(centers[..., :-1]).sum(axis=-1) / 2
        nearness = centers @ extended
        members = np.equal(nearness, nearness.max(axis=1, keepdims=True), out=nearness)
    return members
