"""`shares`, `tag` and `find`: how right they are, and how fast."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from benchmarks.timing import copies, costs, files_in, once, ours, race, row

SEEDS = range(10)


def run(data, scratch):
    accuracy(data, scratch)
    timing(data, scratch)


def accuracy(data, scratch):
    for name in ("cars", "products", "scenes"):
        paths, stored = files_in(data / name), scratch / f"{name}.npz"
        truth = np.array([path.parent.name for path in paths])
        gmmcolor.features(paths, features="shares", output=stored, cache=False)
        fits = (gmmcolor.fit(stored, len(set(truth)), seed=seed) for seed in SEEDS)
        score = np.mean([adjusted_rand_score(truth, fit.assignments["cluster"]) for fit in fits])
        row(f"shares, {name}, true K: adjusted Rand index", f"{score:.3f}")
        row(f"shares, {name}, -k auto", "; ".join(gmmcolor.fit(stored).model.names))
        if name != "scenes":
            right = gmmcolor.tag(stored)["name"] == truth
            row(f"tag, the half of {name} not tuned on", f"{right[1::2].mean():.1%}")

    alike = []
    for path in files_in(data / "cars"):
        found = gmmcolor.find(scratch / "cars.npz", like=path, n=10, cache=False)
        alike += [other.startswith(str(path.parent)) for other in found["path"]]
    row("find --like, cars: the same color among the first 10", f"{np.mean(alike):.3f}")


def timing(data, scratch):
    camera = data / "camera"
    commands = ours("tag", camera), ours("find", camera, "--color", "red"), ours("features", camera)
    tag, find, features = race(*commands)
    costs("tag, camera", tag, "features", features)
    costs("a first find, camera", find, "features", features)

    scenes = files_in(data / "scenes")
    many, cache = copies(scenes, scratch / "many", 20_000), scratch / "cache"
    first = once(ours("find", many, "--color", "red"), cache)
    for query in (("--color", "blue"), ("--color", "#d2691e"), ("--like", scenes[0])):
        second = once(ours("find", many, *query), cache)
        costs(f"a second find {query[0]}, 20,000 photos", second, "the first", first)
