import json
from pathlib import Path

import pytest

import gmmcolor

SINGULAR = [[1, 1, 0], [1, 1, 0], [0, 0, 1]]
DAMAGE = [
    ({"format_version": 3}, "newer gmmcolor"),
    ({"format": "other"}, "format"),
    ({"kind": "tree"}, "kind"),
    ({"kind": "classifier"}, "classes"),
    ({"means": [[0, 0]] * 3}, "shape"),
    ({"means": [[0, 0, 0], [0], [0]]}, "shape"),
    ({"means": [[float("nan")] * 3] * 3}, "malformed"),
    ({"means": [[1e300] * 3] * 3}, "absurd"),
    ({"weights": [1, 1, 1]}, "weights"),
    ({"weights": [1e-5] * 100_000}, "components"),
    ({"covariances": [SINGULAR] * 3}, "positive definite"),
    ({"covariances": [[[1, 0.5, 0], [0, 1, 0], [0, 0, 1]]] * 3}, "symmetric"),
    ({"covariances": None}, "shape"),
    ({"names": ["a", "b"]}, "3 names"),
    ({"names": ["a", "a", "b"]}, "distinct"),
    ({"colors": ["red;x:url(y)"] * 3}, "#rrggbb"),
    ({"features": {"kind": "layout", "size": 10**6}}, "--size"),
    ({"features": {"kind": "shares"}, "format_version": 1}, "vocabulary"),
    ({"features": {"kind": "mean", "ignore": ["x"]}}, "ignore"),
]


@pytest.mark.parametrize(("change", "message"), DAMAGE)
def test_a_damaged_model_gets_one_line(cli, sample_model, samples, change, message):
    Path("m.json").write_text(json.dumps(json.loads(sample_model.read_text()) | change))
    (line,) = cli("assign", "m.json", samples, status=1).err.splitlines()
    assert "m.json" in line
    assert message in line


@pytest.mark.parametrize("content", [b"", b"{", b"[]", b"\xff\xd8\xff", b"[" * 100_000])
def test_a_file_that_is_no_model(content):
    Path("m.json").write_bytes(content)
    with pytest.raises(gmmcolor.GmmcolorError, match="not a usable"):
        gmmcolor.load("m.json")


def test_names_edited_in_notepad(sample_model):
    name = gmmcolor.load(sample_model).names[0]
    text = sample_model.read_text().replace(f'"{name}"', '"Dämmerung"').replace("\n", "\r\n")
    Path("m.json").write_bytes(text.encode("utf-8-sig"))
    assert gmmcolor.load("m.json").names[0] == "Dämmerung"


def test_saving_replaces_a_model_and_nothing_else(sample_model):
    model, file = gmmcolor.load(sample_model), Path("a.json")
    for other in (b'{"format": "notes"}', b"\xff\xd8\xff"):
        file.write_bytes(other)
        with pytest.raises(gmmcolor.GmmcolorError, match="is not a gmmcolor model"):
            model.save(file)
        assert file.read_bytes() == other
    for replaceable in (b"", model.with_recipe(fast=True).to_json()):
        file.write_bytes(replaceable)
        model.save(file)
        assert file.read_bytes() == model.to_json()
