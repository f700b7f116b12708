"""Cuts, key frames and shifts, in clips where the truth is planted."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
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


def first_frames(frames):
    return list(gmmcolor.video.summary(frames).shots["first_frame"])


@pytest.mark.parametrize("lit", [slice(None), slice(0, 16)], ids=["all over", "in part"])
def test_flashes_are_no_cuts(lit):
    pictures = np.array([0.35 + texture(1, 0.12)] * 40)
    for frame, gain in ((10, 2.2), (11, 1.7), (25, 2.3), (26, 2), (27, 1.6)):
        pictures[frame, lit] *= gain
    assert first_frames(filmed(pictures - 0.5, 0.005)) == [0]


def test_lights_that_come_on_are_no_cut():
    scene = 0.3 + texture(1, 0.1)
    assert first_frames(filmed([scene - 0.5] * 12 + [2 * scene - 0.5] * 12, 0.005)) == [0]


@pytest.mark.parametrize(("through", "last"), [(-0.5, 2), (0.5, 2), (-0.5, 1)])
def test_a_fade_is_one_cut_if_the_scene_changes(through, last):
    out = np.r_[np.ones(12), np.linspace(1, 0, 10), np.zeros(3)][:, None, None, None]
    halves = [
        own * texture(n, 0.15) + (1 - own) * through for n, own in ((1, out), (last, out[::-1]))
    ]
    assert first_frames(filmed(np.concatenate(halves), 0.005)) == [0, 25][:last]


def test_a_dissolve_is_one_cut():
    mix = np.r_[np.zeros(20), np.linspace(0, 1, 21), np.ones(20)][:, None, None, None]
    frames = filmed((1 - mix) * texture(1, 0.15) + mix * texture(2, 0.15), 0.005)
    assert first_frames(frames) == pytest.approx([0, 30], abs=3)


def test_each_slide_is_a_shot_but_a_pointer_or_a_speaker_is_none():
    rng, frames = np.random.default_rng(0), []
    for _ in range(3):
        slide = Image.new("RGB", (480, 270), "white")
        draw = ImageDraw.Draw(slide)
        draw.rectangle((0, 0, 480, 50), "navy")
        for line in range(4):
            text = "".join(rng.choice(list("aeiounrstlm   "), rng.integers(20, 40)))
            draw.text((30, 70 + 30 * line), text, "black", font_size=19)
        for t in range(12):
            frames.append(np.array(slide))
            frames[-1][100:112, 50 + 200 * (t > 5) :][:, :12] = (255, 0, 0)
            frames[-1][210:, 400:] = rng.integers(100, 140)
    assert first_frames(frames) == [0, 12, 24]


@pytest.mark.parametrize(("right", "down"), [(2, 2), (6, 0), (10, 7)])
def test_a_bump_on_fine_texture_is_no_cut(right, down):
    scene = texture(1, 0.25, side=140)
    pictures = [scene[:128, :128]] * 10 + [scene[down:, right:][:128, :128]] * 10
    assert first_frames(filmed(pictures, 0.002)) == [0]


def test_a_bump_of_a_still_camera_is_no_cut():
    scene = texture(1, 0.15, side=80)
    assert first_frames(filmed([scene[:64, :64]] * 10 + [scene[:64, 3:67]] * 10, 0.002)) == [0]
