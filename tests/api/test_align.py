from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.images.stacking import Stack
from tests.synthetic import as_bytes, psnr


@pytest.mark.parametrize("turning", [False, True])
def test_images_are_moved_onto_one_another_at_full_resolution(photos, turning):
    rng, photo, images = np.random.default_rng(0), photos[0][::2, ::2], []
    for _ in range(16):
        x, y = rng.integers(25, size=2)
        crop = as_bytes(photo[y : y + 160, x : x + 200] / 255 + rng.normal(0, 0.05, (160, 200, 3)))
        images.append(
            np.rot90(crop[:, :: rng.choice([1, -1])], rng.integers(4)) if turning else crop
        )
    options = {"size": 16, "shift": 3, "flip": turning, "rotate": turning, "starts": 1}
    result = gmmcolor.align(gmmcolor.fit(images, 1, features="layout", **options), images)
    middles = np.array(result.images)[:, 40:-40, 40:-40]
    assert (middles[..., 3] == 255).all()
    assert middles[..., :3].std(axis=0).mean() < 0.052 * 255  # the noise, and nothing else
    assert psnr(result.stacks[0][40:-40, 40:-40, :3], middles[..., :3].mean(axis=0)) > 50


def test_shifts_are_right_and_down_in_the_images_own_pixels(photos, save, cli):
    for number, (x, y) in enumerate([(20, 20)] * 3 + [(12, 24)] * 2):
        save(f"in/{number}.png", photos[1][100 + y : 164 + y, 200 + x : 328 + x])
    cli("fit", "in", "--features", "layout", "--shift", 4, "-k", 1)
    shifts = [
        [float(row["dx"]), float(row["dy"])] for row in cli("assign", "gmmcolor-out", "in").rows
    ]
    assert np.subtract(shifts[4], shifts[0]).tolist() == [8, -4]
    cli("align", "gmmcolor-out", "in", "-o", "out")
    first, last = (np.asarray(Image.open(f"out/aligned/{n}.png")) for n in (0, 4))
    both = (first[..., 3] & last[..., 3]) > 0
    assert both.mean() > 0.8
    assert np.array_equal(first[both], last[both])
    assert len(list(Path("out/stacks").iterdir())) == 1


def test_a_stack_weighs_pixels_by_their_opacity():
    layers = np.random.default_rng(0).integers(256, size=(5, 200, 190, 4), dtype=np.uint8)
    layers[:, 0, 0, 3], stack = 0, Stack(190, 200)
    for layer in layers:
        stack.add(layer)
    opacity = np.broadcast_to(layers[..., 3:] + 1e-9, layers.shape)
    errors = stack.mean() - np.average(layers, axis=0, weights=opacity)
    assert np.abs(errors[1:, :, :3]).max() < 0.501
    assert stack.mean()[:2, 0, 3].tolist() == [0, 255]


def test_what_transparency_hides_does_not_count(photos):
    images = []
    for x, y in np.random.default_rng(0).integers(40, size=(8, 2)):
        image = np.dstack([photos[0][:256, :256], np.zeros((256, 256), np.uint8)])
        image[60 + y : 150 + y, 50 + x : 170 + x] = (220, 20, 20, 255)
        images.append(image)
    moved = gmmcolor.align(gmmcolor.fit(images, 1, features="layout", shift=5), images).images
    assert all(np.array_equal(image[..., 3], moved[0][..., 3]) for image in moved)
    assert moved[0].flags.writeable


@pytest.mark.parametrize("scenes", [1, 2])
def test_auto_keeps_each_burst_whole(photos, scenes):
    places = np.random.default_rng(0).integers(40, size=(24, 2))
    crops = [photo[y : y + 320, x : x + 320] for photo in photos[:scenes] for x, y in places]
    clusters = gmmcolor.fit(crops, features="layout", size=16, shift=2).assignments["cluster"]
    assert [len(set(burst)) for burst in clusters.reshape(scenes, -1)] == [1] * scenes
    assert len(set(clusters)) == scenes
