"""Write small image files of one known picture, plus expected.csv.

    python -m tests.odd_images OUT_DIR [--cmyk-profile FILE] [--odd-names] [--big]

Right values come from the source picture and textbook color math in this file.
The two profiled CMYK files are the exception: libvips supplies their value.
Needs numpy, Pillow, tifffile, pillow-heif; for profiled CMYK also pyvips and a press
profile, such as default_cmyk.icc in Debian's libgs-common. That profile gets embedded
under its own license, so never commit those two files.

expected.csv is UTF-8 with surrogateescape; read it with newline="".
"""

from __future__ import annotations

import argparse
import csv
import io
import os
import struct
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
import tifffile
from numpy.typing import NDArray
from PIL import Image

Floats = NDArray[np.float64]
Primaries = tuple[tuple[float, float], ...]

WIDTH, HEIGHT = 96, 64
EXACT, ROUNDED, LOSSY = 0.0005, 0.004, 0.008

D65 = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
D50 = np.array([0.9642, 1.0, 0.8249])
BRADFORD = np.array(
    [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]
)


def srgb_decode(v: Floats) -> Floats:
    return np.where(v <= 0.04045, v / 12.92, ((v + 0.055) / 1.055) ** 2.4)


def srgb_encode(v: Floats) -> Floats:
    v = np.clip(v, 0, 1)
    return np.where(v <= 0.0031308, v * 12.92, 1.055 * v ** (1 / 2.4) - 0.055)


@dataclass(frozen=True)
class Space:
    """An RGB space; gamma None stands for the sRGB curve."""

    name: str
    primaries: Primaries
    white: Floats
    gamma: float | None

    def to_xyz_d50(self) -> Floats:
        columns = np.array([[x, y, 1 - x - y] for x, y in self.primaries]).T
        native = columns * np.linalg.solve(columns, self.white)
        gain = np.diag((BRADFORD @ D50) / (BRADFORD @ self.white))
        return np.asarray(np.linalg.inv(BRADFORD) @ gain @ BRADFORD @ native)

    def from_srgb(self, rgb: Floats) -> Floats:
        matrix = np.linalg.solve(self.to_xyz_d50(), SRGB.to_xyz_d50())
        linear = np.clip(srgb_decode(rgb) @ matrix.T, 0, 1)
        return srgb_encode(linear) if self.gamma is None else linear ** (1 / self.gamma)


SRGB = Space("sRGB", ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06)), D65, None)
P3 = Space("P3-like", ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06)), D65, None)
ADOBE = Space("A98-like", ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06)), D65, 563 / 256)
PROPHOTO = Space("ROMM-like", ((0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)), D50, 1.8)
REC2020 = Space("2020-like", ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046)), D65, None)


def icc_xyz(xyz: Floats) -> bytes:
    return b"XYZ " + bytes(4) + struct.pack(">3i", *(round(v * 65536) for v in xyz))


def icc_curve(gamma: float | None) -> bytes:
    table = np.array([gamma * 256]) if gamma else srgb_decode(np.linspace(0, 1, 1024)) * 65535
    return b"curv" + struct.pack(">4xI", len(table)) + np.rint(table).astype(">u2").tobytes()


def icc_profile(name: str, model: bytes, tags: dict[bytes, bytes]) -> bytes:
    """Assemble a version 2 display profile."""
    label = name.encode() + b"\0"
    tags = {
        b"desc": b"desc" + struct.pack(">4xI", len(label)) + label + bytes(78),
        b"cprt": b"text" + bytes(4) + b"none\0",
        b"wtpt": icc_xyz(D50),
        **tags,
    }
    start = 132 + 12 * len(tags)
    index, body = struct.pack(">I", len(tags)), b""
    for signature, data in tags.items():
        index += signature + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02100000) + b"mntr" + model + b"XYZ "
    header += struct.pack(">6H", 2020, 1, 1, 0, 0, 0) + b"acsp" + bytes(28) + icc_xyz(D50)[8:]
    return header.ljust(128, b"\0") + index + body


def rgb_profile(space: Space) -> bytes:
    tags = {}
    for channel, column in zip((b"r", b"g", b"b"), space.to_xyz_d50().T, strict=True):
        tags[channel + b"XYZ"] = icc_xyz(column)
        tags[channel + b"TRC"] = icc_curve(space.gamma)
    return icc_profile(space.name, b"RGB ", tags)


