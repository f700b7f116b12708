"""Layout models with --angle and --zoom."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from gmmcolor.models.layout.geometry import Geometry
from gmmcolor.models.layout.placing import Placements
from gmmcolor.models.layout.warped import WarpedMixture
from gmmcolor.models.similarity import Similarity
from tests import oracles
from tests.synthetic import as_bytes, pose_errors, seen_at, turned_crops

TURNING = {"features": "layout", "shift": 4, "angle": 180, "zoom": 1.25, "starts": 1}


def test_a_warped_density_agrees_with_a_dense_gaussian():
    rng, geometry = np.random.default_rng(0), Geometry(48, 4, 1, angle=180, zoom=1.5)
    shape = (1, geometry.canvas_length)
    factors, variances = rng.normal(0, 0.1, (1, 2, shape[1])), rng.uniform(0.02, 0.1, shape)
    mixture = WarpedMixture(
        np.ones(1), rng.random(shape), factors, variances, np.zeros(1), geometry
    )
    mean, *axes, noise = (
        oracles.warped_window(geometry.pictures(canvas), 4, 37, 1.2, (0.4, -0.7)).ravel()
        for canvas in (mixture.means[0], *factors[0], variances[0])
    )
    image, zero = rng.random(48), np.zeros(1, int)
    expected = multivariate_normal(mean, np.transpose(axes) @ axes + np.diag(noise)).logpdf(image)
    placed = Placements(zero, zero, zero, Similarity.stack([Similarity.of(37, 1.2, 0.4 - 0.7j)]))
    found = mixture.canvases.explain(image.reshape(1, 16, 3), placed).log_densities
    assert found == pytest.approx([expected], abs=1e-3)


@pytest.mark.parametrize(("flip", "rank", "shape"), [(False, 0, (32, 44)), (True, 1, (32, 32))])
def test_turned_crops_are_sorted_and_placed(photos, flip, rank, shape):
    images, *truth = turned_crops(photos[:3], 0, each=16, flip=flip, shape=shape)
    result = gmmcolor.fit(images, 3, flip=flip, rank=rank, output="out", **TURNING)
    assert adjusted_rand_score(truth[0], result.assignments["cluster"]) == 1
    angles, scales = pose_errors(result.assignments, *truth)
    assert np.median(angles) < 0.3
    assert np.median(scales) < 0.005
    assert gmmcolor.assign("out", images[:5])["angle"] == pytest.approx(
        result.assignments["angle"][:5], abs=1e-3
    )
    new, strange = (turned_crops(own, 1, 4, shape=shape)[0] for own in (photos[:3], photos[3:]))
    assert gmmcolor.assign(result, new)["outlier"].mean() < 0.1
    assert gmmcolor.assign(result, strange)["outlier"].mean() > 0.7


def test_neither_order_nor_jobs_change_the_model(photos):
    images = turned_crops(photos[:2], 0, each=5, shape=(16, 16), shift=1)[0]
    options = TURNING | {"size": 12, "shift": 1, "starts": 4}
    one, other = (
        gmmcolor.fit(images[::way], 2, jobs=jobs, **options) for way, jobs in ((1, 1), (-1, 3))
    )
    assert one.model.to_json() == other.model.to_json()


def test_a_classifier_knows_its_classes_at_any_angle(photos, save, cli):
    for folder, seed in (("train", 0), ("test", 1)):
        images, labels, *_ = turned_crops(photos[:2], seed, each=8, shape=(32, 40), zoom=1)
        for number, (image, label) in enumerate(zip(images, labels, strict=True)):
            save(f"{folder}/{label}/{number}.png", image)
    options = ("--features", "layout", "--size", 16, "--shift", 2, "--angle", 180, "--starts", 1)
    cli("train", "train", *options, "-k", 1, "-o", "model")
    assert gmmcolor.evaluate("model", "test").accuracy == 1


@pytest.mark.parametrize("posed", [False, True])
def test_align_undoes_angle_and_scale_at_full_size(photos, posed):
    rng, scene = np.random.default_rng(0), photos[0][::2, ::2] / 255
    angles, scales = rng.uniform(-25, 25, 10), rng.uniform(0.9, 1.1, 10)
    turns, flips = rng.integers(4, size=10) * posed, rng.random(10) < 0.5 * posed
    images = [
        as_bytes(np.rot90(seen_at(scene[:, :: 1 - 2 * flip], (96, 128), *move), turn))
        for flip, turn, *move in zip(
            flips, turns, angles, scales, rng.uniform(-6, 6, (10, 2)), strict=True
        )
    ]
    options = TURNING | {"size": 16, "shift": 2, "angle": 35, "flip": posed, "rotate": posed}
    result = gmmcolor.align(gmmcolor.fit(images, 1, **options), images)
    errors = pose_errors(result.assignments, np.zeros(10), angles + 90 * turns, scales, flips)
    assert errors[0].max() < 0.1
    assert errors[1].max() < 0.002
    middles = np.array(result.images)[:, 34:-34, 34:-34]
    assert (middles[..., 3] == 255).all()
    assert middles[..., :3].std(axis=0).mean() < 4


def test_a_blank_margin_does_not_gather_every_image_in_one_cluster():
    digits = load_digits()
    chosen = np.flatnonzero(digits.target < 5)[:200]
    padded = np.pad(digits.images[chosen] / 16, [(0, 0), (4, 4), (4, 4)])
    images = as_bytes(np.stack([padded] * 3, axis=-1))
    rows = gmmcolor.fit(images, 5, features="layout", size=16, shift=1).assignments
    assert len(set(rows["cluster"])) == 5
    assert adjusted_rand_score(digits.target[chosen], rows["cluster"]) > 0.7


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"angle": 30}, "need --features layout"),
        ({"features": "layout", "angle": 181}, "from 0 to 180"),
        ({"features": "layout", "angle": float("nan")}, "from 0 to 180"),
        ({"features": "layout", "zoom": 0.8}, "from 1 to 4"),
        ({"features": "layout", "size": 128, "zoom": 4}, "lower"),
    ],
)
def test_senseless_ranges_are_refused(samples, options, reason):
    with pytest.raises(gmmcolor.UsageError, match=reason):
        gmmcolor.fit(samples, 2, **options)


def test_photos_need_no_opencv_and_video_says_that_it_does(samples):
    script = """
import sys
sys.modules["cv2"] = None
import gmmcolor
fitted = gmmcolor.fit(sys.argv[1], 1, features="layout", size=8, angle=20, starts=1)
assert len(gmmcolor.align(fitted, sys.argv[1]).stacks) == 1
try:
    gmmcolor.video.summary(sys.argv[1])
except gmmcolor.GmmcolorError as error:
    print(error)
"""
    said = subprocess.check_output([sys.executable, "-c", script, samples / "sunsets"], text=True)
    assert "folder of frames needs the video extra" in said
