import csv
import gzip
import io
import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gmmcolor
from gmmcolor.files.sheet import read_sheet
from gmmcolor.files.table import Table
from gmmcolor.files.table_reading import TableRequest, read_table
from gmmcolor.files.table_writing import TableWriter
from gmmcolor.files.text import escape_bytes, guard, printable, unescape_bytes, unguard

CLEAN = "size,mass,kind\n1.5,20,é\n2.25,1300,b\n3.5,7,é\n4,8.75,b\n5.5,9,b\n"
VALUES = [[1.5, 20], [2.25, 1300], [3.5, 7], [4, 8.75], [5.5, 9]]
LINES = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def with_index(heading, mark=","):
    rows = [f'"{n}",{line}' for n, line in enumerate(LINES[1:], 1)]
    return "\n".join([heading + LINES[0], *rows]).replace(",", mark)


def read(text, **request):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(read_sheet("t.csv"), TableRequest(**request))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        EUROPEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r").encode("mac-roman"),
        EUROPEAN.replace("1300", "1.300"),
        "sep=;\n" + EUROPEAN,
        CLEAN.replace("1300", '"1,300"'),
        CLEAN.replace(",", " , ").replace("\n", " \n\n"),
        "Weights, spring\n\n" + CLEAN + ",,\n,,\n",
        "Weights;;\n;;\n" + EUROPEAN,
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("kind", "KIND"),
        with_index(","),
        with_index("Unnamed: 0,"),
        with_index("X,"),
        with_index("", "\t"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(text):
    table = read(text, label="kind")
    assert (table.values.tolist(), table.columns) == (VALUES, ("size", "mass"))
    assert table.labels == list("ébébb")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gzip.compress(CLEAN.encode()), "is not text"),
        (CLEAN.encode("utf-16-le"), "is not text"),
        (CLEAN.encode("utf-16")[:-1], "is not whole text"),
        (CLEAN.encode("utf-8-sig") + "6,1,é".encode("cp1252"), "mixes UTF-8 with another"),
        ("r,g,b,R,G,B\n.2,.3,.5,20,30,50\n", "more than one column is named for a color"),
        ("R,G,B,B\n1,2,3,4\n", "more than one column is named for a color"),
        (CLEAN.replace("1300", ""), r"row 2 \(line 3\), column 'mass': the value is missing"),
        (CLEAN.replace("1300", "NA"), "row 2.*'mass': 'NA' is not a number"),
        (CLEAN.replace("1300", "nan"), "row 2.*'mass'"),
        ("a,b\n1,12%\n2,15%\n", "row 1.*'12%' is not a number"),
        ("a;b\n1,234;5\n2,500;6\n", "decimal or thousands"),
        ("a;b\n1,5;2.5\n2,5;3.5\n", "'2.5' is not a number"),
        (CLEAN.partition("\n")[2], "add a header"),
        (CLEAN + "1,2,b,4\n", "line 7 has 4 cells"),
        (CLEAN + "16.75,1344.75,\n", "line 7 is a row of totals"),
        ("n,a\nx,1\ny,2\nAverage,1.5\n", "row of totals"),
        ("x,y\n31,47,62.0\n30,48,61.0\n", "add a header"),
        ("a,a\n1,2\n3,4\n", "more than one column"),
        ("a,b\n", "at least one row"),
        ("r,g,b\n0.5,12.5,3\n", "--scale"),
        ("r,g,b\n0,4095,3\n", "--scale"),
        ("r,g,b\n0,-4,30\n", "row 1.*'g'.*outside"),
    ],
)
def test_a_faulty_table_names_the_cause(text, message):
    with pytest.raises(gmmcolor.GmmcolorError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("text", "columns", "first_row"),
    [
        ("x\n0,5\n1,25\n1,75\n", ("x",), [0.5]),
        ("x,hex\n7,#123456\n8,#d9c282\n", ("x",), [7]),
        ("tags,x\na;b,7\nc;d,8\ne;f,9\n", ("x",), [7]),
        ("country,2019,2020,2021\nPeru,5,3,4\nChad,1,1,2\n", ("2019", "2020", "2021"), [5, 3, 4]),
        ('"x"\t"y"\n"Fiat"\t7\t8\n"Volvo"\t9\t3\n', ("x", "y"), [7, 8]),
        ("# r,g,b\n255,0,0\n0,0,9\n", ("r", "g", "b"), [1, 0, 0]),
        ("x,grade\n7,good\n8,average\n", ("x",), [7]),
    ],
)
def test_ordinary_tables_that_look_like_something_else(text, columns, first_row):
    table = read(text)
    assert (table.columns, table.values[0].tolist()) == (columns, first_row)


