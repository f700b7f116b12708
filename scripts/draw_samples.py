"""Draw sample_images/: sunsets, forests and cloudy skies, the same on every run.

python scripts/draw_samples.py sample_images
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import zoom

WIDTH, HEIGHT = 512, 352  # drawn at twice the size that is saved
Y, X = np.mgrid[:HEIGHT, :WIDTH] / HEIGHT


def noise(rng, rows, columns, octaves=5):
    """Fractal noise with a standard deviation of 1."""
    total = np.zeros((HEIGHT, WIDTH))
    for octave in range(octaves):
        grid = rng.standard_normal((rows * 2**octave + 1, columns * 2**octave + 1))
        total += zoom(grid, (HEIGHT / grid.shape[0], WIDTH / grid.shape[1]), order=2) / 2**octave
    return (total - total.mean()) / total.std()


def gradient(position, stops, colors):
    return np.dstack([np.interp(position, stops, channel) for channel in np.transpose(colors)])


def blend(picture, color, amount):
    return picture + (np.asarray(color) - picture) * np.clip(amount, 0, 1)[..., None]


def below_ridge(rng, level, roughness):
    return (Y - level - roughness * noise(rng, 1, 3)[0]) * HEIGHT


def sunset(rng):
    horizon = rng.uniform(0.6, 0.76)
    colors = np.array([(96, 52, 104), (206, 78, 88), (250, 140, 62), (255, 204, 112)], float)
    colors += rng.normal(0, 10, colors.shape)
    picture = gradient(Y / horizon, [0, 0.42, 0.78, 1], colors)
    sun_x, sun_y = rng.uniform(0.3, 1.15), horizon - rng.uniform(0.07, 0.2)
    distance = np.hypot(X - sun_x, Y - sun_y)
    picture = blend(picture, (255, 214, 130), 0.8 * np.exp(-distance / 0.2))
    picture = blend(picture, (255, 246, 214), (rng.uniform(0.04, 0.07) - distance) * 160)
    clouds = noise(rng, 7, 2, 4) - rng.uniform(0.4, 0.9)
    picture = blend(picture, (255, 170, 120), 0.45 * clouds)
    picture = blend(picture, (122, 56, 92), 0.6 * (clouds - 0.35))
    if rng.random() < 0.5:
        picture = blend(picture, (128, 56, 78), below_ridge(rng, horizon - 0.025, 0.018))
        line, ripples = int(horizon * HEIGHT), noise(rng, 50, 5, 2)
        water = picture[np.clip(2 * line - np.arange(HEIGHT) - 14, 0, line)] * (0.74, 0.66, 0.8)
        glitter = np.exp(-(((X - sun_x) / (0.03 + 0.3 * np.abs(Y - horizon))) ** 2))
        water = blend(
            water + 5 * ripples[..., None], (255, 222, 150), glitter * (0.5 + ripples / 3)
        )
        return np.where((horizon < Y)[..., None], water, picture)
    for depth, color in enumerate([(190, 92, 84), (134, 60, 78), (76, 36, 60)]):
        picture = blend(picture, color, below_ridge(rng, horizon + 0.1 * depth, 0.026))
    return picture


def pines(rng, level, height):
    """The outline of a hill with a row of firs on it."""
    ground = (level + 0.025 * noise(rng, 1, 2, 2)[0]) * HEIGHT
    mask = Image.fromarray(((ground < Y * HEIGHT) * 255).astype(np.uint8))
    draw = ImageDraw.Draw(mask)
    for x in rng.integers(WIDTH, size=int(7 / height)):
        tall = height * HEIGHT * rng.uniform(0.6, 1.2)
        for tier in np.linspace(0, 0.75, 7):
            top, half = ground[x] - tall * (1 - tier), tall * (0.06 + 0.22 * tier)
            base = top + 0.27 * tall
            draw.polygon([(x, top), (x - half, base), (x + half, base)], 255)
    return np.asarray(mask) / 255


def forest(rng):
    mist = np.array((176, 208, 160)) + rng.normal(0, 9, 3)
    dark = np.array((16, 58, 36)) + rng.normal(0, 5, 3)
    middle = np.array((62, 130, 76)) + rng.normal(0, 9, 3)
    picture = gradient(Y, [0, 0.3], [mist + np.array((34, 20, 26)), mist])
    top = rng.uniform(0.16, 0.28)
    for depth in np.linspace(0, 1, 6):
        color = gradient(np.full((1, 1), depth), [-0.2, 0.4, 1], [mist, middle, dark])[0, 0]
        level = top + (1.0 - top) * depth**1.15
        picture = blend(picture, mist, 0.3 * (1 - depth) * (1 + (Y - level) * 7))
        picture = blend(picture, color, pines(rng, level, 0.08 + 0.26 * depth**1.3))
    return picture


def cloudy_sky(rng):
    colors = np.array([(74, 124, 190), (168, 198, 226)]) + rng.normal(0, 7, (2, 3))
    picture = gradient(Y, [0, 1], colors)
    for rows, columns, cover in ((6, 4, 0.1), (3, 3, rng.uniform(-0.35, 0.25))):
        density = noise(rng, rows, columns, 6) - cover
        light = np.clip(0.72 + 0.5 * (density - np.roll(density, 9, axis=0)) - 0.17 * density, 0, 1)
        cloud = gradient(light, [0, 0.55, 1], [(142, 156, 182), (212, 220, 233), (255, 255, 255)])
        picture = blend(picture, cloud, density * (1.5 if rows == 3 else 0.5))
    return picture


def main(folder):
    scenes = {"sunsets": (sunset, 26), "forests": (forest, 20), "cloudy_skies": (cloudy_sky, 14)}
    for kind, (name, (draw, count)) in enumerate(scenes.items()):
        Path(folder, name).mkdir(parents=True, exist_ok=True)
        for number in range(1, count + 1):
            pixels = draw(np.random.default_rng([kind, number])).clip(0, 255).astype(np.uint8)
            path = Path(folder, name, f"{draw.__name__}_{number:02}.jpg")
            Image.fromarray(pixels).reduce(2).save(path, quality=88)


if __name__ == "__main__":
    main(sys.argv[1])
