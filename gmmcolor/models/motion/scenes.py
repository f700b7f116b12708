"""Split a clip into shots, and group the shots into scenes, with a transformed HMM."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from gmmcolor.arrays import Bytes, Floats, Ints, slices
from gmmcolor.em.driver import Problem, search
from gmmcolor.models.context import Context
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.mixture import MID_GRAY, LayoutMixture
from gmmcolor.models.layout.start import flat_mixture, image_canvases
from gmmcolor.models.layout.steps import Constraints, Sums, gather, maximize
from gmmcolor.models.motion.chain import Posterior, forward_backward, step_matrix
from gmmcolor.models.motion.cuts import SIDE, Changes, find_changes, shifted_differences
from gmmcolor.opencv import cv2

GEOMETRY = Geometry(3 * (SIDE // 2) ** 2, SIDE // 2, 4)  # of halved thumbnails
JUMP, STEP_SD = 0.02, 1.0
RUN = 64  # frames per forward-backward pass, so that its tables do not grow with the clip
MAX_SCENES = 24
EM_STEPS, TOL = 2, 0.75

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
    changes = find_changes(thumbnails, context)
    seeds = _scene_seeds(thumbnails, changes)
    halved = cv2.resize(thumbnails.reshape(-1, SIDE, 3), None, fx=0.5, fy=0.5)
    constraints = Constraints(1e-4, 3, equal_weights=True, unseen_variance=0.05)
    problem = ChainProblem(halved.reshape(len(thumbnails), -1), seeds, constraints, context)
    mixture = search([problem], [problem.start()], TOL, EM_STEPS).following

    def by_class(run: slice) -> Floats:
        _, table, posterior = problem.infer(mixture, run)
        return np.array([posterior.states.sum(axis=(2, 3)), table.max(axis=(2, 3))])

    runs = context.map(by_class, slices(len(thumbnails), RUN))
    beliefs, scores = np.concatenate(list(runs), axis=1)
    switches = np.diff(beliefs.argmax(axis=1), prepend=beliefs[0].argmax()) != 0
    cuts = changes.sure_cuts | (changes.likely_cuts & switches)
    shots = cuts.cumsum()
    classes = np.add.reduceat(beliefs, np.append(0, np.flatnonzero(cuts))).argmax(axis=1)[shots]
    ranks = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
    return Scenes(shots, ranks[classes], scores[np.arange(len(classes)), classes])


def _scene_seeds(thumbnails: Bytes, changes: Changes) -> Ints:
    """The middle frame of each stretch between cuts, unless a longer stretch looks alike."""
    cuts = np.flatnonzero(changes.likely_cuts)
    stretches = sorted(np.split(np.arange(len(thumbnails)), cuts), key=len, reverse=True)
    seeds: list[int] = []
    for frames in stretches:
        middle = frames[len(frames) // 2]
        usual = np.median(changes.sizes[frames[1:]]) if len(frames) > 1 else 0
        limit = max(SAME_SCENE * usual, changes.least[middle])
        if not seeds or shifted_differences(thumbnails[seeds], thumbnails[[middle]]).min() > limit:
            seeds.append(middle)
        if len(seeds) == MAX_SCENES:
            break
    return np.array(seeds)


def _centered(thumbnails: Bytes) -> Floats:
    return thumbnails / 255 - MID_GRAY
