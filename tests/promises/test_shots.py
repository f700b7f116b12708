"""Cuts, key frames and shifts, in clips where the truth is planted."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

import gmmcolor

GRAIN = 0.03


def texture(seed, contrast, side=32):
    field = gaussian_filter(np.random.default_rng(seed).normal(size=(side, side, 3)), (2, 2, 0))
    return contrast * (field - field.mean()) / field.std()


def filmed(pictures, grain=GRAIN):
    """Frames of these departures from mid-gray, with sensor noise."""
    noise = np.random.default_rng(0).normal(size=np.shape(pictures))
    frames = 0.5 + np.array(pictures) + noise * np.reshape(grain, (-1, 1, 1, 1))
    return np.rint(255 * frames.clip(0, 1)).astype(np.uint8)


def test_the_key_frame_is_the_one_most_like_its_scene():
    grain = np.full(24, GRAIN)
    grain[[3, 20]] = 0
    frames = filmed([texture(1, 0.15)] * 12 + [texture(2, 0.15)] * 12, grain)

    shots = gmmcolor.video.summary(frames, output="out").shots
    assert list(shots["key_frame"]) == [3, 20]
    for number in (3, 20):
        with Image.open(f"out/key_frames/{number:06}.png") as saved:
            assert np.array_equal(saved, frames[number])


# In the next two clips, frame 15 changes four times as much as the grain makes the others.
# That is too little for a cut by itself, so the chain of scenes decides.
MODEST_CHANGE = np.sqrt(3 * 2 * GRAIN**2)


def test_a_modest_change_to_another_scene_is_a_cut():
    scene = texture(1, 0.1)
    frames = filmed([scene] * 15 + [scene + texture(2, MODEST_CHANGE)] * 15)
    assert list(gmmcolor.video.summary(frames).shots["first_frame"]) == [0, 15]


def test_a_modest_change_within_a_scene_is_no_cut():
    drifting_exposure = np.linspace(-0.55, 0.55, 15) * MODEST_CHANGE
    frames = filmed([texture(1, 0.1) + light for light in np.tile(drifting_exposure, 2)])
    assert list(gmmcolor.video.summary(frames).shots["first_frame"]) == [0]


def test_shifts_are_measured_from_the_median_position():
    scene, dx = texture(1, 0.15, side=80), [2, 1, 0, 0, 0, 0, 0, 0, 0, 3, 5]
    frames = filmed([scene[8:72, 8 - shift : 72 - shift] for shift in dx], grain=0.005)
    assert gmmcolor.video.summary(frames).frames["dx"] == pytest.approx(dx, abs=0.1)
