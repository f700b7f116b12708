"""The parts of the shape model, against SciPy, scikit-learn and planted truth."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import procrustes
from sklearn.decomposition import PCA

from gmmcolor.models.shapes.geometry import Pose, as_pairs, landmark_error, mirror
from gmmcolor.models.shapes.orientations import orientations, turned
from gmmcolor.models.shapes.poses import KnownPoses
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.models.shapes.pyramid import Pyramid
from gmmcolor.models.shapes.subspace import Subspace
from gmmcolor.models.shapes.warping import Canvas

KITE = np.array([0, 4 - 2j, 10, 3 + 3j, 5 + 0.5j])


def test_a_subspace_is_the_principal_components():
    rows = np.random.default_rng(0).normal(size=(12, 30)) * np.linspace(3, 0.1, 30)
    space, oracle = Subspace.of(rows, 4, 1e-6), PCA(4).fit(rows)
    assert np.allclose(space.variances, oracle.explained_variance_)
    assert np.allclose(abs(space.axes @ oracle.components_.T), np.eye(4))
    covariance = space.axes.T * space.variances @ space.axes + space.noise * np.eye(30)
    assert np.allclose(space.unexplained(rows), space.noise * rows @ np.linalg.inv(covariance))


def test_procrustes_finds_the_planted_shape_and_mode_in_any_pose():
    rng = np.random.default_rng(0)
    amounts, mirrored = rng.normal(0, 0.2, 20), np.arange(20) % 3 == 0
    marked = [
        Pose(complex(*rng.normal(0, 9, 2)), complex(*rng.normal(0, 99, 2)), flip).apply(
            KITE + amount * (np.arange(5) == 4)
        )
        for amount, flip in zip(amounts, mirrored, strict=True)
    ]
    shapes = Shapes.of(np.array(marked))
    assert procrustes(as_pairs(shapes.mean), as_pairs(KITE))[2] < 1e-4
    assert [shapes.pose(shape).mirrored for shape in marked] == mirrored.tolist()
    scores = np.array([shapes.scores(shape) for shape in marked])
    assert abs(np.corrcoef(scores[:, 0], amounts)[0, 1]) > 0.999
    distance = procrustes(as_pairs(shapes.mean), as_pairs(marked[1]))[2] ** 0.5
    assert np.linalg.norm(scores[1]) == pytest.approx(distance, rel=0.01)


def test_the_search_covers_the_marked_angles_or_all_of_them():
    def tried(degrees, mirrored=False):
        ones = np.ones(len(degrees))
        known = KnownPoses(ones, np.radians(degrees), ones, ones == mirrored)
        return np.degrees(known.angles_to_try).round().tolist()

    assert tried([30]) == tried([-30], mirrored=True) == [15, 30, 45]
    assert len(tried([0, 45, 90, 180, 270])) == 24


def test_the_error_is_a_percentage_of_the_span():
    assert landmark_error(KITE + 0.3 + 0.4j, KITE) == pytest.approx(5)


@pytest.mark.parametrize("spacing", [0.5, 1, 1.4, 2, 3.3, 7])
def test_reduced_copies_keep_positions(spacing):
    ramp = np.add.outer(np.arange(83), np.arange(171)).astype(np.uint8)
    points = np.array([30.5 + 20j, 120 + 51.25j])
    for photo in (whole := Pyramid(Image.fromarray(ramp)), whole.shrunk(spacing)):
        assert np.allclose(photo.sample(points, spacing), points.real + points.imag, atol=1)


def test_bins_turn_and_mirror_as_the_image_does():
    gray = np.random.default_rng(0).uniform(0, 255, (21, 21))
    cells = orientations(gray)
    assert np.allclose(orientations(gray[:, ::-1]), turned(cells, 0, True)[..., ::-1], atol=1e-5)
    clockwise = np.rot90(turned(cells, np.pi / 2, False), -1, (1, 2))
    assert np.allclose(orientations(np.rot90(gray, -1)), clockwise, atol=1e-5)


@pytest.mark.parametrize("size", [40, 400])
def test_a_warp_takes_each_landmark_to_its_place(size):
    y, x = np.mgrid[:250, :250].astype(np.uint8)
    shape = mirror(KITE + np.array([0, 0, 0, 0, 0.8 - 0.3j])) * (20 + 4j) + 230 + 130j
    canvas = Canvas(KITE, size)
    warped = canvas.warp(Image.fromarray(np.dstack([x, y, x])), shape)
    inner = canvas.landmarks[4]
    color = warped[round(inner.imag), round(inner.real)]
    assert np.allclose(color[:2], as_pairs(shape[4]), atol=1 + 120 / size)
    assert warped.shape == (size // 2, size, 4)
    assert (warped[..., 3] == 255).mean() == pytest.approx(0.5, abs=0.02)  # a kite's share


def test_a_warp_is_transparent_where_the_photo_is_or_ends():
    pixels = np.full((100, 80, 4), (200, 0, 0, 255), np.uint8)
    pixels[:, :30] = (0, 255, 0, 0)
    warped = Canvas(KITE, 100).warp(Image.fromarray(pixels), KITE * 10 + 50j)
    assert warped[20, [20, 50, 90], 3].tolist() == [0, 255, 0]
    assert not warped[..., 1].any()
