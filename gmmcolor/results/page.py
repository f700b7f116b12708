"""Fill the report's page."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gmmcolor.color.spaces import from_hex
from gmmcolor.em.points import Observations, Points
from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import Arguments
from gmmcolor.model import Model
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.metrics import accuracy, confusion_matrix
from gmmcolor.results.describe import cluster_table
from gmmcolor.results.gallery import Gallery, short_name
from gmmcolor.runtime.run import Run
from gmmcolor.views.page import Confusions, Page
from gmmcolor.views.plots import PAIRED_AXES, Cloud, fit_plots, histogram_plots, pair_plots
from gmmcolor.views.thumbnails import layout_tiles

DOTS = 3000
MISTAKES, PER_MISTAKE = 8, 14  # kinds of confusion that are shown, and pictures of each
DETAILED_LAYOUTS = 24  # with more components than this, each shows fewer pictures


def make_page(
    run: Run,
    model: Model,
    inputs: Arguments,
    data: Observations,
    rows: Table,
    labels: Sequence[str | None] = (),
    link: Callable[[str], str] | None = None,
) -> Page:
    """`labels` gives each row's class, and `link` a file's address."""
    named = isinstance(rows["path"], list)
    things = model.kind.things if named else "rows"
    page = Page(model, things, len(rows), _clusters(model, rows))
    gallery = Gallery(run, model, inputs, rows, link)
    gallery.fill(page)
    if model.is_classifier:
        page.confusions = _confusions(model, rows, labels, gallery)
    page.skipped = [(short_name(path), reason) for path, reason in run.skipped]
    page.fitting = fit_plots(model.fit)
    mixture = model.mixture
    if model.kind.has_canvases:
        assert isinstance(mixture, LayoutMixture)
        brief = len(mixture.weights) > DETAILED_LAYOUTS
        members = (np.flatnonzero(model.owners == k).tolist() for k in range(len(model.names)))
        page.layouts = [[layout_tiles(mixture, c, brief) for c in own] for own in members]
    else:
        cloud = _cloud(model, data.points)
        page.pairs, page.histograms = pair_plots(model, cloud), histogram_plots(model, cloud)
        page.dots, page.axes = len(cloud.dots), len(cloud.axes)
    return page


def _clusters(model: Model, rows: Table) -> list[dict[str, Any]]:
    """With each one's share of these inputs, or of their pixels."""
    clusters = list(cluster_table(model, rows))
    for cluster in clusters:
        cluster.setdefault("share", cluster["count"] / len(rows))
    return clusters


def _confusions(
    model: Model, rows: Table, labels: Sequence[str | None], gallery: Gallery
) -> Confusions | None:
    """Among the inputs whose label is one of the model's classes."""
    numbers: dict[str | None, int] = {name: k for k, name in enumerate(model.names)}
    truth = np.array([numbers.get(label, -1) for label in labels], np.intp)
    known = truth >= 0
    if not known.any():
        return None
    confusion = confusion_matrix(truth[known], rows["cluster"][known], len(numbers), len(numbers))
    counts = confusion.astype(int)
    wrong = counts * (1 - np.eye(len(counts), dtype=int))
    commonest = np.argsort(-wrong.ravel(), kind="stable")[: min(np.count_nonzero(wrong), MISTAKES)]
    mistakes = []
    for label, taken in zip(*np.unravel_index(commonest, wrong.shape), strict=True):
        own = np.flatnonzero((truth == label) & (rows["cluster"] == taken))
        mistakes.append((model.names[label], model.names[taken], gallery.excerpt(own, PER_MISTAKE)))
    return Confusions(counts.tolist(), accuracy(confusion), mistakes)


def _cloud(model: Model, points: Points) -> Cloud:
    shown = points.sketch(DOTS) if len(points) > DOTS else points
    dots = np.random.default_rng(0).permutation(shown.columns.T)  # so no color hides the others
    colors = model.kind.point_colors(dots)
    if colors is None:
        colors = np.array([from_hex(color) for color in model.colors])[model.predict(dots)]
    order = np.arange(len(model.kind.axes))
    if model.kind.reads_images and len(order) > PAIRED_AXES:  # a table's order is its owner's
        order = np.argsort(-points.sd, kind="stable")
    return Cloud(points, dots, colors, model.kind.axes, order.tolist())
