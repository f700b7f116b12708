"""OpenCV, which only video needs. It is imported when it is first used."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from gmmcolor.errors import missing_extra


class _LateModule:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # tools that inspect a module's contents ask for these
            raise AttributeError(name)
        value = getattr(import_module("cv2"), name)
        setattr(self, name, value)
        return value


cv2 = _LateModule()


@contextmanager
def opencv_on_one_thread() -> Iterator[None]:
    """Our own threads share out the frames; OpenCV's would compete with them."""
    try:
        module = import_module("cv2")
    except ImportError:
        raise missing_extra("video", "a video file or a folder of frames") from None
    before = module.getNumThreads()
    module.setNumThreads(1)
    try:
        yield
    finally:
        module.setNumThreads(before)
