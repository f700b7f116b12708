"""Draw the images that a guide in docs/guides/ practices on, in a folder of the same name.

python scripts/draw_examples.py shop|leaves|seeds|robot
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.draw import polygon

SIZE = 480, 320
OVERSAMPLING = 2
TURN = np.exp(2j * np.pi * np.arange(60) / 60)  # outlines are arrays of x + iy
BLACK, WHITE, PAPER, CARD = (0, 0, 0), (255, 255, 255), (238, 236, 230), (30, 60, 200)

SHIRTS = {
    "navy": [(32, 46, 98)],
    "red": [(190, 36, 44)],
    "green": [(66, 120, 62)],
    "yellow": [(240, 204, 60)],
    "sky": [(120, 172, 222)],
    "striped": [(190, 36, 44), (32, 46, 98)],
}
LESION_RADII_MM = [(3, 2), (5, 3, 2), (6, 5, 4, 2), (4, 4), (2,), (7, 5, 3)]  # for each leaf
OUTLINED_LEAVES = 4
SEEDS, SEED_LENGTH_MM, SEED_WIDTH_MM = 18, 10, 7
FRAMES, MASKED_FRAME, BALL_RADIUS = 6, 2, 26


def rectangle(left, top, width, height):
    return complex(left, top) + np.array([0, width, complex(width, height), 1j * height])


def painted(backdrop, shapes, size=SIZE):
    """An image of (outline, color) pairs, with soft edges."""
    pixels = np.full((OVERSAMPLING * size[1], OVERSAMPLING * size[0], 3), backdrop, np.uint8)
    for outline, color in shapes:
        points = OVERSAMPLING * (outline + 0.5 + 0.5j) - 0.5 - 0.5j
        pixels[polygon(points.imag, points.real, pixels.shape)] = color
    return Image.fromarray(pixels).reduce(OVERSAMPLING)


def photograph(path, image, rng):
    """Save it with uneven light and a sensor's noise."""
    pixels = np.asarray(image) * np.linspace(0.88, 1, image.width)[:, None]
    pixels += rng.normal(0, 3, pixels.shape)
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path, quality=95, subsampling=0)


def draw_shop(folder, rng):
    half = np.array([52j, 16 + 48j, 26 + 34j, 60 + 44j, 92 + 90j, 68 + 106j, 54 + 88j, 56 + 210j])
    shirt = 100 + np.concatenate([half, -half[::-1].conj()])
    rows = ["sku,image"]
    for sku, colors in enumerate(SHIRTS.values(), 1001):
        stripes = [(rectangle(46, top, 108, 14), colors[-1]) for top in range(70, 200, 28)]
        image = painted(WHITE, [(shirt, colors[0]), *stripes], (200, 240))
        photograph(folder / "photos" / f"{sku}.jpg", image, rng)
        rows.append(f"{sku},photos/{sku}.jpg")
    (folder / "catalog.csv").write_text("\n".join([*rows, ""]))


def draw_leaves(folder, rng):
    """Each is photographed from its own distance, beside a card of 2 x 2 cm."""
    colors = {"card": CARD, "healthy": (70, 135, 55), "lesion": (140, 95, 40)}
    for number, radii in enumerate(LESION_RADII_MM, 1):
        pixels_per_mm, tilt = rng.uniform(3.2, 3.8), np.exp(1j * rng.uniform(-0.25, 0.25))
        blade = 48 * TURN.real + 26j * TURN.imag * abs(TURN.imag) ** 0.6 * (1 - TURN.real / 4)
        spots = rng.permutation([-24 + 2j, -8 - 9j, 3 + 9j, 20 - 2j])
        leaf = [("healthy", blade)]
        leaf += [("lesion", spot + r * TURN) for spot, r in zip(spots, radii, strict=False)]
        shapes = [(name, 280 + 175j + pixels_per_mm * tilt * mm) for name, mm in leaf]
        shapes.append(("card", pixels_per_mm * rectangle(6, 60, 20, 20)))
        image = painted(PAPER, [(outline, colors[name]) for name, outline in shapes])
        photograph(folder / "photos" / f"leaf-{number}.jpg", image, rng)
        purpose = "outlines" if number <= OUTLINED_LEAVES else "checks"
        write_labelme(folder / purpose / f"leaf-{number}.json", shapes)


def write_labelme(path, shapes):
    polygons = [
        {"label": name, "shape_type": "polygon", "points": [[z.real, z.imag] for z in outline]}
        for name, outline in shapes
    ]
    image = {"imagePath": f"{path.stem}.jpg", "imageWidth": SIZE[0], "imageHeight": SIZE[1]}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"shapes": polygons, **image}))


def draw_seeds(folder, rng):
    """Three rows of seeds, a card of 3 x 2 cm, and dust. In the middle row the seeds touch."""
    brown, pixels_per_mm = (140, 85, 40), 4
    seed = (SEED_LENGTH_MM * TURN.real + 1j * SEED_WIDTH_MM * TURN.imag) / 2
    shapes = [(rectangle(84, 5, 30, 20), CARD)]
    for y, step, tilt in ((33, 18, 1.5), (50, 9.7, 0.1), (67, 18, 1.5)):
        for number in range(SEEDS // 3):
            turned = seed * np.exp(1j * rng.uniform(-tilt, tilt))
            shapes.append((complex(14 + step * number, y) + turned, brown))
    shapes += [(speck + 0.3 * TURN, brown) for speck in (40 + 12j, 62 + 20j, 95 + 50j)]
    image = painted(PAPER, [(pixels_per_mm * mm, color) for mm, color in shapes])
    photograph(folder / "tray.jpg", image, rng)


def ball_center(frame):
    """It rolls out of the picture in the last frame."""
    return complex(60 + 94 * frame, 170 + 16 * frame)


def draw_robot(folder, rng):
    for frame in range(FRAMES):
        wall = rectangle(-1, -1, SIZE[0] + 1, 110), (170, 165, 160)
        decoy = complex(380 - 30 * frame, 100) + 34 * TURN, (200, 45, 40)
        ball = ball_center(frame) + BALL_RADIUS * TURN, (235, 205, 45)
        image = painted((50, 105, 70), [wall, decoy, ball])
        photograph(folder / "frames" / f"{frame}.jpg", image, rng)
    (folder / "masks").mkdir(exist_ok=True)
    mask = painted(BLACK, [(ball_center(MASKED_FRAME) + BALL_RADIUS * TURN, WHITE)])
    mask.save(folder / "masks" / f"{MASKED_FRAME}.png")


if __name__ == "__main__":
    examples = {"shop": draw_shop, "leaves": draw_leaves, "seeds": draw_seeds, "robot": draw_robot}
    examples[sys.argv[1]](Path(sys.argv[1]), np.random.default_rng(0))