def gray_profile(gamma: float) -> bytes:
    return icc_profile(f"gray {gamma}", b"GRAY", {b"kTRC": icc_curve(gamma)})


def picture() -> Floats:
    """Four unequal flat patches, red at top left, with edges on the 16-pixel grid."""
    rgb = np.empty((HEIGHT, WIDTH, 3))
    rgb[:48, :64], rgb[:48, 64:] = (220, 60, 40), (60, 170, 80)
    rgb[48:, :64], rgb[48:, 64:] = (240, 190, 50), (50, 80, 200)
    return rgb / 255


def u8(v: Floats) -> NDArray[np.uint8]:
    return np.rint(v * 255).astype(np.uint8)


def u16(v: Floats) -> NDArray[np.uint16]:
    return np.rint(v * 65535).astype(np.uint16)


def encode(values: Floats, kind: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(u8(values)).save(buffer, kind, **options)
    return buffer.getvalue()


def png_chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png16(values: Floats, *chunks: bytes) -> bytes:
    """A 16-bit PNG; Pillow cannot write these in color."""
    height, width, channels = np.atleast_3d(values).shape
    head = struct.pack(">IIBB3x", width, height, 16, {1: 0, 2: 4, 3: 2, 4: 6}[channels])
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in u16(values))
    parts = [png_chunk(b"IHDR", head), *chunks, png_chunk(b"IDAT", zlib.compress(rows))]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts) + png_chunk(b"IEND", b"")


@dataclass
class Folder:
    """The output folder and the rows of its expected.csv."""

    root: Path
    rows: list[list[object]] = field(default_factory=list)

    def read(
        self, name: str, truth: Floats, tolerance: float, note: str, alpha: Floats | None = None
    ) -> Path:
        height, width = truth.shape[:2]
        rgb = np.broadcast_to(np.atleast_3d(truth), (height, width, 3)).reshape(-1, 3)
        mean = np.average(rgb, axis=0, weights=None if alpha is None else alpha.ravel())
        self.rows.append([name, "read", *mean.round(5), tolerance, width, height, note])
        return self.root / name

    def skipped(self, name: str, note: str) -> Path:
        self.rows.append([name, "skipped-with-reason", *[""] * 6, note])
        return self.root / name

    def ignored(self, name: str, note: str) -> Path:
        self.rows.append([name, "ignored", *[""] * 6, note])
        return self.root / name

    def finish(self) -> None:
        target = self.root / "expected.csv"
        with target.open("w", newline="", encoding="utf-8", errors="surrogateescape") as out:
            writer = csv.writer(out)
            writer.writerow(
                ["file", "outcome", "r", "g", "b", "tolerance", "width", "height", "note"]
            )
            writer.writerows(self.rows)


def plain_files(out: Folder, rgb: Floats) -> None:
    image, other = Image.fromarray(u8(rgb)), Image.fromarray(u8(1 - rgb))
    image.save(out.read("plain.png", rgb, EXACT, "control"))
    image.save(out.read("plain.bmp", rgb, EXACT, "control"))
    image.save(out.read("PROGRESSIVE.JPG", rgb, LOSSY, "upper case"), quality=95, progressive=True)
    image.save(out.read("download.jfif", rgb, LOSSY, "JPEG from a browser"), quality=95)
    image.save(out.read("really_webp.jpg", rgb, LOSSY, "wrong extension"), "WEBP", quality=95)
    image.save(out.read("plain.avif", rgb, LOSSY, "control"), quality=95, max_threads=1)
    for name, kind, tolerance, options in (
        ("mpo.jpg", "MPO", LOSSY, {"quality": 95}),
        ("animated.gif", "GIF", EXACT, {}),
        ("pages.tif", "TIFF", EXACT, {}),
    ):
        path = out.read(name, rgb, tolerance, "policy: first frame only")
        image.copy().save(path, kind, save_all=True, append_images=[other.copy()], **options)
    exif = Image.Exif()
    exif[0x0112] = 6
    path = out.read("orientation6.jpg", rgb, LOSSY, "upright has red at top left")
    path.write_bytes(encode(np.rot90(rgb), "JPEG", quality=95, exif=exif))
    gray = rgb[..., 1]
    path = out.read("orientation6_gray.tif", gray, EXACT, "uncompressed; compare the pixels")
    tifffile.imwrite(path, u8(np.rot90(gray)), extratags=[(0x0112, "H", 1, 6, True)])
    history = png_chunk(b"zTXt", b"Raw profile type xmp\0\0" + zlib.compress(b"x" * 1_500_000))
    out.read("big_metadata.png", rgb, ROUNDED, "1.5 MB of text").write_bytes(png16(rgb, history))


