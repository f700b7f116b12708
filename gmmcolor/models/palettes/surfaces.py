"""One image's distinct colors. The shades of a surface are one color, and an accent is kept.

The colors are cut into many small patches. Patches are joined while they look like one surface
under more or less light. What is then left of edges and specks goes to its neighbors.

A group of colors is known by its moments: the weighted sums of 1, L, a, b and L².
"""

from itertools import combinations

import numpy as np

from gmmcolor.arrays import Array, Bytes, Floats, Ints, squared_distances
from gmmcolor.color.counts import thinned, unpack
from gmmcolor.color.spaces import from_srgb
from gmmcolor.models.palettes.cells import FITTED_PIXELS, grid_cells, sums_by

MOST_COLORS = 8
PATCHES = 40
# The rest were set by eye on photos and drawings. Distances are in Oklab, with a and b doubled.
EMPHASIS = np.array([[1.0], [2.0], [2.0]])
CELL = 0.022  # of the grid that patches are made of
DISTINCT = 0.075
ALIKE = 0.03  # nearer patches are joined at once; others wait until each is the other's nearest
SHADING = 0.25  # how much a difference in lightness counts where shades run all the way between
GLARE = 0.75  # and a difference in hue or saturation
SPREAD = 2.0  # standard deviations that a patch reaches; an even run of shades needs 1.73
BLACK_OFFSET = 0.15  # of lightness, since a nearly black pixel's hue is noise
# The least share for any color, for one that stands out, and for one that is vivid too.
PLAIN_SHARE, CONTRAST_SHARE, ACCENT_SHARE = 0.02, 0.005, 0.001
STANDS_OUT, VIVID = 0.14, 0.22
EDGE_SHARE, EDGE_DISTANCE = 0.15, 0.15  # a blend of two: of the lesser share, of their distance
FLAT_SHARE = 0.6  # of a color's pixels have one value, if it was drawn and not blended


def distinct_colors(table: Array) -> tuple[Floats, Floats]:
    """Up to MOST_COLORS of the table's own sRGB colors (0 to 1) and their shares, largest first."""
    table = thinned(table, FITTED_PIXELS)
    rgb, weights = unpack(table["key"]), table["weight"] / table["weight"].sum()
    columns = from_srgb(rgb, "oklab").T * EMPHASIS
    weighted = columns * weights
    cells = grid_cells(columns, CELL)
    cell_moments = sums_by(cells, [weights, *weighted, weighted[0] * columns[0]])
    patches = _patches(cell_moments)
    surfaces, moments = _joined(sums_by(patches, cell_moments))
    labels = surfaces[patches][cells]

    shares, means = moments[0], (moments[1:4] / moments[0]).T
    peaks = np.zeros(len(shares))
    np.maximum.at(peaks, labels, weights)
    squares = squared_distances(means, means)
    kept = _worth_keeping(shares, means, squares, peaks)
    shares = np.bincount(squares[:, kept].argmin(axis=1)[labels], table["weight"])
    colors = _most_typical(rgb, weights, labels)[kept]
    order = np.argsort(-shares, kind="stable")
    return colors[order] / 255, shares[order] / shares.sum()


def _patches(moments: Floats) -> Ints:
    """Each cell's nearest seed. Weights are tempered, so that rare colors get seeds too."""
    points, tempered = moments[1:4] / moments[0], np.sqrt(moments[0])
    if len(tempered) <= PATCHES:
        return np.arange(len(tempered))
    # Each seed is the cell that the others serve worst. Costs are w |x - s|², as one product.
    lengths, ones = np.square(points).sum(axis=0), np.ones_like(tempered)
    as_seed = np.array([ones, lengths, *(-2 * points)]).T
    as_cell = np.array([lengths, ones, *points]) * tempered
    seeds, costs = [tempered.argmax()], np.inf
    for _ in range(PATCHES - 1):
        costs = np.minimum(costs, as_seed[seeds[-1]].dot(as_cell))
        seeds.append(costs.argmax())
    return _renumbered((as_cell.T @ as_seed[seeds].T).argmin(axis=1))


def _renumbered(labels: Ints) -> Ints:
    """From 0, with no gaps."""
    return (np.bincount(labels) > 0).cumsum()[labels] - 1


