"""Weighted points: an image is a point of weight 1, a color weighs its pixel count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats, Ints, slices

BLOCK = 16384
ENOUGH_FOR_SPREAD = 4_000_000  # points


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
        squares = sum(np.square(self._centered(b)) @ self.weights[b] for b in self._blocks)
        return np.sqrt(squares / self.total)

    @cached_property
    def covariance(self) -> Floats:
        blocks = ((self._centered(block), self.weights[block]) for block in self._blocks)
        return np.asarray(sum((x * weights) @ x.T for x, weights in blocks)) / self.total

    @cached_property
    def _running_importance(self) -> Floats:
        """The cumulative sum of each point's claim to a place in a sketch."""
        some = slice(None, None, len(self) // ENOUGH_FOR_SPREAD + 1)
        rough = Points(self.columns[:, some], self.weights[some])
        varies = rough.columns.max(axis=1) > rough.columns.min(axis=1)
        # A coordinate that is constant borrows the largest spread.
        spread = np.where(varies, rough.sd, rough.sd[varies].max() if varies.any() else 1.0)
        running = np.zeros(len(self) + 1)
        for block in self._blocks:
            offsets, weights = self.columns[:, block] - rough.mean[:, None], self.weights[block]
            remoteness = len(self.columns) + spread**-2 @ np.square(offsets, out=offsets)
            running[1:][block] = remoteness * np.sqrt(weights * np.sqrt(weights))
        return np.cumsum(running, out=running)

    @property
    def _blocks(self) -> list[slice]:
        return slices(len(self), max(3 * BLOCK // len(self.columns), 256))

    def _centered(self, block: slice) -> Floats:
        return self.columns[:, block] - self.mean[:, None]

    def sketch(self, size: int) -> "Points":
        """At most `size` points, reweighted to stand in for all of them.

        Picks are evenly spaced along the sorted points, which spreads them over the cloud.
        Light and remote points get more than their share, so small clusters stay visible.
        """
        running = self._running_importance
        stride = running[-1] / size
        picks = np.searchsorted(running, (np.arange(size) + 0.5) * stride) - 1
        picks = picks[np.diff(picks, prepend=-1) > 0]
        weights = self.weights[picks] * np.maximum(
            stride / (running[picks + 1] - running[picks]), 1
        )
        return Points(self.columns.take(picks, axis=1), weights * (self.total / weights.sum()))


class Observations:
    """Rows (N, D) in the inputs' order, with a weight each or none."""

    def __init__(self, rows: Array, weights: Floats | None = None) -> None:
        self.rows, self.weights = rows, weights

    @classmethod
    def of(cls, points: Points) -> "Observations":
        """From points that are merged and ordered already."""
        observations = cls(points.columns.T, points.weights)
        observations.points = points
        return observations

    @cached_property
    def points(self) -> Points:
        return merge_points(self.rows, self.weights)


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
