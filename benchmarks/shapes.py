"""Placing landmarks, against dlib's shape predictor if dlib is installed."""

from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from benchmarks.timing import files_in, once, ours, race_calls, row
from gmmcolor.inputs.arguments import Arguments
from gmmcolor.inputs.landmarks import find_marks, marked_shape
from gmmcolor.models.shapes.geometry import as_pairs, landmark_error
from gmmcolor.models.shapes.procrustes import Shapes
from gmmcolor.runtime.run import Run
from gmmcolor.settings import RunOptions

MARKS = {"flywings": "tps-example.tps", "heliconius": "landmarks", "cichlids": "landmarks"}
FOLDS, FEW = 5, 15


def run(data, scratch):
    accuracy(data, scratch)
    speed(data, scratch)


def accuracy(data, scratch):
    for name, marks in MARKS.items():
        folder = data / "landmarks" / name
        truth = marked_shapes(folder / "images", folder / marks)
        photos = list(truth)
        folds = [photos[start::FOLDS] for start in range(FOLDS)]
        splits = [([photo for photo in photos if photo not in fold], fold) for fold in folds]
        few = spread(photos, FEW)
        for title, own in (
            (f"{name}, {FOLDS} folds", splits),
            (f"{name}, {FEW} marked", [(few, [photo for photo in photos if photo not in few])]),
        ):
            models = [(gmmcolor.shapes.train(known, folder / marks), new) for known, new in own]
            cells = [f"{method}: {judged(models, truth, method)}" for method in ("aam", "asm")]
            if find_spec("dlib"):
                errors = [error for split in own for error in dlib_errors(*split, truth)]
                cells.append(f"dlib, given the box and the facing: {np.median(errors):.2f}%")
            row(title, *cells)
    patterns(data / "landmarks" / "heliconius")


def speed(data, scratch):
    """On one thread, with reading; the whole command also starts up and draws overlays."""
    for name, marks in MARKS.items():
        folder = data / "landmarks" / name
        photos = spread(files_in(folder / "images"), 20)
        model = gmmcolor.shapes.train(photos, folder / marks, output=scratch / name)
        (call,) = race_calls(
            lambda model=model, photos=photos: gmmcolor.shapes.place(model, photos, jobs=1),
            rounds=3,
        )
        whole = once(ours("shapes", "place", scratch / name, *photos, "-o", scratch / name, "-j1"))
        each = (f"{seconds / len(photos):.3f} s a photo" for seconds in (call, whole.seconds))
        row(f"shapes place, {name}: the function; the command", *each)


def spread(items, count):
    return [items[index] for index in np.linspace(0, len(items) - 1, count).astype(int)]


def marked_shapes(images, marks):
    with Run(RunOptions()) as run:
        sources = [each for group in Arguments(run, images).images("").groups for each in group]
        found = find_marks(run, marks, None, sources)
    return {path: marked_shape(own, path, *Image.open(path).size) for path, own in found.items()}


def judged(models, truth, method):
    errors, flagged, twins = [], [], 0
    for model, photos in models:
        placed = gmmcolor.shapes.place(model, photos, method=method)
        points = np.array(placed.landmarks["x"]) + 1j * np.array(placed.landmarks["y"])
        pairs = list(zip(points.reshape(len(photos), -1), map(truth.get, photos), strict=True))
        errors += [landmark_error(*pair) for pair in pairs]
        twins += sum(model.model.placer.are_twins(*pair) for pair in pairs)
        flagged += placed.fits["doubtful"]
    wrong, flagged = np.array(errors) > 5, np.array(flagged)
    return (
        f"{np.median(errors):.2f}%; flags {flagged[wrong].sum()} of {wrong.sum()} over 5% "
        f"({twins} on the other of a pair), and {flagged[~wrong].sum()} of {(~wrong).sum()} others"
    )


def patterns(folder):
    lines = (folder / "pinned.txt").read_text().splitlines()
    names, groups = zip(*map(str.split, lines), strict=True)
    photos = [folder / Path(name) for name in names]
    model = gmmcolor.shapes.train(spread(photos, FEW), folder / "landmarks")
    warped = gmmcolor.shapes.warp(model, photos).images
    for k in (len(set(groups)), "auto"):
        clusters = gmmcolor.fit(warped, k, features="layout").assignments["cluster"]
        index = adjusted_rand_score(groups, clusters)
        row(f"Pinned Heliconius, {FEW} marked, -k {k}", f"adjusted Rand index {index:.2f}")


def dlib_errors(known, new, truth):
    """It can neither search nor mirror, so it is told where each specimen is, and its facing."""
    import dlib

    shapes = Shapes.of(np.array([truth[path] for path in known]))

    def example(path):
        pixels, shape = np.array(Image.open(path).convert("L")), truth[path]
        pose = shapes.pose(shape)
        if pose.mirrored:
            pixels, shape = pixels[:, ::-1], pixels.shape[1] - 1 - shape.conj()
        if shapes.pose(shape).factor.real < 0:
            pixels, shape = pixels[::-1, ::-1], complex(*pixels.shape[::-1]) - 1 - 1j - shape
        pairs = as_pairs(shape).round().astype(int)
        box = dlib.rectangle(*pairs.min(axis=0).tolist(), *pairs.max(axis=0).tolist())
        parts = dlib.points([dlib.point(x, y) for x, y in pairs.tolist()])
        return pixels.copy(), dlib.full_object_detection(box, parts), shape

    options = dlib.shape_predictor_training_options()
    options.oversampling_amount, options.cascade_depth, options.tree_depth = 30, 15, 2
    options.num_trees_per_cascade_level, options.feature_pool_region_padding = 200, 0.1
    images, objects, _ = zip(*map(example, known), strict=True)
    predictor = dlib.train_shape_predictor(list(images), [[each] for each in objects], options)
    for pixels, marked, shape in map(example, new):
        parts = predictor(pixels, marked.rect).parts()
        yield landmark_error(np.array([complex(part.x, part.y) for part in parts]), shape)
