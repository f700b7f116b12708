"""What to do with each image."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from gmmcolor.errors import ImageTooLarge, OutOfMemory, UnreadableImage
from gmmcolor.images.picture import Picture
from gmmcolor.images.preparing import prepared
from gmmcolor.images.reading import open_picture
from gmmcolor.images.source import Source
from gmmcolor.settings import Recipe

T = TypeVar("T")

BATCH_FILES = 96
AS_SHOWN = Recipe("mean")  # every pixel, at full size


class Outcome(NamedTuple):
    value: Any = None
    notes: tuple[str, ...] = ()
    problem: str | None = None
    is_too_large: bool = False


@dataclass(frozen=True)
class ImageTask(Generic[T]):
    work: Callable[[Source, Picture], T]
    recipe: Recipe = AS_SHOWN  # for its backdrops, white balance and `fast`
    accepts_blank: bool = False  # an image with no pixel left
    batch_files: int = BATCH_FILES  # fewer, where each result is as large as its image
    is_portable: bool = False  # it can be pickled, and its results are small
    prefers_array: bool = False  # `work` is quicker on an array than on a Pillow image
    combine: Callable[[list[T]], list[T]] | None = (
        None  # shrinks a batch's values before they travel
    )

    def run(self, max_pixels: int, sources: list[Source]) -> list[Outcome]:
        outcomes = [self._one(source, max_pixels) for source in sources]
        if self.combine:
            rows = [row for row, outcome in enumerate(outcomes) if not outcome.problem]
            for row, value in zip(
                rows, self.combine([outcomes[r].value for r in rows]), strict=True
            ):
                outcomes[row] = outcomes[row]._replace(value=value)
        return outcomes

    def _one(self, source: Source, max_pixels: int) -> Outcome:
        recipe = self.recipe
        as_array = (self.prefers_array or bool(recipe.ignore)) and not recipe.white_balance
        try:
            with open_picture(source.origin, max_pixels, recipe.fast, as_array) as picture:
                picture = prepared(picture, recipe)
                if recipe.ignore and not self.accepts_blank and not picture.stored.getbbox():
                    raise UnreadableImage("every pixel is backdrop (see --ignore)")
                return Outcome(self.work(source, picture), picture.notes)
        except UnreadableImage as error:
            return Outcome(problem=str(error), is_too_large=isinstance(error, ImageTooLarge))
        except MemoryError as error:
            raise OutOfMemory(source.name) from error
