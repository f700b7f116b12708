"""A Markov chain over (class, offset), as pure functions of a table of log-likelihoods.

From one frame to the next, the state either keeps its class and takes a small step along each
axis, or jumps to any state at all. Transitions stay factored: no (K S)² matrix is formed.
"""

from dataclasses import dataclass

import numpy as np

from gmmcolor.arrays import Floats


@dataclass(frozen=True)
class Posterior:
    states: Floats  # (T, K, n, n)
    jumps: Floats  # (T,): the probability that a frame was reached by a jump
    log_likelihood: float


def step_matrix(span: int, sd: float) -> Floats:
    """The chance (n, n) of moving from one offset (row) to another (column), along one axis."""
    offsets = np.arange(span)
    kernel = np.exp(-0.5 * ((offsets[:, None] - offsets) / sd) ** 2)
    return kernel / kernel.sum(axis=1, keepdims=True)


def forward_backward(log_likelihoods: Floats, steps: Floats, jump: float) -> Posterior:
    """The posterior for log-likelihoods (T, K, n, n). The first state is uniform."""
    peaks = log_likelihoods.max(axis=(1, 2, 3), keepdims=True)
    evidence = np.exp((log_likelihoods - peaks).clip(-200, 0))
    anywhere = jump / evidence[0].size

    states, scales = np.empty_like(evidence), np.empty(len(evidence))
    predicted = np.full(evidence.shape[1:], 1 / evidence[0].size)
    for frame, own in enumerate(evidence):
        joint = predicted * own
        scales[frame] = joint.sum()
        states[frame] = joint / scales[frame]
        predicted = (1 - jump) * (steps.T @ states[frame] @ steps) + anywhere

    jumps, later = np.zeros(len(evidence)), np.ones(evidence.shape[1:])
    for frame in range(len(evidence) - 1, 0, -1):
        ahead = evidence[frame] * later / scales[frame]
        jumps[frame] = anywhere * ahead.sum()
        later = (1 - jump) * (steps @ ahead @ steps.T) + jumps[frame]
        states[frame - 1] *= later
    return Posterior(states, jumps, float(np.log(scales).sum() + peaks.sum()))
