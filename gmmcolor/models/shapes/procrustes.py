"""The point distribution model: generalized Procrustes analysis, then principal components."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gmmcolor.arrays import Array, Floats
from gmmcolor.models.shapes.geometry import Pose, as_pairs, as_points, mirror, span
from gmmcolor.models.shapes.subspace import Subspace

ROUNDS = 6
MOST_MODES = 30
# A few marked shapes miss some of the ways in which others vary. This share of their variance
# is granted to every direction.
UNSEEN_SHARE = 0.2
LEAST_VARIANCE = 1e-3**2


@dataclass(frozen=True)
class Shapes:
    """A Gaussian over aligned shapes, as x1, y1, x2, y2 and so on. The mean's span is 1."""

    space: Subspace

    @classmethod
    def of(cls, marked: Array) -> "Shapes":
        """From shapes (N, L). The mean faces and leans as most of them do."""
        centered = marked - marked.mean(axis=1, keepdims=True)
        mean = centered[0]
        for _ in range(ROUNDS):
            poses = [_best_pose(mean, shape) for shape in centered]
            if 2 * sum(pose.mirrored for pose in poses) > len(poses):
                mean = mirror(mean)
                continue
            aligned = [pose.undo(shape) for pose, shape in zip(poses, centered, strict=True)]
            lean = sum(pose.factor / pose.size for pose in poses if not pose.mirrored)
            mean = np.mean(aligned, axis=0) * np.exp(1j * np.angle(lean))
            mean /= span(mean)
        aligned = [_best_pose(mean, shape).undo(shape) for shape in centered]
        rows = as_pairs(np.array(aligned)).reshape(len(marked), -1)
        unseen = UNSEEN_SHARE * float(rows.var(axis=0, ddof=1).mean())
        return cls(Subspace.of(rows, MOST_MODES, max(unseen, LEAST_VARIANCE)))

    @cached_property
    def mean(self) -> Array:
        return as_points(self.space.mean.reshape(-1, 2))

    @cached_property
    def modes(self) -> Array:
        """(Q, L): how the landmarks move for one standard deviation of each mode."""
        scaled = self.space.axes * np.sqrt(self.space.variances)[:, None]
        return as_points(scaled.reshape(len(scaled), len(self.mean), 2))

    @cached_property
    def precision(self) -> Floats:
        """C^-1 (2L, 2L), but zero along changes of position, size and angle, which are free."""
        ones = np.ones_like(self.mean)
        free = as_pairs(np.array([ones, 1j * ones, self.mean, 1j * self.mean])).reshape(4, -1)
        free /= np.linalg.norm(free, axis=1, keepdims=True)
        return self.space.unexplained(np.eye(free.shape[1]) - free.T @ free) / self.space.noise

    def pose(self, shape: Array, mirrored: bool | None = None) -> Pose:
        if mirrored is None:
            return _best_pose(self.mean, shape)
        return Pose.between(self.mean, shape, mirrored)

    def deviation(self, shape: Array, pose: Pose) -> Floats:
        """(2L,): the aligned shape less the mean."""
        return as_pairs(pose.undo(shape) - self.mean).ravel()

    def scores(self, shape: Array) -> Floats:
        """(Q,): the principal component scores, for a shape of unit centroid size."""
        deviation = self.deviation(shape, self.pose(shape))
        return self.space.axes @ deviation / np.linalg.norm(self.mean)

    def step(self, shape: Array, mirrored: bool, hessian: Floats, pull: Floats) -> Array:
        """The shape after the move d that minimizes d'Hd - 2 pull'd + (s + d)' C^-1 (s + d),
        where s is its deviation."""
        pose = self.pose(shape, mirrored)
        deviation = self.deviation(shape, pose)
        move = np.linalg.solve(hessian + self.precision, pull - self.precision @ deviation)
        return pose.apply(self.mean + as_points((deviation + move).reshape(-1, 2)))


def _best_pose(mean: Array, shape: Array) -> Pose:
    """Mirrored or not. The closer fit has the larger factor."""
    poses = (Pose.between(mean, shape, mirrored) for mirrored in (False, True))
    return max(poses, key=lambda pose: pose.size)
