"""The video commands."""

import shutil
from itertools import pairwise

import cv2
import numpy as np
from PIL import Image

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import copies, costs, files_in, once, ours, peer, race, row
from gmmcolor.images.video import VideoFile
from gmmcolor.models.motion.wsl import Cleaner
from tests.synthetic import jittered_clip, psnr, shake_left, shaken_clip, shift_errors, waving_trees


def run(data, scratch):
    accuracy(data, scratch)
    timing(data, scratch)
    growth(data, scratch)


def accuracy(data, scratch):
    clips = data / "clips"
    cuts = gmmcolor.video.summary(clips / "bikes.mp4").shots["first_frame"][1:]
    row("Cuts in bikes.mp4", cuts, "ffmpeg: [30, 76, 137, 187, 242]")
    real_shots(clips / "bikes.mp4")
    photos = [pixels_of(path) for path in files_in(data / "kodak")[2:5]]
    for fractional, occluder in ((False, False), (True, False), (False, True), (True, True)):
        frames, clean, shifts = jittered_clip(photos, 0, fractional=fractional, occluder=occluder)
        result = gmmcolor.video.denoise(frames)
        gain = psnr(result.images, clean) - psnr(frames, clean)
        errors = shift_errors(result.frames, shifts, 40)
        name = f"Jittered photos{', fractional' * fractional}{', occluder' * occluder}"
        row(
            name,
            f"PSNR +{gain:.1f} dB",
            f"shift error {errors.mean():.3f} px, worst {errors.max():.3f}",
        )
    for name in ("highway", "traffic", "fall"):
        foreground(name, *labeled_frames(clips / name))
    foreground("drawn waving trees", *waving_trees(photos))
    if shutil.which("ffmpeg"):
        for pan in (0, 1.5):
            shake(photos[0], pan, scratch)


def real_shots(clip):
    frames = np.array([frame.rgb() for _, frame in VideoFile(clip, 10**8, 1).frames()])
    result = gmmcolor.video.stabilize(clip)
    steady, shots = np.array(result.images), np.array(result.frames["shot"])
    for name, own in (("before", frames), ("after", steady)):
        each = (f"{dense_shake(own[shots == shot]):.2f}" for shot in np.unique(shots))
        row(f"Shake in each shot of {clip.name}, {name}", ", ".join(each))


def dense_shake(frames):
    """The acceleration that 70% of the pixels reach, by dense flow, which we do not use."""
    dense = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    dense.setFinestScale(1)
    grays = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in frames]
    flows = np.array([dense.calc(*pair, None)[32:-32:4, 64:-64:4] for pair in pairwise(grays)])
    accelerations = np.linalg.norm(np.diff(flows, axis=0), axis=-1)
    return np.sqrt(np.mean(np.quantile(accelerations, 0.3, axis=(1, 2)) ** 2))


def shake(photo, pan, scratch):
    """Judged by OpenCV's corner tracker, which shares nothing with either."""
    for number, frame in enumerate(shaken_clip(photo, 0, 60, (270, 480), pan)[0]):
        Image.fromarray(frame).save(scratch / f"{number}.png", compress_level=1)
    clip = scratch / "shaken.mp4"
    encoding = ["-crf", 14, "-preset", "veryfast", "-pix_fmt", "yuv420p"]
    once(["ffmpeg", "-v", "error", "-y", "-i", scratch / "%d.png", *encoding, clip])

    def left(path):
        return shake_left([frame.rgb() for _, frame in VideoFile(path, 10**8, 1).frames()])

    gmmcolor.video.stabilize(clip, video=True, output=scratch / "own")
    own, speed = left(scratch / "own" / "video.mp4")
    others = []
    settings = [("=shakiness=10", "=smoothing=30:optzoom=0"), ("", "=optzoom=0")]
    if not pan:
        settings.append(("=tripod=1", "=tripod=1:optzoom=0"))
    for detect, transform in settings:
        once(vidstab(clip, scratch, detect, transform))
        others.append(left(scratch / "steady.mp4")[0])
    row(
        f"Shake left of {left(clip)[0]:.1f} px, with a pan of {pan} px a frame",
        f"{own:.3f} px; pan {-speed:.2f}",
        f"vidstab at its best: {min(others):.3f} px",
    )


