"""Scores from a confusion matrix, whose rows are the truth and whose columns are the model's."""

import numpy as np

from gmmcolor.arrays import Floats, Ints


def confusion_matrix(
    truth: Ints, guesses: Ints, rows: int, columns: int, weights: Floats | None = None
) -> Floats:
    cells = truth.astype(np.intp) * columns + guesses
    return np.bincount(cells, weights, rows * columns).reshape(rows, columns).astype(np.float64)


def accuracy(confusion: Floats) -> float:
    return float(np.trace(confusion) / confusion.sum())


def mean_iou(confusion: Floats) -> float:
    """Over the classes that the truth holds."""
    scores = (own["iou"] or 0 for own in class_scores(confusion) if own["recall"] is not None)
    return float(np.mean(list(scores)))


def class_scores(confusion: Floats) -> list[dict[str, float | None]]:
    """Precision, recall and intersection over union; None where there is nothing to divide by."""
    hits, predicted, true = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    predicted = predicted[: len(true)]  # a last column may hold the unknown
    wholes = {"precision": predicted, "recall": true, "iou": predicted + true - hits}
    return [
        {name: float(hit / whole[i]) if whole[i] else None for name, whole in wholes.items()}
        for i, hit in enumerate(hits)
    ]


def adjusted_rand_index(confusion: Floats) -> float:
    """Agreement between two groupings: 1 if they are the same, about 0 by chance."""

    def pairs(counts: Floats) -> float:
        return float(np.sum(counts * (counts - 1)) / 2)

    rows, columns = pairs(confusion.sum(axis=1)), pairs(confusion.sum(axis=0))
    expected = rows * columns / max(pairs(confusion.sum(keepdims=True)), 1)
    best = (rows + columns) / 2
    return 1.0 if best == expected else (pairs(confusion) - expected) / (best - expected)