def _joined(moments: Floats) -> tuple[Ints, Floats]:
    """Join patches to their nearest until all are distinct. Each one's surface, and the moments."""
    surfaces: Ints = np.arange(moments.shape[1])
    while True:
        squares = _squared_differences(moments)
        nearest, least = squares.argmin(axis=1).tolist(), squares.min(axis=1).tolist()
        if min(least) >= DISTINCT**2:
            return surfaces, moments
        leaders = list(range(len(nearest)))
        for own in sorted(leaders, key=least.__getitem__):
            other = nearest[own]
            if least[own] < ALIKE**2 or (least[own] < DISTINCT**2 and nearest[other] == own):
                leaders[own] = leaders[other]
        groups = _renumbered(np.array(leaders))
        surfaces, moments = groups[surfaces], sums_by(groups, moments)


def _squared_differences(moments: Floats) -> Floats:
    """Between surfaces (K, K). Less light scales L, a and b alike, so a / L and b / L stay."""
    means = moments[1:] / moments[0]
    lightness, tints = means[0], means[1:3]
    reach = SPREAD * np.sqrt(np.abs(means[3] - lightness * lightness))
    chromas, lit = np.hypot(*tints), lightness + BLACK_OFFSET
    traits = np.array([lightness, chromas, chromas / lit])
    step, paling, relit = np.abs(traits[:, :, None] - traits[:, None])
    gap = np.maximum(step - np.add.outer(reach, reach), 0)
    paling = np.minimum(paling, relit * np.add.outer(lit, lit) / 2)
    turn = 2 * (np.multiply.outer(chromas, chromas) - tints.T @ tints)
    tint = paling * paling + turn
    # Between two colors it is glare; between a color and a gray, it is the color.
    tint[(np.minimum.outer(chromas, chromas) > DISTINCT) & (gap == 0)] *= GLARE**2
    squares = np.square(SHADING * step + (1 - SHADING) * gap) + tint
    squares.flat[:: len(squares) + 1] = np.inf
    return squares


def _worth_keeping(weights: Floats, means: Floats, squares: Floats, peaks: Floats) -> list[int]:
    """Largest first, without edges and specks; then without those that would be missed least."""
    squat = means * [0.5, 1, 1]  # a lost hue is missed more than a lost shade
    apart, between = np.sqrt(squared_distances(squat, squat)).tolist(), squares.tolist()
    shares, is_vivid = weights.tolist(), np.hypot(means[:, 1], means[:, 2]) > VIVID
    largest, *others = np.argsort(-weights, kind="stable").tolist()
    kept = [largest]
    for index in others:
        share, least = shares[index], PLAIN_SHARE
        if min([apart[index][other] for other in kept]) > STANDS_OUT:
            least = ACCENT_SHARE if is_vivid[index] else CONTRAST_SHARE
        if share < least:
            continue
        is_drawn = share >= PLAIN_SHARE and peaks[index] >= FLAT_SHARE * share
        parents = [n for n in kept if share < PLAIN_SHARE / 2 or share < EDGE_SHARE * shares[n]]
        if is_drawn or not _lies_between(index, parents, between):
            kept.append(index)

    def loss(index: int) -> float:
        return min(apart[index][other] for other in kept if other != index) * shares[index] ** 0.25

    while len(kept) > MOST_COLORS:
        kept.remove(min(kept[1:], key=loss))
    return kept


def _lies_between(point: int, parents: list[int], squares: list[list[float]]) -> bool:
    """Near the line between any two parents, by the law of cosines on squared distances."""
    for start, end in combinations(parents, 2):
        length, from_start = squares[start][end], squares[point][start]
        along = (from_start + length - squares[point][end]) / (2 * length)
        if 0 < along < 1 and from_start / length - along**2 < EDGE_DISTANCE**2:
            return True
    return False


def _most_typical(rgb: Bytes, weights: Floats, labels: Ints) -> Bytes:
    """Each surface's color nearest to its median. For a flat one with soft edges, that is exact."""
    count, channels = labels.max() + 1, rgb.T.astype(np.intp)
    histograms = [np.bincount(256 * labels + levels, weights, 256 * count) for levels in channels]
    running = np.reshape(histograms, (3, count, 256)).cumsum(axis=2)
    medians = (2 * running >= running[..., -1:]).argmax(axis=2)
    errors = np.square(channels - medians.take(labels, axis=1)).sum(axis=0)
    best = np.full(count, np.iinfo(np.intp).max)
    np.minimum.at(best, labels, errors * len(rgb) + np.arange(len(rgb)))
    return rgb[best % len(rgb)]