def odd_name_files(out: Folder, rgb: Floats) -> None:
    image = Image.fromarray(u8(rgb))
    image.save(out.read("two\nlines.png", rgb, EXACT, "newline in the name"))
    image.save(out.read(os.fsdecode(b"caf\xe9.png"), rgb, EXACT, "Latin-1 name"))


def depth_files(out: Folder, rgb: Floats) -> None:
    gray = rgb[..., 1]
    out.read("gray16.png", gray, EXACT, "divide by 65535").write_bytes(png16(gray))
    tifffile.imwrite(out.read("gray16_be.tif", gray, EXACT, "I;16B"), u16(gray), byteorder=">")
    path = out.read("gray16_inverted.tif", gray, EXACT, "WhiteIsZero")
    tifffile.imwrite(path, u16(1 - gray), photometric="miniswhite")
    path = out.read("gray12.pgm", gray, EXACT, "maxval 4095")
    samples = np.rint(gray * 4095).astype(">u2").tobytes()
    path.write_bytes(f"P5 {WIDTH} {HEIGHT} 4095\n".encode() + samples)
    out.read("rgb16.png", rgb, ROUNDED, "low byte is dropped").write_bytes(png16(rgb))
    path = out.read("rgb16_planar.tif", rgb, ROUNDED, "uncompressed, one plane per channel")
    planes = np.moveaxis(u16(rgb) & 0xFF00 | 0x0080, 2, 0)  # low byte must differ from high
    tifffile.imwrite(path, planes, photometric="rgb", planarconfig="separate")
    path = out.read("float_gray.tif", gray, EXACT, "policy: untagged 0-1 floats are sRGB values")
    tifffile.imwrite(path, gray.astype(np.float32))
    path = out.read("float_rgb.tif", rgb, EXACT, "same policy; Pillow cannot open it")
    tifffile.imwrite(path, rgb.astype(np.float32), photometric="rgb")
    path = out.skipped("float_counts.tif", "floats outside 0-1 have no defined white")
    tifffile.imwrite(path, (gray * 3000).astype(np.float32))
    path = out.skipped("channels.tif", "ImageJ composite: page 1 is a single channel")
    stack = np.moveaxis(u8(rgb), 2, 0)
    tifffile.imwrite(path, stack, imagej=True, metadata={"axes": "CYX", "mode": "composite"})
    bits = gray > 0.5
    path = out.read("bilevel.tif", bits.astype(float), EXACT, "1-bit fax")
    Image.fromarray(bits).save(path, compression="group4")


def alpha_files(out: Folder, rgb: Floats) -> None:
    cut, soft = np.ones((2, HEIGHT, WIDTH))
    cut[:48, :64], soft[:48, :64] = 0, 0.2
    path = out.read("rgba_hidden.png", rgb, EXACT, "red lies under alpha 0", cut)
    path.write_bytes(encode(np.dstack([rgb, cut]), "PNG"))
    path = out.read("rgba_partial.webp", rgb, EXACT, "weight by alpha", soft)
    path.write_bytes(encode(np.dstack([rgb, soft]), "WEBP", lossless=True))
    path = out.read("gray_alpha.png", rgb[..., 1], EXACT, "LA", soft)
    path.write_bytes(encode(np.dstack([rgb[..., 1], soft]), "PNG"))
    path = out.read("color_key.png", rgb, EXACT, "RGB with tRNS", cut)
    path.write_bytes(encode(rgb, "PNG", transparency=(220, 60, 40)))
    colors, index = np.unique(u8(rgb).reshape(-1, 3), axis=0, return_inverse=True)
    paletted = Image.frombytes("P", (WIDTH, HEIGHT), index.astype(np.uint8).tobytes())
    paletted.putpalette(colors.tobytes())
    opacity = bytes(51 if red == 220 else 255 for red in colors[:, 0])
    paletted.save(out.read("palette_trns.png", rgb, EXACT, "tRNS", soft), transparency=opacity)
    path = out.read("premultiplied.tif", rgb, ROUNDED, "associated alpha", soft)
    data = u8(np.dstack([rgb * soft[..., None], soft]))
    tifffile.imwrite(path, data, photometric="rgb", extrasamples=["assocalpha"])
    path = out.skipped("invisible.png", "every pixel is transparent")
    path.write_bytes(encode(np.dstack([rgb, 0 * cut]), "PNG"))


