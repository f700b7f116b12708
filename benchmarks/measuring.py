"""Areas, objects and learned surroundings, on real leaves and seeds."""

from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image
from skimage.color import rgb2lab
from skimage.feature import multiscale_basic_features
from sklearn.ensemble import RandomForestClassifier

import gmmcolor
from benchmarks.timing import faster, files_in, race_calls, row
from gmmcolor.color.spaces import linear_to_srgb, srgb_to_linear

CLASSES = {"background": "#000000", "leaf": "#00b000", "lesion": "#ff0000"}
LEAST_LESION = 0.01  # of a leaf; with less, two clusters are just its light and dark halves
FOREST_PIXELS = 4000  # of each training photo
FOREST_REDUCTION = 4  # its widest filter then spans 64 pixels of the photo


def run(data, scratch):
    accuracy(data, scratch)
    timing(data, scratch)


def accuracy(data, scratch):
    specimens(data / "specimens")
    without_labels(data / "leaves" / "test")
    trained(data / "leaves")
    white_balance(data / "leaves")
    annotations(data / "annotations")


def timing(data, scratch):
    """Models of a few photos label as fast as models of many. Each side has one thread."""
    leaves = data / "leaves"
    model = train(leaves, files_in(leaves / "train" / "images")[:24])
    assert model.surroundings
    photos = files_in(leaves / "test" / "images")[:2]
    forest = grow_forest(files_in(leaves / "train" / "images"), FOREST_REDUCTION)
    own, other, reduced = race_calls(
        lambda: gmmcolor.segment(model, photos, jobs=1),
        lambda: [forest_labels(forest, photo, 1) for photo in photos],
        lambda: [forest_labels(forest, photo, FOREST_REDUCTION) for photo in photos],
        rounds=3,
    )
    faster("segment with surroundings, two 2 MP photos", own, "random forest", other)
    faster("The same", own, f"the forest at 1/{FOREST_REDUCTION} of the size", reduced)


def truth(photo):
    """0 for the backdrop, 1 for the leaf and 2 for its lesions."""
    mask = np.asarray(Image.open(photo.parents[1] / "masks" / f"{photo.stem}_mask.png"))
    return (mask[..., 1] > 0) + 2 * (mask[..., 0] > 0).astype(np.uint8)


def train(leaves, photos, **options):
    masks = leaves / "train" / "masks"
    return gmmcolor.train(photos, masks=masks, classes=CLASSES, **options).model


def lesion_iou(label, photos):
    both = either = ours = theirs = 0
    for photo in photos:
        found, true = label(photo) == 2, truth(photo) == 2
        both, either = both + (found & true).sum(), either + (found | true).sum()
        ours, theirs = ours + found.sum(), theirs + true.sum()
    return f"{both / either:.3f} ({ours / theirs:.2f} times the area)"


def specimens(folder):
    def fitted(name, k=2, **options):
        return gmmcolor.fit(folder / name, k, features="pixels", **options)

    leaf = fitted("sev_leaf.jpg", ignore="border")
    row("sev_leaf: lesion, no labels", f"{leaf.assignments[0]['share_1']:.1%}")
    for name, area in (("soybean_touch.jpg", None), ("flax_grains.jpg", "6cm2")):
        model = fitted(name, "auto").model
        dark = model.names[1]
        options = {"objects": dark, "split": True, "reference": area and f"{dark}={area}"}
        grains = gmmcolor.segment(model, folder / name, **options).objects
        sizes = [f"{sum(grains['area_mm2']) / 100:.2f} cm²"] if area else []
        row(name, f"{len(grains)} grains", *sizes)
    model = fitted("mult_leaves.jpg", ignore="border").model
    options = {"objects": f"leaf={'+'.join(model.names)}"}
    leaflets = gmmcolor.segment(model, folder / "mult_leaves.jpg", **options).objects
    row("mult_leaves.jpg", f"{len(leaflets)} rows")


def without_labels(leaves):
    cut, shares = [], []
    for photo in files_in(leaves / "images"):
        _, healthy, lesion = np.bincount(truth(photo).ravel(), minlength=3)
        fitted = gmmcolor.fit(photo, 2, features="pixels", ignore="border")
        cut.append(fitted.model.fit.n / (healthy + lesion))
        if lesion > LEAST_LESION * (healthy + lesion):
            shares.append(fitted.assignments[0]["share_1"] * (healthy + lesion) / lesion)
    row(
        "--ignore border: leaves within 5% of their area",
        f"{np.mean(abs(np.array(cut) - 1) < 0.05):.0%}",
    )
    row(f"Measured over true lesion share, median of {len(shares)}", f"{np.median(shares):.2f}")


