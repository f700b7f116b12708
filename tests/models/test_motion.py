import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gmmcolor.models.motion.chain import forward_backward, step_matrix
from gmmcolor.models.motion.cuts import shifted_differences
from gmmcolor.models.motion.path import corrections
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.motion.warping import pull
from gmmcolor.models.similarity import Similarity
from tests.oracles import chain_by_listing
from tests.synthetic import seen_at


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
    assert np.array_equal(
        pull(pixels, Similarity(shift=-complex(right, down)), sharp=True), expected
    )


@pytest.mark.parametrize("move", [(0, 1, (0.4, -0.3)), (0, 1, (-37.25, 21.6)), (7, 1.06, (9, -4))])
def test_similarities_are_made_and_found(photos, move):
    first, moved = (seen_at(photos[0] / 1.0, (240, 320), *own) for own in ((), move))
    motion = Similarity.of(*move[:2], complex(*move[2]))
    made = pull(photos[0], motion.inverse, (240, 320), sharp=True)
    assert np.abs(made - moved).mean() < 1
    first, darker = (
        x.mean(axis=2).clip(0, 255).round().astype(np.uint8) for x in (first, 0.8 * moved)
    )
    assert (motion.inverse @ Tracker(first, 0.02).follow(darker)).travel((240, 320)) < 0.06


def test_shifted_differences_agree_with_a_loop():
    one, other = np.random.default_rng(0).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)

    def part(image, y, x):
        return image[max(y, 0) : 32 + min(y, 0), max(x, 0) : 32 + min(x, 0)] / 255

    lags = [(y, x) for y in range(-10, 11) for x in range(-10, 11)]
    least = min(np.square(part(one, y, x) - part(other, -y, -x)).mean() for y, x in lags)
    assert shifted_differences(one[None], other[None], 10)[0] == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("pan", [2.0 * np.arange(150), 150 * np.sin(np.arange(150) / 50)])
def test_a_pan_is_kept_and_shake_is_not(pan):
    roll, right, down = np.random.default_rng(0).normal(0, [[1], [3], [3]], (3, 150))
    motions = Similarity.of(roll, 1, right + 1j * down) @ Similarity(shift=pan)
    path = corrections(motions, (240, 320), 25).inverse @ motions
    assert np.ptp(path.shift.real - pan) < 8
    assert np.abs(np.diff(path.shift.real - pan)).max() < 0.5
    assert np.ptp(path.angle) < 1e-9
