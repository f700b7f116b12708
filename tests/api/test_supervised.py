import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_iris
from sklearn.metrics import adjusted_rand_score, confusion_matrix

import gmmcolor
from tests import oracles
from tests.synthetic import as_bytes, flat, shifted_crops

BALL, FLOOR = (230, 210, 40), (70, 90, 110)


def scene(seed, noise=0.03, size=(60, 80)):
    """A frame with a large and a small box, and its mask."""
    mask = np.zeros(size, bool)
    mask[10:30, 20 + seed : 50 + seed], mask[50:53, 5:8] = True, True
    clean = np.where(mask[..., None], BALL, FLOOR) / 255
    return as_bytes(clean + np.random.default_rng(seed).normal(0, noise, clean.shape)), mask


@pytest.fixture
def frames(save):
    for number in range(4):
        image, mask = scene(number)
        save(f"frames/{number}.png", image)
        if number < 3:
            save(f"masks/{number}.png", mask)


@pytest.fixture
def model(frames):
    return gmmcolor.train("frames", 1, masks="masks").model


def test_one_component_per_class_is_the_gaussian_classifier():
    iris = load_iris(as_frame=True).frame[20:]
    iris.to_csv("iris.csv")
    points, labels = iris.to_numpy()[:, :4], iris["target"].to_numpy()
    trained = gmmcolor.train("iris.csv", 1, label="target", prior=0, output="out")
    classes = [points[labels == label] for label in range(3)]
    parameters = [(len(c) / 130, c.mean(axis=0), np.cov(c.T, bias=True)) for c in classes]
    joint = np.exp(oracles.log_joint(points, *zip(*parameters, strict=True)))
    rows = gmmcolor.assign("out", "iris.csv")
    assert np.allclose([rows[f"p_{k}"] for k in range(3)], joint / joint.sum(axis=0))
    score = gmmcolor.evaluate("out", "iris.csv", label="target")
    assert score.confusion == confusion_matrix(labels, joint.argmax(axis=0)).tolist()
    assert 0.9 < trained.held_out_accuracy <= score.accuracy


def test_masks_set_priors_and_scribbles_do_not(frames, save):
    result = gmmcolor.train("frames", masks="masks")
    assert result.model.names == ("background", "foreground")
    assert result.model.weights[1] == pytest.approx(609 / 4800)
    assert result.classes["components"].tolist() == [2, 2]  # each in light and in shadow
    assert "left out 1 images with no mask" in result.notes[0]
    assert result.held_out_accuracy == 1
    scribble = np.full((60, 80), 128, np.uint8)
    scribble[0], scribble[20, 30:40] = 0, 255
    save("scribbles/0.png", scribble)
    result = gmmcolor.train("frames", masks="scribbles", classes={"ball": 255, "floor": 0})
    assert (result.model.names, result.model.weights.tolist()) == (("ball", "floor"), [0.5, 0.5])
    assert result.held_out_accuracy is None


def test_held_out_accuracy_is_not_training_accuracy(save):
    """Each swatch has a color of its own, so a held-out image cannot be told by its pixels."""
    colors = np.random.default_rng(0).integers(256, size=(24, 3))
    for number, color in enumerate(colors):
        save(f"in/{'ab'[number % 2]}/{number}.png", flat(tuple(color), 30, 30))
    result = gmmcolor.train("in", 12, features="pixels")
    assert gmmcolor.evaluate(result, "in").accuracy == 1
    assert result.held_out_accuracy < 0.8


@pytest.mark.parametrize("kind", ["mean", "shares", "pixels", "layout"])
def test_class_folders(samples, cli, kind):
    cli("train", samples, "--features", kind, "-k", 1 + (kind == "pixels"), "--starts", 1)
    scores = json.loads(cli("evaluate", "gmmcolor-out", samples, "--format", "json").out)
    assert scores["accuracy"] > 0.95
    assert set(scores["classes"]["forests"]) == {"precision", "recall", "iou"}
    assert {row["name"] for row in cli("assign", "gmmcolor-out", samples / "forests").rows} == {
        "forests"
    }


def test_a_layout_classifier_sees_through_shifts(photos, save):
    for part, seed in (("train", 0), ("test", 1)):
        images, labels, *_ = shifted_crops(photos[:3], seed, each=12)
        for number, (image, label) in enumerate(zip(images, labels, strict=True)):
            save(f"{part}/{label}/{number}.png", image)
    trained = gmmcolor.train("train", 1, features="layout", shift=8, starts=1)
    assert gmmcolor.evaluate(trained, "test").accuracy == 1


