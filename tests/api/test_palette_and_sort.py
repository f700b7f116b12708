import errno
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import GimpPaletteFile, Image, ImageDraw
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import gmmcolor
from gmmcolor.color.spaces import from_hex, from_srgb
from gmmcolor.files import disk, places
from tests.synthetic import flat, leaf


def test_a_palette_is_as_close_as_k_means(photos):
    for photo in (photos[0][::2, ::2], photos[1][::3, ::3], photos[2][::3, ::3]):
        pixels, rows = from_srgb(photo.reshape(-1, 3), "oklab"), gmmcolor.palette(photo, 5)
        colors = from_srgb(np.array([from_hex(color) for color in rows["color"]]), "oklab")
        squares = cdist(pixels, colors, "sqeuclidean")
        best = KMeans(5, n_init=10, random_state=0).fit(pixels).inertia_
        assert np.sqrt(squares.min(axis=1).sum() / best) < 1.03
        assert np.allclose(rows["share"], np.bincount(squares.argmin(axis=1)) / len(pixels))
        assert rows["share"] == sorted(rows["share"], reverse=True)


@given(arrays(np.uint8, (4, 4, 3), elements=st.sampled_from([0, 1, 2, 255])), st.integers(1, 12))
def test_a_palette_has_exactly_k_distinct_colors_if_it_can(image, k):
    rows = gmmcolor.palette(image, k)
    assert (
        len(set(rows["color"])) == len(rows) == min(k, len(np.unique(image.reshape(-1, 3), axis=0)))
    )
    assert sum(rows["share"]) == pytest.approx(1)


def test_css_and_gimp_palettes(cli, save):
    paths = [save("a/x};*.png", flat((255, 0, 0))), save("b/x.png", flat((0, 0, 255)))]
    assert cli("palette", *paths, "--format", "css").out == (
        ":root {\n  --x-1: #ff0000; /* red, 100.0% */\n  --x-2-1: #0000ff; /* blue, 100.0% */\n}\n"
    )
    cli("palette", *paths, "-o", "p.gpl")
    with open("p.gpl", "rb") as file:
        assert GimpPaletteFile.GimpPaletteFile(file).palette == bytes([255, 0, 0, 0, 0, 255])


def shelved(folder="sorted"):
    return sorted(path.read_bytes() for path in Path(folder).glob("[!.]*/*"))


@pytest.fixture
def library(samples, save):
    for folder, name in (("a", "forest_01"), ("b", "forest_02"), ("c", "forest_02")):
        Path("in", folder).mkdir(parents=True)
        shutil.copy(samples / "forests" / f"{name}.jpg", f"in/{folder}/IMG_0001.jpg")
    save("in/d/magenta.png", flat((255, 0, 255)))
    return shelved("in")


@pytest.mark.parametrize("mode", ["copy", "symlink", "hardlink"])
def test_every_photo_arrives_once_and_a_rerun_adds_only_the_new(library, sample_model, mode):
    plan = gmmcolor.sort(sample_model, "in", into="sorted", mode=mode, dry_run=True)
    assert not Path("sorted").exists()
    gmmcolor.sort(sample_model, "in/a", into="sorted", mode=mode)
    rows = gmmcolor.sort(sample_model, "in", into="sorted", mode=mode)
    assert rows["action"] == ["already there", mode, mode, mode]
    assert rows["destination"] == plan["destination"]
    assert rows["destination"][::3] == [
        "sorted/01-green/IMG_0001.jpg",
        "sorted/outliers/magenta.png",
    ]
    assert set(gmmcolor.sort(sample_model, "in", into="sorted", mode=mode)["action"]) == {
        "already there"
    }
    assert shelved() == shelved("in") == library


def test_a_renamed_folder_adds_nothing_and_links_do_not_pass_for_copies(library, sample_model):
    gmmcolor.sort(sample_model, "in", into="sorted")
    os.rename("in/b", "in/renamed")
    gmmcolor.sort(sample_model, "in", into="sorted")
    assert shelved() == library
    gmmcolor.sort(sample_model, "in", into="links", mode="symlink")
    with pytest.raises(gmmcolor.GmmcolorError, match="is a link"):
        gmmcolor.sort(sample_model, "in", into="links")


def test_an_interrupted_copy_leaves_no_half_photo(library, sample_model, monkeypatch):
    def interrupt(source, target):
        Path(target).write_bytes(b"half")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shutil, "copyfile", interrupt)
        gmmcolor.sort(sample_model, "in", into="sorted")
    assert shelved() == []
    gmmcolor.sort(sample_model, "in", into="sorted")
    assert shelved() == library


