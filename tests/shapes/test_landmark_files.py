"""Landmark files as people save them, and which photo each belongs to."""

from pathlib import Path

import numpy as np
import pytest

from gmmcolor import GmmcolorError
from gmmcolor.files.landmarks import read_landmarks
from gmmcolor.images.source import Source
from gmmcolor.inputs.landmarks import complete_marks, find_marks
from gmmcolor.runtime.run import Run
from gmmcolor.settings import RunOptions

POINTS = [[1.5, 2], [1030, 4], [5, 60.25]]
XY = "1.5\t2\n1030\t4\n5\t60.25\n"
FORMS = {
    "a.txt": XY,
    "a_landmarks.txt": "1,5\t2\r\n1030\t4\r\n5\t60,25\r\n\r\n",
    "A.jpg.txt": "1.5, 2\n1030, 4\n5, 60.25",
    "a.pts": f"version: 1\nn_points:  3\n{{\n{XY}}}\n",
    "a.csv": " ,Area,X,Y\n1,0,1.5,2\n2,0,1030,4\n3,0,5,60.25\n",
    "a.tsv": "X\tY\n" + XY,
    "all.TPS": f"LM=3\n{XY}CURVES=1\nPOINTS=1\n7 7\nIMAGE=C:\\My\\a.TIF\nID=7\nSCALE=0.01\nLM=0\n",
    "ids.tps": f"lm=3\n{XY}id=b\nlm=3\n1.5E+000 2\n1030. 4.\n5 60,25\nid=a\n",
    "long.csv": "path,landmark,x,y\nb.jpg,1,0,0\na.jpg,10,5,60.25\na.jpg,1,1.5,2\na.jpg,2,1030,4\n",
    "europe.csv": "Image;LM;X;Y\na;1;1,5;2\na;2;1.030,0;4\na;3;5;60,25\n",
    "wide.csv": 'id,X1,Y1,X2,Y2,X3,Y3\na.jpg,1.5,2,"1,030",4,5,60.25\n',
    "by_axis.csv": "wing,x.1,x.2,x.3,y.1,y.2,y.3,sex\na,1.5,1030,5,2,4,60.25,f\n",
    "named.csv": "file,eye_x,eye_y,tip_x,tip_y,fin_x,fin_y\na.jpg,1.5,2,1030,4,5,60.25\n",
}


def write(name, text, encoding="utf-8"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text.encode(encoding))
    return name


def marks_of(given, *photos):
    with Run(RunOptions()) as run:
        return find_marks(run, given, None, [Source(name, name, name) for name in photos])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_points(name, encoding):
    (marks,) = marks_of(write(name, FORMS[name], encoding), "photos/a.jpg").values()
    assert marks.pairs.tolist() == POINTS
    assert marks.y_up == name.lower().endswith(".tps")
    assert marks.names == (("eye", "tip", "fin") if name == "named.csv" else ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n3 four\n", "line 2: 'four' is not a number"),
        ("1 2\n3 4 5\n", "line 2 should hold x and y"),
        ("LM=many\n", "LM= needs a count"),
        ("LM3=1\n1 2 3\n", "3-D"),
        ("id,x1,y1,x2\na,1,2,3\n", "'x2' lacks its x or y"),
        ("id,landmark,x,y\na,1,2,3\na,1,4,5\n", "'1' is there twice"),
        ("id,x,y\na,2,3\n,4,5\n", "name is missing"),
        ("\0\1\2", "is not text"),
    ],
)
def test_a_fault_names_the_file(text, message):
    with pytest.raises(GmmcolorError, match=f"^bad.txt.*{message}"):
        read_landmarks(write("bad.txt", text))


def test_folders_tell_photos_of_one_stem_apart():
    for name in ("north/1", "south/1", "north/2", "south/3"):
        write(f"marks/{name}.txt", XY)
    write("marks/notes.txt", "These are not marks.")
    found = marks_of("marks", "north/1.jpg", "south/1.jpg", "south/2.jpg")
    assert {photo: Path(marks.file).as_posix() for photo, marks in found.items()} == {
        "north/1.jpg": "marks/north/1.txt",
        "south/1.jpg": "marks/south/1.txt",
    }
    with pytest.raises(GmmcolorError, match="marked more than once"):
        marks_of("marks", "east/1.jpg")
    with pytest.raises(GmmcolorError, match=r"could be for east/2\.jpg or west/2\.jpg"):
        marks_of("marks", "east/2.jpg", "west/2.jpg")
    with pytest.raises(GmmcolorError, match="marks has no marks for any"):
        marks_of("marks", "9.jpg")


def test_named_landmarks_are_put_in_one_order():
    found = marks_of(write("named.csv", FORMS["named.csv"]), "a.jpg")
    with Run(RunOptions()) as run:
        (marks,) = complete_marks(run, found, 3, ("fin", "eye", "tip")).values()
        assert np.array_equal(marks.pairs, np.roll(POINTS, 1, axis=0))
        with pytest.raises(GmmcolorError, match=r"named\.csv: a\.jpg has no landmark 'jaw'"):
            complete_marks(run, found, 3, ("fin", "eye", "jaw"))
