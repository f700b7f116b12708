"""The part of a mask that is connected to the image's edge.

Labeling a whole mask takes 4 bytes a pixel. But in a band of a few rows, most columns repeat the
one before. So each band is labeled without those, and regions are then joined from band to band.
"""

import numpy as np

from gmmcolor.arrays import Bools, slices

BAND_ROWS, BAND_PIXELS = 64, 1 << 20  # at least
EDGE = 0  # as a region's number


def keep_connected_to_edge(mask: Bools) -> None:
    """Clear the rest, in place. Pixels that touch only at a corner are not connected."""
    from scipy import ndimage
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    bands, links, last = [], [], EDGE
    above = np.full(mask.shape[1], EDGE)
    for rows in slices(len(mask), max(BAND_ROWS, BAND_PIXELS // mask.shape[1])):
        band = mask[rows]
        is_new = np.append(True, (band[:, 1:] != band[:, :-1]).any(axis=0))
        regions, count = ndimage.label(band.compress(is_new, axis=1))
        columns = is_new.cumsum() - 1
        joined = band[0] & mask[max(rows.start - 1, 0)]
        links.append([above[joined], regions[0, columns[joined]] + last])
        rim = [regions[:, 0], regions[:, -1]]
        if rows.stop == len(mask):
            rim.append(regions[-1])
        at_edge = np.setdiff1d(np.concatenate(rim), 0) + last
        links.append([np.full(len(at_edge), EDGE), at_edge])
        above = regions[-1, columns] + last
        bands.append((band, regions.astype(np.min_scalar_type(count)), columns, last, count))
        last += count

    pairs = np.hstack(links)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (last + 1, last + 1))
    _, groups = connected_components(graph, directed=False)
    for band, regions, columns, first, count in bands:
        reached = groups[first : first + count + 1] == groups[EDGE]
        if not reached[1:].all():
            band &= reached.take(regions).take(columns, axis=1)