@pytest.mark.parametrize("hard_links", [True, False])
@pytest.mark.parametrize(("inputs", "kept"), [(("in/a", "in/b"), 2), (("in/b", "in/c"), 1)])
def test_two_sorts_at_once_share_a_folder(
    library, sample_model, monkeypatch, hard_links, inputs, kept
):
    both_copied, copy = threading.Barrier(2, timeout=30), shutil.copyfile
    monkeypatch.setattr(shutil, "copyfile", lambda *a, **k: (copy(*a, **k), both_copied.wait())[0])
    if not hard_links:
        monkeypatch.setattr(disk, "try_link", lambda *_: False)
    with ThreadPoolExecutor(2) as threads:
        tables = list(threads.map(lambda x: gmmcolor.sort(sample_model, x, into="sorted"), inputs))
    for (row,) in tables:
        assert Path(row["destination"]).read_bytes() == Path(row["path"]).read_bytes()
    assert len(shelved()) == [row["action"] for (row,) in tables].count("copy") == kept
    assert sorted(os.listdir("sorted")) == [".gmmcolor-sort.json", "01-green"]


def test_a_copy_is_flushed_and_keeps_its_date_and_mode(library, sample_model, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.fstat(descriptor).st_ino))
    os.utime("in/a/IMG_0001.jpg", (1e9, 1e9))
    os.chmod("in/a/IMG_0001.jpg", 0o444)
    copy = os.stat(gmmcolor.sort(sample_model, "in/a", into="sorted")[0]["destination"])
    assert (copy.st_mtime, copy.st_mode & 0o777, copy.st_ino in flushed) == (1e9, 0o444, True)


def test_nothing_is_sorted_into_a_linked_folder(library, sample_model):
    gmmcolor.sort(sample_model, "in/a", into="sorted")
    os.rename("sorted/01-green", "archive")
    os.symlink("../archive", "sorted/01-green")
    with pytest.raises(gmmcolor.GmmcolorError, match="01-green is a link"):
        gmmcolor.sort(sample_model, "in/b", into="sorted")
    assert os.listdir("archive") == ["IMG_0001.jpg"]


@pytest.mark.parametrize("mode", ["copy", "symlink"])
def test_many_photos_of_one_name_take_a_few_looks_each(save, sample_model, monkeypatch, mode):
    paths = [save(f"in/{number}/cover.png", flat((255, 0, 255))) for number in range(60)]
    looks, key = [], places._key
    monkeypatch.setattr(places, "_key", lambda path: (looks.append(path), key(path))[1])
    first = gmmcolor.sort(sample_model, paths, into="sorted", mode=mode)
    again = gmmcolor.sort(sample_model, paths[::-1], into="sorted", mode=mode)
    assert len(set(first["destination"])) == len(shelved()) == 60
    assert set(again["action"]) == {"already there"}
    assert len(looks) < 2 * 60 * 5


def test_names_stay_inside_and_other_models_stay_out(library, sample_model, samples):
    edited = json.loads(sample_model.read_text()) | {"names": ["/", "../../up", ".."]}
    Path("edited.json").write_text(json.dumps(edited))
    gmmcolor.sort("edited.json", "in", into="sorted")
    gmmcolor.sort(sample_model, "in", into="sorted")
    assert sorted(path.name for path in Path("sorted").glob("[!.]*")) == ["01-up", "outliers"]
    assert shelved() == library
    with pytest.raises(gmmcolor.GmmcolorError, match="another model"):
        gmmcolor.sort(gmmcolor.fit(samples, 2), "in", into="sorted")


