"""Data with known answers, for the tests and the benchmarks."""

from collections import Counter

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage


def as_bytes(values):
    return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)


def flat(color, width=12, height=8):
    return np.full((height, width, len(color)), color, np.uint8)


def planted_mixture(seed, k, each=80, dimensions=3):
    """Well-separated clusters of random shapes: points, labels and the true means."""
    rng = np.random.default_rng(seed)
    means = []
    while len(means) < k:
        candidate = rng.uniform(0, 12 * k ** (1 / dimensions) + 10, dimensions)
        if all(np.linalg.norm(candidate - mean) > 10 for mean in means):
            means.append(candidate)
    labels = np.repeat(np.arange(k), rng.integers(each // 2, each * 3 // 2, k))
    shapes = np.linalg.qr(rng.normal(size=(k, dimensions, dimensions)))[0]
    shapes *= rng.uniform(0.5, 1.5, (k, 1, dimensions))
    noise = np.einsum("nij,nj->ni", shapes[labels], rng.normal(size=(len(labels), dimensions)))
    return np.array(means)[labels] + noise, labels, np.array(means)


def five_color_graphic(side, seed=0):
    colors = np.array([(240, 240, 235), (200, 40, 40), (30, 90, 180), (250, 200, 40), (20, 20, 20)])
    bands = np.searchsorted([0.5, 0.72, 0.87, 0.96], np.arange(side) / side)
    noise = np.random.default_rng(seed).normal(0, 5, (side, side, 3))
    return as_bytes((colors[bands] + noise) / 255)


def leaf(backdrop=(255, 255, 255), spot=(130, 80, 30), size=400):
    """A green leaf with soft edges, a tenth of which is a spot."""
    image = Image.new("RGB", (4 * size, 4 * size), backdrop)
    for scale, color in ((1, (60, 140, 50)), (0.1**0.5, spot)):
        x, y = 1.5 * size * scale, 0.85 * size * scale
        ImageDraw.Draw(image).ellipse(
            (2 * size - x, 2 * size - y, 2 * size + x, 2 * size + y), color
        )
    return image.reduce(4)


def shifted_crops(photos, seed, flip=False, each=40, shift=6):
    """Noisy 32 x 32 crops of equal mean color and contrast: images, labels, offsets and flips."""
    rng = np.random.default_rng(seed)
    side, images, offsets = 32 + 2 * shift, [], []
    labels = np.repeat(np.arange(len(photos)), each)
    flips = rng.random(len(labels)) < 0.5 * flip
    canvases = []
    for photo in photos:
        middle = np.asarray(Image.fromarray(photo).resize((64, 64)))[8 : 8 + side, 8 : 8 + side]
        detail = middle - middle.mean(axis=(0, 1))
        canvases.append(0.5 + 0.15 * detail / detail.std())
    for label, flipped in zip(labels, flips, strict=True):
        x, y = rng.integers(2 * shift + 1, size=2)
        crop = canvases[label][y : y + 32, x : x + 32] + rng.normal(0, 0.1, (32, 32, 3))
        images.append(as_bytes(crop[:, ::-1] if flipped else crop))
        offsets.append((x if flipped else -x, -y))
    return images, labels, np.array(offsets), flips


def share_of_exact_shifts(rows, labels, offsets, flips):
    """Shifts are known up to a constant for each cluster and way round."""
    errors = np.column_stack([rows["dx"], rows["dy"]]) - offsets
    errors[flips, 0] *= -1
    groups = (Counter(map(tuple, errors[labels == label])) for label in np.unique(labels))
    return sum(group.most_common(1)[0][1] for group in groups) / len(labels)


def jittered_clip(photos, seed, each=40, fractional=False, occluder=False, size=(120, 160)):
    """Shaky, noisy shots of each photo: frames, clean frames and the content's shifts."""
    rng = np.random.default_rng(seed)
    (height, width), frames, clean, shifts = size, [], [], []
    for photo in photos:
        scene = np.asarray(Image.fromarray(photo).resize((width + 40, height + 40))) / 255
        scene = 0.15 + 0.7 * scene  # so that clipping does not bias the noise
        for step in range(each):
            shift = rng.uniform(-5, 5, 2) if fractional else rng.integers(-5, 6, 2).astype(float)
            moved = [ndimage.shift(plane, shift[::-1]) for plane in np.moveaxis(scene, 2, 0)]
            frame = np.dstack(moved)[20:-20, 20:-20]
            if occluder:
                left = round(step / each * width * 0.8)
                block = frame[height // 3 : 2 * height // 3, left : left + width // 5]
                stripes = np.arange(block.shape[1])[:, None] // 4 % 2
                block[:] = np.where(stripes, (0.9, 0.2, 0.1), (0.1, 0.1, 0.5))
            clean.append(as_bytes(frame))
            frames.append(as_bytes(frame + rng.normal(0, 0.1, frame.shape)))
            shifts.append(shift)
    return frames, np.array(clean), np.array(shifts)


def shift_errors(rows, shifts, each):
    """Each frame's error in pixels, after one constant for each shot."""
    errors = (np.column_stack([rows["dx"], rows["dy"]]) - shifts).reshape(-1, each, 2)
    return np.linalg.norm(errors - errors.mean(axis=1, keepdims=True), axis=2).ravel()


def psnr(frames, clean):
    return 10 * np.log10(255**2 / np.mean(np.square(np.array(frames, float) - clean)))
