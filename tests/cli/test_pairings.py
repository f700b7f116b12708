"""Every command, with every kind of model, works or says in one line what to do instead."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

STORED = Path(__file__).parents[1] / "stored" / "1"
MODELS = sorted(path.parent.name for path in STORED.glob("*/model.json"))
READERS = {
    "csv": pd.read_csv,
    "json": pd.read_json,
    "jsonl": lambda stream: pd.read_json(stream, lines=True),
}


@pytest.mark.parametrize("name", MODELS)
def test_each_command_with_each_model(cli, samples, name):
    model, is_table = STORED / name / "model.json", "table" in name or "rank" in name
    for folder in samples.iterdir():
        Path("in", folder.name).mkdir(parents=True)
        shutil.copy(min(folder.iterdir()), Path("in", folder.name))
    source, label = (STORED / "table.csv", ["--label", "kind"]) if is_table else ("in", [])
    for form, read in READERS.items():
        rows = read(io.StringIO(cli("assign", model, source, "--format", form).out))
        assert list(rows)[:3] == ["path", "cluster", "name"]
        assert cli("evaluate", model, source, *label, "--format", form).out
    cli("report", model, source, "-o", "report.html")
    assert "</html>" in Path("report.html").read_text(encoding="utf-8")
    for command, works, advice in (
        (["sort", "--into", "sorted"], not is_table, "a path column"),
        (["segment", "-o", "labels"], "pixels" in name, "--features pixels"),
        (["align", "-o", "aligned"], "layout" in name, "--features layout"),
    ):
        status = 0 if works else 2 if command[0] == "sort" else 1
        done = cli(command[0], model, source, *command[1:], "-q", status=status)
        assert Path(command[-1]).is_dir() == works
        assert works or (advice in done.err and done.err.count("\n") == 1)
