"""Split a clip into shots, and group the shots into scenes, with a transformed HMM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from scipy import fft, ndimage

from gmmcolor.arrays import Bytes, Floats, Ints, slices
from gmmcolor.em.driver import Problem, search
from gmmcolor.models.context import Context
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import MID_GRAY, LayoutMixture
from gmmcolor.models.layout.start import flat_mixture, image_canvases
from gmmcolor.models.layout.steps import Constraints, Sums, gather, maximize
from gmmcolor.models.motion.chain import Posterior, forward_backward, step_matrix

SIDE, SHIFT = 32, 7
GEOMETRY = Geometry(3 * SIDE**2, SIDE, SHIFT)
JUMP, STEP_SD = 0.02, 2.0
RUN = 64  # frames per forward-backward pass, so that its tables do not grow with the clip
MAX_SCENES = 24
EM_STEPS, TOL = 3, 3.0

# A frame's novelty is how much it differs from the one before, over what is usual nearby.
SURE_CUT = 6.0
LIKELY_CUT = 2.5  # a cut only if the chain also changes scene there
# However still the clip, a cut's mean squared difference is at least this, and this share of
# the frames' own variance. Shifts of a fraction of a thumbnail pixel stay below both.
LEAST_CHANGE, LEAST_SHARE = 0.0015, 0.2
NEARBY = 9  # frames
SAME_SCENE = 2.5  # times the difference that is usual within a shot


@dataclass(frozen=True)
class Scenes:
    """For each frame: its shot, its shot's scene, and how well that scene explains it."""

    shots: Ints
    clusters: Ints
    scores: Floats

    @property
    def spans(self) -> list[Ints]:
        """The frames of each shot."""
        return np.split(np.arange(len(self.shots)), np.flatnonzero(np.diff(self.shots)) + 1)


@dataclass(frozen=True)
class ChainProblem(Problem[LayoutMixture]):
    thumbnails: Bytes  # (T, D)
    seeds: Ints  # a frame of each scene
    constraints: Constraints
    context: Context

    def start(self) -> LayoutMixture:
        seeds = _centered(self.thumbnails[self.seeds])
        return flat_mixture(GEOMETRY, image_canvases(seeds, GEOMETRY), 0.01)

    def steps(self, several: Sequence[LayoutMixture]) -> list[tuple[float, LayoutMixture]]:
        return [self.step(parameters) for parameters in several]

    def step(self, parameters: LayoutMixture) -> tuple[float, LayoutMixture]:
        def over(run: slice) -> Sums:
            spectra, _, posterior = self.infer(parameters, run)
            shares = posterior.states.reshape(len(posterior.states), len(self.seeds), -1).T
            return gather(parameters, spectra, shares, None, posterior.log_likelihood)

        sums = reduce(add, self.context.map(over, slices(len(self.thumbnails), RUN)))
        score = sums.log_likelihood / len(self.thumbnails)
        return score, maximize(parameters, sums, self.constraints)

    def infer(self, mixture: LayoutMixture, run: slice) -> tuple[Floats, Floats, Posterior]:
        """A run of frames: their spectra, log-likelihoods (T, K, n, n) and posterior."""
        spectra = GEOMETRY.spectra(_centered(self.thumbnails[run]))
        log_joint = mixture.infer(spectra)[0].T
        uniform_prior = -np.log(log_joint[0].size)  # the chain takes its place
        table = (log_joint - uniform_prior).reshape(*log_joint.shape[:2], GEOMETRY.span, -1)
        return spectra, table, forward_backward(table, step_matrix(GEOMETRY.span, STEP_SD), JUMP)


