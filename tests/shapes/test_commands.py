"""train, place and warp, on drawn fish whose landmarks are known."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import adjusted_rand_score

import gmmcolor
from gmmcolor import GmmcolorError, UsageError, shapes
from gmmcolor.models.shapes.geometry import centroid_size, landmark_error

HEIGHT, WIDTH = 240, 320


def points(rows):
    return (np.array(rows["x"]) + 1j * np.array(rows["y"])).reshape(-1, 9)


def marks_table(fish):
    return pd.read_csv(fish.folder / "marks.csv")


def test_training_reports_its_held_out_error(fish):
    held_out = pd.read_csv(fish.folder / "model" / "held_out.csv")
    assert list(held_out["path"]) == list(map(str, fish.photos[:8]))
    assert 0 < fish.trained.error == pytest.approx(held_out["error"].median())
    assert fish.trained.error < 0.6
    assert Image.open(fish.folder / "model" / "modes.png").size == fish.trained.modes.size


@pytest.mark.parametrize(("method", "limit"), [("aam", 0.6), ("asm", 1.5)])
def test_unseen_fish_are_placed_whichever_way_they_face(fish, method, limit):
    placed = shapes.place(fish.trained, fish.photos[8:], method=method)
    assert max(map(landmark_error, points(placed.landmarks), fish.truth[8:])) < limit
    assert placed.landmarks["landmark"] == fish.names * 6
    assert not any(placed.fits["doubtful"])
    first = placed.fits["mirrored"][0]
    assert placed.fits["mirrored"] == [first, first, not first, not first, first, first]


def test_the_command_writes_what_the_function_returns(fish, cli):
    cli("shapes", "place", fish.folder / "model", fish.photos[9], "-o", "out", "--tps")
    written = pd.read_csv("out/landmarks.csv")
    assert written.to_dict("records") == list(shapes.place(fish.trained, fish.photos[9]).landmarks)
    assert np.allclose(
        np.loadtxt("out/landmarks.tps", skiprows=1, max_rows=9)[:, 1], HEIGHT - written["y"]
    )
    x, y = written.loc[0, ["x", "y"]]
    assert np.allclose(Image.open("out/overlays/09.jpg").getpixel((x, y)), (0, 229, 255), atol=40)
    by_tps, by_csv = (
        shapes.warp(fish.trained, fish.photos[9], landmarks=f"out/landmarks.{form}").images
        for form in ("tps", "csv")
    )
    assert np.array_equal(by_tps, by_csv)
    cli("shapes", "place", fish.folder / "model", fish.photos[9], "-o", "out", "--no-overlays")
    assert not Path("out/overlays/09.jpg").exists()


def test_a_large_turned_photo_is_placed_upright(fish, save):
    exif = Image.Exif()
    exif[0x112] = 6
    large = Image.fromarray(fish.pixels[10]).resize((3 * WIDTH, 3 * HEIGHT))
    path = save("large.jpg", large.transpose(Image.Transpose.ROTATE_90), exif=exif)
    (placed,) = points(shapes.place(fish.trained, path).landmarks)
    assert landmark_error(placed, 3 * fish.truth[10] + 1 + 1j) < 0.6


def test_photos_with_no_whole_fish_are_flagged(fish, photos):
    cut = np.roll(fish.pixels[8], -round(fish.truth[8].real.min()) - 9, axis=1)
    blank, tiny = np.zeros((99, 99, 3), np.uint8), np.zeros((4, 4, 3), np.uint8)
    placed = shapes.place(fish.trained, [photos[1], blank, cut, fish.pixels[8], tiny])
    assert placed.fits["reason"] == ["low score", "low score", "partly outside the photo", None]
    assert "too small" in placed.skipped[0].reason
    assert min(placed.landmarks["x"]) >= 0


def test_side_picks_one_of_a_pair(fish):
    half = fish.pixels[8][:, 30:290]
    pair, left = np.hstack([half, half[:, ::-1]]), fish.truth[8] - 30
    for side, truth in (("left", left), ("right", 519 - left.conj())):
        placed = shapes.place(fish.trained, pair, side=side)
        assert landmark_error(points(placed.landmarks)[0], truth) < 1
        assert placed.fits["doubtful"] == [False]
    assert shapes.place(fish.trained, pair).fits["reason"] == ["either side could be meant"]


def test_train_names_a_photo_that_is_marked_on_the_other_of_a_pair(fish, save):
    rows = []
    for number in range(8):
        pixels, truth = fish.pixels[number], fish.truth[number]
        save(f"pairs/{number}.png", np.hstack([pixels, pixels[:, ::-1]]))
        if number == 3:
            truth = 2 * pixels.shape[1] - 1 - truth.conj()
        rows += [(f"{number}.png", point.real, point.imag) for point in truth]
    notes = shapes.train("pairs", pd.DataFrame(rows, columns=["path", "x", "y"])).notes
    assert any("one of a pair" in note and "3.png" in note for note in notes)


def test_warped_fish_cluster_by_pattern(fish, cli):
    cli("shapes", "warp", fish.folder / "model", *fish.photos[5:], "-o", "out", "--size", 64)
    table = pd.read_csv("out/shapes.csv")
    warped = np.array([Image.open(f"out/{name}") for name in table["warped"]])
    assert warped.shape[2:] == (64, 4)
    assert (warped[..., 3] == warped[0, ..., 3]).all()
    assert warped[0, 0, 0, 3] == 0
    eye = pd.read_csv("out/mean_shape.csv").set_index("landmark").loc["eye"]
    assert (warped[:, round(eye["y"]), round(eye["x"]), :3] < 60).all()
    assert np.allclose(table["size"], list(map(centroid_size, fish.truth[5:])), rtol=0.01)
    clusters = gmmcolor.fit("out/warped", 3, features="layout").assignments["cluster"]
    assert adjusted_rand_score(fish.patterns[5:], clusters) == 1


def test_the_model_does_not_depend_on_order_threads_or_the_way_y_counts(fish):
    marks = marks_table(fish).round()
    shapes.train(fish.photos[:3], marks, output="one", jobs=1)
    upwards = marks.assign(y=HEIGHT - marks["y"])
    shapes.train(fish.photos[2::-1], upwards, y_axis="up", output="other", jobs=3)
    assert Path("one/model.json").read_bytes() == Path("other/model.json").read_bytes()


def test_marks_that_count_the_other_way_are_refused(fish):
    marks = marks_table(fish)
    marks.assign(y=HEIGHT - marks["y"]).to_csv("up.csv")
    with pytest.raises(GmmcolorError, match=r"^up\.csv: .* give --y-axis up"):
        shapes.train(fish.photos, "up.csv")
    with pytest.raises(GmmcolorError, match=r"^up\.csv: .* give --y-axis up"):
        shapes.warp(fish.trained, fish.photos[:3], landmarks="up.csv", output="out")
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda marks: marks.drop(10), r"marks\.csv: .*01\.png has 8 landmarks; the shape has 9"),
        (lambda marks: marks.assign(x=marks["x"] + 200), r"marks\.csv: .* outside .*320 x 240"),
        (lambda marks: marks.assign(y=marks["x"] / 2), r"marks\.csv: .* lie on one line"),
        (lambda marks: marks[:18], "at least 3 marked photos, not 2"),
    ],
)
def test_unusable_marks_are_refused(fish, change, message):
    change(marks_table(fish)).to_csv("marks.csv", index=False)
    with pytest.raises(GmmcolorError, match=message):
        shapes.train(fish.photos, "marks.csv")


def test_photos_with_missing_marks_are_skipped(fish):
    marks = marks_table(fish)
    marks.loc[1, "x"] = np.nan
    marks.loc[9, ["x", "y"]] = -1
    marks.to_csv("marks.csv", index=False)
    result = shapes.warp(fish.trained, [*fish.photos[:3], fish.photos[9]], landmarks="marks.csv")
    assert result.shapes["path"] == [str(fish.photos[2])]
    assert [skipped.reason for skipped in result.skipped] == [
        "it has no marks in --landmarks",
        "landmark 'eye' is missing in marks.csv",
        "landmark 'snout' is missing in marks.csv",
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "cnn"},
        {"side": "top"},
        {"size": 9999},
        {"y_axis": "up"},
        {"landmarks": "none.tps"},
        {"landmarks": ".", "side": "left"},
    ],
)
def test_senseless_options_are_refused(fish, options):
    with pytest.raises(UsageError):
        shapes.warp(fish.trained, fish.photos[0], **options)
