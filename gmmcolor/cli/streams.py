"""What happens when nobody reads the standard streams any more."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


class ReaderGone(Exception):
    """Standard output was a pipe, and its reader has closed it.

    Commands print only once their files are in place, so no work is left undone.
    """


class _Results(io.TextIOWrapper):
    """Standard output. Only here does a closed pipe mean that the run may end."""

    def write(self, text: str) -> int:
        with self._noticing_closed_pipe():
            return super().write(text)

    def flush(self) -> None:
        with self._noticing_closed_pipe():
            super().flush()

    @contextmanager
    def _noticing_closed_pipe(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise ReaderGone from None
        except OSError as error:
            # Windows reports a closed pipe as an invalid argument.
            if error.errno == errno.EINVAL and stat.S_ISFIFO(os.fstat(self.fileno()).st_mode):
                raise ReaderGone from None
            raise


class _Messages(io.TextIOWrapper):
    """Standard error. What cannot be written is dropped, and the job goes on."""

    def write(self, text: str) -> int:
        with suppress(OSError):
            super().write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            super().flush()


def prepare_streams() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout = _Results(sys.stdout.detach(), "utf-8", newline="")
    if isinstance(sys.stderr, io.TextIOWrapper):
        encoding = sys.stderr.encoding
        sys.stderr = _Messages(
            sys.stderr.detach(), encoding, "backslashreplace", line_buffering=True
        )