def find_scenes(thumbnails: Bytes, context: Context) -> Scenes:
    """`thumbnails` is (T, SIDE, SIDE, 3). Scenes are numbered by falling length."""
    changes = frame_changes(thumbnails, context)
    usual = ndimage.median_filter(changes[1:], NEARBY, mode="reflect")
    variances = np.array([frame.var(axis=(0, 1)).mean() / 255**2 for frame in thumbnails])
    least = np.maximum(LEAST_SHARE * np.minimum(variances, np.roll(variances, 1)), LEAST_CHANGE)
    novelty = changes / np.maximum(np.append(1, usual), LEAST_CHANGE / LIKELY_CUT)
    novelty[changes < least] = 0
    seeds = _scene_seeds(thumbnails, changes, least, np.flatnonzero(novelty > LIKELY_CUT))
    constraints = Constraints(1e-4, 3, equal_weights=True, unseen_variance=0.05)
    problem = ChainProblem(thumbnails.reshape(len(thumbnails), -1), seeds, constraints, context)
    mixture = search([problem], [problem.start()], TOL, EM_STEPS).following

    def by_class(run: slice) -> Floats:
        _, table, posterior = problem.infer(mixture, run)
        return np.array([posterior.states.sum(axis=(2, 3)), table.max(axis=(2, 3))])

    runs = context.map(by_class, slices(len(thumbnails), RUN))
    beliefs, scores = np.concatenate(list(runs), axis=1)
    switches = np.diff(beliefs.argmax(axis=1), prepend=beliefs[0].argmax()) != 0
    cuts = (novelty > SURE_CUT) | ((novelty > LIKELY_CUT) & switches)
    shots = cuts.cumsum()
    classes = np.add.reduceat(beliefs, np.append(0, np.flatnonzero(cuts))).argmax(axis=1)[shots]
    ranks = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
    return Scenes(shots, ranks[classes], scores[np.arange(len(classes)), classes])


def frame_changes(thumbnails: Bytes, context: Context) -> Floats:
    """How much each frame differs from the one before. A one-frame flash counts for nothing."""

    def over(run: slice) -> Floats:
        frames = np.arange(run.start, run.stop)
        earlier = (thumbnails[(frames - lag).clip(0)] for lag in (1, 2))
        return np.array([shifted_differences(thumbnails[frames], other) for other in earlier])

    last, before_last = np.concatenate(list(context.map(over, slices(len(thumbnails), RUN))), 1)
    return np.minimum.reduce([last, before_last, np.append(before_last[1:], np.inf)])


def shifted_differences(first: Bytes, second: Bytes, reach: int = 10) -> Floats:
    """For pairs of thumbnails, the least mean squared difference over their shifted overlaps."""
    shape, lags = (SIDE + reach,) * 2, np.arange(-reach, reach + 1)
    one, other = (np.moveaxis(x, -1, -3) / np.float32(255) for x in (first, second))
    spectra = fft.rfft2(one, shape).conj() * fft.rfft2(other, shape)
    products = fft.irfft2(spectra.sum(axis=-3), shape)[..., lags[:, None], lags]
    inside = np.isin(np.arange(SIDE) + lags[:, None], range(SIDE)).astype(np.float32)
    squares = inside @ np.square(one).sum(axis=-3) @ inside.T
    squares = squares + inside[::-1] @ np.square(other).sum(axis=-3) @ inside[::-1].T
    overlaps = 3 * np.outer(SIDE - np.abs(lags), SIDE - np.abs(lags))
    return ((squares - 2 * products) / overlaps).min(axis=(-2, -1)).clip(0)


def _scene_seeds(thumbnails: Bytes, changes: Floats, least: Floats, cuts: Ints) -> Ints:
    """The middle frame of each stretch between cuts, unless a longer stretch looks alike."""
    stretches = sorted(np.split(np.arange(len(thumbnails)), cuts), key=len, reverse=True)
    seeds: list[int] = []
    for frames in stretches:
        middle = frames[len(frames) // 2]
        usual = np.median(changes[frames[1:]]) if len(frames) > 1 else 0
        limit = max(SAME_SCENE * usual, least[middle])
        if not seeds or shifted_differences(thumbnails[seeds], thumbnails[[middle]]).min() > limit:
            seeds.append(middle)
        if len(seeds) == MAX_SCENES:
            break
    return np.array(seeds)


def _centered(thumbnails: Bytes) -> Floats:
    return thumbnails / 255 - MID_GRAY
