"""Many small files, as folders and as tars."""

import io
import tarfile

import numpy as np
from PIL import Image

from benchmarks.timing import copies, costs, faster, files_in, once, ours, peer, race, row

SHARD_MEMBERS = 10_000


def run(data, scratch):
    small_files(files_in(data / "scenes"), scratch)
    million(scratch)


def small_files(scenes, scratch):
    def fit(source, *options):
        return ours("fit", source, "-k", 4, "-o", scratch / f"{source.name}-out", *options)

    many, few = (copies(scenes, scratch / str(count), count) for count in (30_000, 3000))
    with tarfile.open(scratch / "all.tar", "w", format=tarfile.GNU_FORMAT) as archive:
        archive.add(many, many.name)
    own, packed, alone, opencv, bare = race(
        fit(many),
        fit(scratch / "all.tar"),
        fit(many, "-j", 1),
        peer("opencv_mean", 4, many),
        peer("jpeg_sums", many),
    )
    faster("30,000 small JPEGs", own, "threaded OpenCV", opencv)
    costs("The same", own, "only decoding and summing", bare)
    faster("The same", own, "one core", alone)
    models = {(scratch / f"{name}-out/model.json").read_bytes() for name in (many.name, "all.tar")}
    costs(f"From a tar (same bytes: {len(models) == 1})", packed, "a folder", own)
    own, opencv = race(fit(few), peer("opencv_mean", 4, few))
    faster("3,000 small JPEGs", own, "threaded OpenCV", opencv)


def million(scratch):
    rng, shards = np.random.default_rng(0), []
    for number in range(1_000_000 // SHARD_MEMBERS):
        shards.append(scratch / f"shard-{number:03}.tar")
        tiny = [jpeg(rng.integers(0, 256, 3)) for _ in range(SHARD_MEMBERS // 10)]
        with shards[-1].open("wb") as stream:
            for index in range(SHARD_MEMBERS):
                data, entry = tiny[index % len(tiny)], tarfile.TarInfo(f"{number:03}{index:05}.jpg")
                entry.size = len(data)
                stream.write(entry.tobuf() + data + bytes(-len(data) % tarfile.BLOCKSIZE))
            stream.write(bytes(2 * tarfile.BLOCKSIZE))
    for name, command in (
        ("fit, 1,000,000", ours("fit", *shards, "-k", 4, "-o", scratch)),
        ("assign, 1,000,000", ours("assign", scratch, *shards, "-o", scratch / "rows.csv")),
        ("assign, 100,000", ours("assign", scratch, *shards[:10], "-o", scratch / "rows.csv")),
    ):
        timing = once(command)
        row(f"{name} tiny members of tars", timing, f"{timing.megabytes:.0f} MB")


def jpeg(color):
    buffer = io.BytesIO()
    Image.new("RGB", (16, 16), tuple(color)).save(buffer, "JPEG")
    return buffer.getvalue()
