import sys
import tarfile
import tracemalloc
import wave
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import ndimage

import gmmcolor
from gmmcolor.images.video import VideoFile
from gmmcolor.inputs.clip import Clip
from gmmcolor.models.motion.tracking import Tracker
from gmmcolor.models.similarity import Similarity
from gmmcolor.runtime.run import Run
from gmmcolor.settings import RunOptions
from tests.synthetic import (
    as_bytes,
    flat,
    jittered_clip,
    psnr,
    shake_left,
    shaken_clip,
    shift_errors,
    waving_trees,
)


@pytest.fixture(scope="module")
def clip(photos):
    return jittered_clip([photos[0], photos[1], photos[0]], 0, each=30, fractional=True)


def encode(path, frames, codec="libx264", container=None, options=None):
    with av.open(path, "w", options=container or {}) as file:
        stream = file.add_stream(codec, 10, options=options)
        settings = stream.codec_context
        settings.height, settings.width = frames[0].shape[:2]
        settings.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def decoded(path):
    return [frame.rgb() for _, frame in VideoFile(path, 10**8, 1).frames()]


def test_summary_finds_shots_and_the_scene_that_returns(clip, save, cli):
    for number, frame in enumerate(clip[0]):
        save(f"in/{number}.png", frame)
    cli("video", "summary", "in", "-o", "out")
    shots = pd.read_csv("out/shots.csv")
    assert shots.to_numpy()[:, :4].tolist() == [[0, 0, 29, 0], [1, 30, 59, 1], [2, 60, 89, 0]]
    key = shots["key_frame"][1]
    assert np.array_equal(Image.open(f"out/key_frames/{key:06}.png"), clip[0][key])
    assert Image.open("out/storyboard.png").width > 3 * 160
    frames = pd.read_csv("out/frames.csv")
    errors = (frames[["dx", "dy"]] - clip[2])[frames["cluster"] == 0]
    assert errors.std().max() < 0.1  # one origin for both visits


@pytest.mark.parametrize("occluder", [False, True])
def test_denoise_gains_and_leaves_no_ghost(photos, occluder):
    frames, clean, shifts = jittered_clip(photos[:2], 1, fractional=True, occluder=occluder)
    result = gmmcolor.video.denoise(frames)
    assert shift_errors(result.frames, shifts, 40).max() < 0.1
    assert psnr(result.images, clean) - psnr(frames, clean) > (9 if occluder else 11)
    blocks = (np.array(result.images) - clean.astype(float)).reshape(80, 15, 8, 20, 8, 3)
    assert np.abs(blocks.mean(axis=(2, 4))).max() < 20


def test_denoise_leaves_no_ghost_where_most_of_the_frame_changes(photos):
    rng = np.random.default_rng(0)
    clouds = ndimage.gaussian_filter(rng.normal(size=(30, 120, 170, 1)), (1, 6, 6, 0))
    clean = np.tile(photos[0][:120, :320] * 0.6 + 50, (30, 1, 1, 1))
    clean[:, :, 150:] += 20 * clouds / clouds.std()
    noisy = as_bytes((clean + rng.normal(0, 12, clean.shape)) / 255)
    errors = np.array(gmmcolor.video.denoise(noisy).images) - clean
    assert errors[:, :, :145].std() < 5
    assert ndimage.uniform_filter(errors[:, :, 150:], (1, 8, 8, 3)).std() < 3.5


def test_stabilize_steadies_a_shot_and_keeps_a_pan(clip, photos):
    steady = np.array(gmmcolor.video.stabilize(list(clip[1][:30])).images)[:, 12:-12, 12:-12]
    assert psnr(steady, steady.mean(axis=0)) > 38
    shake = np.random.default_rng(0).integers(-4, 5, (60, 2))
    pan = [
        photos[1][100 + y : 220 + y, 10 + 5 * t + x :][:, :160] for t, (x, y) in enumerate(shake)
    ]
    result = gmmcolor.video.stabilize(pan)
    assert set(result.frames["shot"]) == {0}
    moves = np.diff(gmmcolor.video.summary(result.images).frames["dx"])
    assert np.abs(moves + 5).max() < 0.5


