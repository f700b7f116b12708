"""The errors that gmmcolor raises on purpose. Each message is one line for the user."""

from collections.abc import Iterator
from contextlib import contextmanager


class GmmcolorError(Exception):
    """The job could not be done."""

    exit_status = 1


class UsageError(GmmcolorError, ValueError):
    """The request makes no sense as given."""

    exit_status = 2


class UnreadableImage(GmmcolorError):
    """One image cannot be used. The message is the reason, without the path."""


class OutOfMemory(GmmcolorError, MemoryError):
    """Reading the named image failed the whole run. With more memory, it would be read."""

    def __str__(self) -> str:
        return f"not enough memory to read {self.args[0]}; allow more, or try fewer --jobs"


class ImageTooLarge(UnreadableImage):
    """It has more pixels than were allowed."""


def missing_extra(extra: str, need: str) -> GmmcolorError:
    return GmmcolorError(
        f'{need} needs the {extra} extra: in the gmmcolor folder, run pip install ".[{extra}]"'
    )


@contextmanager
def system_errors() -> Iterator[None]:
    """Turn an OSError into one line that names its file."""
    try:
        yield
    except BrokenPipeError:  # from the caller's own printing
        raise
    except OSError as error:
        name = error.filename2 or error.filename
        reason = error.strerror or str(error)
        raise GmmcolorError(f"{name}: {reason}" if name else reason) from error
