"""One image's distinct colors. The shades of a surface are one color, and an accent is kept.

The colors are cut into many small patches. Patches are joined while they look like one surface
under more or less light. What is then left of edges and specks goes to its neighbors.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from gmmcolor.arrays import Array, Bools, Floats, Ints, squared_distances
from gmmcolor.color.counts import unpack
from gmmcolor.color.spaces import from_srgb
from gmmcolor.models.palette import sample_pixels

MOST_COLORS = 8
PATCHES, LLOYD_STEPS = 40, 3
CELL = np.array([0.02, 0.012, 0.012])  # of the Oklab grid that patches are made of
# The rest were set by eye on photos and drawings. Distances are in Oklab.
HUE_EMPHASIS = 2.0
DISTINCT = 0.075
SHADING = 0.25  # how much a difference in lightness counts where shades run all the way between
GLARE = 0.75  # and a difference in hue or saturation
SPREAD = 2.0  # standard deviations that a patch reaches; an even run of shades needs 1.73
BLACK_OFFSET = 0.15  # of lightness, since a nearly black pixel's hue is noise
# The least share for any color, for one that stands out, and for one that is vivid too.
PLAIN_SHARE, CONTRAST_SHARE, ACCENT_SHARE = 0.02, 0.005, 0.001
STANDS_OUT, VIVID = 0.14, 0.22
EDGE_SHARE, EDGE_DISTANCE = 0.15, 0.15  # a blend of two: of the lesser share, of their distance
FLAT_SHARE = 0.6  # of a color's pixels have one value, if it was drawn and not blended


@dataclass(frozen=True)
class _Groups:
    """For each group of colors: its share (K,), mean (K, 3) and lightness's deviation (K,)."""

    shares: Floats
    means: Floats
    deviations: Floats

    @classmethod
    def of(cls, moments: Floats) -> "_Groups":
        """From sums (K, 5) of 1, L, a, b and L^2."""
        means = moments[:, 1:] / moments[:, :1]
        variances = (means[:, 3] - means[:, 0] ** 2).clip(0)
        return cls(moments[:, 0], means[:, :3], np.sqrt(variances))

    @property
    def points(self) -> Floats:
        return self.means * [1, HUE_EMPHASIS, HUE_EMPHASIS]

    def distances(self) -> Floats:
        """Between surfaces (K, K). Less light scales L, a and b alike, so a / L and b / L stay."""
        lightness, tints = self.means[:, 0], self.points[:, 1:]
        step = np.abs(lightness[:, None] - lightness)
        gap = (step - SPREAD * (self.deviations[:, None] + self.deviations)).clip(0)
        lit = lightness + BLACK_OFFSET
        chromas = np.linalg.norm(tints, axis=1)
        directions = tints / chromas.clip(1e-9)[:, None]
        turn = chromas[:, None] * chromas * (2 - 2 * directions @ directions.T).clip(0)
        relit = np.abs((chromas / lit)[:, None] - chromas / lit) * (lit[:, None] + lit) / 2
        paling = np.minimum(relit, np.abs(chromas[:, None] - chromas))
        # Between two colors it is glare; between a color and a gray, it is the color.
        colored = np.minimum(chromas[:, None], chromas) > DISTINCT
        tint = np.sqrt(paling**2 + turn) * np.where(colored & (gap == 0), GLARE, 1)
        distances = np.hypot(SHADING * step + (1 - SHADING) * gap, tint)
        np.fill_diagonal(distances, np.inf)
        return distances


def distinct_colors(table: Array) -> tuple[Floats, Floats]:
    """Up to MOST_COLORS of the table's own sRGB colors (0 to 1) and their shares, largest first."""
    table = sample_pixels(table)
    rgb, weights = unpack(table["key"]), table["weight"] / table["weight"].sum()
    oklab = from_srgb(rgb, "oklab")
    patches = _patches(oklab, weights)
    terms = (1, *oklab.T, oklab[:, 0] ** 2)
    sums: Array = np.column_stack([np.bincount(patches, weights * term) for term in terms])
    peaks = np.zeros(len(sums))
    np.maximum.at(peaks, patches, weights)

    surfaces, moments = _joined(sums)
    flat = np.zeros(len(moments))
    np.maximum.at(flat, surfaces, peaks)
    groups = _Groups.of(moments)
    kept = _worth_keeping(groups, flat >= FLAT_SHARE * groups.shares)
    nearest = squared_distances(groups.points, groups.points[kept]).argmin(axis=1)
    shares = np.bincount(nearest, groups.shares)

    members = (np.flatnonzero(surfaces[patches] == surface) for surface in kept)
    colors = np.array([rgb[own[_most_typical(oklab[own], weights[own])]] for own in members])
    order = np.argsort(-shares, kind="stable")
    return colors[order] / 255, shares[order] / shares.sum()


