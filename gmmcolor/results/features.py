"""Features as rows, or as a feature file."""

from pathlib import Path

from gmmcolor.files.feature_file import Header, write_features
from gmmcolor.files.table import Table, as_list
from gmmcolor.inputs.shards import Shard
from gmmcolor.kinds.base import Kind
from gmmcolor.runtime.batches import Batch, join_features


def feature_table(batch: Batch, kind: Kind) -> Table:
    if batch.from_table:
        return Table({"path": batch.names, **dict(zip("rgb", batch.features.T, strict=True))})
    return Table({"path": batch.names, **kind.feature_columns(batch.features)})


def save_features(file: Path, batches: list[Batch], kind: Kind, shard: Shard | None) -> Table:
    paths = [str(name) for batch in batches for name in as_list(batch.names)]
    labels = [label for batch in batches for label in batch.labels or [None] * len(batch.names)]
    features = join_features([batch.features for batch in batches])
    header = Header(kind.recipe.extraction, shard)
    write_features(file, header, paths, labels, features, kind.dtype)
    return feature_table(Batch(paths, features), kind)
