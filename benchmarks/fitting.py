"""`fit` by mean color and per pixel: speed, memory and the quality of the optimum."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import (
    copies,
    costs,
    faster,
    files_in,
    once,
    ours,
    peer,
    race,
    row,
)

LIKE_SKLEARN = ("--features", "pixels", "--min-sd", "0.001", "--prior", "0")


def run(data, scratch):
    means(data, scratch)
    pixels(data, scratch)
    few_photos(data)


def means(data, out):
    camera, scenes = data / "camera", data / "scenes"
    own, usual, bare = race(
        ours("fit", camera, "-k", 3, "-o", out),
        peer("usual_mean", 3, camera),
        peer("decode", camera),
    )
    faster("Mean, camera", own, "usual script", usual)
    costs("Mean, camera", own, "decoding only", bare)
    own, auto, usual, tuned = race(
        ours("fit", scenes, "-k", 4, "-o", out),
        ours("fit", scenes, "-o", out),
        peer("usual_mean", 4, scenes),
        peer("opencv_mean", 4, scenes),
    )
    faster("Mean, scenes, K = 4", own, "usual script", usual)
    faster("Mean, scenes, K = 4", own, "threaded OpenCV", tuned)
    faster("Mean, scenes, -k auto", auto, "usual script, one K", usual)


def pixels(data, out):
    kodak, photo = files_in(data / "kodak")[:4], [data / "camera" / "Canon EOS 450D.jpg"]
    for name, paths in (("four Kodak", kodak), ("one 12 MP", photo)):
        command = ours("fit", *paths, "-k", 8, "-o", out, *LIKE_SKLEARN)
        own, other = race(command, peer("pixels", 8, 0, *paths))
        score = json.loads((out / "model.json").read_text())["fit"]["mean_log_likelihood"]
        job = f"Pixels, {name}, K = 8: log-likelihood {score:.3f}"
        faster(job, own, f"scikit-learn, {float(other.output):.3f}", other)
        if paths is kodak:
            armadillo(kodak, out, own)
    command = ours("fit", *photo, "-k", 8, "--features", "pixels", "-o", out)
    own, sampled = race(command, peer("pixels", 8, 100_000, *photo))
    faster("Pixels, one 12 MP, K = 8", own, "scikit-learn on 100,000", sampled)
    for count in (12, 120):
        folder = copies(files_in(data / "camera"), out / f"camera-{count}", count)
        own = once(ours("fit", folder, "-k", 8, "--features", "pixels", "-o", out))
        row(f"Pixels, {count} camera photos, K = 8", own, "", f"{own.megabytes:.0f} MB")


def armadillo(paths, out, own):
    source, program = Path(__file__).with_name("gmm_full.cpp"), out / "gmm_full"
    flags = ["-O3", "-march=native", "-fopenmp", "-DARMA_NO_DEBUG", "-larmadillo"]
    if not shutil.which("g++") or subprocess.call(["g++", source, "-o", program, *flags]):
        return row("Armadillo was left out: it needs g++ and libarmadillo-dev")
    (np.concatenate([pixels_of(path).ravel() for path in paths]) / 255).tofile(out / "raw")
    seconds, score = map(float, once([program, out / "raw"]).output.split())
    return faster("Pixels, four Kodak, K = 8", own, f"Armadillo, fit only, {score:.3f}", seconds)


def few_photos(data):
    table = gmmcolor.features(data / "scenes", cache=False)
    colors, scores = np.column_stack([table[channel] for channel in "rgb"]), []
    for seed in range(50):
        seen, unseen = np.split(np.random.default_rng(seed).permutation(colors), [20])
        own = gmmcolor.fit(seen, 4, features="mean").model.mixture
        scores.append(
            [own.score(unseen), GaussianMixture(4, random_state=0).fit(seen).score(unseen)]
        )
    own, theirs = np.mean(scores, axis=0)
    row("Held-out log-likelihood, 20 scenes, K = 4", f"{own:+.2f}", f"scikit-learn: {theirs:+.2f}")
