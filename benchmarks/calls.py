"""The Python functions on data in memory, and on large tables, each beside a peer."""

import json
import os
import warnings
from functools import partial

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from sklearn.mixture import GaussianMixture

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import files_in, race_calls, row
from gmmcolor import estimator


def compare(job, own, name, other):
    mine, theirs = race_calls(own, other, rounds=9)
    row(job, f"{1e3 * mine:,.2f} ms", f"{name}: {1e3 * theirs:,.2f} ms", f"{theirs / mine:.2f}x")


def planted(count, dimensions):
    rng = np.random.default_rng(0)
    centers = 3 * rng.standard_normal((8, dimensions))
    return centers[rng.integers(8, size=count)] + rng.standard_normal((count, dimensions))


def run(data, scratch):
    with warnings.catch_warnings(action="ignore"):
        for count, dimensions in ((200, 3), (1_000_000, 3), (100_000, 30)):
            points(planted(count, dimensions))
        for count in (200, 1_000_000):
            tables(pd.DataFrame(planted(count, 3), columns=list("xyz")), scratch)
        small_calls(data, scratch)
        photo = pixels_of(data / "camera" / "Canon EOS 450D.jpg")
        for pixels in (np.asarray(Image.fromarray(photo).resize((64, 48))), photo):
            image(pixels)
        frames = [pixels_of(path) for path in files_in(data / "clips" / "traffic" / "input")]
        for clip in (frames[:10], frames):
            video(clip)


def points(rows):
    size = "{:,} x {}".format(*rows.shape)
    other = GaussianMixture(8, random_state=0)
    compare(f"fit, {size}", lambda: gmmcolor.fit(rows, 8), "scikit-learn", lambda: other.fit(rows))
    own, model = estimator.GaussianMixture(8).fit(rows), gmmcolor.fit(rows, 8).model
    for name in ("predict", "predict_proba", "score_samples", "bic", "sample"):
        given = len(rows) if name == "sample" else rows
        mine, theirs = (partial(getattr(each, name), given) for each in (own, other))
        compare(f"{name}, {size}", mine, "scikit-learn", theirs)
    shuffled, grouped = partial(model.mixture.sample, len(rows)), partial(other.sample, len(rows))
    compare(f"Mixture.sample, {size}", shuffled, "scikit-learn", grouped)
    compare(
        f"assign, {size}",
        lambda: gmmcolor.assign(model, rows),
        "predict_proba",
        lambda: other.predict_proba(rows),
    )


def tables(frame, out):
    size, file = f"{len(frame):,} rows", out / "table.csv"
    frame.to_csv(file, index=False)
    model, other = gmmcolor.fit(frame, 8).model, GaussianMixture(8, random_state=0)
    compare(
        f"fit, a DataFrame of {size}",
        lambda: gmmcolor.fit(frame, 8),
        "scikit-learn",
        lambda: other.fit(frame),
    )
    compare(
        f"assign, CSV to CSV, {size}",
        lambda: gmmcolor.assign(model, file, output=out / "ours.csv"),
        "pandas and scikit-learn",
        lambda: pd.DataFrame(other.predict_proba(pd.read_csv(file))).to_csv(out / "theirs.csv"),
    )
    compare(
        f"assign, from CSV, {size}",
        lambda: gmmcolor.assign(model, file),
        "pandas and scikit-learn",
        lambda: other.predict_proba(pd.read_csv(file)),
    )
    frame.assign(note="text").to_csv(file, index=False)
    compare(
        f"assign, from CSV with a column of text, {size}",
        lambda: gmmcolor.assign(model, file),
        "pandas and scikit-learn",
        lambda: other.predict_proba(pd.read_csv(file, usecols=list(frame))),
    )


def small_calls(data, out):
    for kind in ("mean", "layout"):
        gmmcolor.fit(data / "kodak", 8, features=kind, output=out / kind)
        file = out / kind / "model.json"
        load, parse = partial(gmmcolor.load, file), lambda file=file: json.loads(file.read_bytes())
        compare(f"load, {file.stat().st_size // 1000:,} kB", load, "json.loads", parse)
    compare("cache", gmmcolor.cache, "os.stat", partial(os.stat, file))


def image(pixels):
    size, colors = "{1} x {0}".format(*pixels.shape), pixels.reshape(-1, 3) / 255
    sample = colors[:: len(colors) // 100_000 + 1]
    other = GaussianMixture(8, random_state=0)
    compare(
        f"features, {size}",
        lambda: gmmcolor.features(pixels),
        "NumPy's mean",
        lambda: pixels.mean(axis=(0, 1)),
    )
    compare(
        f"fit: pixels, {size}",
        lambda: gmmcolor.fit(pixels, 8, features="pixels"),
        "scikit-learn on at most 100,000",
        lambda: other.fit(sample),
    )
    model = gmmcolor.fit(pixels, 8, features="pixels").model
    for function in (gmmcolor.assign, gmmcolor.segment):
        compare(
            f"{function.__name__}, {size}",
            partial(function, model, pixels),
            "scikit-learn",
            lambda: other.predict(colors),
        )
    for k in (None, 5):
        for method in (Image.Quantize.MEDIANCUT, Image.Quantize.FASTOCTREE):
            compare(
                f"palette, k={k}, {size}",
                partial(gmmcolor.palette, pixels, k),
                f"Pillow's {method.name}",
                lambda method=method: Image.fromarray(pixels).quantize(5, method),
            )


def video(frames):
    def mog2():
        subtractor = cv2.createBackgroundSubtractorMOG2()
        return [cv2.medianBlur(subtractor.apply(frame), 5) for frame in frames]

    for name in ("foreground", "summary", "stabilize", "denoise"):
        function = getattr(gmmcolor.video, name)
        compare(f"video.{name}, {len(frames)} frames", partial(function, frames), "MOG2", mog2)
