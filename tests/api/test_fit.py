import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from gmmcolor.inputs import dataset
from tests.synthetic import as_bytes, flat

KINDS = {
    "mean": {"space": "lab"},
    "pixels": {"space": "oklab", "starts": 2},
    "shares": {},
    "layout": {"size": 8, "shift": 1, "flip": True, "rank": 1, "starts": 1},
}


def written(folder):
    return [Path(folder, name).read_bytes() for name in ("model.json", "assignments.csv")]


def test_the_samples_fall_into_their_three_folders(samples):
    result = gmmcolor.fit(samples)
    folders = [Path(path).parent.name for path in result.assignments["path"]]
    assert adjusted_rand_score(folders, result.assignments["cluster"]) == 1
    assert result.clusters["count"].tolist() == [26, 20, 14]
    assert result.selection["k"] == list(range(1, 8))
    assert [row["k"] for row in result.selection if row["chosen"]] == [3]
    assert "runner-up" in result.notes[0]
    assert not os.listdir()


def test_the_end_of_the_range_and_of_patience_are_noted(samples):
    assert "end of the range" in gmmcolor.fit(samples, "1-2").notes[-1]
    result = gmmcolor.fit(np.random.default_rng(0).random((500, 2)), 5, max_iter=2)
    assert not result.model.fit.converged
    assert "not converged after 2" in result.notes[0]


@pytest.mark.parametrize("kind", KINDS)
def test_order_threads_and_shards_change_no_byte(samples, kind):
    options = {"features": kind, **KINDS[kind]}
    paths = sorted(samples.glob("*/*.jpg"))[::2]
    gmmcolor.fit(paths, 3, output="first", jobs=1, **options)
    gmmcolor.fit(paths[::-1], 3, output="second", jobs=3, cache=False, **options)
    for number in range(3):
        size = options.get("size")
        gmmcolor.features(
            paths, features=kind, size=size, shard=(number, 3), output=f"{number}.npz"
        )
    gmmcolor.fit(["2.npz", "0.npz", "1.npz"], 3, output="third", **KINDS[kind])
    model, rows = written("first")
    for other_model, other_rows in map(written, ("second", "third")):
        assert other_model == model
        assert sorted(other_rows.splitlines()) == sorted(rows.splitlines())
    assert samples.name.encode() not in model

    gmmcolor.assign("first/model.json", paths, output="again.csv")
    assert Path("again.csv").read_bytes() == rows
    alone = gmmcolor.assign("first/model.json", paths[7])
    assert alone[0] == gmmcolor.assign("first/model.json", paths)[7]


def test_threads_change_no_byte_of_a_large_fit():
    points = np.random.default_rng(0).random((150_000, 3))
    one, many = (gmmcolor.fit(points, 4, jobs=jobs, starts=1, tol=1e-3).model for jobs in (1, 3))
    assert one.fit == many.fit


def test_pixel_shares_are_the_same_when_images_must_be_decoded_again(samples, monkeypatch):
    kept = gmmcolor.fit(samples / "forests", 3, features="pixels", starts=1)
    monkeypatch.setattr(dataset, "KEPT_BYTES", 0)
    assert (
        gmmcolor.fit(samples / "forests", 3, features="pixels", starts=1).assignments
        == kept.assignments
    )
    row = kept.assignments[4]
    labels = kept.model.predict(np.asarray(Image.open(row["path"])).reshape(-1, 3) / 255)
    assert np.allclose([row[f"share_{k}"] for k in range(3)], np.bincount(labels) / len(labels))


def test_our_own_table_gives_the_same_bytes_as_the_images(samples):
    gmmcolor.features(samples, output="colors.csv")
    gmmcolor.fit(samples, 3, output="images")
    result = gmmcolor.fit("colors.csv", 3, output="table")
    assert written("images") == written("table")
    assert "r, g, b as sRGB from 0 to 1" in result.notes[0]
    for inputs in (["colors.csv", samples], [samples / "forests", "colors.csv"]):
        assert gmmcolor.fit(inputs, 3).model.fit == result.model.fit  # each image counts once