def test_a_data_frame_is_read_by_its_column_names():
    frame = pd.read_csv(io.StringIO(CLEAN))
    fitted = gmmcolor.fit(frame, 2)
    assert gmmcolor.assign(fitted, frame[["mass", "kind", "size"]]) == fitted.assignments
    assert gmmcolor.fit(frame, 1, columns=["mass"]).model.recipe.columns == ("mass",)


@pytest.mark.parametrize("dtype", ["float32", "Float64", "object"])
def test_a_data_frame_keeps_every_digit_and_names_a_gap(dtype):
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 2)), columns=["a", "b"]).astype(dtype)
    own, plain = (gmmcolor.fit(rows, 1).model.mixture for rows in (frame, frame.to_numpy(float)))
    assert np.array_equal(own.means, plain.means)
    frame.loc[3, "b"] = None
    with pytest.raises(gmmcolor.GmmcolorError, match=r"row 4.*'b': the value is missing"):
        gmmcolor.fit(frame, 1)


@pytest.mark.parametrize("dtype", ["Int64", "category"])
def test_whole_labels_stay_whole_beside_a_gap(dtype):
    labels = pd.Series([0, 1, 0, 1, None], dtype="Int64").astype(dtype)
    frame = pd.DataFrame({"x": [1.5, 9, 2, 8, 5], "kind": labels})
    assert gmmcolor.train(frame, 1, label="kind").model.names == ("0", "1")


def test_colors_in_any_case_order_and_scale():
    expected = [[1, 0.2, 0], [0, 0.4, 1]]
    assert read("Blue,RED,green,x\n0,255,51,7\n255,0,102,8\n").values.tolist() == expected
    assert read("r,g,b\n1,.2,0\n0,.4,1\n").values.tolist() == expected
    assert read("r,g,b\n100,20,0\n0,40,100\n", scale=100).values.tolist() == expected
    assert read("a;b\n1,234;5\n2,500;6\n", decimal="comma").values[0, 0] == 1.234


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        *(("utf-8", label) for label in ("€uro", "a→b", "x™", "\N{MINUS SIGN}5", "한국", "Ã©")),
        *(("cp1252", label) for label in ("€uro", "rubí", "À point", "índigo", "Größe")),
    ],
)
@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
def test_a_label_is_read_as_typed(encoding, label, ending):
    text = f"x,y,kind\n1.5,2,plain\n3,4.5,{label}{ending}"
    assert read(text.encode(encoding), label="kind").labels == ["plain", label]


@pytest.mark.parametrize(
    "header",
    [
        "R,G,B,L,a,b",
        "r,g,b,L,A,B",
        "r,g,b,l,a,b",
        "R,G,B,L,A,B",
        "R,G,B,H,S,B",
        "R,G,B,a,b,L",
        "Red,Green,Blue,L,a,b",
    ],
)
@pytest.mark.parametrize("turn", [0, 3])
def test_another_b_is_not_blue(header, turn):
    rows = (header.split(","), ["255", "0", "51", "43", "63", "39"])
    text = "\n".join(",".join(row[turn:] + row[:turn]) for row in rows)
    assert read(text).values.tolist() == [[1, 0, 0.2]]


def test_columns_that_differ_only_in_case_are_picked_as_spelled():
    text = "R,G,B,L,a,b\n255,0,51,43,63,39\n"
    assert read(text, columns=("B", "G", "R")).values.tolist() == [[1, 0, 0.2]]
    assert read(text, columns=("L", "a", "b")).values.tolist() == [[43, 63, 39]]
    for loosely in ("rgb", "LAB"):
        with pytest.raises(gmmcolor.UsageError, match="could be the column 'B' or 'b'"):
            read(text, columns=tuple(loosely))
    assert not read("R,G,L,a,b\n255,0,43,63,39\n").is_color


