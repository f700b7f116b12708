from dataclasses import dataclass
from typing import Unpack

import numpy as np

from gmmcolor.arrays import Array
from gmmcolor.color.spaces import from_hex, to_srgb
from gmmcolor.em.points import Points, merge_points
from gmmcolor.files.table import Result, Table
from gmmcolor.models.layout.mixture import LayoutMixture
from gmmcolor.models.model import Model
from gmmcolor.settings import PLOT_FORMATS, RunOptions, require_choice
from gmmcolor.views.page import Page
from gmmcolor.views.plots import Cloud, fit_plots, histogram_plots, pair_plots
from gmmcolor.views.thumbnails import layout_tiles
from gmmcolor.workflows.choices import ModelArgument, as_model
from gmmcolor.workflows.dataset import collect
from gmmcolor.workflows.describe import axis_names, cluster_table
from gmmcolor.workflows.gallery import Gallery
from gmmcolor.workflows.inputs import InputArgument, Inputs
from gmmcolor.workflows.run import PathName, Run

DOTS = 3000
DETAILED_LAYOUTS = 24  # with more components than this, each shows fewer pictures


@dataclass(eq=False)
class Report(Result):
    html: str

    def __repr__(self) -> str:
        return f"<Report of {len(self.html):,} characters>"


def report(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    plots: PathName | None = None,
    plot_format: str = "svg",
    **options: Unpack[RunOptions],
) -> Report:
    """One self-contained HTML page about a model and these inputs. `plots` is a folder."""
    require_choice("--plot-format", plot_format, PLOT_FORMATS)
    with Run(options) as run:
        run.require_local("report")
        model = as_model(model, run)
        given = Inputs(run, inputs)
        file = None if output is None else run.output_file(output, "report")
        kinds = ("pair-*", "histogram-*", "trace", "selection")
        folder = run.output(plots, "plots", [f"{kind}.{plot_format}" for kind in kinds])
        dataset = collect(run, given, model.recipe)
        data = dataset.points(model.recipe, model.vocabulary)
        page = make_page(run, model, given, data, dataset.assign(run, model, data))
        result = Report(page.html())
        if file:
            file.write_text(result.html, encoding="utf-8")
        if folder:
            for plot in (*page.pairs, *page.histograms, *page.fitting):
                folder.path(f"{plot.name}.{plot_format}").write_bytes(plot.image(plot_format))
        return run.finish(result)


def make_page(run: Run, model: Model, inputs: Inputs, data: Points | Array, rows: Table) -> Page:
    named = isinstance(rows["path"], list)
    things = "images" if named and model.recipe.kind != "table" else "rows"
    page = Page(model, things, len(rows), list(cluster_table(model, rows)))
    Gallery(run, model, inputs, rows).fill(page)
    page.fitting = fit_plots(model.fit)
    mixture = model.mixture
    if model.recipe.kind == "layout":
        assert isinstance(mixture, LayoutMixture)
        brief = len(mixture.weights) > DETAILED_LAYOUTS
        members = (np.flatnonzero(model.owners == k).tolist() for k in range(len(model.names)))
        page.layouts = [[layout_tiles(mixture, c, brief) for c in own] for own in members]
    else:
        cloud = _cloud(model, data if isinstance(data, Points) else merge_points(data))
        page.pairs, page.histograms = pair_plots(model, cloud), histogram_plots(model, cloud)
        page.dots, page.axes = len(cloud.dots), len(cloud.axes)
    return page


def _cloud(model: Model, points: Points) -> Cloud:
    shown = points.sketch(DOTS) if len(points) > DOTS else points
    dots = np.random.default_rng(0).permutation(shown.columns.T)  # so no color hides the others
    if model.vocabulary:
        words = to_srgb(model.vocabulary.words.means, model.recipe.space)
        colors = np.array([model.vocabulary.shares_at(dot) @ words for dot in dots]).clip(0, 1)
    elif model.recipe.kind == "table":
        colors = np.array([from_hex(color) for color in model.colors])[model.predict(dots)]
    else:
        colors = to_srgb(dots, model.recipe.space)
    return Cloud(points, dots, colors, axis_names(model))
