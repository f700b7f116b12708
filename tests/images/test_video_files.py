"""Video files are read as players show them, and written with their times and sound."""

import socket
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import gmmcolor
from gmmcolor.images.video import VideoFile
from tests.synthetic import flat

CLIPS = Path(__file__).with_name("clips")


def read(path):
    video = VideoFile(path, 10**8, 1)
    times, frames = zip(*video.frames(), strict=True)
    return np.array(times) * float(video.tick), frames


def write(path, frames, times, pixel_format="yuv420p", sound=None):
    """`sound` is a codec, for a tone that sounds only in the second half of the first second."""
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 25, options={"qp": "0"})
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.pix_fmt, codec.time_base = pixel_format, Fraction(1, 1000)
        if sound:
            track, seconds = file.add_stream(sound, 48000, layout="mono"), np.arange(48000) / 48000
            tone = np.sin(2 * np.pi * 440 * seconds) * (seconds > 0.5) * 20000
            samples = av.AudioFrame.from_ndarray(tone.astype(np.int16)[None], "s16", "mono")
            samples.sample_rate, samples.pts = 48000, 0
            file.mux(track.encode(samples) + track.encode())
        for pixels, time in zip(frames, times, strict=True):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "turn", "aspect"),
    [
        ("hflip", np.fliplr, 1),
        ("rot90flip", lambda pixels: np.flipud(np.rot90(pixels, -1)), 1),
        ("sar_rot90", np.rot90, 3 / 4),
    ],
)
def test_flips_turns_and_pixel_aspect(name, turn, aspect):
    frame = read(CLIPS / f"{name}.mp4")[1][0]
    assert np.array_equal(frame.rgb(), turn(read(CLIPS / "base.mp4")[1][0].rgb()))
    assert frame.pixel_aspect == aspect


def test_written_video_keeps_the_shape_of_its_pixels():
    gmmcolor.video.stabilize(CLIPS / "sar_rot90.mp4", video=True, output="out")
    frame = read("out/video.mp4")[1][0]
    assert (frame.shape, frame.pixel_aspect) == ((160, 96), 3 / 4)


def test_untagged_hd_is_bt709_and_xvycc_is_read():
    for name in ("hd_untagged709.mp4", "sony_xvycc.mp4"):
        color = read(CLIPS / name)[1][0].rgb().mean(axis=(0, 1))
        assert color == pytest.approx((200, 60, 40), abs=2), name


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le", "yuv444p"])
def test_levels_are_not_read_dark(pixel_format):
    colors = np.random.default_rng(0).integers(20, 236, (60, 3))
    write("a.mkv", [flat(color, 32, 32) for color in colors], np.arange(60) / 25, pixel_format)
    errors = [frame.rgb().mean(axis=(0, 1)) for frame in read("a.mkv")[1]] - colors
    assert abs(errors.mean()) < 0.2


@pytest.mark.parametrize(
    ("name", "count"), [("copied.avi", 50), ("latin1.avi", 50), ("recorder.webm", 60)]
)
def test_healthy_files_keep_their_length(name, count):
    result = gmmcolor.video.stabilize(CLIPS / name, video=True, output="out")
    times = read("out/video.mp4")[0]
    assert (len(times), result.skipped) == (count, [])
    assert times == pytest.approx(result.frames["time"], abs=1e-5)
    assert times[-1] == pytest.approx(1.95, abs=0.02)
    assert np.diff(times).min() > 0.02


@pytest.mark.parametrize(
    ("name", "sound"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mkv", "libopus")]
)
def test_times_and_sound_are_kept(photos, name, sound):
    times = np.r_[np.arange(10) / 20, 0.5 + np.arange(5) / 8]
    write(name, [photos[0][:48, :64].copy()] * 15, times, sound=sound)
    gmmcolor.video.denoise(name, video=True, output="out")
    assert read("out/video.mp4")[0] == pytest.approx(times, abs=0.01)
    with av.open("out/video.mp4") as file:
        pieces = list(file.decode(audio=0))
    loud = np.flatnonzero(np.abs(np.hstack([piece.to_ndarray()[0] for piece in pieces])) > 0.3)
    assert pieces[0].time + loud[[0, -1]] / 48000 == pytest.approx([0.5, 1], abs=0.015)

    retimed = gmmcolor.video.denoise(name, video=True, fps=5, output="slow")
    assert read("slow/video.mp4")[0] == pytest.approx(np.arange(15) / 5)
    assert "sound is left out" in retimed.notes[0]


def test_shots_have_times(photos):
    frames = [photo[:96:2, :128:2].copy() for photo in photos[:2] for _ in range(10)]
    times = np.r_[np.arange(10) / 20, 0.5 + np.arange(10) / 10]
    result = gmmcolor.video.summary(write("a.mp4", frames, times))
    assert result.frames["time"] == pytest.approx(times)
    assert result.shots["start_time"] == pytest.approx([0, 0.5])
    assert result.shots["end_time"] == pytest.approx([0.5, 1.5])
    assert result.shots["key_time"] == pytest.approx(times[result.shots["key_frame"]])
    assert gmmcolor.video.foreground(frames, fps=4).frames["time"][-1] == 19 / 4


@pytest.mark.parametrize("target", ["other.ts", "http://127.0.0.1:{port}/other.ts"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile {}\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"),
    ],
)
def test_a_playlist_opens_nothing_else(photos, cli, name, text, target):
    write("other.ts", [photos[0][:48, :64].copy()] * 5, np.arange(5) / 25)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Path(name).write_text(text.format(target.format(port=listener.getsockname()[1])))
        assert "playlist" in cli("video", "summary", name, "-o", "out", status=1).err
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
