"""Areas, units, objects, unknown colors, white balance and surroundings, against drawn truth."""

import io
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageCms
from scipy import ndimage
from skimage import measure

import gmmcolor
from gmmcolor.images.picture import Picture
from gmmcolor.images.white_balance import balanced
from gmmcolor.models.segmentation import surroundings
from gmmcolor.models.segmentation.surroundings import Surroundings, cue_table, feature_count
from gmmcolor.runtime.task import ImageTask
from gmmcolor.settings import Recipe
from tests.odd_images import P3, rgb_profile

COLORS = {
    "backdrop": (40, 70, 170),
    "card": (180, 180, 180),
    "healthy": (70, 125, 50),
    "lesion": (130, 85, 40),
}
BACKDROP, CARD, HEALTHY, LESION = range(4)
Y, X = np.mgrid[:150, :200]


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def photo(labels, blur=0.0, seed=0, cast=1):
    """Lesions vary much more than the rest, as real ones do."""
    rng = np.random.default_rng(seed)
    shading = 1 + rng.normal(0, np.array([0.01, 0.01, 0.03, 0.12])[labels])
    pixels = np.array(list(COLORS.values()))[labels] * shading[..., None]
    pixels = ndimage.gaussian_filter(pixels, (blur, blur, 0)) + rng.normal(0, 2, pixels.shape)
    return np.rint(pixels * cast).clip(0, 255).astype(np.uint8)


def leaf(card=True):
    labels = np.where(disc(110, 80, 60), HEALTHY, BACKDROP)
    for x, y in np.mgrid[80:150:20, 50:120:20].reshape(2, -1).T:
        labels[disc(x, y, 4.2)] = LESION
    if card:
        labels[10:40, 10:50] = CARD
    return labels


TRUE_SHARE = (leaf() == LESION).sum() / (leaf() >= HEALTHY).sum()


@pytest.fixture
def swatches(save):
    for label, name in enumerate(COLORS):
        for seed in range(2):
            save(f"swatches/{name}/{seed}.png", photo(np.full((30, 30), label), seed=seed))
    return "swatches"


@pytest.fixture
def model(swatches):
    gmmcolor.train(swatches, 1, features="pixels", output="model")
    return gmmcolor.load("model")


def lesion_share(model, image, **options):
    areas = gmmcolor.segment(model, image, exclude=["backdrop", "card"], **options).areas
    return areas["fraction"][LESION]


def test_soft_spots_get_their_true_share_from_every_command(save):
    path = save("leaf.png", photo(leaf(card=False), blur=1))
    fitted = gmmcolor.fit(path, 2, features="pixels", ignore="border", output="out")
    share = fitted.assignments[0]["share_1"]
    assert share == pytest.approx(TRUE_SHARE, rel=0.15)
    assert fitted.model.weights[1] > 1.5 * TRUE_SHARE  # the likeliest mixture is kept as it is
    assert gmmcolor.assign("out", path)[0]["share_1"] == share
    assert gmmcolor.segment("out", path).areas["fraction"][1] == pytest.approx(share)
    again = gmmcolor.fit(path, init="out").assignments[0]["share_1"]
    assert again == pytest.approx(share, rel=0.02)


def test_swatches_share_blends_fairly(model):
    assert lesion_share(model, photo(leaf(card=False), blur=1)) == pytest.approx(
        TRUE_SHARE, rel=0.15
    )


def test_a_foreign_color_is_unknown_but_edges_and_shade_are_not(model, save, swatches):
    plain = photo(leaf(), blur=1)
    assert 254 not in gmmcolor.segment(model, photo(leaf(), blur=1, cast=0.7)).labels[0]
    tagged = plain.copy()
    tagged[120:140, 5:35] = (250, 30, 200)
    result = gmmcolor.segment(model, tagged, overlays=True, output="out")
    assert [result.areas[-1][key] for key in ("cluster", "name", "pixels")] == [254, "unknown", 600]
    assert sum(result.areas["fraction"][:-1]) == pytest.approx(1)
    red, green, _ = Image.open("out/overlays/image-1.jpg").getpixel((20, 130))
    assert red > 240 > 30 > green
    for options in ({}, {"smooth": True}, {"min_area": 5}):
        assert lesion_share(model, tagged, **options) == lesion_share(model, plain, **options)
        assert gmmcolor.segment(model, tagged, **options).labels[0][130, 20] == 254
    assert gmmcolor.assign(model, tagged)[0]["share_3"] == result.areas["fraction"][LESION]
    save("swatches/card/tag.png", tagged[120:140, 5:35])
    score = gmmcolor.evaluate(model, swatches)
    assert (score.names[-1], score.confusion[CARD][-1]) == ("unknown", 600)


