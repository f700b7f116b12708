"""What people write today, each at its best settings: python peers.py NAME ARGUMENT..."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def files(*inputs):
    paths = [Path(name) for name in inputs]
    return [f for p in paths for f in (sorted(p.rglob("*.*")) if p.is_dir() else [p])]


def decode(*inputs):
    """Only decode, on two threads."""
    from PIL import Image

    paths = files(*inputs)
    Image.MAX_IMAGE_PIXELS = None
    if paths[0].suffix == ".heic":
        import pillow_heif

        pillow_heif.register_heif_opener()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda path: Image.open(path).load() is None, paths))


def jpeg_sums(folder):
    """Only decode and add up, on two threads."""
    import os

    import numpy as np
    from imagecodecs import jpeg8_decode

    def add_up(paths):
        for path in paths:
            with open(path, "rb") as file:
                jpeg8_decode(file.read()).sum(axis=0, dtype=np.uint32)

    paths = [os.path.join(root, name) for root, _, names in os.walk(folder) for name in names]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add_up, (paths[start : start + 64] for start in range(0, len(paths), 64))))


def pixels_of(path):
    import numpy as np
    from PIL import Image

    return np.asarray(Image.open(path).convert("RGB"))


def fit(points, k):
    from sklearn.mixture import GaussianMixture

    return GaussianMixture(int(k), random_state=0).fit(points)


def usual_mean(k, folder):
    means = [pixels_of(path).mean(axis=(0, 1)) / 255 for path in files(folder)]
    print(fit(means, k).predict(means))


def opencv_mean(k, folder):
    import cv2

    with ThreadPoolExecutor(2) as pool:
        means = pool.map(lambda path: cv2.mean(cv2.imread(str(path)))[2::-1], files(folder))
        means = [[level / 255 for level in mean] for mean in means]
    print(fit(means, k).predict(means))


def pixels(k, sample, *inputs):
    import numpy as np

    points = np.concatenate([pixels_of(path).reshape(-1, 3) for path in files(*inputs)])
    if int(sample):
        points = points[np.random.default_rng(0).integers(len(points), size=int(sample))]
    print(fit(points / 255, k).lower_bound_)


def segment(model, folder, output):
    import json

    import numpy as np
    from PIL import Image
    from sklearn.mixture import GaussianMixture

    saved, mixture = json.loads(Path(model).read_text()), GaussianMixture(8)
    mixture.weights_, mixture.means_ = np.array(saved["weights"]), np.array(saved["means"])
    mixture.precisions_cholesky_ = np.linalg.cholesky(np.linalg.inv(saved["covariances"]))
    for path in files(folder):
        image = pixels_of(path)
        parts = np.array_split(image.reshape(-1, 3), 200)  # quicker than all at once
        labels = np.concatenate([mixture.predict(part / 255) for part in parts]).astype(np.uint8)
        target = Path(output, f"{path.stem}.png")
        Image.fromarray(labels.reshape(image.shape[:2])).save(target, compress_level=1)


def mog2(folder, output):
    import cv2

    subtractor = cv2.createBackgroundSubtractorMOG2()
    for number, path in enumerate(files(folder)):
        moving = (subtractor.apply(cv2.imread(str(path))) == 255).astype("uint8") * 255
        cv2.imwrite(f"{output}/{number:06}.png", cv2.medianBlur(moving, 5))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