@pytest.mark.parametrize("shake", [0, 4])
def test_foreground_marks_what_moves_through_shake_flicker_and_fading_light(photos, shake):
    rng, scene, frames, truths = np.random.default_rng(0), photos[1][::3, ::3] / 255, [], []
    for t in range(90):
        world, truth = scene.copy(), np.zeros(scene.shape[:2], bool)
        world[20:40, 20:60] = (0.1, 0.5, 0.1) if rng.random() < 0.5 else (0.7, 0.8, 0.9)
        truth[70:100, 2 * t : 2 * t + 24] = True
        world[truth] = (0.1, 0.2, 0.9)
        x, y = 6 + rng.integers(-shake, shake + 1, 2)
        window = np.s_[y : y + 120, x : x + 180]
        frames.append(as_bytes(world[window] * (1 - t / 300) + rng.normal(0, 0.01, (120, 180, 3))))
        truths.append(truth[window])
    result = gmmcolor.video.foreground(frames, background=True)
    found, truths = np.array(result.masks[30:]) == 255, np.array(truths[30:])
    assert 2 * (found & truths).sum() / (found.sum() + truths.sum()) > 0.93
    assert np.asarray(result.background)[70:90, :, 2].mean() < 70  # the blue box is gone


def test_a_lone_object_on_a_plain_backdrop_is_not_the_camera():
    frames = np.random.default_rng(0).normal(128, 2, (50, 120, 200, 3)).astype(np.uint8)
    for t, frame in enumerate(frames):
        frame[40:70, 3 * t : 3 * t + 20] = (220, 30, 30)
    result = gmmcolor.video.foreground(frames)
    assert np.abs(result.frames["dx"]).max() < 0.5
    found, truth = result.masks[45] > 0, frames[45, ..., 0] == 220
    assert (found & truth).sum() / (found | truth).sum() > 0.9


