"""Labels as people's tools save them."""

import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import gmmcolor
from gmmcolor.images.outlines import Outlines, Shape

TRUTH = np.zeros((30, 40), np.uint8)
TRUTH[5:25, 5:35], TRUTH[10:15, 10:20] = 1, 2
NAMES = ("background", "leaf", "rust")
PHOTO = np.array([(230, 230, 230), (50, 140, 50), (160, 80, 30)], np.uint8)[TRUTH]
LEAF, RUST = [[5, 5], [34, 5], [34, 24], [5, 24]], [[10, 10], [19, 10], [19, 14], [10, 14]]


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content if isinstance(content, str) else json.dumps(content), "utf-8-sig")
    return path


def labelme(*shapes, width=40):
    shapes = [
        {"label": name, "points": points, "shape_type": form} for name, form, points in shapes
    ]
    return write("m/a.json", {"shapes": shapes, "imageWidth": width, "imageHeight": 30})


def coco(rust):
    outlines = [(7, [np.ravel(LEAF).tolist()]), (3, rust)]
    document = {
        "images": [{"id": 1, "file_name": "JPEGImages\\a.jpg", "width": 40, "height": 30}],
        "categories": [{"id": i, "name": n} for i, n in ((3, "rust"), (5, "moss"), (7, "leaf"))],
        "annotations": [{"image_id": 1, "category_id": i, "segmentation": s} for i, s in outlines],
    }
    return write("coco.json", document)


def paletted(path, names_file, names):
    image = Image.fromarray(np.array([0, 3, 1], np.uint8)[TRUTH])
    image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0])
    Path(path).parent.mkdir(parents=True)
    image.save(path)
    write(names_file, names)
    return "m"


FORMS = {
    "LabelMe": lambda: labelme(("leaf", "polygon", LEAF), ("rust", "polygon", RUST)) and "m",
    "spot first": lambda: labelme(("rust", "rectangle", RUST[::-2]), ("leaf", None, LEAF)),
    "COCO": lambda: coco([np.ravel(RUST).tolist()]),
    "COCO runs": lambda: coco({"counts": [310, *[5, 25] * 9, 5, 615], "size": [30, 40]}),
    "COCO packed": lambda: coco({"counts": "f95i0" + "0" * 17 + "^b0", "size": [30, 40]}),
    "VOC": lambda: paletted("m/a.png", "m/class_names.txt", "_background_\r\nrust\nmoss\nleaf\n\n"),
    "CVAT": lambda: paletted(
        "m/SegmentationClass/a.png",
        "m/labelmap.txt",
        "# label:color_rgb:parts:actions\nbackground:0,0,0::\nleaf:128,128,0::\nrust:128,0,0::\n",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_classes(save, form):
    masks = FORMS[form]()
    trained = gmmcolor.train(save("in/a.png", PHOTO), 1, masks=masks)
    assert trained.model.names == NAMES
    score = gmmcolor.evaluate(trained, "in", masks=masks)
    assert score.confusion == np.diag(np.bincount(TRUTH.ravel())).tolist()


def test_drawn_background_and_ignored_shapes_leave_pixels_unlabeled(save):
    corner = ("Background", "rectangle", [[0, 0], [3, 3]])
    labelme(("leaf", "polygon", LEAF), ("__ignore__", "polygon", RUST), corner)
    assert gmmcolor.train(save("m/a.png", PHOTO), 1, masks="m").classes["count"] == [16, 550]


def test_circles_and_painted_masks():
    png = io.BytesIO()
    Image.fromarray(np.eye(3, dtype=bool)).save(png, "PNG")
    painted = Shape("b", "mask", ((2, 1), (4, 3)), base64.b64encode(png.getvalue()).decode())
    shapes = (Shape("a", "circle", ((50, 50), (80, 50))), painted)
    labels = Outlines("", None, shapes).draw(("a", "b"), 255, (100, 100))
    assert (labels == 0).sum() == pytest.approx(np.pi * 30.5**2, rel=0.02)
    assert np.argwhere(labels == 1).tolist() == [[1, 2], [2, 3], [3, 4]]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: labelme(("leaf", "polygon", LEAF), width=80), "m/a.json is 80 x 30"),
        (lambda: labelme(("leaf", "star", LEAF)), "cannot draw the star of leaf"),
        (lambda: write("m/a.json", '{"shapes": [{"label'), "m/a.json is not a usable"),
        (lambda: write("a.json", "{}"), "a.json is no folder of masks"),
        (lambda: coco([]), "a rust has a box but no segmentation"),
        (lambda: coco({"counts": [5, 5]}), "do not add up"),
        (lambda: paletted("m/a.png", "notes.txt", ""), "numbers up to 3"),
    ],
)
def test_bad_annotations_are_named(save, make, message):
    with pytest.raises(gmmcolor.GmmcolorError, match=message):
        gmmcolor.train(save("in/a.png", PHOTO), 1, masks=make())


def test_masks_may_lie_beside_their_images(save):
    save("in/a.png", PHOTO)
    save("in/a_mask.png", TRUTH > 0)
    result = gmmcolor.train("in", 1, masks="in")
    assert result.classes["count"] == [600, 600]
    assert not any("left out" in note for note in result.notes)


@pytest.mark.parametrize(
    "text",
    [
        "leaf\trust\n50,140,50\t160,80,30\n\t162,80,30\n",
        'Picked today\r\n\r\nleaf,rust\r\n"50,140,50","160, 80, 30"\r\n,"162,80,30"\r\n',
        "leaf;rust;remarks\n50,140,50;160,80,30;in shade\n;162,80,30;\n",
        "#leaf\n50,140,50\n#rust\n160,80,30\t162,80,30\t\n",
        "# leaf\n50,140,50\n\n# rust\n160,80,30\n162,80,30",
    ],
)
def test_picked_colors(text):
    result = gmmcolor.train(write("picks.txt", text), 1)
    assert (result.model.names, result.model.colors) == (("leaf", "rust"), ("#328c32", "#a1501e"))


def test_a_bad_pick_is_named():
    with pytest.raises(gmmcolor.GmmcolorError, match="line 4: '300,1,1' is not r,g,b"):
        gmmcolor.train(write("picks.txt", "#leaf\n50,140,50\n#rust\n300,1,1\n"))


def test_names_match_as_people_see_them(save):
    photo = save("caf\u00e9.png", PHOTO)
    labelme(("rust", "polygon", LEAF), ("rust", "polygon", RUST), ("Rust", "polygon", RUST))
    Path("m/a.json").rename("m/cafe\u0301.json")  # as macOS may spell it
    assert gmmcolor.train(photo, 1, masks="m").model.names == ("background", "rust")
