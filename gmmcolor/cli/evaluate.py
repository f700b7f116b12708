import json
from typing import TYPE_CHECKING, Any

import click

import gmmcolor
from gmmcolor.cli.options import LABELS, READING, TABLES, takes
from gmmcolor.cli.printing import print_columns, printed_rows

if TYPE_CHECKING:
    from gmmcolor.results.evaluation import Evaluation


@click.command()
@takes("model inputs", LABELS, "format", TABLES, "scheduler", READING)
def evaluate(format: str | None = None, **given: Any) -> None:
    """Score a model against labels, given as for train.

    \b
    Example:
      gmmcolor evaluate gmmcolor-out/model.json frames/ --masks masks/ --format json
    """
    result = gmmcolor.evaluate(**given)
    if format is None:
        _print_text(result)
    elif format == "csv":
        with printed_rows(format) as show:
            show(result.as_table())
    else:
        click.echo(json.dumps(result.as_dict(), indent=2 if format == "json" else None))


def _print_text(result: "Evaluation") -> None:
    if result.classes is None:
        click.echo(f"adjusted Rand index {result.adjusted_rand_index:.4f}\n")
    else:
        click.echo(f"accuracy {result.accuracy:.4f}\n")
        rows = [
            [name, *("-" if score is None else f"{score:.4f}" for score in scores.values())]
            for name, scores in result.classes.items()
        ]
        print_columns([["class", "precision", "recall", "IoU"], *rows], 1)
        click.echo()
    counts = zip(result.labels, result.confusion, strict=True)
    rows = [[label, *(f"{count:,.0f}" for count in row)] for label, row in counts]
    print_columns([["label \\ model", *result.names], *rows], 1)
