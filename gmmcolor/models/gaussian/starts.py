"""First guesses for a mixture, from k-means."""

import numpy as np

from gmmcolor.arrays import Floats, slices
from gmmcolor.em.seeding import euclidean, lloyd, seed_clusters
from gmmcolor.models.gaussian.sample import Sample

LLOYD_STEPS = 5
STRETCH = 0.7  # the standard deviation of the log of a column's random weight
NUMBERS_AT_ONCE = 2_000_000


def kmeans_starts(
    sample: Sample, k: int, seed: int, count: int
) -> tuple[list[Floats], list[Floats]]:
    """The moments (K, F) of `count` partitions in all, as settled ones and wild ones.

    Settled starts take Lloyd's steps, which find round clusters among many columns, but tend
    to one answer. Wild ones take none, and weigh the columns at random: they find the rest.
    """
    columns, weights = sample.standardized, sample.points.weights
    settled: dict[bytes, Floats] = {}
    wild: list[Floats] = []
    pairs_at_once = max(NUMBERS_AT_ONCE // (2 * (k + len(columns)) * len(weights)), 1)
    for group in slices(count, 2 * pairs_at_once):
        rngs = [np.random.default_rng([seed, attempt]) for attempt in range(count)[group]]
        stretches = np.ones((len(rngs), len(columns)))
        for odd in range(1, len(rngs), 2):
            stretches[odd] = rngs[odd].lognormal(0, STRETCH, len(columns))
        _, labels = seed_clusters(euclidean(columns, stretches), weights, k, rngs)
        members = (labels[:, None] == np.arange(k)[:, None]).astype(np.float32)
        members[::2] = lloyd(columns, weights, members[::2], LLOYD_STEPS)
        moments = sample.moments(members)
        for start in moments[::2]:
            settled.setdefault(np.sort(start[:, :2].astype(np.float32), axis=0).tobytes(), start)
        wild.extend(moments[1::2])
    return list(settled.values()), wild
