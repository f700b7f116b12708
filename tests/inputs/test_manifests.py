import shutil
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


def test_a_table_of_numbers_finds_its_files_beside_it(manifest, save):
    save("photos/0.png", flat((0, 0, 200)))
    result = gmmcolor.fit("set/list.csv", 2, columns="width")
    rows = gmmcolor.sort(result, "set/list.csv", into="sorted", strict=True)
    assert rows["path"] == [f"set/photos/{n}.png" for n in range(9)]
    assert Path(rows["destination"][0]).read_bytes() == Path("set/photos/0.png").read_bytes()
    assert 'set/photos/0.png"' in gmmcolor.report(result, "set/list.csv", links=True).html


def test_different_files_in_both_folders_are_refused(manifest, save):
    result = gmmcolor.fit("set/list.csv", 2, columns="width")
    shutil.copytree("set/photos", "photos")
    assert gmmcolor.assign(result, "set/list.csv") == result.assignments
    save("photos/4.png", flat((0, 0, 200)))
    cause = "could be set/photos/4.png or ./photos/4.png"
    with pytest.raises(gmmcolor.UsageError, match=cause):
        gmmcolor.sort(result, "set/list.csv", into="sorted")
    with pytest.raises(gmmcolor.UsageError, match=cause):
        gmmcolor.tag("set/list.csv")


def test_our_own_tables_start_in_the_working_folder(manifest, save):
    result = gmmcolor.fit("set/photos", 2, output="out")
    paths = result.assignments["path"]
    gmmcolor.features("set/photos", output="out/colors.csv")
    Path("out/found.csv").write_text("path,score\n" + "".join(f"{p},0.5\n" for p in paths))
    assert gmmcolor.tag("out/found.csv", strict=True)["path"] == paths
    for path in paths:
        save(f"out/{path}", flat((0, 0, 200)))
    assert gmmcolor.tag("out/assignments.csv", strict=True)["path"] == paths
    assert gmmcolor.sort(result, "out/colors.csv", into="sorted")["path"] == paths


@pytest.mark.parametrize("header", ["", "path\n"])
@pytest.mark.parametrize("mark", [",", ";", "\t"])
@pytest.mark.parametrize("odd", [[0], [1], [6], range(7)])
def test_a_list_has_one_path_on_each_line(save, header, mark, odd):
    names = [f"Paris{mark} {n}.png" if n in odd else f"{n}.png" for n in range(7)]
    paths = [save(f"set/{name}", flat((200, 0, 0))) for name in names]
    Path("set/list.txt").write_text(header + "\n".join(names))
    assert gmmcolor.features("set/list.txt", strict=True)["path"] == paths


@pytest.mark.parametrize(
    ("row", "label"), [("{},{}", "column2"), ("{1};{0}", "column1"), ("{} {}", "label")]
)
def test_labeled_rows_with_no_header(manifest, row, label):
    rows = [row.format(path, int(n % 3 == 0)) for n, path in enumerate(manifest["path"])]
    Path("set/list.txt").write_text("\n".join(rows))
    model = gmmcolor.train("set/list.txt", 1, label=label).model
    assert (model.names, model.colors) == (("0", "1"), COLORS)
    assert len(gmmcolor.assign(model, "set/list.txt", strict=True)) == 9


def test_no_image_is_taken_for_a_title(manifest):
    rows = "photos/1.png,a\nphotos/2.png,b\nphotos/3.png,a\n"
    Path("set/list.csv").write_text(f"photos/0.png\n{rows}")
    assert len(gmmcolor.tag("set/list.csv", strict=True)) == 4
    Path("set/list.csv").write_text(f"photos/0.png\npath,kind\n{rows}")
    with pytest.raises(gmmcolor.GmmcolorError, match="line 1 names an image, above the header"):
        gmmcolor.tag("set/list.csv")


@pytest.mark.parametrize(
    ("other", "photos"), [("mask", "photo"), ("image_seg", "source"), ("thumb", "Img")]
)
def test_photos_are_preferred_to_their_masks(manifest, cli, other, photos):
    pd.DataFrame({other: "none.png", photos: manifest["path"]}).to_csv("set/two.csv", index=False)
    done = cli("features", "set/two.csv", "--strict")
    assert len(done.rows) == 9
    assert f"column {photos}; not {other}" in done.err


def test_a_blank_leaves_whole_numbers_whole(manifest, monkeypatch):
    monkeypatch.chdir("set")
    frame = manifest.assign(sort=[1, 0, 0, 1, 0, 0, 1, 0, None])
    frame.to_csv("blank.csv", index=False)
    for given in (frame, frame.dropna(), "blank.csv"):
        for options in ({"features": "mean"}, {"columns": "rating"}):
            assert gmmcolor.train(given, 1, label="sort", **options).model.names == ("0", "1")


def test_an_image_with_two_classes_is_refused(manifest):
    with open("set/list.csv", "a") as file:
        file.write("photos/1.png,1,1,rose\n./photos/0.png,1,1,rose\n")
    with pytest.raises(gmmcolor.GmmcolorError, match=r"line 12: .*0.png .*'leaf' .* 'rose'"):
        gmmcolor.train("set/list.csv", 1, features="mean", label="sort")


def test_numeric_classes_suggest_label(manifest):
    pd.DataFrame({"file": manifest["path"], "label": 3}).to_csv("set/two.csv", index=False)
    with pytest.raises(gmmcolor.UsageError, match="give --label label"):
        gmmcolor.train("set/two.csv")


def test_a_data_frame_has_rows_and_no_lines(manifest, monkeypatch):
    monkeypatch.chdir("set")
    manifest.loc[2, ["path", "rating"]] = None
    skipped = gmmcolor.fit(manifest, 2, features="mean").skipped
    assert [path for path, _ in skipped] == ["the data frame, row 3"]
    with pytest.raises(gmmcolor.GmmcolorError, match="row 3, column 'rating'"):
        gmmcolor.fit(manifest, 2, columns="rating")


def test_commas_in_labeled_lists_with_no_header(save):
    paths = [save(name, flat((200, 0, 0))) for name in ("Paris, 2019.png", "b.png")]
    Path("list.txt").write_text("Paris, 2019.png 0\nb.png 1\n")
    assert gmmcolor.tag("list.txt", strict=True)["path"] == paths
    Path("list.txt").write_text("b.png,cat\nParis, 2019.png,dog\n")
    with pytest.raises(gmmcolor.GmmcolorError, match="line 2 has 3 cells, but most rows have 2"):
        gmmcolor.tag("list.txt")


@pytest.mark.parametrize(("file", "label"), [("f.npz", None), ("out/f.csv", "label")])
def test_features_keep_a_manifests_classes(save, cli, file, label):
    for name, color in (("a", (200, 0, 0)), ("b", (0, 0, 200))):
        save(f"in/{name}.png", flat(color))
    Path("list.csv").write_text("image,kind\nin/a.png,rose\nin/b.png,iris\n")
    cli("features", "list.csv", "--label", "kind", "-o", file)
    model = gmmcolor.train(file, 1, label=label).model
    assert gmmcolor.assign(model, "in")["name"].tolist() == ["rose", "iris"]
