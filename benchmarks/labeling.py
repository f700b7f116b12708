"""`train`, `evaluate` and `segment`."""

import csv

import numpy as np
from PIL import Image

import gmmcolor
from benchmarks.timing import faster, files_in, once, ours, peer, race, race_calls, row


def run(data, scratch):
    accuracy(data)
    timing(data, scratch)


def accuracy(data):
    frames = data / "ball" / "frames"
    ball = gmmcolor.train(frames, masks=data / "ball" / "masks")
    objects = gmmcolor.segment(ball, frames, objects="foreground").objects
    largest = [found for found in objects if found["object"] == 1]
    with (data / "ball" / "centers.csv").open() as file:
        pairs = zip(largest, csv.DictReader(file), strict=True)
        errors = [np.hypot(a["x"] - float(b["x"]), a["y"] - float(b["y"])) for a, b in pairs]
    row(
        "Ball within 3 px",
        f"{sum(e <= 3 for e in errors)} of {len(errors)}",
        f"{max(errors):.1f} px",
    )

    for k in ("auto", 1):
        model = gmmcolor.train(data / "tables" / "skin_train.csv", k, label="label")
        score = gmmcolor.evaluate(model, data / "tables" / "skin_test.csv", label="label")
        row(f"Skin, -k {k}: error", f"{1 - score.accuracy:.3%}")

    scores = []
    for path in files_in(data / "scribbles" / "images"):
        classes = {"background": 2, "object": 1}
        model = gmmcolor.train(path, masks=data / "scribbles" / "scribbles", classes=classes)
        truth = np.asarray(Image.open(data / "scribbles/truth" / f"{path.stem}.png").convert("L"))
        for smooth in (False, True):
            found = gmmcolor.segment(model, path, smooth=smooth).labels[0][truth != 128] == 1
            true = truth[truth != 128] == 255
            scores.append((found & true).sum() / (found | true).sum())
    row(
        "Scribbles: mean IoU",
        f"{np.mean(scores[::2]):.3f}",
        f"--smooth: {np.mean(scores[1::2]):.3f}",
    )


def timing(data, scratch):
    camera, model = data / "camera", scratch / "model.json"
    once(ours("fit", camera, "--features", "pixels", "-k", 8, "-o", scratch))
    own, other = race(
        ours("segment", model, camera, "-o", scratch / "own"),
        peer("segment", model, camera, scratch),
    )
    faster(f"segment, camera, K = 8 ({own.megabytes:.0f} MB)", own, "scikit-learn predict", other)

    loaded, photo = gmmcolor.load(model), Image.open(files_in(camera)[1]).reduce(3)
    pan = [np.asarray(photo.crop((3 * n, 2 * n, 3 * n + 640, 2 * n + 480))) for n in range(200)]
    (seconds,) = race_calls(lambda: [gmmcolor.segment(loaded, frame) for frame in pan], rounds=1)
    row("API, segment of 640 x 480 frames", f"{len(pan) / seconds:.0f} a second")
