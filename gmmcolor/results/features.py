"""Features as rows, or as a feature file."""

from pathlib import Path

from gmmcolor.files.feature_file import Header, write_features
from gmmcolor.files.table import Skipped, Table, as_list
from gmmcolor.files.text import escape_bytes
from gmmcolor.inputs.shards import Split
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.batches import Batch, join_features


def feature_table(batch: Batch, kind: Kind, labeled: bool) -> Table:
    table = Table({"path": batch.names})
    if batch.from_table:
        table.columns.update(zip("rgb", batch.features.T, strict=True))
    else:
        table.columns.update(kind.feature_columns(batch.features))
    if labeled:
        table.columns["label"] = [label or "" for label in batch.labels or ()]
    return table


def save_features(
    file: Path, batches: list[Batch], kind: Kind, split: Split | None, skipped: list[Skipped]
) -> Batch:
    """Returns all that it has saved."""
    paths = [str(name) for batch in batches for name in as_list(batch.names)]
    labels = [label for batch in batches for label in batch.labels or [None] * len(batch.names)]
    features = join_features([batch.features for batch in batches])
    header = Header(kind.recipe.extraction)
    header.skipped = tuple((escape_bytes(path), escape_bytes(reason)) for path, reason in skipped)
    if split:
        header.shard, header.listing = split.shard, split.listing
    write_features(file, header, paths, labels, features, kind.dtype)
    return Batch(paths, features, labels)
