"""Every command on inputs that nothing was tuned to, beside the bare cost of decoding them."""

from pathlib import Path

import numpy as np
import pillow_heif
import tifffile
from PIL import Image

from benchmarks.timing import copies, costs, files_in, once, ours, peer, race, row
from tests.odd_images import P3, rgb_profile


def make_inputs(data, scratch):
    photo = Image.open(data / "camera" / "Nikon D3100.jpg").convert("RGB")
    photo.info.clear()
    pixels, rng = np.asarray(photo), np.random.default_rng(0)
    alpha = Image.radial_gradient("L").resize(photo.size)
    deep = pixels * np.uint16(256) + rng.integers(256, size=pixels.shape, dtype=np.uint16)
    writers = {
        "PNG.png": lambda path: photo.save(path, compress_level=3),
        "HEIC.heic": lambda path: pillow_heif.from_pillow(photo).save(
            path, enc_params={"preset": "ultrafast"}
        ),
        "16-bit TIFF.tif": lambda path: tifffile.imwrite(path, deep, compression="zlib"),
        "Display P3.jpg": lambda path: photo.save(path, quality=92, icc_profile=rgb_profile(P3)),
        "alpha.png": lambda path: Image.merge("RGBA", (*photo.split(), alpha)).save(
            path, compress_level=3
        ),
        "noise.png": lambda path: Image.fromarray(deep.astype(np.uint8)).save(
            path, compress_level=1
        ),
    }
    for name, write in writers.items():
        write(scratch / name)
        stem = name.partition(".")[0]
        yield f"4 x 14 MP {stem}", copies([scratch / name], scratch / stem, 4)
    for number, path in enumerate(files_in(data / "scenes")[:500]):
        Image.open(path).resize((32, 32)).save(scratch / f"tiny-{number}.jpg")
    yield "50,000 tiny files", copies(list(scratch.glob("tiny-*.jpg")), scratch / "tiny", 50_000)


def small_input(out):
    samples = Path(__file__).parents[1] / "sample_images"
    once(ours("fit", samples / "forests", "-k", 3, "--features", "pixels", "-o", out / "pixels"))
    once(ours("fit", samples, "-k", 3, "--features", "layout", "--shift", 2, "-o", out / "layout"))
    for command in (
        peer("decode", samples),
        ours("--help"),
        ours("fit", samples, "-o", out / "mean"),
        ours("assign", out / "mean", samples),
        ours("features", samples),
        ours("palette", samples),
        ours("report", out / "mean", samples, "-o", out / "report.html"),
        ours("sort", out / "mean", samples, "--into", out / "sorted"),
        ours("train", samples, "-o", out / "trained"),
        ours("evaluate", out / "trained", samples),
        ours("segment", out / "pixels", samples, "-o", out / "segmented"),
        ours("align", out / "layout", samples, "-o", out / "aligned"),
    ):
        row(f"Sample images: {Path(command[1]).name}", *race(command, rounds=3))


def run(data, scratch):
    small_input(scratch / "small")
    out = scratch / "out"
    for name, folder in make_inputs(data, scratch):
        jobs = {
            "features": ours("features", folder),
            "fit --features shares": ours(
                "fit", folder, "-k", 1, "--features", "shares", "-o", out
            ),
            "fit --features layout": ours(
                "fit", folder, "-k", 1, "--features", "layout", "-o", out
            ),
            "fit --features pixels -k 64": ours(
                "fit", folder, "-k", 64, "--features", "pixels", "-o", out
            ),
            "fit --features pixels -k 8": ours(
                "fit", folder, "-k", 8, "--features", "pixels", "-o", out
            ),
            "assign (pixels)": ours("assign", out, folder),
            "segment": ours("segment", out, folder, "-o", scratch / "labels"),
            "palette": ours("palette", folder),
        }
        if "tiny" in name:
            del jobs["palette"]
            row("1,000 tiny files: palette", once(ours("palette", folder / "0")))
        (bare,) = race(peer("decode", folder), rounds=3)
        for job, command in jobs.items():
            (own,) = race(command, rounds=1)
            costs(f"{name}: {job} ({own.megabytes:.0f} MB)", own, "decoding", bare)
