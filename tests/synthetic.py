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


def seen_at(scene, shape, angle=0.0, scale=1.0, shift=(0, 0)):
    """The middle of a scene, turned counterclockwise, enlarged, then moved right and down."""
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    back = np.array([[cos, sin], [-sin, cos]]) / scale  # on (row, column)
    middle = (np.array(shape) - 1) / 2 + np.array(shift)[::-1]
    offset = (np.array(scene.shape[:2]) - 1) / 2 - back @ middle
    planes = np.moveaxis(scene, 2, 0)
    return np.dstack(
        [ndimage.affine_transform(p, back, offset, shape, mode="reflect") for p in planes]
    )


def turned_crops(photos, seed, each=25, angle=180, zoom=1.2, shift=3, flip=False, shape=(32, 32)):
    """Noisy crops of equal mean color and contrast: images, labels, angles, scales and flips."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(photos)), each)
    angles, flips = rng.uniform(-angle, angle, len(labels)), rng.random(len(labels)) < 0.5 * flip
    scales, scenes, images = zoom ** rng.uniform(-1, 1, len(labels)), [], []
    for photo in photos:
        small = np.asarray(Image.fromarray(photo).resize((5 * min(shape) // 2,) * 2))
        detail = small - small.mean(axis=(0, 1))
        scenes.append(0.5 + 0.15 * detail / detail.std())
    for label, turn, scale, flipped in zip(labels, angles, scales, flips, strict=True):
        scene = scenes[label][:, ::-1] if flipped else scenes[label]
        crop = seen_at(scene, shape, turn, scale, rng.uniform(-shift, shift, 2))
        images.append(as_bytes(crop + rng.normal(0, 0.1, crop.shape)))
    return images, labels, angles, scales, flips


def pose_errors(rows, labels, angles, scales, flips):
    """In degrees, and as a share of the size; after one constant for each cluster and way round."""
    turns = np.exp(1j * np.radians(np.array(rows["angle"]) + 90 * np.array(rows["turns"]) - angles))
    sizes, groups = np.log(rows["scale"] / scales), 2 * labels + flips
    for own in (groups == group for group in np.unique(groups)):
        turns[own] /= turns[own].mean()
        turns[own] *= np.exp(-1j * np.median(np.angle(turns[own])))
        sizes[own] -= np.median(sizes[own])
    return np.abs(np.degrees(np.angle(turns))), np.abs(sizes)


def shaken_clip(photo, seed, count, shape, pan=0.0, roll=1.5, zoom=0.02, shake=4, noise=0.01):
    """Frames from a hand-held camera, and each one's angle, scale, dx and dy."""
    rng, frames = np.random.default_rng(seed), []
    moves = rng.uniform(-1, 1, (count, 4)) * (roll, zoom, shake, shake) + (0, 1, 0, 0)
    for t, move in enumerate(moves):
        aim = pan * (t - count / 2) * move[1] * np.exp(-1j * np.radians(move[0]))
        move[2:] -= aim.real, aim.imag
        clean = seen_at(photo / 255, shape, move[0], move[1], move[2:])
        frames.append(as_bytes(clean + rng.normal(0, noise, clean.shape)))
    return frames, moves


def shake_left(frames):
    """The root mean square distance of tracked corners from a steady pan, in pixels."""
    import cv2

    grays = [cv2.cvtColor(np.asarray(frame), cv2.COLOR_RGB2GRAY) for frame in frames]
    height, width = grays[0].shape
    inner = np.zeros_like(grays[0])
    inner[height // 6 : -height // 6, width // 3 : -width // 6] = 1
    first = cv2.goodFeaturesToTrack(grays[0], 60, 0.05, 8, mask=inner)
    tracks, start = [first], cv2.OPTFLOW_USE_INITIAL_FLOW
    for gray in grays[1:]:
        found = cv2.calcOpticalFlowPyrLK(grays[0], gray, first, tracks[-1].copy(), flags=start)
        tracks.append(found[0])
    paths, times = np.reshape(tracks, (len(grays), -1)), np.arange(len(grays))
    slopes, starts = np.polyfit(times, paths, 1)
    errors = (paths - starts - slopes * times[:, None]).reshape(len(grays), -1, 2)
    return np.median(np.sqrt(np.square(errors).sum(axis=2).mean(axis=0))), np.median(slopes[::2])


def waving_trees(photos, count=120, shape=(120, 160)):
    """A fixed camera, most of whose view sways, and a figure that crosses it: frames and masks."""
    rng, frames, truths = np.random.default_rng(0), [], []
    scene = np.asarray(Image.fromarray(photos[0]).resize(shape[::-1])) / 255
    leaves = ndimage.gaussian_filter(rng.normal(size=shape), 1.5)
    rows, columns = np.indices(shape)
    crown = np.hypot(rows / shape[0] - 0.45, columns / shape[1] - 0.5) < 0.42
    for t in range(count):
        sway = 3 * np.sin(t / 2.3 + rows / 40) + 1.5 * np.sin(t / 1.1 + columns / 25)
        moved = ndimage.map_coordinates(leaves, [rows + sway / 3, columns + sway], order=1)
        cover = ((moved * 12 + 0.7).clip(0, 1) * crown)[..., None]
        frame, truth = scene * (1 - cover) + cover * (0.15, 0.35, 0.1), np.zeros(shape, bool)
        truth[40:, max(3 * t - 180, 0) : max(3 * t - 150, 0)] = True
        frame[truth] = (0.25, 0.2, 0.6)
        frames.append(as_bytes(frame + rng.normal(0, 0.01, frame.shape)))
        truths.append(truth * np.uint8(255))
    return frames, truths
