"""Layout models: optima, clustering through shifts, and their cost."""

import numpy as np
from PIL import Image
from sklearn.decomposition import PCA, FactorAnalysis
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

import gmmcolor
from benchmarks.peers import pixels_of
from benchmarks.timing import faster, files_in, race_calls, row
from tests.oracles import ppca_optimum
from tests.synthetic import pose_errors, share_of_exact_shifts, shifted_crops, turned_crops

TURNING = {"features": "layout", "shift": 4, "angle": 180, "zoom": 1.25}


def run(data, scratch):
    accuracy(data, scratch)
    timing(data, scratch)


def six_photos(data):
    return [pixels_of(path) for path in files_in(data / "kodak")[2:]]


def accuracy(data, scratch):
    low_rank(data)
    photos = six_photos(data)
    for flip in (False, True):
        scores = []
        for seed in range(5):
            images, labels, *truth = shifted_crops(photos, seed, flip)
            rows = gmmcolor.fit(
                images, 6, features="layout", shift=8, flip=flip, seed=seed
            ).assignments
            exact = share_of_exact_shifts(rows, labels, *truth)
            scores.append([adjusted_rand_score(labels, rows["cluster"]), exact])
        index, exact = np.mean(scores, axis=0)
        row(
            f"Shifted crops{', mirrored' if flip else ''}",
            f"ARI {index:.3f}",
            f"{exact:.1%} of shifts exact",
        )
    turned(photos)
    digits(data, scratch)
    upright_digits(data)


def timing(data, scratch):
    photos = six_photos(data)
    images = turned_crops(photos, 10)[0]
    for k in (6, "auto"):
        (seconds,) = race_calls(lambda k=k: gmmcolor.fit(images, k, **TURNING), rounds=1)
        row(f"150 crops at any angle and size, -k {k}", f"{seconds:.1f} s")
    factor_analysis(data)


def turned(photos):
    for seed, flip in ((10, False), (11, False), (12, True)):
        images, *truth = turned_crops(photos, seed, flip=flip)
        rows = gmmcolor.fit(images, 6, flip=flip, **TURNING).assignments
        plain = gmmcolor.fit(images, 6, features="layout", shift=4, rotate=True, flip=flip)
        angles, scales = map(np.median, pose_errors(rows, *truth))
        own, other = (
            adjusted_rand_score(truth[0], r["cluster"]) for r in (rows, plain.assignments)
        )
        row(
            f"Crops at any angle and size{', mirrored' if flip else ''}",
            f"ARI {own:.3f}; median errors {angles:.2f} degrees, {scales:.2%}",
            f"With only --rotate: {other:.3f}",
        )


def upright_digits(data):
    stored = np.load(data / "small" / "usps8.npz")
    for margin in (0, 4, 8):
        images = np.pad(stored["images"][::11], [(0, 0), (margin, margin), (margin, margin)])
        result = gmmcolor.fit(np.stack([images] * 3, -1), 8, features="layout", size=16, shift=1)
        index = adjusted_rand_score(stored["labels"][::11], result.assignments["cluster"])
        row(f"USPS digits, margin {margin}", f"{len(result.model.names)} clusters, ARI {index:.2f}")


def low_rank(data):
    virus = np.loadtxt(data / "tables" / "tobamovirus.csv", delimiter=",", skiprows=1)
    faces = np.load(data / "small" / "frey.npy").reshape(1965, -1) / 255
    for name, points, rank in (("tobamovirus", virus, 2), ("Frey", faces, 10)):
        references = {
            "isotropic": ppca_optimum(points, rank),
            "diagonal": FactorAnalysis(rank).fit(points).score(points),
        }
        for noise, reference in references.items():
            fit = gmmcolor.fit(points, 1, rank=rank, noise=noise, prior=0).model.fit
            row(
                f"{name}, rank {rank}, {noise}",
                f"{fit.mean_log_likelihood:.4f}",
                f"{reference:.4f}",
            )


def factor_analysis(data):
    faces = np.load(data / "small" / "frey.npy").reshape(1965, -1) / 255
    (own,) = race_calls(lambda: gmmcolor.fit(faces, 1, rank=10, prior=0), rounds=9)
    for name, threads in (("scikit-learn as installed", None), ("with one BLAS thread", 1)):
        with threadpool_limits(threads):
            (other,) = race_calls(lambda: FactorAnalysis(10).fit(faces), rounds=9)
        faster("API, factor analysis of Frey", own, name, other)
    with threadpool_limits(1):
        own, other = race_calls(
            lambda: gmmcolor.fit(faces, 1, rank=10, prior=0, noise="isotropic"),
            lambda: PCA(10).fit(faces),
            rounds=9,
        )
    faster("API, PPCA of Frey", own, "scikit-learn's PCA, with one BLAS thread", other)


def digits(data, scratch):
    """8 x 8 digits at random places in a 12 x 12 field: 1,600 to train on, and 2,000 to test."""
    stored, rng = np.load(data / "small" / "usps8.npz"), np.random.default_rng(0)
    images, labels = stored["images"], stored["labels"]
    for label in np.unique(labels):
        for place, index in enumerate(rng.permutation(np.flatnonzero(labels == label))[:450]):
            field = Image.new("L", (12, 12))
            digit = Image.fromarray(images[index]).resize((8, 8), Image.Resampling.BOX)
            field.paste(digit, tuple(rng.integers(5, size=2).tolist()))
            folder = scratch / ("train" if place < 200 else "test") / str(label)
            folder.mkdir(parents=True, exist_ok=True)
            field.save(folder / f"{index}.png")
    for name, k, rank, shift in (("mixture", 5, 0, 0), ("TMG", 5, 0, 3), ("TCA", 1, 10, 3)):
        model = gmmcolor.train(
            scratch / "train", k, features="layout", size=12, rank=rank, shift=shift
        )
        error = 1 - gmmcolor.evaluate(model, scratch / "test").accuracy
        row(f"Shifted USPS digits, {name}: error", f"{error:.2%}")