@pytest.mark.parametrize("change", ["bars", "fade"])
def test_black_bars_and_fades_do_not_disturb_the_shifts(clip, change):
    frames = clip[1][30:60]
    if change == "bars":
        frames = np.pad(frames // 3 + 100, [(0, 0), (25, 25), (0, 0), (0, 0)])
    else:
        frames = (frames * np.linspace(0.1, 2, 30).clip(0, 1)[:, None, None, None]).astype(np.uint8)
    assert shift_errors(gmmcolor.video.foreground(frames).frames, clip[2][30:60], 30).max() < 0.15


@pytest.mark.parametrize("given", ["in.tar", "in.tar::in", "in.tgz", "in.tgz::in"])
def test_an_archive_of_frames_is_read_in_natural_order(clip, save, given):
    with tarfile.open(given[:6], "w:gz" if "tgz" in given else "w") as archive:
        for number in np.random.default_rng(0).permutation(12):
            save(f"in/{number}.png", clip[0][number])
            archive.add(f"in/{number}.png")
    assert gmmcolor.video.summary(given).frames == gmmcolor.video.summary("in").frames


def test_a_compressed_tar_is_not_held_in_memory(clip, save):
    save("frame.bmp", np.tile(clip[0][0], (3, 3, 1)))  # half a megabyte
    with tarfile.open("in.tgz", "w:gz", compresslevel=0) as archive:
        for number in range(20):
            archive.add("frame.bmp", f"{number}.bmp")
    with Run(RunOptions()) as run:
        tracemalloc.start()
        frames = Clip(run, "in.tgz")
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert len(list(frames.frames("reading", lambda _: None))) == 20
    assert held < 5_000_000


def test_frames_stored_out_of_order_are_not_damage(clip):
    result = gmmcolor.video.foreground(encode("a.avi", clip[1][:1].repeat(20, axis=0)))
    assert (result.frames["frame"].tolist(), result.skipped) == (list(range(20)), [])


def test_a_broken_frame_keeps_the_others_numbers(clip, save, cli):
    for number, frame in enumerate(clip[0][:12]):
        save(f"in/frame{number}.png", frame)
    Path("in/frame2.png").write_bytes(b"")
    done = cli("video", "stabilize", "in", "-o", "out")
    assert done.err.count("frame2.png") == 1
    numbers = [0, 1, *range(3, 12)]
    assert sorted(int(path.stem) for path in Path("out/frames").iterdir()) == numbers
    assert pd.read_csv("out/frames.csv")["frame"].tolist() == numbers


def test_a_broken_frame_in_a_video_file(clip):
    data = Path(encode("a.avi", clip[1][:8], "mjpeg")).read_bytes()
    with av.open("a.avi") as file:
        packet = bytes(list(file.demux())[3])
    Path("a.avi").write_bytes(data.replace(packet, bytes(len(packet))))
    result = gmmcolor.video.foreground("a.avi")
    assert result.frames["frame"].tolist() == [0, 1, 2, 4, 5, 6, 7]
    assert result.skipped == [("a.avi", "frame 3 is damaged")]


def test_color_range_rotation_and_rate_are_honored(cli):
    image = np.concatenate([flat((200, 40, 30), 64, 16), flat((10, 10, 10), 64, 16)])
    encode("limited.mp4", [image] * 3)
    encode("full.avi", [image] * 3, "mjpeg")
    gmmcolor.video.stabilize([image] * 3, video=True, fps=30000 / 1001, output="ours")
    Path("ours/video.mp4").rename("ours.mp4")
    for path in ("limited.mp4", "full.avi", "ours.mp4"):
        assert np.abs(decoded(path)[1][[4, -4]] - image[[4, -4]].astype(int)).max() <= 4, path
    data = Path("limited.mp4").read_bytes()
    upright, turned = (
        np.array([*m[:2], 0, *m[2:], 0], ">i4").tobytes()
        for m in ([65536, 0, 0, 65536], [0, 65536, -65536, 0])  # as a phone held upright writes
    )
    head, found, tail = data.rpartition(upright)
    assert found
    Path("phone.mp4").write_bytes(head + turned + tail)
    assert np.array_equal(decoded("phone.mp4")[0], np.rot90(decoded("limited.mp4")[0], -1))
    cli("video", "denoise", "ours.mp4", "-o", "out", "--video")
    assert VideoFile("out/video.mp4", 10**8, 1).fps == Fraction(30000, 1001)
    assert len(decoded("out/video.mp4")) == 3


def test_bad_clips_get_a_clear_message(clip, save, cli, monkeypatch):
    save("one/0.png", clip[0][0])
    save("mixed/0.png", clip[0][0])
    save("mixed/1.png", clip[0][1][:100])
    with wave.open("sound.wav", "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    for name, options in (
        ("a.mp4", None),
        ("b.mp4", {"movflags": "faststart"}),
        ("c.mkv", None),
        ("d.avi", None),
    ):
        data = Path(encode(name, clip[0][:40], container=options)).read_bytes()
        Path(name).write_bytes(data[: len(data) // 2])
    for path, message in (
        ("one", "only one readable frame"),
        ("mixed", "frame 1 (mixed/1.png) is 160 x 100"),
        ("sound.wav", "no video stream"),
        *((name, "cut short") for name in ("a.mp4", "b.mp4", "c.mkv", "d.avi")),
    ):
        assert message in cli("video", "foreground", path, "-o", "out", status=1).err
    assert not Path("out").exists()
    monkeypatch.setitem(sys.modules, "av", None)
    assert ".[video]" in cli("video", "summary", "a.mp4", "-o", "out", status=1).err


def test_a_small_thing_is_found_where_the_scene_is_quiet(photos):
    frames = [np.tile(photos[1][:360, :320], (1, 2, 1)) for _ in range(40)]
    for t, frame in enumerate(frames):
        frame[200:212, 12 * t : 12 * t + 12] = (0, 0, 255)
    mask = gmmcolor.video.foreground(frames).masks[35] > 0
    assert mask[200:212, 420:432].mean() > 0.7
    assert mask.sum() < 2 * 144


def test_roll_and_zoom_are_measured_and_taken_out(photos):
    frames, moves = shaken_clip(photos[0], 0, 24, (180, 240), roll=3, zoom=0.03)
    result = gmmcolor.video.stabilize(frames)
    assert np.ptp(result.frames["angle"] - moves[:, 0]) < 0.05
    assert np.ptp(result.frames["scale"] / moves[:, 1]) < 0.001
    assert shake_left(result.images)[0] < 0.1


def test_a_rolling_pan_stays_a_pan(photos):
    frames, _ = shaken_clip(photos[1], 1, 40, (120, 200), pan=1.2)
    shake, speed = shake_left(gmmcolor.video.stabilize(frames).images)
    assert shake < 0.2
    assert speed == pytest.approx(-1.2, abs=0.1)


def test_a_bold_thing_on_a_faint_road_is_not_the_camera(photos):
    grain = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(136, 320)), 0.8)
    frames = np.tile((100 + 8 * grain).astype(np.uint8)[..., None], (16, 1, 1, 3))
    for t, frame in enumerate(frames):
        frame[:, 100:220] = photos[1][200 - 9 * t :][:136, 100:220]
    # The camera creeps, so that it does not count as still.
    creeping = [
        ndimage.shift(frame, (0, 0.2 * t, 0), mode="nearest") for t, frame in enumerate(frames)
    ]
    found = gmmcolor.video.stabilize(creeping).frames
    assert np.ptp(found["dy"]) < 0.5
    assert np.ptp(found["dx"] - 0.2 * found["frame"]) < 0.5


def test_a_shot_that_the_fit_would_shake_is_left_as_it_is(photos, monkeypatch):
    slips = iter(np.random.default_rng(0).normal(0, 1, 12))
    monkeypatch.setattr(Tracker, "follow", lambda *_: Similarity(shift=complex(next(slips))))
    pan = [photos[1][100:220, 2 * t : 2 * t + 160] for t in range(12)]
    assert np.array_equal(gmmcolor.video.stabilize(pan).images, pan)


def test_a_slow_wander_in_noise_is_taken_out(photos):
    rng, scene = np.random.default_rng(0), photos[1][100:220, 100:260] / 255
    wander = (ndimage.shift(scene, (0, 1.5 * np.sin(t / 9), 0), order=1) for t in range(40))
    frames = [as_bytes(frame + rng.normal(0, 0.04, scene.shape)) for frame in wander]
    assert shake_left(gmmcolor.video.stabilize(frames).images)[0] < shake_left(frames)[0] / 2


def test_a_long_clip_is_read_again_for_the_same_result(clip, monkeypatch):
    kept = gmmcolor.video.stabilize(clip[0][20:40])
    monkeypatch.setattr("gmmcolor.results.video.camera.KEPT_BYTES", 100_000)
    monkeypatch.setattr("gmmcolor.inputs.clip.KEPT_BYTES", 100_000)
    assert np.array_equal(gmmcolor.video.stabilize(clip[0][20:40], jobs=1).images, kept.images)


@pytest.mark.parametrize(("as_video", "as_large"), [(False, False), (True, False), (False, True)])
def test_denoise_follows_roll_and_zoom(photos, as_video, as_large, monkeypatch):
    if as_large:
        monkeypatch.setattr("gmmcolor.models.motion.denoising.BICUBIC_PIXELS", 0)
    scene = (photos[0] * 0.7 + 38).astype(np.uint8)
    noisy, clean = (shaken_clip(scene, 0, 20, (96, 128), noise=sd)[0] for sd in (0.05, 0))
    source = before = noisy
    if as_video:
        source, before = encode("a.mp4", noisy, options={"qp": "5"}), decoded("a.mp4")
        clean = decoded(encode("clean.mp4", clean, options={"qp": "0"}))
    assert psnr(gmmcolor.video.denoise(source).images, clean) - psnr(before, clean) > 6


def test_a_rolling_camera_is_not_foreground(photos):
    frames, _ = shaken_clip(photos[1], 0, 45, (120, 160), roll=3, zoom=0.03)
    for t, frame in enumerate(frames):
        frame[50:80, 3 * t : 3 * t + 20] = (0, 0, 255)
    found = np.array(gmmcolor.video.foreground(frames).masks[30:]) > 0
    truth = (np.array(frames[30:]) == (0, 0, 255)).all(axis=3)
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.93


def test_a_cloud_is_not_foreground_and_what_moves_under_it_is(photos):
    scene, edge = photos[1][::3, ::3][:120, :160] / 255, np.arange(160)[:, None]
    shades = [1 - 0.4 / (1 + np.exp((edge - 4 * (t - 40)) / 12)) for t in range(70)]
    frames = [as_bytes(scene * shade) for shade in shades]
    frames[-1][40:70, 20:50] = (20, 90, 20)
    masks = np.array(gmmcolor.video.foreground(frames).masks) > 0
    assert masks[:-1].mean(axis=(1, 2)).max() < 0.02
    assert masks[-1, 40:70, 20:50].mean() > 0.9


def test_waving_trees_are_neither_foreground_nor_the_camera(photos):
    frames, truths = waving_trees(photos, 90)
    result = gmmcolor.video.foreground(frames)
    assert np.abs(result.frames["dx"]).max() < 0.3
    found, truth = np.array(result.masks[30:]) > 0, np.array(truths[30:]) > 0
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.95
