"""Refusals from the header, one budget for all images, and runs that have too little memory."""

import io
import struct
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import imagecodecs
import pillow_heif
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.errors import UnreadableImage
from gmmcolor.images import admission
from gmmcolor.images.formats import jpeg
from gmmcolor.images.reading import open_picture
from gmmcolor.parallel import Budget, machine
from tests.images.files import RGB
from tests.odd_images import encode, u8

PILLOW_KINDS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "WEBP", "AVIF", "PPM", "JPEG2000")


def file_of(kind):
    if kind == "HEIC":
        pillow_heif.from_bytes("RGB", (96, 64), u8(RGB).tobytes()).save(buffer := io.BytesIO())
        return buffer.getvalue()
    if kind == "JXL":
        return imagecodecs.jpegxl_encode(u8(RGB), effort=1, usecontainer=True)
    if kind == "lossless WEBP":
        return encode(RGB, "WEBP", lossless=True)
    if kind == "extended WEBP":
        return encode(RGB, "WEBP", xmp=b"<x/>")
    return encode(RGB, kind)


@pytest.mark.parametrize("kind", [*PILLOW_KINDS, "HEIC", "JXL", "lossless WEBP", "extended WEBP"])
def test_every_format_is_refused_before_its_file_is_read(kind):
    with open("a.img", "wb") as file:
        file.write(file_of(kind))
        file.truncate(100 << 20)
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableImage, match="96 x 64 is more"), open_picture("a.img", 6000):
            pass
        assert tracemalloc.get_traced_memory()[1] < 50 << 20
    finally:
        tracemalloc.stop()


def test_small_images_share_the_budget(monkeypatch):
    Path("a.png").write_bytes(file_of("PNG"))
    monkeypatch.setattr(admission, "_IMAGES_IN_MEMORY", Budget(96 * 64 * 20))
    opened = threading.Event()

    def read_another():
        with open_picture("a.png"):
            opened.set()

    with open_picture("a.png"):
        threading.Thread(target=read_another, daemon=True).start()
        assert not opened.wait(0.1)
    assert opened.wait(60)


@pytest.mark.parametrize("error", [MemoryError(), OSError("Out of memory when reading image")])
def test_a_lack_of_memory_fails_the_run(samples, monkeypatch, error):
    def decode(*_):
        raise error

    monkeypatch.setattr(jpeg.imagecodecs, "jpeg8_decode", decode)
    with pytest.raises(gmmcolor.GmmcolorError, match=r"not enough memory to read .*\.jpg"):
        gmmcolor.fit(samples, 1, output="out")
    assert not Path("out", "model.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce this limit")
def test_so_it_does_when_the_decoder_calls_it_damage():
    """There is room for this photo's pixels, but not for libjpeg's coefficients."""
    Image.new("RGB", (8, 8), "red").save("a.jpg")
    data = encode(RGB, "JPEG", progressive=True, subsampling=0)
    size = struct.pack(">HH", 10_000, 10_000)
    Path("b.jpg").write_bytes(data.replace(b"\x08\0\x40\0\x60", b"\x08" + size))
    script = """
import resource, gmmcolor.cli
gmmcolor.features("a.jpg")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 700_000_000, resource.RLIM_INFINITY))
gmmcolor.cli.main()
"""
    command = [sys.executable, "-c", script, "features", ".", "-j1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("error: not enough memory to read b.jpg")


@pytest.fixture
def container(tmp_path, monkeypatch):
    """Lay out a process's control groups as Linux shows them, on a machine of 64 CPUs."""

    def lay_out(groups, mounts, files):
        files |= {"cgroup": groups, "mountinfo": mounts.format(tmp_path)}
        for name, text in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text + "\n")

    monkeypatch.setattr(machine, "PROCESS", tmp_path)
    monkeypatch.setattr("os.cpu_count", lambda: 64)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for name in ("_cpu_quotas", "_memory_limits"):
        monkeypatch.setattr(machine, name, getattr(machine, name).__wrapped__)
    return lay_out


@pytest.mark.skipif(sys.platform == "win32", reason="it has no control groups")
@pytest.mark.parametrize(
    ("groups", "mounts", "files", "cpus"),
    [
        (
            "0::/pod/box",
            "1 0 0:1 / {0}/v2 rw shared:4 - cgroup2 cgroup2 rw",
            {
                "v2/pod/box/cpu.max": "250000 100000",
                "v2/pod/box/memory.max": "max",
                "v2/pod/cpu.max": "max 100000",
                "v2/pod/memory.max": str(1 << 30),
            },
            3,
        ),
        (
            "4:memory:/docker/a\n3:cpu,cpuacct:/docker/a\n0::/",
            "1 0 0:1 /docker/a {0}/m rw - cgroup cgroup rw,memory\n"
            "2 0 0:2 /docker/a {0}/c rw - cgroup cgroup rw,cpu,cpuacct",
            {
                "c/cpu.cfs_quota_us": "50000",
                "c/cpu.cfs_period_us": "100000",
                "m/memory.limit_in_bytes": str(1 << 30),
            },
            1,
        ),
        (
            "4:memory,cpu:/job",
            "1 0 0:1 / {0}/v1 rw - cgroup cgroup rw,memory,cpu",
            {
                "v1/job/cpu.cfs_quota_us": "-1",
                "v1/job/cpu.cfs_period_us": "100000",
                "v1/job/memory.limit_in_bytes": str(1 << 30),
                "v1/memory.limit_in_bytes": "9223372036854771712",
            },
            8,  # for which there is memory
        ),
    ],
)
def test_a_containers_limits(container, groups, mounts, files, cpus):
    container(groups, mounts, files)
    assert (machine.usable_cpus(), machine.usable_memory()) == (cpus, 1 << 30)
