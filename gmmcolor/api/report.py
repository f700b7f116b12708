from dataclasses import dataclass
from functools import partial

from gmmcolor.files.table import Result
from gmmcolor.inputs.arguments import InputArgument
from gmmcolor.inputs.choices import ModelArgument, as_model
from gmmcolor.inputs.dataset import collect
from gmmcolor.inputs.reading import Inputs
from gmmcolor.parameters import described
from gmmcolor.results.gallery import file_address
from gmmcolor.results.page import make_page
from gmmcolor.results.rows import dataset_rows
from gmmcolor.runtime.run import Run
from gmmcolor.settings import (
    DEFAULT_MAX_PIXELS,
    PLOT_FORMATS,
    Listener,
    Names,
    PathName,
    RunOptions,
    TableOptions,
    pick,
    require_choice,
)


@dataclass(eq=False)
class Report(Result):
    html: str

    def __repr__(self) -> str:
        return f"<Report of {len(self.html):,} characters>"


@described
def report(
    model: ModelArgument,
    inputs: InputArgument,
    *,
    output: PathName | None = None,
    links: bool = False,
    plots: PathName | None = None,
    plot_format: str = "svg",
    label: str | None = None,
    columns: Names = None,
    scale: float | None = None,
    decimal: str | None = None,
    null: bool = False,
    cache: bool = True,
    force: bool = False,
    strict: bool = False,
    jobs: int | None = None,
    max_pixels: int = DEFAULT_MAX_PIXELS,
    listener: Listener | None = None,
) -> Report:
    """One self-contained HTML page about a model and these inputs."""
    arguments = dict(locals())
    require_choice("--plot-format", plot_format, PLOT_FORMATS)
    with Run(pick(RunOptions, arguments)) as run:
        model = as_model(model, run)
        given = Inputs(run, inputs, model.kind, pick(TableOptions, arguments))
        file = None if output is None else run.output_file(output, "report")
        names = ("pair-*", "histogram-*", "trace", "selection")
        folder = run.output(plots, "plots", [f"{name}.{plot_format}" for name in names])
        dataset = collect(run, given)
        data = dataset.observations(model.kind)
        rows = dataset_rows(run, model, dataset, data)
        link = partial(file_address, output) if links else None
        page = make_page(run, model, given.arguments, data, rows, dataset.labels, link)
        result = Report(page.html())
        if file:
            file.write_text(result.html, encoding="utf-8")
        if folder:
            for plot in (*page.pairs, *page.histograms, *page.fitting):
                folder.path(f"{plot.name}.{plot_format}").write_bytes(plot.image(plot_format))
        return run.finish(result)