def test_picked_colors_make_a_pixel_model_and_plain_tables_number_their_rows():
    Path("picked.csv").write_text("R,G,B\n" + "250,10,10\n10,10,250\n248,12,9\n" * 5)
    picked = gmmcolor.fit("picked.csv", 2)
    assert gmmcolor.assign(picked, flat((0, 0, 255)))[0]["share_1"] == 1
    Path("a.csv").write_text("x,y\n0,0\n0,1\n1,0\n50,9\n51,8\n")
    Path("b.tsv").write_text("Y\textra\tX\n9\t1\t49\n")
    plain = gmmcolor.fit("a.csv", 2)
    assert plain.assignments["path"].tolist() == [1, 2, 3, 4, 5]
    assert gmmcolor.assign(plain, "b.tsv")[0]["cluster"] == 1
    with pytest.raises(gmmcolor.UsageError, match="not to images"):
        gmmcolor.assign(plain, flat((0, 0, 0)))


def test_shares_tell_red_and_blue_from_purple():
    rng, images = np.random.default_rng(0), []
    for number in range(40):
        base = flat((128, 0, 128), 20, 20)
        if number % 2:
            base[:10], base[10:] = (255, 0, 0), (0, 0, 255)
        images.append(as_bytes(base / 255 + rng.normal(0, 0.02, base.shape)))
    result = gmmcolor.fit(images, 2, features="shares")
    assert adjusted_rand_score(np.arange(40) % 2, result.assignments["cluster"]) == 1
    assert result.assignments[0]["name"] == "purple"
    assert set(result.assignments[1]["name"].split(" and ")) == {"red", "blue"}


@pytest.mark.parametrize("kind", ["mean", "shares", "layout"])
def test_init_keeps_numbers_and_edited_names(samples, kind):
    gmmcolor.fit(samples, 3, features=kind, output="old")
    document = json.loads(Path("old/model.json").read_text())
    Path("edited.json").write_text(json.dumps(document | {"names": ["dusk", "woods", "sky"]}))
    month = [samples / "cloudy_skies", *sorted(samples.glob("sunsets/*"))[:6]]
    result = gmmcolor.fit(month, init="edited.json", output="new")
    assert result.assignments["name"].tolist() == ["sky"] * 14 + ["dusk"] * 6
    assert "nothing here belongs to woods" in result.notes[0]
    assert set(gmmcolor.assign("new", samples / "forests")["name"]) == {"woods"}
    assert np.allclose(gmmcolor.fit(month, init="old", equal_weights=True).model.weights, 1 / 3)
    for clash in ({"k": 4}, {"features": "pixels"}):
        with pytest.raises(gmmcolor.UsageError, match="--init keeps"):
            gmmcolor.fit(month, init="edited.json", **clash)


def test_arrays_and_pillow_images_are_inputs(photos):
    photo = photos[2]
    forms = [
        photo,
        photo / 255,
        Image.fromarray(photo),
        np.dstack([photo, 0 * photo[..., 0] + 255]),
    ]
    assert np.allclose(gmmcolor.features(forms)["g"], photo[..., 1].mean() / 255)
    for wrong in (photo * 1.0, photo[..., :2], np.array([[np.nan, 1]]), [], 7):
        with pytest.raises(gmmcolor.UsageError):
            gmmcolor.fit(wrong, 1)
    with pytest.raises(TypeError, match="covarience"):
        gmmcolor.fit(photo, 1, covarience="diag")


@pytest.mark.parametrize("force", [False, True])
def test_init_never_replaces_its_own_model(samples, force):
    gmmcolor.fit(samples, 3, output="out")
    before = written("out")
    with pytest.raises(gmmcolor.UsageError, match=r"--init starts from.*another -o"):
        gmmcolor.fit(samples / "forests", init="out", output="out", force=force)
    assert written("out") == before


def test_init_keeps_the_shape_that_was_chosen():
    points = np.random.default_rng(0).normal(np.arange(60)[:, None] % 2 * 9, 1, (60, 8))
    first = gmmcolor.fit(points).model
    assert first.fit.covariance == "tied"
    assert np.allclose(*gmmcolor.fit(points + 1, init=first).model.mixture.covariances)
    assert not np.allclose(
        *gmmcolor.fit(points, init=first, covariance="full").model.mixture.covariances
    )


def test_too_many_starts_are_refused():
    with pytest.raises(gmmcolor.UsageError, match="--starts can be at most 1,000"):
        gmmcolor.fit(np.eye(3), 2, starts=10**9)
