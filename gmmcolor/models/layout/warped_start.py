"""A first model with rotation and scale: sort and place the images, then estimate the rest."""

from dataclasses import dataclass, field, replace

import numpy as np

from gmmcolor.arrays import Floats, Ints
from gmmcolor.em.seeding import euclidean, lloyd, seed_clusters
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.placing import CanvasPlacer, Placements
from gmmcolor.models.layout.start import flat_mixture, with_principal_factors
from gmmcolor.models.layout.steps import Constraints, regress
from gmmcolor.models.layout.warped import WarpedMixture, lay
from gmmcolor.models.similarity import Similarity

SORTING_ROUNDS, POLISHING_ROUNDS = 3, 3
SEED_CANDIDATES = 3
PLAIN = Constraints(1e-6, isotropic=True, equal_weights=True)


@dataclass(frozen=True, eq=False)
class Sorter:
    """Sorts one version of the images (poses, N, n, 3), with one shared variance."""

    unposed: Floats
    weights: Floats
    geometry: Geometry
    # How each image lies on a seed, and how badly. Every start and every K asks again.
    _on_seeds: dict[int, tuple[Placements, Floats]] = field(default_factory=dict)

    def sort(self, k: int, aligns_first: bool, rng: np.random.Generator) -> Placements:
        """Each image's place. Classes that look alike are best told apart once all are aligned."""
        if aligns_first and k > 1:
            placed = self._split(self.sort(1, False, rng), k, rng)
        else:
            placed = self._seed(k, rng)
        for round_ in range(SORTING_ROUNDS):
            limits = self.geometry if round_ else self._wide
            for half, others in self._halves(rng):
                placed = _recentered(placed, self.geometry)
                placer = CanvasPlacer(self._means(placed, others, k).canvases, limits)
                found, scores = placer.roughly(self.unposed[:, half])
                placed[half] = found.best(scores.reshape(k, -1))
        return placed

    def polished(self, placed: Placements, k: int, rng: np.random.Generator) -> Placements:
        for _ in range(POLISHING_ROUNDS):
            for half, others in self._halves(rng):
                canvases = self._means(placed, others, k).canvases
                placed[half] = canvases.refined(self.unposed, placed[half], self._wide, 2)
        return _recentered(placed, self.geometry)

    def estimate(
        self,
        placed: Placements,
        k: int,
        rank: int,
        constraints: Constraints,
        rng: np.random.Generator,
    ) -> tuple[float, WarpedMixture]:
        """Every parameter, after the log-likelihood at these places."""
        mixture = self._means(placed, np.arange(len(placed)), k)
        mixture = regress(mixture, mixture.gather(self.unposed, placed, self.weights), constraints)
        if rank:
            residuals = mixture.canvases.explain(placed.pixels(self.unposed), placed).residuals
            laid = self._laid(residuals, placed, mixture)
            mixture = with_principal_factors(
                mixture, laid, placed.components, rank, constraints, rng
            )
        scores = mixture.canvases.log_densities(self.unposed, placed)
        return float(self.weights @ (scores + np.log(mixture.weights[placed.components]))), mixture

    @property
    def _wide(self) -> Geometry:
        """A seed may itself lie at one end of a range."""
        own = self.geometry
        return replace(own, angle=min(2 * own.angle, 180), zoom=own.zoom**1.7)

    def _halves(self, rng: np.random.Generator) -> list[tuple[Ints, Ints]]:
        """An image that is part of a canvas matches its own noise there, and so never moves."""
        first, second = np.array_split(rng.permutation(len(self.weights)), 2)
        return [(first, second), (second, first)] if len(second) else []

    def _blank(self, k: int) -> WarpedMixture:
        means = np.resize(self.unposed.mean(axis=(0, 1, 2)), (k, self.geometry.canvas_length))
        return WarpedMixture.like(flat_mixture(self.geometry, means, float(self.unposed.var())))

    def _means(self, placed: Placements, which: Ints, k: int) -> WarpedMixture:
        """From these images. A cluster that has none of them makes do with its others."""
        orphans = np.flatnonzero(~np.isin(placed.components, placed.components[which]))
        own, blank = placed[np.concatenate([which, orphans])], self._blank(k)
        sums = blank.gather(self.unposed, own, self.weights[own.images] / self.weights.mean())
        return replace(blank, means=regress(blank, sums, PLAIN).means)

    def _seed(self, k: int, rng: np.random.Generator) -> Placements:
        """On the nearest of K images that are far apart however they are placed."""
        count = len(self.weights)

        def distances_to(chosen: Ints) -> Floats:
            for seed in chosen:
                if seed in self._on_seeds:
                    continue
                zero = np.zeros(1, int)
                itself = Placements(zero + seed, zero, zero, Similarity.identities(1))
                placer = CanvasPlacer(self._means(itself, zero, 1).canvases, self._wide)
                placed, scores = placer.roughly(self.unposed)
                # Its own noise sets a seed far above the rest, which says nothing of them.
                distances = (np.sort(scores)[-2:][0] - scores).clip(0) + 1e-9
                distances[seed] = 0
                self._on_seeds[seed] = placed, distances
            return np.array([self._on_seeds[seed][1] for seed in chosen])

        [seeds], [owners] = seed_clusters(distances_to, self.weights, k, [rng], SEED_CANDIDATES)
        placed = self._on_seeds[seeds[0]][0][np.arange(count)]
        for component, seed in enumerate(seeds):
            members = np.flatnonzero(owners == component)
            placed[members] = self._on_seeds[seed][0][members]
        return replace(placed, components=owners)

    def _split(self, placed: Placements, k: int, rng: np.random.Generator) -> Placements:
        """By k-means on how the images differ from their one canvas."""
        mixture = self._means(placed, np.arange(len(placed)), 1)
        residuals = mixture.canvases.explain(placed.pixels(self.unposed), placed).residuals
        rows = self._laid(residuals, placed, mixture)
        variances, axes = np.linalg.eigh(rows @ rows.T)
        columns = (axes * np.sqrt(variances.clip(0))).T[-2 * k :]
        distances = euclidean(columns, np.ones((1, len(columns))))
        _, owners = seed_clusters(distances, self.weights, k, [rng], SEED_CANDIDATES)
        members = (owners[:, None] == np.arange(k)[:, None]).astype(np.float32)
        return replace(placed, components=lloyd(columns, self.weights, members, 10)[0].argmax(0))

    def _laid(self, values: Floats, placed: Placements, mixture: WarpedMixture) -> Floats:
        laid = lay(values, placed, mixture.canvases, self.geometry.canvas_side)
        return (laid[..., :3] / np.maximum(laid[..., 3:], 0.5)).reshape(len(placed), -1)


