"""The evidence, in nats, that points along a line are two groups. Above 0, they are."""

import math

import numpy as np

from gmmcolor.arrays import Floats

SURE_DIP = 3.3  # standard errors, allowing for the many places where a dip is looked for
SHALLOWEST = 0.95  # of the lower peak, for a fitted density to count as having a dip
PAIR_PARAMETERS = 5  # two means, two deviations and a weight
TAIL_POWER = 3  # no cluster's tail is taken to thin out more slowly than distance to this power
SURE_GAP = 5  # nats


def valley_evidence(counts: Floats, fitted: Floats) -> float:
    """For a histogram, and the density of two Gaussians that were fitted to its points.

    A dip may be plain from the counts alone. A shallow one is believed if the Gaussians have
    it too, and explain the counts better, by AIC, than any histogram with one peak does.
    """
    evidence = (_deepest_dip(counts) ** 2 - SURE_DIP**2) / 2
    if (fitted < SHALLOWEST * _brims(fitted)).any():
        expected = fitted * (counts.sum() / fitted.sum())
        score = counts @ np.log(expected + 1e-300) - PAIR_PARAMETERS
        evidence = max(evidence, score - _one_peak_score(counts))
    return float(evidence)


def gap_evidence(count: float, ratio: float) -> float:
    """For `count` points that are all `ratio` times as far out as a cluster's farthest.

    A tail of power a does that with probability ratio^(-a count).
    """
    return TAIL_POWER * count * math.log(max(ratio, 1)) - SURE_GAP


def _brims(heights: Floats) -> Floats:
    """The level to which water would stand at each place."""
    return np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])


def _deepest_dip(counts: Floats) -> float:
    """In standard errors, over windows of several widths."""
    running, deepest = np.append(0, counts.cumsum()), 0.0
    for width in (1, 2, 3, 5, 8):
        windows = running[width:] - running[:-width]
        brims = _brims(windows)
        deepest = max(deepest, ((brims - windows) / np.sqrt(brims + windows + 1)).max())
    return deepest


def _one_peak_score(counts: Floats) -> float:
    """The best log-likelihood, less one for each free level, of steps that rise and then fall."""
    rising, falling = _rising_scores(counts.tolist()), _rising_scores(counts[::-1].tolist())
    return max(left + right for left, right in zip(rising, reversed(falling), strict=True)) + 1


def _rising_scores(counts: list[float]) -> list[float]:
    """For each prefix, the score of its isotonic fit, by pooling adjacent violators."""
    levels: list[tuple[float, int, float]] = []  # total, width, and the score up to its end
    scores = [0.0]
    for total in counts:
        width = 1
        while levels and levels[-1][0] * width >= total * levels[-1][1]:
            lower_total, lower_width, _ = levels.pop()
            total, width = total + lower_total, width + lower_width
        score = levels[-1][2] if levels else 0.0
        if total > 0.5:
            score += total * math.log(total / width) - 1
        levels.append((total, width, score))
        scores.append(score)
    return scores
