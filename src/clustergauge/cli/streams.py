"""Standard output and error for a command, which may be full, closed or no longer read."""

import contextlib
import io
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

_OUTPUT_LOST = 1


@contextlib.contextmanager
def guarded_streams() -> Iterator[None]:
    """The command runs to its end whatever becomes of them, so its files are still written."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    output, errors = _Guarded(sys.stdout), _Guarded(sys.stderr)
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
        try:
            yield
        finally:
            output.flush()
            if failure := output.failure:
                if not isinstance(failure, BrokenPipeError):  # as after `| head`, which is no news
                    print(
                        f"Error: Cannot write to standard output: {failure.strerror}.", file=errors
                    )
                sys.exit(_OUTPUT_LOST)


class _Guarded:
    """A stream that keeps its first `failure` instead of raising it, and then drops its text."""

    def __init__(self, stream: TextIO | None) -> None:
        # Python gives None for a closed one. Writing to a read-only file fails in the same way.
        self._stream = stream or os.fdopen(os.open(os.devnull, os.O_RDONLY), "w", encoding="utf-8")
        self.failure: OSError | None = None

    def write(self, text: str) -> int:
        with self._noting_failure():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with self._noting_failure():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextlib.contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.failure = self.failure or error
            # What is still buffered would fail again when Python exits.
            with contextlib.suppress(OSError), Path(os.devnull).open("wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())
