import tracemalloc
from pathlib import Path

import numpy as np

from gmmcolor.files.feature_file import Header, read_features, write_features
from gmmcolor.kinds import kind_of
from gmmcolor.settings import Recipe


def test_one_long_path_does_not_multiply_the_memory_of_the_others():
    paths = ["é/" * 2000 + "a.jpg", *(f"{number}.jpg" for number in range(2999))]
    labels, recipe = ["sky", None, "sea"] * 1000, Recipe("mean")
    kind = kind_of(recipe)
    tracemalloc.start()
    try:
        write_features(
            Path("f.npz"), Header(recipe), paths, labels, np.zeros((3000, 3)), kind.dtype
        )
        assert read_features("f.npz", kind.check_features)[:2] == (paths, labels)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    with np.load("f.npz", allow_pickle=False) as arrays:
        whole = arrays["paths"]
    assert whole.tolist() == paths
    assert peak < whole.nbytes / 2
