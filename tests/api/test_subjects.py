"""`shares`, `tag` and `find`."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from gmmcolor.color.digest import MOST_COLORS
from tests.synthetic import flat

STORED = Path(__file__).parents[1] / "stored" / "1"
PAINTS = {"red": (200, 25, 30), "yellow": (240, 205, 40), "blue": (25, 70, 200)}


def street(paint, seed):
    """A small subject on a road, under a sky; both change from photo to photo."""
    rng = np.random.default_rng(seed)
    image = np.empty((48, 64, 3))
    image[:14], image[14:] = rng.uniform(0.6, 1) * np.array([190, 215, 245]), rng.uniform(50, 190)
    image[18:32, 22:44] = np.multiply(paint, rng.uniform(0.85, 1))
    return (image + rng.normal(0, 4, image.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture
def streets(save):
    return [
        save(f"in/{name}/{n}.png", street(paint, 20 * index + n))
        for index, (name, paint) in enumerate(PAINTS.items())
        for n in range(12)
    ]


def folders(paths):
    return [Path(path).parent.name for path in paths]


def test_subjects_outvote_their_surroundings(streets):
    by_mean = gmmcolor.fit(streets, 3)
    assert adjusted_rand_score(folders(streets), by_mean.assignments["cluster"]) < 0.7
    assert any("--features shares" in note for note in by_mean.notes)
    result = gmmcolor.fit(streets, features="shares", output="out")
    assert adjusted_rand_score(folders(streets), result.assignments["cluster"]) == 1
    for row, paint in zip(result.assignments, folders(streets), strict=True):
        assert paint in row["name"].replace("gold", "yellow")
    assert not any("--features shares" in note for note in result.notes)
    assert gmmcolor.load("out").to_json() == result.model.to_json()


def test_vivid_means_bring_no_advice(samples):
    assert not any("shares" in note for note in gmmcolor.fit(samples, 3).notes)


def test_a_blank_frame_is_an_outlier(streets):
    model = gmmcolor.fit(streets, 3, features="shares")
    assert not model.assignments["outlier"].any()
    assert gmmcolor.assign(model, flat((255, 255, 255)))[0]["outlier"]


def test_positions_count_as_a_gaussian_or_alike():
    image = flat(PAINTS["blue"], 1000, 1100)  # large enough to be read by rows
    image[:, 400:600] = PAINTS["red"]
    image[:, 600:] = (20, 160, 40)
    middle = norm.cdf(0.1 / 0.15) - norm.cdf(-0.1 / 0.15)
    for whole_frame, expected in ((False, middle), (True, 0.2)):
        found = gmmcolor.find(image, color="red", whole_frame=whole_frame)
        assert found[0]["score"] == pytest.approx(expected, abs=0.03)
    with pytest.raises(gmmcolor.UsageError, match="--whole-frame needs --features shares"):
        gmmcolor.fit([image], 1, whole_frame=True)


def test_a_feature_is_small_and_depends_on_nothing_else(photos):
    photo = photos[0][:509, :401]
    alone = gmmcolor.features(photo, features="shares")[0]["features"]
    assert len(alone) <= MOST_COLORS
    others = [photos[1], photo, np.rot90(photo), photo[::-1]]
    for table in gmmcolor.features(others, features="shares")["features"][1:]:
        assert np.array_equal(table, alone)


def test_feature_files_of_format_1_are_fitted_with_the_fixed_bins(monkeypatch):
    monkeypatch.chdir(STORED)
    for options in ({}, {"whole_frame": True}, {"space": "lab"}):
        result = gmmcolor.fit("shares.npz", 3, **options)
        assert (
            adjusted_rand_score(folders(result.assignments["path"]), result.assignments["cluster"])
            == 1
        )
        assert "vocabulary" not in json.loads(result.model.to_json())
        assert gmmcolor.assign(result, "images") == result.assignments


def test_a_model_with_a_vocabulary_carries_on(monkeypatch, tmp_path):
    monkeypatch.chdir(STORED)
    result = gmmcolor.fit("images", init="shares", output=tmp_path / "next")
    before = gmmcolor.assign("shares", "images")["cluster"].tolist()
    assert result.assignments["cluster"].tolist() == before
    assert gmmcolor.assign(tmp_path / "next", "images")["cluster"].tolist() == before


BASIC = {
    "black": "black #222",
    "gray": "gray silver dimgray",
    "white": "white snow whitesmoke ivory",
    "red": "red maroon crimson firebrick",
    "orange": "orange darkorange coral orangered",
    "yellow": "yellow gold khaki",
    "green": "green lime olive darkolivegreen lightgreen",
    "blue": "blue navy cyan skyblue steelblue #1f2a44",
    "purple": "purple indigo blueviolet mediumpurple",
    "pink": "pink hotpink deeppink",
    "brown": "saddlebrown sienna tan burlywood #d9c7a5",
}


@pytest.mark.parametrize("name", BASIC)
def test_named_colors_get_their_basic_names(name):
    swatches = [flat(ImageColor.getrgb(color)) for color in BASIC[name].split()]
    assert list(gmmcolor.tag(swatches)["name"]) == [name] * len(swatches)


def test_tag_gives_the_share_and_the_runner_up(cli, save):
    two = flat(PAINTS["red"], 100, 100)
    two[:, 55:] = PAINTS["blue"]
    first, second = cli("tag", save("a.png", two), save("b.png", flat((0, 0, 0)))).rows
    assert (first["name"], first["runner_up"]) == ("red", "blue")
    assert float(first["share"]) == pytest.approx(norm.cdf(0.05 / 0.15), abs=0.02)
    assert float(first["share"]) + float(first["runner_up_share"]) == pytest.approx(1)
    assert list(second.values()) == ["b.png", "black", "1.0", "", "0.0"]


def test_a_backdrop_or_transparency_is_not_the_subject():
    studio = flat((40, 180, 70), 100, 100)
    studio[43:57, 43:57] = PAINTS["red"]
    corner, speck = np.zeros((2, 900, 900, 4), np.uint8)
    corner[:60, :60] = speck[0, 0] = speck[-1, -1] = (*PAINTS["red"], 255)
    assert list(gmmcolor.tag([studio, corner, speck])["name"]) == ["red"] * 3
    assert gmmcolor.tag(studio, whole_frame=True)[0]["name"] == "green"


@pytest.mark.parametrize(
    "text",
    [
        "name,color\nCherry,#c01820\nSun,#f0d030\nOcean,#2050c0\n",
        "Cherry,#c01820\nSun,#f0d030\nOcean,#2050c0\n",
        "SKU;Hex code;Colour\n1;C01820;Cherry\n2;F0D030;Sun\n3;2050C0;Ocean\n4;000080;Ocean\n",
        "Name\tR\tG\tB\nCherry\t192\t24\t32\nSun\t240\t208\t48\nOcean\t32\t80\t192\n",
    ],
)
def test_a_shop_has_its_own_colors(text):
    Path("shop.csv").write_text(text)
    images = [street(paint, 0) for paint in PAINTS.values()]
    assert list(gmmcolor.tag(images, colors="shop.csv")["name"]) == ["Cherry", "Sun", "Ocean"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,color\na,#ff0000\nb,#12\n", "line 3.*'#12' is not a color"),
        ("name,hex\na,ff0000\nb,8000\n", "'8000' is not a color"),
        ("name,color\na,#ff0000\n,#00ff00\n", "has no name"),
        ("name,price\na,3\n", "needs the columns name and color"),
    ],
)
def test_a_bad_list_of_colors_gets_its_reason(text, message):
    Path("shop.csv").write_text(text)
    with pytest.raises(gmmcolor.GmmcolorError, match=message):
        gmmcolor.tag(flat((0, 0, 0)), colors="shop.csv")


@pytest.mark.parametrize(
    ("color", "folder"),
    [("Red", "red"), ("#1946c8", "blue"), ("royalblue", "blue"), ((235, 200, 40), "yellow")],
)
def test_find_by_color(streets, color, folder):
    found = gmmcolor.find("in", color=color, n=12)
    assert folders(found["path"]) == [folder] * 12
    assert found["score"].tolist() == sorted(found["score"], reverse=True)
    assert found == gmmcolor.find(streets[::-1], color=color, n=12)


def test_find_by_example_leaves_the_example_out(streets):
    gmmcolor.features("in", features="shares", output="all.npz")
    for source in ("in", "all.npz"):
        found = gmmcolor.find(source, like=os.path.abspath(streets[0]), n=99)["path"]
        assert sorted(found) == sorted(streets[1:])
        assert folders(found[:11]) == ["red"] * 11
    images = [Image.open(path).copy() for path in streets[10:14]]
    assert gmmcolor.find(images, like=images[0], n=1)["path"] == ["2"]


def test_the_three_share_one_cache(samples, monkeypatch):
    gmmcolor.fit(samples, 2, features="shares", space="lab")
    monkeypatch.setattr("gmmcolor.runtime.task.open_picture", None)
    assert len(gmmcolor.tag(samples)) == 60
    found = gmmcolor.find(samples, like=samples / "forests" / "forest_01.jpg", n=5)
    assert folders(found["path"]) == ["forests"] * 5


def test_bare_paths(cli, shell, save):
    save("-a, b.png", flat((255, 0, 0)))
    save("c.png", flat((0, 0, 255)))
    red = ("find", ".", "--color", "red", "--format")
    assert cli(*red, "paths").out == f".{os.sep}-a, b.png\nc.png\n"
    assert shell(*red, "paths0", "-n", 1).out == f".{os.sep}-a, b.png\0"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "either --color or --like"),
        (("--color", "red", "--like", "a.png"), "either --color or --like"),
        (("--color", "rde"), "'rde' is not a color"),
        (("--color", "red", "-n", 0), "-n must be"),
        (("--like", "."), "not a folder"),
    ],
)
def test_a_bad_search_gets_one_line(cli, save, options, message):
    assert message in cli("find", save("a.png", flat((0, 0, 0))), *options, status=2).err
