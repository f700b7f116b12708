"""Placed landmarks as tables, TPS and overlays."""

from dataclasses import dataclass

from gmmcolor.files.landmarks.tps import tps_text
from gmmcolor.files.staging import Output
from gmmcolor.files.table import Result, Table
from gmmcolor.images.picture import Picture, flatten
from gmmcolor.images.source import Source
from gmmcolor.images.writing import jpeg_bytes
from gmmcolor.models.shapes.geometry import as_pairs, upside_down
from gmmcolor.models.shapes.model import ShapeModel
from gmmcolor.results.shapes.specimens import Locator, Specimen
from gmmcolor.views.landmarks import landmark_overlay


@dataclass(eq=False)
class Placement(Result):
    landmarks: Table
    fits: Table


@dataclass(frozen=True)
class PlaceImage:
    locate: Locator
    overlays: Output | None

    def __call__(self, source: Source, picture: Picture) -> Specimen:
        upright = flatten(picture.upright())
        found = self.locate(source.name, upright)
        if self.overlays:
            caption = f"score {found.score:.2f}"
            if found.doubt:
                caption += f", doubtful: {found.doubt}"
            labels = self.locate.model.labels
            drawn = landmark_overlay(upright, found.shape, labels, caption, bool(found.doubt))
            self.overlays.path(f"overlays/{source.relative}.jpg").write_bytes(jpeg_bytes(drawn))
        return found


def placement(model: ShapeModel, specimens: list[Specimen]) -> Placement:
    points = [
        (specimen.path, label, point.real, point.imag)
        for specimen in specimens
        for label, point in zip(model.labels, specimen.shape.tolist(), strict=True)
    ]
    fits = [(specimen.path, *specimen.fit_columns.values()) for specimen in specimens]
    return Placement(
        Table.of_rows(("path", "landmark", "x", "y"), points),
        Table.of_rows(("path", *specimens[0].fit_columns), fits),
    )


def write_tps(folder: Output, specimens: list[Specimen]) -> None:
    records = ((each.path, as_pairs(upside_down(each.shape, each.height))) for each in specimens)
    folder.path("landmarks.tps").write_text(tps_text(records), encoding="utf-8", newline="\n")