def trained(leaves):
    photos = files_in(leaves / "test" / "images")
    model = train(leaves, leaves / "train" / "images")
    models = {
        "with surroundings": model,
        "color alone": replace(model, surroundings=None),
        "five masks": train(leaves, files_in(leaves / "train" / "images")[2::10]),
        "swatches": gmmcolor.train(leaves / "swatches", features="pixels"),
    }
    for name, own in models.items():
        plain, smooth = (lesion_iou(partial(our_labels, own, on), photos) for on in (False, True))
        row(f"Lesion IoU, {name}", plain, f"--smooth: {smooth}")
    forest = grow_forest(files_in(leaves / "train" / "images"), FOREST_REDUCTION)
    label = partial(forest_labels, forest, reduction=FOREST_REDUCTION)
    row("Lesion IoU, random forest", lesion_iou(label, photos))


def our_labels(model, smooth, photo):
    return gmmcolor.segment(model, photo, smooth=smooth).labels[0]


def white_balance(leaves):
    """Light scales linear values; an editor may scale the stored ones."""
    photos = [np.asarray(Image.open(p).reduce(2)) for p in files_in(leaves / "test" / "images")]
    levels, gains = np.arange(256)[:, None] / 255, np.array([1.05, 1, 0.95])
    casts = {
        "of light": [
            linear_to_srgb(srgb_to_linear(levels) * gains**power) for power in (2.2, -2.2)
        ],
        "of levels": [levels * gains, levels * gains[::-1]],
    }
    for reference in (None, "border", "background"):
        model = gmmcolor.train(leaves / "swatches", features="pixels", white_balance=reference)
        for name, curves in casts.items():
            moves = [share_moved(model, photo, curves) for photo in photos[::2]]
            cells = f"median {np.median(moves):.2f}", f"worst {max(moves):.2f}"
            row(f"Points that a 5% cast {name} moves a share, --white-balance {reference}", *cells)


def share_moved(model, photo, curves):
    tables = [np.rint(255 * curve.clip(0, 1)).astype(np.uint8) for curve in curves]
    tinted = [table[photo, [0, 1, 2]] for table in tables]
    areas = gmmcolor.segment(model, [photo, *tinted], exclude="background").areas
    shares = [own["fraction"] for own in areas if own["name"] == "symptom"]
    return 100 * np.abs(np.subtract(shares, shares[0])).max()


def annotations(folder):
    photos = folder / "coco" / "JPEGImages"
    model = gmmcolor.train(photos, 1, masks=folder / "voc").model
    for form in ("voc", "labelme", "coco/annotations.json"):
        score = gmmcolor.evaluate(model, photos, masks=folder / form)
        counts = zip(score.labels, np.sum(score.confusion, axis=1), strict=True)
        row(f"Labeled pixels, {form}", *(f"{name} {count:,}" for name, count in counts))


def forest_features(photo, reduction):
    """Scikit-image's trainable segmentation, which is ilastik's method. Lab beats RGB."""
    lab = rgb2lab(np.asarray(Image.open(photo).reduce(reduction))).astype(np.float32)
    return multiscale_basic_features(lab, texture=False, sigma_min=1, sigma_max=16, channel_axis=-1)


def grow_forest(photos, reduction):
    rng, rows, labels = np.random.default_rng(0), [], []
    for photo in photos:
        features = forest_features(photo, reduction)
        y, x = (rng.integers(side, size=FOREST_PIXELS) for side in features.shape[:2])
        rows.append(features[y, x])
        labels.append(truth(photo)[y * reduction + reduction // 2, x * reduction + reduction // 2])
    forest = RandomForestClassifier(50, min_samples_leaf=3, max_samples=0.3, random_state=0)
    return forest.fit(np.concatenate(rows), np.concatenate(labels))


def forest_labels(forest, photo, reduction):
    features = forest_features(photo, reduction)
    labels = forest.predict(features.reshape(-1, features.shape[2])).reshape(features.shape[:2])
    return labels.repeat(reduction, axis=0).repeat(reduction, axis=1)