def test_an_unsupervised_model_gets_a_rand_index(samples):
    fitted = gmmcolor.fit(samples, 2)
    folders = [Path(path).parent.name for path in fitted.assignments["path"]]
    expected = adjusted_rand_score(folders, fitted.assignments["cluster"])
    assert gmmcolor.evaluate(fitted, samples).adjusted_rand_index == pytest.approx(expected)


def test_a_table_of_colors_trains_a_pixel_model():
    image, mask = scene(0)
    table = pd.DataFrame(image.reshape(-1, 3), columns=list("rgb")).assign(kind=mask.ravel())
    table.to_csv("t.csv", index=False)
    trained = gmmcolor.train("t.csv", 1, label="kind")
    assert trained.held_out_accuracy is None
    assert np.array_equal(gmmcolor.segment(trained, scene(1)[0]).labels[0], scene(1)[1])


def test_bad_labels_name_the_file_and_the_cause(frames, save, cli, samples, sample_model):
    save("small/0.png", np.zeros((5, 7), bool))
    save("unrelated/x.png", scene(0)[1])
    save("blank/0.png", np.zeros((60, 80), bool))
    for masks, message in (
        ("small", "small/0.png is 7 x 5, but frames/0.png is 80 x 60"),
        ("unrelated", "no mask in unrelated matches any image"),
        ("blank", "class foreground has no pixels in the masks in blank"),
    ):
        assert message in cli("train", "frames", "--masks", masks, status=1).err
    assert "single class forests" in cli("train", samples / "forests", status=1).err
    done = cli("segment", sample_model, "frames", "-o", "out", status=1)
    assert f"{sample_model} is a per-image" in done.err
    assert not Path("out").exists()


def test_segment_writes_labels_areas_and_objects(model, save):
    save("frames/0.jpg", flat(FLOOR, 80, 60))
    options = {"objects": "foreground", "overlays": True, "output": "out"}
    result = gmmcolor.segment(model, "frames", **options)
    areas, objects = pd.read_csv("out/areas.csv"), pd.read_csv("out/objects.csv")
    assert areas["labels"].nunique() == len(list(Path("out/overlays").iterdir())) == 5
    assert areas[areas["path"] == "frames/0.jpg"]["pixels"].tolist() == [4800, 0]
    assert result.notes == ["no foreground found: frames/0.jpg"]
    label_image = Image.open(Path("out", areas[areas["path"] == "frames/3.png"]["labels"].iloc[0]))
    assert label_image.mode == "P"
    assert np.array_equal(label_image, scene(3)[1])
    first, second = objects[objects["path"] == "frames/3.png"].to_numpy()[:, 2:11].tolist()
    assert first == pytest.approx([1, 37.5, 19.5, 600, 23, 10, 30, 20, 1])
    assert second[:4] == [2, 6, 51, 9]


def test_exclude_min_area_transparency_and_orientation(model, save):
    image, mask = scene(0)
    rgba = np.dstack([image, np.full(mask.shape, 255, np.uint8)])
    rgba[:5, :, 3] = 0
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save("turned.png", np.rot90(rgba), exif=exif)
    result = gmmcolor.segment(model, path, min_area=10, exclude="background")
    expected = mask.astype(np.uint8)
    expected[:5], expected[40:] = 255, 0
    assert np.array_equal(result.labels[0], expected)
    assert (result.areas["pixels"], result.areas["fraction"]) == ([3800, 600], [0, 1])


@pytest.mark.parametrize("zoom", [1, 11])
def test_smoothing_cleans_noise_and_keeps_edges(save, zoom):
    mask = np.zeros((60 * zoom, 80 * zoom), bool)
    mask[10 * zoom : 45 * zoom + 1, 20 * zoom : 60 * zoom + 1] = True
    noise = np.random.default_rng(0).normal(0, 0.1, (*mask.shape, 3))
    image = as_bytes(np.where(mask[..., None], (0.6, 0.5, 0.4), (0.4, 0.4, 0.5)) + noise)
    save("masks/a.png", mask)
    trained = gmmcolor.train(save("a.png", image), 1, masks="masks")
    rough, smooth = (gmmcolor.segment(trained, image, smooth=on).labels[0] for on in (False, True))
    assert (rough != mask).mean() > 0.08
    assert (smooth != mask).mean() < 0.01