def test_smoothing_keeps_small_spots(model):
    image = photo(leaf(), blur=1)
    assert lesion_share(model, image, smooth=True) == pytest.approx(
        lesion_share(model, image), 0.03
    )


def test_accuracy_on_swatches_says_so(swatches):
    notes = gmmcolor.train(swatches, 1, features="pixels").notes
    assert any("held-out swatches" in note for note in notes)


@pytest.mark.parametrize("degrees", [0, 20, 45, 77])
@pytest.mark.parametrize(
    ("form", "length", "width"), [("box", 90, 40), ("box", 60, 60), ("oval", 120, 50)]
)
def test_shapes_of_known_size(model, form, length, width, degrees):
    turned = ((X - 100.5) + 1j * (Y - 74.5)) * np.exp(1j * np.radians(degrees))
    u, v = 2 * abs(turned.real) / length, 2 * abs(turned.imag) / width
    inside = np.maximum(u, v) < 1 if form == "box" else np.hypot(u, v) < 1
    image = photo(inside * HEALTHY, blur=0.7)
    (row,) = gmmcolor.segment(model, image, objects="healthy", dpi=254).objects
    area = length * width * (1 if form == "box" else np.pi / 4)
    assert row["area_mm2"] == pytest.approx(area / 100, rel=0.015)
    assert (row["length_mm"], row["width_mm"]) == pytest.approx((length / 10, width / 10), rel=0.03)
    assert row["perimeter"] == pytest.approx(measure.perimeter_crofton(inside), rel=0.02)
    assert not row["touches_edge"]


def test_a_disc_is_round_and_has_its_color(model):
    image = photo((disc(60, 70, 30) | disc(195, 70, 20)) * HEALTHY)
    whole, cut = gmmcolor.segment(model, image, objects="healthy").objects
    assert whole["circularity"] == pytest.approx(1, abs=0.02)
    assert (whole["color"], whole["touches_edge"], cut["touches_edge"]) == ("#467d32", False, True)


@pytest.mark.parametrize(
    "units",
    [
        {"dpi": 50.8},
        *({"pixel_size": size} for size in ("0.5mm", "0,5 mm", "500\N{MICRO SIGN}m", ".05CM")),
        *({"reference": area} for area in ("card=3cm2", "card = 300 mm²", "card=3cm^2")),
    ],
)
def test_every_way_to_give_units(model, units):
    labels = leaf()
    labels[20:25, 20:30] = LESION  # print on the card
    result = gmmcolor.segment(model, photo(labels), **units)
    assert result.areas["area_mm2"][HEALTHY] == pytest.approx((labels == HEALTHY).sum() / 4, 0.002)


def test_a_missing_or_cut_reference_gives_no_sizes(model):
    images = [photo(leaf()), photo(leaf(card=False)), photo(leaf())[:, 20:]]
    result = gmmcolor.segment(model, images, reference="card=3cm2", objects="healthy", output="out")
    assert pd.read_csv("out/objects.csv")["area_mm2"].isna().tolist() == [False, True, True]
    assert result.notes == ["no whole card found, so sizes in mm are left empty: 2, 3"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dpi": 0}, "--dpi must"),
        ({"dpi": 300, "pixel_size": "1mm"}, "only one of"),
        ({"pixel_size": "0.1"}, "such as 0.1mm"),
        ({"reference": "card=6cm"}, "such as card=6cm2"),
        ({"reference": "card=1,200mm2"}, "such as card=6cm2"),
        ({"reference": "coin=6cm2"}, "no class 'coin'"),
        ({"objects": "leaf=healthy+rust"}, "no class 'rust'"),
        ({"split": True}, "--objects"),
        ({"white_balance": "gray"}, "border or a class"),
    ],
)
def test_bad_options_are_named(model, options, message):
    with pytest.raises(gmmcolor.UsageError, match=message):
        gmmcolor.segment(model, photo(leaf()), **options)