def wide_table(width, mark=","):
    names = [f"v{index}" for index in range(width)]
    return "\n".join(mark.join(row) for row in (names, ["1.125"] * width, ["2.5"] * width))


@pytest.mark.parametrize("by_name", [False, True])
def test_twice_the_columns_take_twice_the_steps(by_name):
    def steps(width):
        events = []

        def trace(*_):
            events.append(None)
            return trace

        text, names = wide_table(width), tuple(f"V{index}" for index in range(width))
        earlier = sys.gettrace()
        sys.settrace(trace)
        try:
            read(text, columns=names if by_name else ())
        finally:
            sys.settrace(earlier)
        return len(events)

    read(CLEAN)  # imports are steps too
    assert steps(400) < 2.1 * steps(200)


def test_a_row_longer_than_the_sample_still_shows_its_delimiter():
    table = read(wide_table(30_000, ";").replace(".", ","), decimal="comma")
    assert table.values.tolist() == [[1.125] * 30_000, [2.5] * 30_000]
    assert table.note.endswith("v39 and 29,960 more")


@given(st.binary() | st.lists(st.sampled_from([b"\\", b"x", b"e9", b"5c", b"\xe9"])).map(b"".join))
def test_escapes_are_reversible_utf8(name):
    text = name.decode(errors="surrogateescape")
    assert unescape_bytes(escape_bytes(text).encode().decode()) == text
    assert not any(c < " " or "\x7f" <= c <= "\x9f" for c in printable(text))


@given(st.text("'=+-@ \t\ra"))
def test_guarded_text_is_inert_and_comes_back(text):
    assert not guard(text).lstrip(" ").startswith(tuple("=+-@\t\r"))
    assert unguard(guard(text)) == text


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1), st.text('a,"\r\né'))
def test_every_format_reads_back(numbers, text):
    table = Table({"name": ["a" + text] * len(numbers), "x": np.array(numbers)})
    written = {}
    for form in ("csv", "json", "jsonl"):
        writer = TableWriter(stream := io.StringIO(newline=""), form)
        writer.write(table)
        writer.write(table)
        writer.close()
        written[form] = stream.getvalue()
    rows = csv.DictReader(io.StringIO(written["csv"], newline=""))
    assert [{**row, "x": float(row["x"])} for row in rows] == [*table] * 2
    assert json.loads(written["json"]) == [*table] * 2
    assert list(map(json.loads, written["jsonl"].splitlines())) == [*table] * 2


def test_odd_names_go_out_as_text_and_come_back(save, cli):
    names = ["=1+1.png", os.fsdecode(b"caf\xe9.png"), "two\nlines.png"]
    for number, name in enumerate(names):
        save(name, np.full((2, 2, 3), 50 * number, np.uint8))
    done = cli("features", ".")
    assert [row["path"] for row in done.rows] == ["./=1+1.png", r"caf\xe9.png", names[2]]
    assert json.loads(cli("features", ".", "--format", "json").out)[0]["path"] == "=1+1.png"
    assert read(done.out).paths == names


def test_rows_load_in_pandas(cli, sample_model, samples):
    own = pd.DataFrame(gmmcolor.assign(sample_model, samples))
    assert own.shape == (60, 9)
    text = cli("assign", sample_model, samples).out
    pd.testing.assert_frame_equal(own, pd.read_csv(io.StringIO(text)))
    text = cli("assign", sample_model, samples, "--format", "jsonl").out
    pd.testing.assert_frame_equal(
        own, pd.read_json(io.StringIO(text), lines=True), check_dtype=False
    )


def test_our_own_rows_are_an_input(samples):
    direct, again = (gmmcolor.fit(x, 3) for x in (samples, gmmcolor.features(samples)))
    assert again.assignments == direct.assignments


def test_columns_may_be_named_by_numbers():
    frame = pd.DataFrame(np.random.default_rng(0).random((9, 3)))
    assert gmmcolor.fit(frame, 1, columns=[0, 2]).model.recipe.columns == ("0", "2")


@pytest.mark.parametrize(("name", "hint"), [("a.csv.gz", "plain CSV"), ("a.mp4", "gmmcolor video")])
def test_other_kinds_of_file_get_a_hint(cli, name, hint):
    Path(name).write_bytes(b"something")
    assert hint in cli("fit", name, status=1).err
