"""Single objects in a mask: parting those that touch, and measuring each."""

import math
from functools import lru_cache

import numpy as np
from scipy import ndimage
from skimage.measure import perimeter_crofton

from gmmcolor.arrays import Array, Bools, Bytes, Floats, Ints
from gmmcolor.models.segmentation.peaks import prominent_peaks
from gmmcolor.models.segmentation.regions import CORNERS_TOO

# Two objects are parted if the neck between them is narrower than the smaller one by both of
# these. They trade grains that stay joined against lobes and ragged outlines that are cut off.
NECK_SHARE = 0.12
NECK_PIXELS = 0.3
SPECK_SHARE = 0.03  # of a part's area: a smaller hole is a highlight, and no gap between objects
ROUND = 1.1  # axes more alike than this give an object no direction
LEAST_REFERENCE = 100  # pixels; with fewer, the outline alone makes the scale 10% off
STANDS_OUT = 1.5  # times the next region of its class; else it may be just the largest seed
SOLID, LONGEST = 0.8, 25  # a reference's least fill, and its most length over width
RIM = 3  # pixels of a reference's blurred edge that may have gone to a third class
SMALL = 64  # pixels in a box; noise makes thousands of such objects, of a few shapes
_ANGLES = np.radians(np.arange(0, 180, 1.0))


def find_objects(mask: Bools, split: bool) -> Ints:
    """A number from 1 for each object's pixels (H, W)."""
    objects, count = ndimage.label(mask, CORNERS_TOO)
    if split:
        for number, box in enumerate(ndimage.find_objects(objects), 1):
            if max(objects[box].shape) > 4:
                parts = _parts(objects[box] == number)
                objects[box][parts > 1] = parts[parts > 1] + count - 1
                count += max(parts.max() - 1, 0)
    return objects


def drop_small_objects(objects: Ints, min_area: int) -> Ints:
    """In place, numbering the rest anew. Returns the flat positions of their pixels."""
    positions = np.flatnonzero(objects > 0)
    numbers = objects.ravel()[positions]
    kept = np.bincount(numbers) >= max(min_area, 1)
    objects.ravel()[positions] = (kept.cumsum() * kept)[numbers]
    return positions[kept[numbers]]


def reference_object(labels: Bytes, label: int) -> Bools | None:
    """A class's largest, with holes and rim. None if it is no card, or the image's edge cuts it."""
    mask = labels == label
    objects = find_objects(mask, split=False)
    sizes = np.bincount(objects[mask], minlength=1)
    if sizes.max() < LEAST_REFERENCE or (sizes * STANDS_OUT > sizes.max()).sum() > 1:
        return None
    number = int(sizes.argmax())
    box = ndimage.find_objects(objects, number)[-1]
    if any(
        part.start == 0 or part.stop == side for part, side in zip(box, mask.shape, strict=True)
    ):
        return None
    box = tuple(slice(max(part.start - 2 * RIM, 0), part.stop + 2 * RIM) for part in box)
    card = ndimage.binary_fill_holes(objects[box] == number)
    if not _is_solid(card):
        return None
    distance = ndimage.distance_transform_cdt(~card)
    backdrop = np.bincount(labels[box][(distance > 0) & (distance <= 4 * RIM)]).argmax()
    rim = (distance <= RIM) & (labels[box] != backdrop)
    result = np.zeros_like(mask)
    result[box] = ndimage.binary_fill_holes(ndimage.binary_propagation(card, CORNERS_TOO, rim))
    return result


def _is_solid(mask: Bools) -> bool:
    """Like a card or a coin, and unlike a line or a clump of seeds.

    Its area is compared with that of the ellipse of its second moments: 1 for a disk, 0.95 for a
    rectangle, 0.83 for a triangle.
    """
    least, most = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(mask))) + 1 / 12)
    return bool(most < LONGEST * least and mask.sum() > SOLID * 4 * np.pi * least * most)


def boxes(objects: Ints) -> Ints:
    """Each object's left, top, width and height (4, N)."""
    rows = [
        (x.start, y.start, x.stop - x.start, y.stop - y.start)
        for y, x in ndimage.find_objects(objects)
    ]
    return np.array(rows, np.int32).reshape(-1, 4).T


def shapes(objects: Ints) -> Floats:
    """Each object's length, width and perimeter (3, N), in pixels."""
    rows = []
    for number, box in enumerate(ndimage.find_objects(objects), 1):
        mask = objects[box] == number
        rows.append(_small_shape(mask.tobytes(), len(mask)) if mask.size <= SMALL else _shape(mask))
    return np.array(rows).reshape(-1, 3).T


def _parts(mask: Bools) -> Ints:
    """One region's watershed, from the peaks of its distance to the outside that stand apart."""
    from skimage.segmentation import watershed

    mask = np.pad(mask, 1)
    depth = ndimage.distance_transform_edt(mask)
    gaps, _ = ndimage.label(~mask)
    specks = np.bincount(gaps.ravel()) < SPECK_SHARE * np.pi * depth.max() ** 2
    solid = mask | specks[gaps]
    if (solid != mask).any():
        depth = ndimage.distance_transform_edt(solid)
    depth = ndimage.gaussian_filter(depth, 0.5)
    lowered = np.minimum(depth * (1 - NECK_SHARE), depth - NECK_PIXELS)
    peaks = prominent_peaks(depth, lowered)
    parts = mask.astype(np.int32)
    if peaks.max() > 1:
        solid = mask | (solid & np.isin(gaps, gaps[peaks > 0]))  # only a highlight holds a peak
        basins = watershed(-ndimage.distance_transform_edt(solid), peaks, 2, mask=solid)
        parts[mask] = np.unique(basins[mask], return_inverse=True)[1] + 1
    return parts[1:-1, 1:-1]


@lru_cache(4096)
def _small_shape(pixels: bytes, height: int) -> tuple[float, float, float]:
    return _shape(np.frombuffer(pixels, bool).reshape(height, -1))


def _shape(mask: Bools) -> tuple[float, float, float]:
    """As calipers give them, along and across the long axis. The perimeter is the outer one."""
    filled = ndimage.binary_fill_holes(mask)
    rows = np.flatnonzero(mask.any(axis=1))
    first, last = mask.argmax(axis=1), mask.shape[1] - 1 - mask[:, ::-1].argmax(axis=1)
    ends = np.array([np.tile(rows, 2), np.concatenate([first[rows], last[rows]])])
    variances, axes = np.linalg.eigh(np.cov(np.nonzero(filled), bias=True))
    if variances[1] > ROUND**2 * variances[0]:
        across = axes[:, 0]
    else:  # its narrowest way, which for a square is along a side
        directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
        across = directions[np.ptp(directions @ ends, axis=1).round(6).argmin()]
    width, length = sorted(_extent(way, ends) for way in (across, across[::-1] * (1, -1)))
    return length, width, float(perimeter_crofton(filled, 4))


def _extent(direction: Floats, centers: Array) -> float:
    """An outline lies half a pixel beyond the last centers along the grid, and nearer aslant."""
    slant = math.asin(min(np.abs(direction).min(), 1))
    return float(np.ptp(direction @ centers)) + max(1 - 10 * slant, 0.4)