def test_split_parts_grains_and_leaves_single_things_whole(model):
    centers = [(30, 30), (58, 32), (44, 56), (150, 30)]
    grains = np.any([disc(x, y, 15) for x, y in centers], axis=0) & ~disc(150, 30, 2)
    grains &= ~disc(30, 30, 2)  # a highlight
    image = photo((grains | (np.hypot((X - 100) / 70, (Y - 110) / 14) < 1)) * HEALTHY)
    assert len(gmmcolor.segment(model, image, objects="healthy").objects) == 3
    result = gmmcolor.segment(model, image, objects="healthy", split=True)
    found = sorted(zip(result.objects["x"], result.objects["y"], strict=True))
    assert np.allclose(found, sorted([*centers, (100, 110)]), atol=1)
    assert sum(result.objects["area"]) == result.areas["pixels"][HEALTHY]


def test_specks_are_no_objects_unless_asked_for(model):
    labels = leaf()
    labels[140, 10:190:10], labels[130:133, 10:13] = LESION, LESION
    default, every = (
        gmmcolor.segment(model, photo(labels), objects="lesion", **own)
        for own in ({}, {"min_area": 0})
    )
    assert (len(default.objects), len(every.objects)) == (16 + 1, 16 + 1 + 18)
    assert list(default.objects) == list(every.objects)[:17]
    assert default.areas["pixels"] == every.areas["pixels"] == np.bincount(labels.ravel()).tolist()
    assert default.notes == []
    dust = gmmcolor.segment(model, photo(labels)[138:], objects="lesion")
    assert "specks of lesion are in its area" in dust.notes[1]


def test_a_class_may_be_given_by_its_number(model):
    numbers = {"objects": [3, "2+3"], "exclude": 0, "reference": "1=3cm2"}
    names = {
        "objects": ["lesion", "healthy+lesion"],
        "exclude": "backdrop",
        "reference": "card=3cm2",
    }
    one, other = (gmmcolor.segment(model, photo(leaf()), **own) for own in (numbers, names))
    assert (list(one.areas), list(one.objects)) == (list(other.areas), list(other.objects))


def test_the_reference_is_no_object(model):
    labels = np.where(leaf() == CARD, HEALTHY, disc(110, 80, 10) * HEALTHY)
    result = gmmcolor.segment(model, photo(labels), objects="healthy", reference="healthy=3cm2")
    assert result.objects["area_mm2"] == pytest.approx([disc(110, 80, 10).sum() / 4])
    assert result.notes == []


def test_overlays_show_the_specimen_and_outline_the_reference(model):
    image, options = photo(leaf())[::-1], {"exclude": ["backdrop", "card"], "overlays": True}
    gmmcolor.segment(model, image, reference="card=3cm2", output="out", **options)
    change = np.abs(np.asarray(Image.open("out/overlays/image-1.jpg"), int) - image).max(axis=2)
    assert np.median(change[leaf()[::-1] == HEALTHY]) < 30
    assert change[115:135, 10].min() > 100


def on_paper(mask, color, blur, seed=0):
    rng = np.random.default_rng(seed)
    pixels = np.where(mask[..., None], color, (230, 230, 225))
    pixels = pixels * (1 + rng.normal(0, np.where(mask, 0.06, 0.01)))[..., None]
    pixels = ndimage.gaussian_filter(pixels, (blur, blur, 0)) + rng.normal(0, 2, pixels.shape)
    return pixels.clip(0, 255).astype(np.uint8)


SEEDS = np.any([disc(x, y, 11) for x in (30, 70, 110, 150) for y in (30, 75, 120)], axis=0)


@pytest.mark.parametrize("color", [(70, 45, 30), (60, 110, 40)])
@pytest.mark.parametrize("labels", ["swatches", "masks"])
def test_a_shadow_that_no_example_shows_is_backdrop_and_edges_stay_fair(save, labels, color):
    if labels == "masks":
        save("masks/a.png", SEEDS)
        model = gmmcolor.train(save("a.png", on_paper(SEEDS, color, 1)), masks="masks")
    else:
        for label in (0, 1):
            save(f"in/{label}/a.png", on_paper(np.full((40, 40), bool(label)), color, 0))
        model = gmmcolor.train("in", features="pixels")
    image = on_paper(SEEDS, color, 1, seed=1)
    image[:, 170:] = image[:, 170:] * np.linspace(1, 0.4, 30)[:, None]
    found = gmmcolor.segment(model, image).labels[0]
    assert not found[:, 170:].any()
    assert (found == 1).sum() == pytest.approx(SEEDS.sum(), rel=0.03)


