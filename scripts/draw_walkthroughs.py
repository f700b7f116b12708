"""Draw the images that docs/labels.md walks through.

python scripts/draw_walkthroughs.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

Y, X = np.mgrid[:240, :320]
FRAMES = 6
DISEASED_SHARES = (0.05, 0.15, 0.3)
SEEDS, SEED_RADIUS_MM, PIXEL_MM = 18, 7, 0.5
LEAF_COLORS = {"background": (238, 236, 230), "healthy": (70, 135, 55), "diseased": (140, 95, 40)}


def ball_center(frame):
    """It rolls out of the picture in the last frame."""
    return 40 + 63 * frame, 120 + 12 * frame


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def save(path, colors, rng):
    """With uneven light and a sensor's noise."""
    pixels = colors * (0.82 + 0.18 * X / X.max())[..., None] + rng.normal(0, 4, (*X.shape, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(path)


def draw_frames(folder, rng):
    for frame in range(FRAMES):
        colors = np.where((Y < 80)[..., None], (170, 165, 160), (50, 105, 70))
        colors[disc(250 - 20 * frame, 70, 24)] = (200, 45, 40)
        colors[disc(*ball_center(frame), 18)] = (235, 205, 45)
        save(folder / "frames" / f"{frame}.png", colors, rng)
    (folder / "masks").mkdir(exist_ok=True)
    Image.fromarray(disc(*ball_center(2), 18)).save(folder / "masks" / "2.png")


def draw_leaves(folder, rng):
    for name, color in LEAF_COLORS.items():
        for number in range(2):
            save(folder / "swatches" / name / f"{number}.png", np.array(color), rng)
    blade = np.abs(Y - 120) < 85 * np.cos((X - 160) / 95) - 8
    for number, share in enumerate(DISEASED_SHARES):
        spots = rng.uniform((70, 80), (250, 160), (5, 2))
        distance = np.min([np.hypot(X - x, Y - y) for x, y in spots], axis=0)
        diseased = blade & (distance < np.quantile(distance[blade], share))
        colors = np.array(list(LEAF_COLORS.values()))[blade.astype(int) + diseased]
        save(folder / "leaves" / f"leaf-{number}.png", colors, rng)


def draw_seeds(folder, rng):
    """Three rows of seeds. In the middle one they touch."""
    colors = np.full((*X.shape, 3), 235)
    colors[15:55, 15:75] = (30, 60, 200)
    for y, step in ((95, 45), (145, 27), (195, 45)):
        for number in range(SEEDS // 3):
            colors[disc(45 + step * number, y, SEED_RADIUS_MM / PIXEL_MM)] = (140, 85, 40)
    save(folder / "seeds.png", colors, rng)


if __name__ == "__main__":
    for draw in (draw_frames, draw_leaves, draw_seeds):
        draw(Path(sys.argv[1]), np.random.default_rng(0))