def profile_files(out: Folder, rgb: Floats) -> None:
    for name, space in (("display_p3.jpg", P3), ("adobe_rgb.jpg", ADOBE)):
        data = encode(space.from_srgb(rgb), "JPEG", quality=95, icc_profile=rgb_profile(space))
        out.read(name, rgb, LOSSY, "embedded ICC").write_bytes(data)
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    path = out.read("adobe_rgb_exif_only.jpg", rgb, LOSSY, "camera style: no ICC, EXIF R03")
    path.write_bytes(encode(ADOBE.from_srgb(rgb), "JPEG", quality=95, exif=exif))
    path = out.read("prophoto16.tif", rgb, LOSSY, "16-bit export; tolerance allows 8-bit input")
    wide = u16(PROPHOTO.from_srgb(rgb))
    tifffile.imwrite(path, wide, photometric="rgb", iccprofile=rgb_profile(PROPHOTO))
    gray = rgb[..., 1]
    path = out.read("gray_gamma18.png", gray, ROUNDED, "gray ICC")
    path.write_bytes(encode(srgb_decode(gray) ** (1 / 1.8), "PNG", icc_profile=gray_profile(1.8)))
    path = out.read("stale_profile.jpg", rgb, LOSSY, "policy: gray ICC on RGB is ignored, say so")
    path.write_bytes(encode(rgb, "JPEG", quality=95, icc_profile=gray_profile(1.8)))
    path = out.read("linear_gama.png", rgb, LOSSY, "gAMA 1.0; tolerance allows 8-bit input")
    path.write_bytes(png16(srgb_decode(rgb), png_chunk(b"gAMA", struct.pack(">I", 100_000))))
    path = out.read("p3_cicp.png", rgb, ROUNDED, "cICP 12/13, no ICC")
    path.write_bytes(png16(P3.from_srgb(rgb), png_chunk(b"cICP", bytes([12, 13, 0, 1]))))
    x, y, z = np.moveaxis(np.cbrt(srgb_decode(rgb) @ SRGB.to_xyz_d50().T / D50), 2, 0)
    lab = np.rint(np.dstack([(116 * y - 16) * 2.55, 500 * (x - y), 200 * (y - z)])) % 256
    path = out.read("lab.tif", rgb, LOSSY, "CIELAB, D50")
    tifffile.imwrite(path, lab.astype(np.uint8), photometric="cielab")


def heif_files(out: Folder, rgb: Floats) -> None:
    def save(path: Path, values: Floats, deep: bool, **options: Any) -> None:
        mode, data = ("RGB;16", u16(values).tobytes()) if deep else ("RGB", u8(values).tobytes())
        heif = pillow_heif.from_bytes(mode, (WIDTH, HEIGHT), data)
        heif.save(path, quality=95, chroma=444, **options)

    def nclx(primaries: int, transfer: int) -> dict[str, int]:
        return {"color_primaries": primaries, "transfer_characteristics": transfer}

    p3 = P3.from_srgb(rgb)
    save(out.read("p3_icc.HEIC", rgb, LOSSY, "phone style"), p3, False, icc_profile=rgb_profile(P3))
    save(out.read("p3_nclx10.heic", rgb, LOSSY, "10-bit, nclx only"), p3, True, **nclx(12, 13))
    light = (srgb_decode(REC2020.from_srgb(rgb)) * 203 / 10_000) ** (2610 / 16384)
    pq = ((3424 + 2413 * 32 * light) / (4096 + 2392 * 32 * light)) ** (2523 / 32)
    save(out.skipped("hdr_pq.heic", "HDR has no single sRGB value"), pq, True, **nclx(9, 16))
    # Pillow has no option for AVIF primaries, so set them in the colr box and the AV1 stream.
    data = encode(p3, "AVIF", quality=95, max_threads=1, advanced={"color-primaries": "12"})
    at = data.index(b"colrnclx") + 8
    path = out.read("p3_nclx.avif", rgb, LOSSY, "nclx only; Pillow does not expose it")
    path.write_bytes(data[:at] + struct.pack(">HH", 12, 13) + data[at + 4 :])


