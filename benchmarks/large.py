"""Every command and its function, on large and awkward inputs, beside only decoding."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

import gmmcolor
from benchmarks.peers import decode
from benchmarks.timing import copies, files_in, ours, peer, race, race_calls, row
from tests.odd_images import P3, rgb_profile

SAMPLES = Path(__file__).parents[1] / "sample_images"
SIZE = (4000, 3000)
# Each job: its command, the job whose model it takes, and its options.
JOBS = {
    "features": ("features", None, {}),
    "fit": ("fit", None, {"k": 2}),
    "fit: shares": ("fit", None, {"k": 2, "features": "shares"}),
    "fit: layout": ("fit", None, {"k": 2, "features": "layout"}),
    "fit: pixels, K = 8": ("fit", None, {"k": 8, "features": "pixels"}),
    "fit: pixels, K = 64": ("fit", None, {"k": 64, "features": "pixels"}),
    "assign: pixels": ("assign", "fit: pixels, K = 8", {}),
    "palette": ("palette", None, {}),
    "report": ("report", "fit", {}),
    "sort": ("sort", "fit", {}),
    "train: pixels": ("train", None, {"k": 4, "features": "pixels"}),
    "evaluate": ("evaluate", "train: pixels", {}),
    "segment": ("segment", "fit: pixels, K = 8", {}),
    "align": ("align", "fit: layout", {}),
}


def write_heic(photo, path):
    pillow_heif.from_pillow(photo).save(path, enc_params={"preset": "ultrafast"})


def write_deep_tiff(photo, path):
    low = np.random.default_rng(0).integers(256, size=(*SIZE[::-1], 3), dtype=np.uint16)
    tifffile.imwrite(path, np.asarray(photo) * np.uint16(256) + low, compression="zlib")


def write_alpha(photo, path):
    alpha = Image.radial_gradient("L").resize(SIZE)
    Image.merge("RGBA", (*photo.split(), alpha)).save(path, compress_level=3)


def write_noise(photo, path):
    rng = np.random.default_rng(int(path.stem))
    Image.fromarray(rng.integers(256, size=(*SIZE[::-1], 3), dtype=np.uint8)).save(
        path, compress_level=1
    )


WRITERS = {
    "PNG.png": partial(Image.Image.save, compress_level=3),
    "HEIC.heic": write_heic,
    "16-bit TIFF.tif": write_deep_tiff,
    "P3 JPEG.jpg": partial(Image.Image.save, quality=92, icc_profile=rgb_profile(P3)),
    "Alpha.png": write_alpha,
    "Noise.png": write_noise,
}


def make_inputs(data, scratch):
    """Folders, each with a subfolder for every class."""
    yield SAMPLES
    photos = [Image.open(path).resize(SIZE) for path in files_in(data / "camera")[2::3]]
    for name, write in WRITERS.items():
        kind, suffix = name.split(".")
        for number, photo in enumerate(photos):
            path = scratch / kind / "ab"[number % 2] / f"{number}.{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            photo.info.clear()
            write(photo, path)
        yield scratch / kind
    tiny = [scratch / f"tiny-{number}.jpg" for number in range(999)]
    for path, target in zip(files_in(data / "scenes"), tiny, strict=False):
        Image.open(path).resize((32, 32)).save(target)
    yield copies(tiny, scratch / "Tiny files", 50_000)


def time_job(name, folder, out, rounds):
    """Seconds from the shell, and from Python. Both write the same files."""
    command, model, options = JOBS[name]
    inputs = [out / model, folder] if model else [folder]
    if command != "evaluate":
        options = options | {"into" if command == "sort" else "output": out / name}
    words = [x for key, value in options.items() for x in ("-" * len(key[:2]) + key, value)]
    clear = partial(shutil.rmtree, out / name, ignore_errors=True)
    (shell,) = race(ours(command, *inputs, *words), rounds=rounds, before=clear)
    call = partial(getattr(gmmcolor, command), *inputs, cache=False, **options)
    return shell.seconds, *race_calls(call, rounds=rounds, before=clear)


def run(data, scratch):
    columns = {}
    for folder in make_inputs(data, scratch):
        rounds, out = 5 if folder == SAMPLES else 3, scratch / "out" / folder.name
        (shell,) = race(peer("decode", folder), rounds=rounds)
        (python,) = race_calls(partial(decode, folder), rounds=rounds)
        columns[folder.name] = cells = [f"{shell.seconds:.2f} s / {python:.2g} s"]
        for name in JOBS:
            own_shell, own_python = time_job(name, folder, out, rounds)
            cells.append(f"{own_shell / shell.seconds:.1f} / {own_python / python:.1f}")
    row("Job", *columns)
    for cells in zip(["Decoding", *JOBS], *columns.values(), strict=True):
        row(*cells)
