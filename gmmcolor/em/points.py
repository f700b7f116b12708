"""Weighted points: an image is a point of weight 1, a color weighs its pixel count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Floats, Ints

BLOCK = 16384


@dataclass(frozen=True)
class Points:
    """Distinct points in a canonical order, so that a fit depends only on the data.

    `columns` is (D, N), which keeps each coordinate contiguous; `weights` is (N,) and positive.
    """

    columns: Floats
    weights: Floats

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def mean(self) -> Floats:
        return self.columns @ self.weights / self.total

    @cached_property
    def sd(self) -> Floats:
        pairs = zip(self.columns, self.mean, strict=True)
        return np.sqrt([np.square(x - mean) @ self.weights / self.total for x, mean in pairs])

    @cached_property
    def covariance(self) -> Floats:
        scatter = np.zeros((len(self.columns),) * 2)
        for start in range(0, len(self), BLOCK):
            centered = self.columns[:, start : start + BLOCK] - self.mean[:, None]
            scatter += (centered * self.weights[start : start + BLOCK]) @ centered.T
        return scatter / self.total

    @cached_property
    def spread(self) -> Floats:
        """Each coordinate's standard deviation. One that is constant borrows the largest."""
        varies = self.columns.max(axis=1) > self.columns.min(axis=1)
        return np.where(varies, self.sd, self.sd[varies].max() if varies.any() else 1.0)

    @cached_property
    def _importance(self) -> Floats:
        remoteness = np.full(len(self), float(len(self.columns)))
        for x, mean, spread in zip(self.columns, self.mean, self.spread, strict=True):
            remoteness += np.square((x - mean) / spread)
        root = np.sqrt(self.weights)
        return remoteness * root * np.sqrt(root)

    def sketch(self, size: int) -> "Points":
        """At most `size` points, reweighted to stand in for all of them.

        Picks are evenly spaced along the sorted points, which spreads them over the cloud.
        Light and remote points get more than their share, so small clusters stay visible.
        """
        running = np.cumsum(self._importance)
        stride = running[-1] / size
        picks = np.searchsorted(running, (np.arange(size) + 0.5) * stride)
        picks = picks[np.diff(picks, prepend=-1) > 0]
        weights = self.weights[picks] * np.maximum(stride / self._importance[picks], 1)
        return Points(self.columns.take(picks, axis=1), weights * (self.total / weights.sum()))


def merge_points(values: Floats, weights: Floats | None = None) -> Points:
    """Points from rows (N, D) in any order: sorted, with equal rows merged."""
    if weights is None:
        weights = np.ones(len(values))
    else:
        values, weights = values[weights > 0], weights[weights > 0]
    order = row_order(values, weights)
    columns = np.ascontiguousarray(values.take(order, axis=0).T, dtype=np.float64)
    columns += 0.0  # -0.0 becomes 0.0
    first = np.concatenate([[True], (columns[:, 1:] != columns[:, :-1]).any(axis=0)])
    if first.all():
        return Points(columns, weights[order])
    starts = np.flatnonzero(first)
    return Points(columns.take(starts, axis=1), np.add.reduceat(weights[order], starts))


def row_order(values: Floats, weights: Floats) -> Ints:
    """The order that sorts rows by each column in turn, and last by weight."""
    order = np.argsort(values[:, 0])
    same = np.diff(values[order, 0]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False))
    rows = order[tied]  # only ties need the slow sort
    order[tied] = rows[np.lexsort((weights[rows], *values[rows].T[::-1]))]
    return order
