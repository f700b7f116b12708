"""The Python functions explain themselves, and take what users would give them."""

import inspect
import runpy
from pathlib import Path

import click
import numpy as np
import pandas as pd
import pytest

import gmmcolor
from gmmcolor.cli import gmmcolor as root
from gmmcolor.files import sheet
from tests.synthetic import as_bytes, flat

ROOT = Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
FUNCTIONS = dict(SCRIPT["public_functions"]())
COMMANDS = [name for name in FUNCTIONS if name not in ("load", "Model.save")]
EVERY_COMMAND = {"null", "strict", "force", "jobs", "max_pixels", "cache", "listener"}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_spelled_out_and_described(name):
    parameters = inspect.signature(FUNCTIONS[name]).parameters
    lines = inspect.getdoc(FUNCTIONS[name]).splitlines()
    for parameter in parameters.values():
        assert parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        assert parameter.name == "self" or any(x.startswith(f"{parameter.name}: ") for x in lines)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_function_take_the_same_options(name):
    command = root
    for word in name.split("."):
        command = command.get_command(None, word)
    parameters = inspect.signature(FUNCTIONS[name]).parameters
    options = {option.name: option for option in command.params}
    assert options.keys() - parameters.keys() <= {"quiet", "format"}
    assert parameters.keys() - options.keys() <= {"on_rows", "weights", "scheduler", *EVERY_COMMAND}
    assert name == "cache" or parameters.keys() >= EVERY_COMMAND
    for own in parameters.keys() & options.keys():
        default = parameters[own].default
        if isinstance(options[own], click.Option) and default and default is not inspect._empty:
            assert default is True or f"[default: {default}".removesuffix(".0") in options[own].help


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text("utf-8") == SCRIPT["reference"]()


def test_an_option_of_no_use_is_an_error(samples):
    with pytest.raises(TypeError, match="columns"):
        gmmcolor.palette(samples, columns="r,g,b")
    with pytest.raises(gmmcolor.UsageError, match="--scale needs a table"):
        gmmcolor.fit(samples, scale=255)


def test_a_saved_model_is_what_fit_writes(sample_model):
    model = gmmcolor.load(sample_model)
    for path, file in (
        ("new/m.json", "new/m.json"),
        ("new", "new/model.json"),
        ("a/", "a/model.json"),
    ):
        model.save(path)
        assert Path(file).read_bytes() == sample_model.read_bytes()
    with pytest.raises(gmmcolor.GmmcolorError, match=r"m\.json"):
        model.save("new/m.json/inside.json")


@pytest.mark.parametrize("white", [(255, 255, 255), [255] * 3, [(255, 255, 255)], np.full(3, 255)])
def test_three_numbers_are_one_color(white):
    image = np.concatenate([flat((255, 255, 255)), flat((200, 0, 0))])
    assert gmmcolor.palette(image, ignore=white)["color"] == ["#c80000"]
    assert gmmcolor.fit(image, 1, ignore=white).model.recipe.ignore == ("#ffffff",)


@pytest.mark.parametrize("wrong", [(255, 255), (0.5, 0.5, 0.5), (300, 0, 0)])
def test_other_numbers_are_no_color(wrong):
    with pytest.raises(gmmcolor.UsageError, match="--ignore takes"):
        gmmcolor.palette(flat((9, 9, 9)), ignore=wrong)


@pytest.mark.parametrize(
    "options", [{"fast": 1}, {"features": "layout", "size": np.int64(4), "flip": 1}]
)
def test_any_true_value_saves_a_model_that_loads(samples, options):
    result = gmmcolor.fit(samples / "forests", 2, output="out", **options)
    assert gmmcolor.assign("out", samples / "forests") == result.assignments


@pytest.mark.parametrize("options", [{}, {"features": "layout", "size": 2}])
def test_a_range_of_k_is_tried_to_its_end(samples, options):
    assert gmmcolor.fit(samples, "1-12", starts=1, **options).selection["k"] == list(range(1, 13))


def test_weights_count_as_repeats_when_shares_learns(photos):
    tiles = [photo[n : n + 24, n : n + 24] for photo in photos for n in range(0, 250, 50)]
    counts = np.random.default_rng(0).integers(0, 5, len(tiles))
    repeats = [tile for tile, count in zip(tiles, counts, strict=True) for _ in range(count)]
    weighted = gmmcolor.fit(tiles, 2, features="shares", weights=counts).model
    assert weighted.to_json() == gmmcolor.fit(repeats, 2, features="shares").model.to_json()


def test_a_data_frames_numbers_never_become_text(monkeypatch):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 2)), columns=["x", "y"])
    texts, number_texts = [], sheet.number_texts
    monkeypatch.setattr(sheet, "number_texts", lambda x: texts.extend(x) or number_texts(x))
    mixture = gmmcolor.fit(frame, 1, decimal="comma").model.mixture
    assert np.allclose(mixture.means, frame.mean())
    assert len(texts) < 1000
    frame.loc[7, "y"] = np.nan
    with pytest.raises(gmmcolor.GmmcolorError, match=r"row 8, column 'y': the value is missing"):
        gmmcolor.fit(frame, 1)


def test_images_of_one_name_never_share_a_mask(save):
    image = np.concatenate([flat((200, 0, 0), height=2), flat((0, 0, 200), height=6)])
    for folder, pixels in (("A", image), ("B", image[::-1])):
        save(f"{folder}/0.png", pixels)
        save(f"masks/{folder}/0.png", as_bytes(pixels[..., 0] > 0))
    save("flat/0.png", as_bytes(image[..., 0] > 0))
    for inputs in (["A", "B"], ["A/0.png", "B/0.png"]):
        assert gmmcolor.train(inputs, 1, masks="masks").model.colors == ("#0000c8", "#c80000")
        with pytest.raises(gmmcolor.GmmcolorError, match="would both get the mask"):
            gmmcolor.train(inputs, 1, masks="flat")


def test_a_backdrops_edge_takes_no_color_from_the_other_side_of_the_image():
    rng = np.random.default_rng(0)
    one = rng.integers(245, 256, (60, 80, 3)).astype(np.uint8)
    one[20:40, :10] = (120, 40, 40)
    both = one.copy()
    both[20:40, -10:] = (100, 70, 60)
    assert set(gmmcolor.palette(one, ignore="border")["color"]) == {"#782828"}
    assert set(gmmcolor.palette(both, ignore="border")["color"]) == {"#782828", "#64463c"}
