from pathlib import Path

import pandas as pd
import pytest

import gmmcolor
from tests.synthetic import flat

COLORS = ("#c80000", "#00c800")


@pytest.fixture
def manifest(save):
    rows = []
    for n in range(9):
        save(f"set/photos/{n}.png", flat((0, 200, 0) if n % 3 == 0 else (200, 0, 0)))
        rows.append((f"photos/{n}.png", 100 + n % 2 * 900, n / 2, "leaf" if n % 3 == 0 else "rose"))
    frame = pd.DataFrame(rows, columns=["path", "width", "rating", "sort"])
    frame.to_csv("set/list.csv", index=False)
    return frame


def test_where_both_readings_are_possible_it_names_both(manifest):
    with pytest.raises(gmmcolor.UsageError, match=r"--features mean.*--columns width,rating"):
        gmmcolor.fit("set/list.csv", 2)


def test_the_options_choose_and_then_the_model_does(manifest):
    images = gmmcolor.fit("set/list.csv", 2, features="mean")
    assert images.model.colors == COLORS
    assert images.assignments["path"][0] == "set/photos/0.png"
    numbers = gmmcolor.fit("set/list.csv", 2, columns="width")
    assert numbers.assignments["cluster"].tolist() == [0, 1] * 4 + [0]
    also = gmmcolor.fit("set/list.csv", 2, columns="width", features="mean")
    assert also.assignments == numbers.assignments
    for result in (images, numbers):
        assert gmmcolor.assign(result, "set/list.csv") == result.assignments
    assert gmmcolor.palette("set/list.csv")["color"][:2] == ["#00c800", "#c80000"]


def test_a_column_names_the_classes(manifest):
    model = gmmcolor.train("set/list.csv", 1, features="mean", label="sort").model
    assert (model.names, model.colors) == (("leaf", "rose"), COLORS[::-1])
    assert gmmcolor.evaluate(model, "set/list.csv", label="sort").accuracy == 1
    manifest.assign(number=manifest["sort"] == "leaf")[["path", "number"]].astype(
        {"number": int}
    ).to_csv("set/two.csv", index=False)
    assert gmmcolor.train("set/two.csv", 1, label="number").model.colors == COLORS


@pytest.mark.parametrize(
    "form",
    [
        lambda paths: "filename\n" + "\n".join(paths),
        lambda paths: "\r\n".join(paths),
        lambda paths: "note;Image\n" + "\n".join(f"a, b;{p}".replace("/", "\\") for p in paths),
        lambda paths: "mask,image\n" + "\n".join(f"none.png,{path}" for path in paths),
    ],
)
def test_lists_as_people_write_them(manifest, form):
    Path("set/list.txt").write_text(form(manifest["path"]))
    result = gmmcolor.fit("set/list.txt", 2, strict=True)
    assert (result.model.colors, len(result.assignments)) == (COLORS, 9)


def test_rows_with_no_image_are_skipped(manifest):
    manifest.loc[1, "path"], manifest.loc[2, "path"] = None, "photos/gone.png"
    manifest.to_csv("set/list.csv", index=False)
    skipped = gmmcolor.fit("set/list.csv", 2, features="mean").skipped
    assert [path for path, _ in skipped] == ["set/list.csv, line 3", "set/photos/gone.png"]


def test_a_data_frames_paths_are_relative_to_the_working_folder(manifest, monkeypatch):
    monkeypatch.chdir("set")
    assert gmmcolor.fit(manifest, 2, features="mean").model.colors == COLORS


def test_our_own_colors_need_no_images(manifest):
    gmmcolor.features("set/photos", output="colors.csv")
    assert len(gmmcolor.fit("colors.csv", 2, features="layout", size=2).assignments) == 9
    Path("set").rename("moved")
    assert gmmcolor.fit("colors.csv", 2, features="mean").model.colors == COLORS