def test_priors_of_swatches_are_fitted_to_each_image(save):
    rng = np.random.default_rng(0)

    def draw(is_rare):
        pixels = np.where(is_rare[..., None], (130, 110, 60), (100, 110, 60))
        return (pixels + rng.normal(0, 9, pixels.shape)).astype(np.uint8)

    for label in (0, 1):
        save(f"in/{label}/a.png", draw(np.full((60, 60), bool(label))))
    gmmcolor.train("in", features="pixels", output="model")
    fixed, truth = gmmcolor.train("in", features="pixels", priors="equal"), disc(99, 70, 20)
    image = draw(truth)
    assert gmmcolor.segment(fixed, image).labels[0].sum() > 1.8 * truth.sum()
    found = gmmcolor.segment("model", image).labels[0]
    assert found.sum() == pytest.approx(truth.sum(), rel=0.25)
    assert gmmcolor.assign("model", image)[0]["share_1"] == found.mean()
    assert gmmcolor.segment("model", np.zeros((4, 4, 4), np.uint8)).areas["pixels"] == [0, 0]


@pytest.mark.parametrize("color", [(25, 25, 25), (170, 140, 70)])
def test_automatic_k_makes_no_cluster_of_rims_or_of_uneven_light(color):
    image = on_paper(SEEDS, color, 1.5) * np.linspace(0.85, 1, 200)[:, None]
    fitted = gmmcolor.fit(image.astype(np.uint8), features="pixels")
    assert len(fitted.model.names) == 2
    assert [tried.k for tried in fitted.model.fit.selection if tried.chosen] == [2]
    assert fitted.assignments[0]["share_1"] == pytest.approx(SEEDS.mean(), rel=0.05)


def test_automatic_k_keeps_a_thing_whose_color_lies_between_two_others():
    image = on_paper(SEEDS, (25, 25, 25), 1)
    image[20:130, 172:195] = np.random.default_rng(0).normal(128, 2, (110, 23, 3))
    assert len(gmmcolor.fit(image, features="pixels").model.names) == 3


def test_unnamed_colors_of_masks_are_listed(save):
    paints = np.array([(0, 0, 0), (0, 0, 0), (0, 176, 0), (255, 0, 0)], np.uint8)
    save("masks/a.png", ndimage.gaussian_filter(paints[leaf()], (0.6, 0.6, 0)))
    listed = "--class NAME=#000000 --class NAME=#00b000 --class NAME=#f.0.00$"
    with pytest.raises(gmmcolor.GmmcolorError, match=listed):
        gmmcolor.train(save("a.png", photo(leaf())), masks="masks")


def test_several_classes_make_one_object(model):
    labels = np.hstack([leaf(), disc(100, 70, 30) * HEALTHY])
    result = gmmcolor.segment(model, photo(labels), objects="leaf=healthy+lesion")
    assert result.areas["objects_leaf"] == [None, None, 2, 2]
    objects = result.objects
    assert objects["name"] == ["leaf", "leaf"]
    assert objects["share_lesion"] == pytest.approx([TRUE_SHARE, 0], abs=0.001)
    assert objects["share_healthy"] == pytest.approx([1 - TRUE_SHARE, 1], abs=0.001)


@pytest.mark.parametrize("labels", ["swatches", "masks"])
@pytest.mark.parametrize("reference", ["card", "border"])
def test_white_balance_undoes_a_cast(save, labels, reference):
    """The two classes of the leaf are no further apart than the cast moves them."""
    truth = np.where(leaf() == BACKDROP, CARD, leaf()) if reference == "border" else leaf()
    colors = np.array([(40, 70, 170), (180, 180, 180), (110, 125, 90), (120, 125, 80)])
    clean = colors[truth] + np.random.default_rng(0).normal(0, 1.5, (*truth.shape, 3))
    used = {list(COLORS)[label]: int(label) for label in np.unique(truth)}
    if labels == "masks":
        save("masks/a.png", truth.astype(np.uint8))
        given = {"masks": "masks", "classes": used}
        save("in/a.png", (clean * (0.97, 1, 1.03)).astype(np.uint8))
    else:
        given = {"features": "pixels"}
        for name, label in used.items():
            save(f"in/{name}/a.png", clean[truth == label][None].astype(np.uint8))
    gmmcolor.train("in", 1, white_balance=reference, output="model", **given)
    cast = (clean * (1.08, 1, 0.92)).astype(np.uint8)

    def share(model, **options):
        healthy, lesion = gmmcolor.segment(model, cast, **options).areas["pixels"][-2:]
        return lesion / (healthy + lesion)

    plain = gmmcolor.train("in", 1, **given)
    assert share(plain) > 0.5
    assert share("model") == pytest.approx(TRUE_SHARE, abs=0.005)
    assert share(plain, white_balance=reference) == pytest.approx(TRUE_SHARE, abs=0.005)