def test_links_across_disks_get_a_way_forward(library, sample_model, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    with pytest.raises(gmmcolor.GmmcolorError, match="different disks; use --mode symlink or"):
        gmmcolor.sort(sample_model, "in", into="sorted", mode="hardlink")


def test_a_plain_backdrop_takes_one_color(save):
    image = np.asarray(leaf(size=600)).clip(0, 245)
    noisy = image + np.random.default_rng(0).normal(0, 2, image.shape)
    rows = gmmcolor.palette(save("a.jpg", noisy.clip(0, 255).astype(np.uint8), quality=90))
    assert rows[0]["share"] == pytest.approx(0.75, abs=0.01)


def near(rows, expected, levels=12):
    colors = np.array([from_hex(color) for color in rows["color"]]) * 255
    return colors.shape == np.shape(expected) and np.abs(colors - expected).max() <= levels


@pytest.mark.parametrize("paint", [(230, 30, 170), (40, 170, 70), (240, 200, 40), (200, 200, 200)])
@pytest.mark.parametrize("darkest", [0.8, 0.5])
def test_the_shades_of_a_surface_are_one_color_and_an_accent_is_kept(paint, darkest):
    image = np.empty((120, 200, 3))
    image[:, :150] = np.linspace(darkest, 1, 150)[:, None] * paint
    image[:, 150:], image[:8, 160:168] = (30, 90, 210), (255, 90, 0)
    noisy = (image + np.random.default_rng(1).normal(0, 2, image.shape)).clip(0, 255)
    rows = gmmcolor.palette(noisy.round().astype(np.uint8))
    assert near(rows, [np.multiply(paint, (1 + darkest) / 2), (30, 90, 210), (255, 90, 0)])
    assert rows["share"] == pytest.approx([0.75, 0.25 - 64 / 24000, 64 / 24000], abs=1e-3)


def test_flat_colors_are_exact_and_their_soft_edges_are_no_colors():
    colors = ["#ffffff", "#ff0000", "#800000", "#808080", "#000000"]
    image = Image.new("RGB", (600, 400), colors[0])
    for index, color in enumerate(colors[1:]):
        ImageDraw.Draw(image).circle((85 + 145 * index, 200), 70 - 8 * index, color)
    assert gmmcolor.palette(image.resize((200, 133), Image.Resampling.BILINEAR))["color"] == colors


def test_a_palette_has_at_most_eight_colors():
    rows = gmmcolor.palette(np.random.default_rng(0).integers(0, 256, (60, 60, 3), np.uint8))
    assert len(set(rows["color"])) == len(rows) == 8
    assert sum(rows["share"]) == pytest.approx(1)


def family(samples, folder, photo, *companions, number=1):
    Path(folder).mkdir(parents=True, exist_ok=True)
    shutil.copy(samples / "forests" / f"forest_0{number}.jpg", Path(folder, photo))
    for name in companions:
        Path(folder, name).write_text(f"{folder}/{name}")


def contents():
    return {path.name: path.read_bytes() for path in Path("sorted").glob("[!.]*/*")}


@pytest.mark.parametrize("mode", ["copy", "symlink", "hardlink"])
def test_companions_go_with_their_photo(samples, sample_model, mode):
    own = ["IMG_1.CR2", "IMG_1.CR2.xmp", "IMG_1.AAE", "IMG_1.jpg.xmp", "IMG_1.MOV", "IMG_1.xmp"]
    family(samples, "in", "IMG_1.jpg", *own, "IMG_10.xmp", "IMG_1.txt", "IMG_2.NEF")
    plan = gmmcolor.sort(sample_model, "in", into="sorted", mode=mode, dry_run=True)
    assert not Path("sorted").exists()
    assert sorted(plan[0]["companions"].split()) == sorted(name[5:] for name in own)
    for _ in range(2):
        rows = gmmcolor.sort(sample_model, "in", into="sorted", mode=mode)
        assert contents() == {name: Path("in", name).read_bytes() for name in ["IMG_1.jpg", *own]}
        assert [Path(path).name for path, _ in rows.skipped] == ["IMG_2.NEF"]


@pytest.mark.parametrize("runs", [["in"], ["in/a", "in/b", "in/c", "in/d"]])
def test_no_photo_gets_a_strangers_companion(samples, sample_model, runs):
    family(samples, "in/a", "x.jpg", "x.xmp", number=1)
    family(samples, "in/b", "x.jpg", "x.xmp", number=2)
    family(samples, "in/c", "x.jpeg", "x.xmp", number=1)
    family(samples, "in/d", "x.jpe", number=2)
    for folder in [*runs, "in"]:
        rows = gmmcolor.sort(sample_model, folder, into="sorted")
    assert len(contents()) == 7
    sidecars = [Path(path).with_suffix(".xmp") for path in rows["destination"]]
    assert [path.read_text() for path in sidecars[:3]] == [f"in/{x}/x.xmp" for x in "abc"]
    assert not sidecars[3].exists()


def test_a_later_companion_is_added_and_an_edited_one_replaces_nothing(samples, sample_model):
    family(samples, "in", "x.jpg", "x.xmp")
    shutil.copy("in/x.jpg", "in/x.jpeg")
    gmmcolor.sort(sample_model, "in", into="sorted")
    Path("in/x.xmp").write_text("edited")
    Path("in/x.mov").write_text("live")
    rows = gmmcolor.sort(sample_model, "in", into="sorted")
    assert sorted(contents()) == ["x.jpeg", "x.jpg", "x.mov", "x.xmp"]
    assert contents()["x.xmp"] == b"in/x.xmp"
    assert "never replaced" in rows.notes[0]


def test_a_pastel_subject_is_no_shade_of_its_white_backdrop():
    image = np.full((80, 60, 3), 255.0)
    image[20:60, 12:48] = np.linspace(0.85, 1.1, 36)[:, None] * (196, 213, 230)
    soft = Image.fromarray(image.round().astype(np.uint8)).resize((45, 60))
    assert near(gmmcolor.palette(soft), [(255, 255, 255), (196, 213, 230)])
