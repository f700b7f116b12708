import io
import os
import re
import tarfile
import time
import zipfile
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.images.archives import members, tar
from gmmcolor.runtime import task
from tests.synthetic import flat

FORMS = ["tar", "tar.gz", "tar.bz2", "tar.xz", "tar.zst", "zip"]


def png(color, **size):
    buffer = io.BytesIO()
    Image.fromarray(flat(color, **size)).save(buffer, "PNG")
    return buffer.getvalue()


def pack(path, files, **options):
    if path.endswith(".zip"):
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return path
    if path.endswith(".zst"):
        plain = Path(pack("plain.tar", files))
        Path(path).write_bytes(imagecodecs.zstd_encode(plain.read_bytes()))
        plain.unlink()
        return path
    with tarfile.open(path, f"w:{path.partition('.tar')[2][1:]}", **options) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mtime = len(data), 1.5  # a fraction needs a pax header
            archive.addfile(entry, io.BytesIO(data))
    return path


@pytest.fixture(scope="module")
def photos(samples):
    paths = sorted(samples.glob("*/*_0[1-6].jpg"))
    return paths, {f"./data/{p.parent.name}/{p.name}": p.read_bytes() for p in paths}


@pytest.mark.parametrize("form", FORMS)
def test_an_archive_gives_what_its_files_do(photos, form):
    paths, files = photos
    clutter = {"data/a.json": b"{}", "data/._a.jpg": b"x", "__MACOSX/data/a.jpg": b"x"}
    archive = pack(f"photos.{form}", files | clutter)
    result = gmmcolor.fit(archive, 3, strict=True)
    assert result.model.to_json() == gmmcolor.fit(paths, 3).model.to_json()
    assert result.assignments["path"] == [f"{archive}::{name[2:]}" for name in files]
    assert gmmcolor.assign(result, result.assignments["path"][::-1]) == result.assignments[::-1]
    assert gmmcolor.train(archive, 1).model.to_json() == gmmcolor.train(paths, 1).model.to_json()
    assert len(gmmcolor.assign(result, f"{archive}::data/forests/")) == 6
    one = result.assignments["path"][3]
    assert len(gmmcolor.assign(result, [one, archive, one, archive])) == len(files)


@pytest.mark.parametrize("form", FORMS)
def test_large_members_are_read_as_streams(photos, form, monkeypatch):
    paths, files = photos
    monkeypatch.setattr(members, "READ_WHOLE_BYTES", 0)
    rows = gmmcolor.features(pack(f"photos.{form}", files), strict=True)
    assert np.array_equal(rows["g"], gmmcolor.features(paths)["g"])


