"""Fill the report's page."""

import numpy as np

from gmmcolor.color.spaces import from_hex
from gmmcolor.em.points import Observations, Points
from gmmcolor.files.table import Table
from gmmcolor.inputs.arguments import Arguments
from gmmcolor.model import Model
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.results.describe import cluster_table
from gmmcolor.results.gallery import Gallery
from gmmcolor.runtime.run import Run
from gmmcolor.views.page import Page
from gmmcolor.views.plots import Cloud, fit_plots, histogram_plots, pair_plots
from gmmcolor.views.thumbnails import layout_tiles

DOTS = 3000
DETAILED_LAYOUTS = 24  # with more components than this, each shows fewer pictures


def make_page(run: Run, model: Model, inputs: Arguments, data: Observations, rows: Table) -> Page:
    named = isinstance(rows["path"], list)
    things = model.kind.things if named else "rows"
    page = Page(model, things, len(rows), list(cluster_table(model, rows)))
    Gallery(run, model, inputs, rows).fill(page)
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


def _cloud(model: Model, points: Points) -> Cloud:
    shown = points.sketch(DOTS) if len(points) > DOTS else points
    dots = np.random.default_rng(0).permutation(shown.columns.T)  # so no color hides the others
    colors = model.kind.point_colors(dots)
    if colors is None:
        colors = np.array([from_hex(color) for color in model.colors])[model.predict(dots)]
    return Cloud(points, dots, colors, model.kind.axes)