def test_a_reference_that_is_mostly_clipped_still_shows_its_cast():
    gray = np.linspace(225, 252, 200)[None, :, None].repeat(150, axis=0)
    image = np.where(disc(100, 75, 40)[..., None], 120, gray) * (1.1, 1, 0.9)
    picture = Picture(image.round().clip(0, 255).astype(np.uint8))
    fixed = balanced(picture, Recipe("mean", white_balance="border"))
    assert np.ptp(fixed.stored.getpixel((100, 75))) <= 2


def test_an_image_that_cannot_be_balanced_is_skipped(swatches):
    model = gmmcolor.train(swatches, 1, features="pixels", white_balance="card")
    result = gmmcolor.segment(model, [photo(leaf()), photo(leaf(card=False))])
    assert result.skipped == [("2", "no card was found for --white-balance")]
    assert gmmcolor.evaluate(model, swatches).accuracy > 0.99
    on_gray = photo(np.full((20, 20), CARD), cast=(1.1, 1, 0.9))
    fitted = gmmcolor.fit([on_gray, photo(leaf())], 1, white_balance="border")
    assert np.allclose(fitted.model.mixture.means, 180 / 255, atol=0.01)
    assert "too colorful" in fitted.skipped[0].reason


def noisy_blobs(seed):
    rng = np.random.default_rng(seed)
    mask = ndimage.gaussian_filter(rng.normal(size=(61, 83)), 5) > 0
    pixels = np.where(mask[..., None], (140, 120, 110), (120, 120, 130))
    return (pixels + rng.normal(0, 15, pixels.shape)).astype(np.uint8), mask


def test_surroundings_are_learned_where_they_help(save):
    for seed in range(5):
        image, mask = noisy_blobs(seed)
        save(f"in/{seed}.png", image)
        save(f"masks/{seed}_mask.png", mask)
    trained = gmmcolor.train([f"in/{n}.png" for n in range(4)], 1, masks="masks", output="model")
    backwards = gmmcolor.train([f"in/{n}.png" for n in (3, 2, 1, 0)], 1, masks="masks", jobs=1)
    assert backwards.model.to_json() == Path("model/model.json").read_bytes()
    single = gmmcolor.train("in/0.png", 1, masks="masks").model
    assert single.surroundings is None
    assert gmmcolor.evaluate(single, "in/4.png", masks="masks").accuracy < 0.87
    found = gmmcolor.segment("model", "in/4.png").labels[0]
    accuracy = gmmcolor.evaluate("model", "in/4.png", masks="masks").accuracy
    assert accuracy == (found == mask).mean() > 0.95
    iou = gmmcolor.evaluate("model", "in/4.png", masks="masks").classes["foreground"]["iou"]
    told = re.search(r"IoU on held-out .*foreground ([\d.]+)", trained.notes[-1])
    assert float(told[1]) == pytest.approx(iou, abs=0.05)
    assert trained.held_out_accuracy == pytest.approx(accuracy, abs=0.02)
    assert gmmcolor.assign("model", "in/4.png")[0]["share_1"] == found.mean()

    stored = json.loads(Path("model/model.json").read_text())
    stored["surroundings"]["weights"][0].pop()
    Path("bad.json").write_text(json.dumps(stored))
    with pytest.raises(gmmcolor.GmmcolorError, match="weights must have the shape"):
        gmmcolor.load("bad.json")


@pytest.mark.parametrize("shape", [(1, 1), (3, 70), (190, 41)])
def test_labeling_agrees_with_the_features_that_training_sees(shape, monkeypatch):
    monkeypatch.setattr(surroundings, "STRIP_PIXELS", 500)
    monkeypatch.setattr(surroundings, "BAND_ROWS", 64)
    monkeypatch.setattr(surroundings, "BAND_PIXELS", 0)
    rng = np.random.default_rng(0)
    rgba = np.dstack([rng.integers(256, size=(*shape, 3)), np.full(shape, 255)]).astype(np.uint8)
    pixels = rgba.view("<u4")[..., 0]
    table = surroundings.cue_table(lambda rgb: np.array([rgb[:, 0], 255 - rgb[:, 0]]) / 255)
    features = surroundings.features_at(table, pixels, np.arange(pixels.size))
    weights = np.zeros((2, len(features)))
    weights[0] = rng.normal(size=len(features))
    weights[0, 7] -= np.median(weights[0] @ features) + 1e-3  # the constant, so that both win
    model = surroundings.Surroundings(weights)
    labels = np.vstack([own for _, own in model.label(table, pixels)])
    assert (labels.ravel() == model.predict(features)).mean() > 0.97