def _recentered(placed: Placements, geometry: Geometry) -> Placements:
    """With each canvas moved so that its images' angles, scales and shifts fit their ranges."""
    placed = placed[np.arange(len(placed))]
    folds = 4 if 1 in geometry.poses else 1  # quarter turns make up the rest of an angle
    for component in np.unique(placed.components):
        members = np.flatnonzero(placed.components == component)
        own = placed.motions[members]
        usual = Similarity(np.sum((own.linear / own.scale) ** folds) + 1e-9).angle / folds
        angles = Similarity.of(folds * (own.angle - usual)).angle / folds
        angle = usual + _middle(angles, geometry.angle)
        scale = np.exp(_middle(np.log(own.scale), np.log(geometry.zoom)))
        own = own @ Similarity.of(-angle, 1 / scale)
        # The point of the canvas that is nearest to the middle of every image.
        center = -np.vdot(own.linear, own.shift) / np.vdot(own.linear, own.linear)
        placed.motions[members] = own @ Similarity(shift=center)
    return placed


def _middle(values: Floats, reach: float) -> float:
    """The nearest to their median that has them all within reach; or else most of them."""
    for tail in (0, 0.03):
        low, high = np.quantile(values, [tail, 1 - tail])
        if high - low <= 2 * reach:
            return float(np.clip(np.median(values), high - reach, low + reach))
    return float(low + high) / 2