@pytest.mark.parametrize("form", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_tar_headers_are_read_as_tarfile_reads_them(form):
    names = ["a.png", "é ü/ß=1.png", "deep/" * 30 + "b.png", "empty"]
    pack("a.tar", {name: bytes(len(name) % 5 * 256) for name in names}, format=form)
    with tarfile.open("a.tar") as archive, open("a.tar", "rb") as stream:
        expected = [(entry.name, entry.offset_data, entry.size) for entry in archive]
        assert [(e.name.decode(), e.offset, e.size) for e in tar.entries(stream)] == expected


@pytest.mark.parametrize("form", ["tar", "tar.gz"])
def test_a_hard_link_counts_as_on_a_disk_and_a_symbolic_link_does_not(save, form):
    os.link(save("in/a.png", flat((255, 0, 0))), "in/b.png")
    os.symlink("a.png", "in/c.png")
    save("in/d.png", flat((0, 0, 255)))
    with tarfile.open(f"in.{form}", f"w:{form[4:]}") as archive:
        archive.add("in")
    assert gmmcolor.features(f"in.{form}", strict=True)["r"].tolist() == [1, 1, 0]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kept", [0, 0.3, 0.6])
def test_a_cut_off_archive_is_an_error(photos, form, kept):
    path = Path(pack(f"photos.{form}", photos[1]))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(gmmcolor.GmmcolorError, match=rf"archive photos\.{form}: it is cut off"):
        gmmcolor.fit(path, 1, output="out")
    assert not Path("out").exists()


def test_so_is_a_tar_that_is_cut_between_two_members(photos):
    with tarfile.open(pack("a.tar", photos[1])) as archive:
        boundary = archive.getmembers()[5].offset
    os.truncate("a.tar", boundary)
    with pytest.raises(gmmcolor.GmmcolorError, match="cut off"):
        gmmcolor.features("a.tar")


@pytest.mark.parametrize("form", ["tar", "tar.gz", "zip"])
def test_bad_and_oversized_members_are_skipped(form, monkeypatch):
    monkeypatch.setattr(members, "MAX_MEMBER_BYTES", 1 << 20)
    files = {"a.png": png((1, 2, 3)), "b.png": b"?", "c.png": bytes(2 << 20)}
    archive = pack(f"a.{form}", files | {"d.png": png((1, 2, 3), width=99)})
    rows = gmmcolor.features([archive, f"{pack(f'b.{form}', files)}::e.png"], max_pixels=100)
    assert rows["path"] == [f"{archive}::a.png"]
    reasons = ["not an image", "limit of 1 MB", "--max-pixels", "no such member"]
    assert all(words in skip.reason for words, skip in zip(reasons, rows.skipped, strict=True))


def test_an_archive_in_a_folder_is_passed_over(save):
    save("in/a.png", flat((1, 2, 3)))
    pack("in/backup.zip", {"a.png": png((1, 2, 3))})
    assert gmmcolor.features("in")["path"] == ["in/a.png"]


@pytest.mark.parametrize("form", ["tar", "tar.gz", "zip"])
def test_no_members_name_leads_out_of_the_output(form, tmp_path):
    names = ["../up.png", "a/../../b.png", f"{tmp_path}/root.png", "a\\..\\..\\c.png", "C:/d.png"]
    archive = pack(f"a.{form}", {name: png((9 * n, 0, 0)) for n, name in enumerate(names)})
    model = gmmcolor.fit(archive, 2, features="pixels")
    gmmcolor.segment(model, archive, output="x/y/out")
    assert len(list(Path("x/y/out/labels").rglob("*.png"))) == len(names)
    assert sorted(os.listdir()) == [archive, "x"]
    assert (os.listdir("x"), os.listdir("x/y")) == (["y"], ["out"])


@pytest.mark.parametrize("form", ["tar.gz", "zip"])
def test_members_are_cached_and_sharded(photos, form, monkeypatch):
    archive = pack(f"photos.{form}", photos[1])
    time.sleep(0.05)  # a file that has just changed is not cached
    whole = gmmcolor.fit(archive, 2).model
    monkeypatch.setattr(task, "open_picture", None)
    for number in range(2):
        gmmcolor.features(archive, shard=(number, 2), output=f"{number}.npz")
    assert gmmcolor.fit(["0.npz", "1.npz"], 2, strict=True).model.to_json() == whole.to_json()


@pytest.mark.parametrize("form", ["tar", "tar.gz", "zip"])
def test_members_are_sorted_with_their_companions(form):
    files = {f"{folder}/1.png": png((n, 0, 0)) for n, folder in enumerate(("a", "b", "../.."))}
    files |= {"1.png": png((0, 0, 255)), "1.xmp": b"edits", "x\\..\\2.png": png((0, 0, 250))}
    archive = pack(f"photos.{form}", files)
    model = gmmcolor.fit(archive, 2)
    plan = gmmcolor.sort(model, archive, into="x/out", dry_run=True)
    assert not Path("x").exists()
    rows = gmmcolor.sort(model, archive, into="x/out")
    assert rows == plan
    assert [Path(path).read_bytes() for path in rows["destination"]] == [
        data for name, data in files.items() if name.endswith("png")
    ]
    assert Path(rows["destination"][3]).with_suffix(".xmp").read_bytes() == b"edits"
    assert sorted(os.listdir()) == [archive, "x"] and os.listdir("x") == ["out"]
    assert set(gmmcolor.sort(model, archive, into="x/out")["action"]) == {"already there"}
    with pytest.raises(gmmcolor.UsageError, match="--mode copy"):
        gmmcolor.sort(model, archive, into="links", mode="symlink")


@pytest.mark.parametrize("form", ["tar.gz", "zip"])
def test_members_are_shown_and_searched(photos, form):
    paths, files = photos
    archive = pack(f"photos.{form}", files)
    model = gmmcolor.fit(paths, 3)
    pictures = [
        re.findall('src="data:[^"]*', gmmcolor.report(model, x).html) for x in (archive, paths)
    ]
    assert pictures[0] == pictures[1] != []
    example = f"{archive}::data/forests/forest_01.jpg"
    found = gmmcolor.find(archive, like=example, n=5)["path"]
    assert example not in found
    assert all("forest" in path for path in found)


@pytest.mark.parametrize(("name", "encoding"), [("é日本.png", "utf-8"), ("café.png", "cp437")])
def test_zip_names_without_the_utf8_flag(name, encoding):
    stored = name.encode(encoding)
    stand_in = "x" * len(stored)  # ASCII, so that zipfile sets no flag
    archive = Path(pack("odd.zip", {f"odd/{stand_in}": png((200, 0, 0))}))
    archive.write_bytes(archive.read_bytes().replace(stand_in.encode(), stored))
    for given in ("odd.zip", f"odd.zip::odd/{name}"):
        assert gmmcolor.features(given, strict=True)["path"] == [f"odd.zip::odd/{name}"]


@pytest.mark.parametrize("inside", ["./forests/a.png", "./forests/", "./", "."])
def test_members_named_as_tar_prints_them(inside):
    pack("dot.tar", {"./forests/a.png": png((0, 200, 0))})
    Path("list.txt").write_text("dot.tar::./forests/a.png\n")
    for given in (f"dot.tar::{inside}", "list.txt"):
        assert gmmcolor.features(given, strict=True)["path"] == ["dot.tar::forests/a.png"]


@pytest.mark.parametrize("form", ["tar", "tar.zst"])
def test_a_shards_classes_are_its_labels(form):
    red, blue = png((200, 0, 0)), png((0, 0, 200))
    first = {
        "s/0.cls": b"7",
        "s/0.png": red,
        "s/1.png": blue,
        "s/1.txt": b"?",
        "s/1.cls": b"10\n",
    }
    second = {"2.png": blue, "3.left.png": red, "3.right.png": red, "3.cls": b"7"}
    shards = [pack(f"a.{form}", first), pack(f"b.{form}", second)]
    trained = gmmcolor.train(shards, 1)
    assert (trained.model.names, trained.classes["count"]) == (("7", "10"), [3, 1])
    assert f"left out for having no class: b.{form}::2.png" in trained.notes
    named = [f"a.{form}::s/1.png", f"a.{form}::s/0.png"]
    assert gmmcolor.evaluate(trained, named).confusion == [[1, 0], [0, 1]]


def test_a_latex_class_makes_no_shard():
    files = {"a.cls": b"%" * 999, "red/a.png": png((200, 0, 0)), "blue/a.png": png((0, 0, 200))}
    assert gmmcolor.train(pack("a.tar", files), 1).model.names == ("blue", "red")


@pytest.mark.parametrize("form", ["tar", "tar.gz", "zip"])
@pytest.mark.parametrize("folder", ["", "set/", "set/photos/"])
def test_members_get_their_masks(save, form, folder):
    files = {}
    for name, width in (("b", 10), ("a", 25)):
        is_spot = np.broadcast_to(np.arange(40) < width, (30, 40))
        photo = np.where(is_spot[..., None], (200, 0, 0), (0, 150, 0)).astype(np.uint8)
        files[f"{folder}{name}.png"] = Path(save(f"in/{name}.png", photo)).read_bytes()
        save(f"masks/{name}.png", is_spot.copy())
    archive = pack(f"photos.{form}", files)
    trained = gmmcolor.train(archive, 1, masks="masks")
    assert trained.model.to_json() == gmmcolor.train("in", 1, masks="masks").model.to_json()
    assert gmmcolor.evaluate(trained, archive, masks="masks").confusion == [[1350, 0], [0, 1050]]
    one = gmmcolor.evaluate(trained, f"{archive}::{folder}a.png", masks="masks")
    assert one.confusion == [[450, 0], [0, 750]]


def test_a_folder_of_shards_or_of_parts_stands_for_them(samples):
    Path("shards").mkdir()
    for name in ("forests", "sunsets"):
        with tarfile.open(f"shards/{name}.tar", "w") as shard:
            shard.add(samples / name, name)
        Path(f"shards/{name}_stats.json").write_text("{}")
        gmmcolor.features(f"shards/{name}.tar", output=f"parts/{name}.npz")
    named = gmmcolor.features(["shards/forests.tar", "shards/sunsets.tar"])
    assert gmmcolor.features("shards") == gmmcolor.features("parts") == named
    Path("shards/loose.jpg").write_bytes((samples / "forests" / "forest_01.jpg").read_bytes())
    assert len(gmmcolor.features("shards")) == 1  # the archives may now be backups