def cmyk_files(out: Folder, rgb: Floats, profile: Path | None) -> None:
    inks = np.dstack([(1 - rgb) * 0.9, np.full((HEIGHT, WIDTH), 0.1)])
    image = Image.frombytes("CMYK", (WIDTH, HEIGHT), u8(inks).tobytes())
    plain = (1 - inks[..., :3]) * (1 - inks[..., 3:])
    note = "policy: no profile, so (1 - ink) x (1 - black), and say so"
    image.save(out.read("cmyk_untagged.jpg", plain, LOSSY, note), quality=95)
    if profile is None:
        return
    import pyvips

    source = pyvips.Image.new_from_array(u8(inks), interpretation="cmyk")
    shown = source.icc_transform(
        "srgb", input_profile=str(profile), intent="relative", black_point_compensation=True
    )
    note = "libvips, relative colorimetric with black point compensation"
    for name, options in (("cmyk.jpg", {"quality": 95}), ("cmyk.tif", {})):
        path = out.read(name, shown.numpy() / 255, LOSSY, note)
        image.save(path, None, icc_profile=profile.read_bytes(), **options)


def unusable_files(out: Folder, rgb: Floats) -> None:
    jpeg = encode(rgb, "JPEG", quality=95)
    middle = (jpeg.index(b"\xff\xda") + len(jpeg)) // 2
    out.skipped("truncated.jpg", "copy stopped half-way").write_bytes(jpeg[:middle])
    out.skipped("empty.png", "zero bytes").write_bytes(b"")
    for name in ("raw.dng", "raw_renamed.tif"):
        with tifffile.TiffWriter(out.skipped(name, "mock RAW: page 1 is a thumbnail")) as tiff:
            version = [(50706, "B", 4, (1, 4, 0, 0), True)]
            thumbnail = u8(rgb[::8, ::8])
            tiff.write(thumbnail, photometric="rgb", subfiletype=1, subifds=1, extratags=version)
            tiff.write(u16(srgb_decode(rgb[..., 1])), photometric="cfa")
    out.ignored("._plain.png", "AppleDouble").write_bytes(b"\0\5\x16\7\0\2\0\0".ljust(82, b"\0"))
    out.ignored("Thumbs.db", "Explorer cache").write_bytes(b"\xd0\xcf\x11\xe0".ljust(512, b"\0"))


def big_file(out: Folder) -> None:
    width, height, level = 16320, 12240, 150
    row = ["200mp.jpg", "read", *[round(level / 255, 5)] * 3, ROUNDED, width, height, "phone size"]
    out.rows.append(row)
    Image.new("L", (width, height), level).save(out.root / "200mp.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write test images and expected.csv.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cmyk-profile", type=Path, help="add two CMYK files with this profile")
    parser.add_argument("--odd-names", action="store_true", help="add names only POSIX allows")
    parser.add_argument("--big", action="store_true", help="add a 200-megapixel JPEG (2 MB)")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    out, rgb = Folder(args.folder), picture()
    groups: tuple[Callable[[Folder, Floats], None], ...] = (
        plain_files,
        depth_files,
        alpha_files,
        profile_files,
        heif_files,
        unusable_files,
    )
    for group in groups:
        group(out, rgb)
    cmyk_files(out, rgb, args.cmyk_profile)
    if args.odd_names:
        odd_name_files(out, rgb)
    if args.big:
        big_file(out)
    out.finish()
    print(f"{len(out.rows)} files in {out.root}")


if __name__ == "__main__":
    main()