def f_measure(masks, truths):
    moving, truths = np.array(masks[30:]) > 0, np.array(truths[30:])
    hits = (moving & (truths == 255)).sum()
    return f"{2 * hits / (hits + (truths == 255).sum() + (moving & (truths <= 50)).sum()):.4f}"


def labeled_frames(clip):
    truths = [np.asarray(Image.open(path).convert("L")) for path in files_in(clip / "groundtruth")]
    return [pixels_of(path) for path in files_in(clip / "input")], truths


def foreground(name, frames, truths):
    scores = []
    for shadows in (True, False):
        subtractor = cv2.createBackgroundSubtractorMOG2(detectShadows=shadows)
        raw = [(subtractor.apply(frame) == 255) * np.uint8(255) for frame in frames]
        median = f_measure([cv2.medianBlur(mask, 5) for mask in raw], truths)
        scores.append((median, f_measure([v > 127 for v in map(Cleaner().votes, raw)], truths)))
    median, like_ours = map(max, zip(*scores, strict=True))
    own = f_measure(gmmcolor.video.foreground(frames).masks, truths)
    row(f"F-measure, {name}", own, f"MOG2: {median}; with our clean-up: {like_ours}")


def vidstab(clip, scratch, detect="", transform=""):
    script = (
        f'cd "$2" && ffmpeg -v error -i "$1" -vf vidstabdetect{detect} -f null - && ffmpeg -y '
        f'-v error -i "$1" -vf vidstabtransform{transform} -preset veryfast -crf 16 steady.mp4'
    )
    return ["sh", "-c", script, "sh", clip, scratch]


def large_frames(bikes, scratch):
    clip, ffmpeg = scratch / "large.mp4", ["ffmpeg", "-v", "error", "-i"]
    once([*ffmpeg, bikes, "-t", 4, "-vf", "scale=1920:1080", "-preset", "veryfast", clip])
    jobs = ("summary", "foreground", "stabilize --video", "denoise --video")
    commands = [ours("video", *job.split(), clip, "-o", scratch / job) for job in jobs]
    decode = [*ffmpeg, clip, "-pix_fmt", "rgb24", "-f", "null", "-"]
    bare, other, *own = race(decode, vidstab(clip, scratch), *commands, rounds=2)
    row("vidstab, 100 frames of 1080p", other)
    for job, timing in zip(jobs, own, strict=True):
        costs(f"{job}, 100 frames of 1080p ({timing.megabytes:.0f} MB)", timing, "decoding", bare)


def timing(data, scratch):
    clips = data / "clips"
    highway, bikes = clips / "highway" / "input", clips / "bikes.mp4"
    own, other = race(
        ours("video", "foreground", highway, "-o", scratch / "a"), peer("mog2", highway, scratch)
    )
    costs(f"foreground, highway: {301 / own.seconds:.0f} frames a second", own, "MOG2", other)
    (own,) = race(ours("video", "summary", bikes, "-o", scratch / "b"))
    row("summary, bikes.mp4", own, "", f"{10 / own.seconds:.1f}x real time")
    if shutil.which("ffmpeg"):
        own, other = race(
            ours("video", "stabilize", bikes, "--video", "-o", scratch / "c"),
            vidstab(bikes, scratch),
        )
        costs("stabilize --video, bikes.mp4", own, "ffmpeg's vidstab", other)
        large_frames(bikes, scratch)


def growth(data, scratch):
    frames = files_in(data / "clips" / "highway" / "input")[:100]
    folders = [copies(frames + frames[::-1], scratch / f"clip-{n}", n) / "0" for n in (100, 1000)]
    for command in ("summary", "stabilize", "denoise", "foreground"):
        short, long = (once(ours("video", command, f, "-o", scratch / command)) for f in folders)
        memory = f"{short.megabytes:.0f} to {long.megabytes:.0f} MB"
        costs(f"{command}, 1,000 frames ({memory})", long, "100 frames", short)
