"""Draw the fish that docs/shapes.md walks through, and mark the first fifteen.

python scripts/draw_specimens.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

COUNT, MARKED = 24, 15
WIDTH, HEIGHT = 320, 240
PATTERNS = ("bars", "stripe", "spot")
BODY, MARKINGS, FINS, DARK = (235, 175, 60), (170, 45, 40), (120, 140, 150), (25, 25, 30)
# On a body that is the unit circle, with the snout at -1.
LANDMARKS = {
    "snout": -1,
    "eye": -0.65 - 0.2j,
    "nape": -0.6 - 0.8j,
    "dorsal_front": -1j,
    "dorsal_rear": 0.6 - 0.8j,
    "tail": 1,
    "anal_rear": 0.6 + 0.8j,
    "anal_front": 1j,
    "throat": -0.6 + 0.8j,
}


def paint(x, y, pattern, backdrop):
    """Colors at the body's own coordinates."""
    body = np.hypot(x, y) < 1
    markings = {
        "bars": (x > -0.3) & (np.cos(12 * x) > 0.2),
        "stripe": (x > -0.4) & (abs(y) < 0.25),
        "spot": np.hypot(x - 0.45, y / 2) < 0.25,
    }
    colors = backdrop.copy()
    colors[(x < 1.4) & (abs(y) < 1.8 * (x - 0.95))] = FINS
    colors[(x > 0) & (x < 0.6) & (abs(y) < 1.4 - 0.5 * x)] = FINS
    colors[body] = BODY
    colors[body & markings[pattern]] = MARKINGS
    colors[body & (abs(x + 0.35 + 0.39 * y**2) < 0.02)] = DARK  # the gill cover
    colors[np.hypot(x + 0.65, (y + 0.2) / 2) < 0.07] = DARK
    return colors


def fish(number):
    """Its pixels, its landmarks as x + iy, and its pattern. It has a build and pose of its own."""
    rng, pattern = np.random.default_rng(number), PATTERNS[number % len(PATTERNS)]
    depth, taper, bend = rng.normal((0.5, 0, 0), (0.04, 0.08, 0.05))
    factor = rng.uniform(68, 88) * np.exp(1j * rng.uniform(-0.3, 0.3))
    center = complex(WIDTH, HEIGHT) / 2 + complex(*rng.uniform(-30, 30, 2))
    facing = (-1) ** (number // 2)

    own = (np.arange(WIDTH) + 1j * np.arange(HEIGHT)[:, None] - center) / factor
    x = facing * own.real
    y = (own.imag - bend * x**2) / (depth * np.exp(taper * x))
    weeds = gaussian_filter(rng.normal(0, 300, (HEIGHT, WIDTH, 1)), (6, 6, 0))
    colors = gaussian_filter(paint(x, y, pattern, weeds + np.array((50, 95, 105))), (0.7, 0.7, 0))
    pixels = (colors + rng.normal(0, 3, colors.shape)).clip(0, 255).astype(np.uint8)

    points = np.array(list(LANDMARKS.values()))
    x, y = points.real, points.imag
    points = facing * x + 1j * (y * depth * np.exp(taper * x) + bend * x**2)
    return pixels, factor * points + center, pattern


def draw(folder, count=COUNT, marked=MARKED):
    (folder / "photos").mkdir(parents=True, exist_ok=True)
    rows = ["path,landmark,x,y"]
    for number in range(count):
        pixels, points, _ = fish(number)
        name = f"{number:02}.png"
        Image.fromarray(pixels).save(folder / "photos" / name, compress_level=1)
        if number < marked:
            for label, point in zip(LANDMARKS, points, strict=True):
                rows.append(f"{name},{label},{point.real:.1f},{point.imag:.1f}")
    (folder / "marks.csv").write_text("\n".join([*rows, ""]))


if __name__ == "__main__":
    draw(Path(sys.argv[1]))