def _patches(oklab: Floats, weights: Floats) -> Ints:
    """Each color's patch: k-means on grid cells, with weights tempered to favor rare colors."""
    places = np.floor(oklab / CELL + 0.5).astype(np.int64) @ [1 << 20, 1 << 10, 1]
    cells = np.unique(places, return_inverse=True)[1]
    points = _means(oklab, weights, cells) * [1, HUE_EMPHASIS, HUE_EMPHASIS]
    tempered = np.sqrt(np.bincount(cells, weights))
    seeds, squares = [int(tempered.argmax())], np.inf
    for _ in range(min(PATCHES, len(points)) - 1):
        squares = np.minimum(squares, np.square(points - points[seeds[-1]]).sum(axis=1))
        seeds.append(int(np.argmax(squares * tempered)))
    centers: Floats = points[seeds]
    for _ in range(LLOYD_STEPS):
        nearest = squared_distances(points, centers).argmin(axis=1)
        labels = np.unique(nearest, return_inverse=True)[1]
        centers = _means(points, tempered, labels)
    return labels[cells]


def _joined(moments: Floats) -> tuple[Ints, Floats]:
    """Join the nearest two until all are distinct. Each patch's surface, and their moments."""
    surfaces, moments = np.arange(len(moments)), moments.copy()
    while (distances := _Groups.of(moments).distances()).min() < DISTINCT:
        first, second = sorted(divmod(int(distances.argmin()), len(distances)))
        moments[first] += moments[second]
        moments = np.delete(moments, second, axis=0)
        surfaces[surfaces == second] = first
        surfaces[surfaces > second] -= 1
    return surfaces, moments


def _worth_keeping(groups: _Groups, is_flat: Bools) -> list[int]:
    """Largest first, without edges and specks; then without those that would be missed least."""
    points, shares = groups.points, groups.shares
    chromas = np.linalg.norm(points[:, 1:], axis=1)
    squat = points * [0.5, 1, 1]  # a lost hue is missed more than a lost shade
    apart = np.sqrt(squared_distances(squat, squat))
    largest, *others = np.argsort(-shares, kind="stable").tolist()
    kept = [largest]
    for index in others:
        least = PLAIN_SHARE
        if apart[index, kept].min() > STANDS_OUT:
            least = ACCENT_SHARE if chromas[index] > VIVID else CONTRAST_SHARE
        is_drawn = is_flat[index] and shares[index] >= PLAIN_SHARE
        is_small = shares[index] < PLAIN_SHARE / 2
        parents = [n for n in kept if is_small or shares[index] < EDGE_SHARE * shares[n]]
        is_edge = not is_drawn and _lies_between(points[index], points[parents])
        if shares[index] >= least and not is_edge:
            kept.append(index)
    np.fill_diagonal(apart, np.inf)
    while len(kept) > MOST_COLORS:
        losses = apart[kept][:, kept].min(axis=1) * shares[kept] ** 0.25
        del kept[1 + int(losses[1:].argmin())]
    return kept


def _lies_between(point: Floats, parents: Floats) -> bool:
    for start, end in combinations(parents, 2):
        along = (point - start) @ (end - start) / np.square(end - start).sum()
        off = np.linalg.norm(start + along * (end - start) - point)
        if 0 < along < 1 and off < EDGE_DISTANCE * np.linalg.norm(end - start):
            return True
    return False


def _most_typical(oklab: Floats, weights: Floats) -> int:
    """The color nearest to the median, which is exact for a flat color with soft edges."""
    median = np.quantile(oklab, 0.5, axis=0, weights=weights, method="inverted_cdf")
    return int(np.square(oklab - median).sum(axis=1).argmin())


def _means(points: Floats, weights: Floats, labels: Ints) -> Floats:
    sums = np.column_stack([np.bincount(labels, weights * axis) for axis in points.T])
    return sums / np.bincount(labels, weights)[:, None]