def test_maps_count_only_the_images_that_show_a_position(model):
    images = [np.dstack([photo(leaf()), disc(110, 80, 60) * np.uint8(255)]) for _ in range(4)]
    images[0][..., :3] = photo(np.full(X.shape, HEALTHY))
    images[1][:60, :, 3] = 0
    result = gmmcolor.segment(model, images, maps=True, output="out")
    lesion = result.maps["lesion"]
    assert [lesion[90, 100], lesion[50, 100], lesion[80, 110]] == pytest.approx([3 / 4, 2 / 3, 0])
    assert np.isnan(lesion[0, 0])
    saved = Image.open("out/maps/03-lesion.png")
    assert (saved.getpixel((100, 90)), saved.getpixel((0, 0))) == ((191, 255), (0, 0))
    assert Image.open("out/maps.png").width > 1000
    with pytest.raises(gmmcolor.GmmcolorError, match="2 is 200 x 50 and 1 is 200 x 150"):
        gmmcolor.segment(model, [images[0], images[0][50:100]], maps=True)


def test_the_work_on_each_image_can_be_sent_elsewhere(model, save, monkeypatch):
    run = ImageTask.run

    def far_away(*arguments):
        return pickle.loads(pickle.dumps(run(*pickle.loads(pickle.dumps(arguments)))))

    monkeypatch.setattr(ImageTask, "run", far_away)
    path = save("a.png", photo(leaf()))
    gmmcolor.segment(model, path, objects="lesion", overlays=True, output="out")
    assert np.array_equal(Image.open("out/labels/a.png"), leaf())
    classes = {name: label for label, name in enumerate(COLORS)}
    assert gmmcolor.evaluate(model, path, masks="out/labels", classes=classes).accuracy == 1


def test_a_large_photo_with_a_profile_is_labeled_by_its_true_colors(save):
    stored = np.random.default_rng(0).integers(256, size=(1050, 1000, 3), dtype=np.uint8) & 0xF0
    profile = rgb_profile(P3)
    path = save("p3.png", stored, icc_profile=profile, compress_level=1)
    source, srgb = ImageCms.ImageCmsProfile(io.BytesIO(profile)), ImageCms.createProfile("sRGB")
    shown = np.asarray(ImageCms.profileToProfile(Image.fromarray(stored), source, srgb, 1))
    model = gmmcolor.fit(shown[:50], 5, features="pixels").model
    own, true, unconverted = (gmmcolor.segment(model, x).labels[0] for x in (path, shown, stored))
    assert (own == true).mean() > 0.995 > 0.97 > (unconverted == true).mean()
    shares = [gmmcolor.assign(model, path)[0][f"share_{k}"] for k in range(5)]
    assert shares == pytest.approx(np.bincount(own.ravel()) / own.size)


@pytest.mark.parametrize(
    ("boxes", "is_card"),
    [
        ([(10, 10, 40, 40), (80, 80, 20, 20)], True),
        ([(10, 10, 22, 22), (80, 80, 20, 20)], False),  # just the largest seed
        ([(10, 10, 3, 100)], False),  # a line
        ([(10, 10, 12, 60), (10, 10, 60, 12)], False),  # a clump
    ],
)
def test_only_what_looks_like_a_card_sets_the_scale(boxes, is_card):
    image = np.full((120, 120, 3), 230, np.uint8)
    for top, left, height, width in boxes:
        image[top : top + height, left : left + width] = 20
    model = gmmcolor.fit(image, 2, features="pixels").model
    areas = gmmcolor.segment(model, image, reference="1=4cm2").areas
    assert areas["area_mm2"][1] == (pytest.approx(500) if is_card else None)


def test_surroundings_cannot_overrule_a_sure_color():
    cues = cue_table(lambda rgb: np.array([rgb[:, 2] < 200, rgb[:, 2] >= 200], float))
    weights = np.zeros((2, feature_count(2)))
    weights[0] = 1  # all the surroundings speak for class 0
    pixels = np.full((40, 40), 0xFF202020, np.uint32)
    pixels[5:9, 5:9] = 0xFFFF2020
    ((_, labels),) = Surroundings(weights).label(cues, pixels)
    assert np.array_equal(labels, pixels == 0xFFFF2020)
