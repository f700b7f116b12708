import numpy as np
import pytest
from gmmcolor.models.motion.resampling import translate
from gmmcolor.models.motion.translation import find_shift, working_image
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gmmcolor.models.motion.chain import forward_backward, step_matrix
from gmmcolor.models.motion.scenes import shifted_differences
from gmmcolor.models.motion.tracking import intended_path
from tests.oracles import chain_by_listing


@pytest.mark.parametrize(("frames", "classes", "span"), [(3, 2, 3), (4, 2, 2), (1, 2, 2)])
def test_the_chain_agrees_with_listing_every_path(frames, classes, span):
    rng = np.random.default_rng(0)
    table, steps = rng.normal(0, 3, (frames, classes, span, span)), rng.dirichlet([1] * span, span)
    total, states, jumps = chain_by_listing(table, steps, 0.1)
    posterior = forward_backward(table, steps, 0.1)
    assert posterior.log_likelihood == pytest.approx(total, abs=1e-9)
    assert np.abs(posterior.states - states).max() < 1e-9
    assert np.abs(posterior.jumps - jumps).max() < 1e-9


def test_the_chain_survives_scores_thousands_of_nats_apart():
    table = np.random.default_rng(0).normal(0, 3000, (200, 3, 5, 5))
    states = forward_backward(table, step_matrix(5, 1), 0.02).states
    assert np.array_equal(states.reshape(200, -1).argmax(1), table.reshape(200, -1).argmax(1))
    assert np.allclose(states.sum(axis=(1, 2, 3)), 1)


@given(st.integers(-30, 30), st.integers(-30, 30))
def test_whole_shifts_are_exact(right, down):
    pixels = np.random.default_rng(0).integers(256, size=(20, 24, 3), dtype=np.uint8)
    expected = ndimage.shift(pixels, (down, right, 0), order=0, mode="nearest")
    assert np.array_equal(translate(pixels, np.array([right, down], float)), expected)


@pytest.mark.parametrize("shift", [(0.4, -0.3), (-37.25, 21.6)])
def test_fractional_shifts_are_made_and_found(photos, shift):
    photo = photos[0][:400, :480]
    moved = np.dstack(
        [ndimage.shift(p / 1.0, shift[::-1], mode="nearest") for p in photo.T.swapaxes(1, 2)]
    )
    assert np.abs(translate(photo, np.array(shift)) - moved).mean() < 1
    darker = (moved * 0.8).clip(0, 255).astype(np.uint8)
    found, match, _ = find_shift(working_image(darker), working_image(photo), np.zeros(2))
    assert np.allclose(found, shift, atol=0.03)
    assert match > 0.7


def test_shifted_differences_agree_with_a_loop():
    one, other = np.random.default_rng(0).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)

    def part(image, y, x):
        return image[max(y, 0) : 32 + min(y, 0), max(x, 0) : 32 + min(x, 0)] / 255

    lags = [(y, x) for y in range(-10, 11) for x in range(-10, 11)]
    least = min(np.square(part(one, y, x) - part(other, -y, -x)).mean() for y, x in lags)
    assert shifted_differences(one[None], other[None])[0] == pytest.approx(least, rel=1e-4)


def test_a_pan_is_kept_and_shake_is_not():
    pan = np.column_stack([2.0 * np.arange(80), np.zeros(80)])
    path = intended_path(pan + np.random.default_rng(0).normal(0, 3, pan.shape), (320, 240), 25)
    assert np.abs(path[:, 0] - pan[:, 0]).max() < 2
    assert np.ptp(path[:, 1]) == 0
