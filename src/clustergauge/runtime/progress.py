"""One line of progress on standard error, for work that lasts more than a second."""

import sys
import threading
import time
from types import TracebackType
from typing import Self

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_BAR_WIDTH = 24

_line_in_use = threading.Lock()
_announced: set[str] = set()
_always_announce = False


def announce_always() -> None:
    """Make announcements even where nobody watches, as a command does for its log."""
    global _always_announce
    _always_announce = True


def announce_once(text: str) -> None:
    if text not in _announced and (_always_announce or _watched()):
        _announced.add(text)
        print(text, file=sys.stderr, flush=True)


def _watched() -> bool:
    """Whether standard error is a terminal or a notebook cell."""
    stream = sys.stderr
    return stream is not None and (
        stream.isatty() or type(stream).__module__.startswith("ipykernel")
    )


class Progress:
    """Counts steps of `total` (None if unknown). Of nested bars, only the outermost is drawn."""

    def __init__(self, label: str, total: int | None) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._drawn_width = 0
        self._next_draw = time.monotonic() + _QUIET_SECONDS
        self._owns_line = False

    def __enter__(self) -> Self:
        self._owns_line = _watched() and _line_in_use.acquire(blocking=False)
        return self

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._owns_line and time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            self._draw(f"{self._label} {self._bar()}")

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._owns_line:
            if self._drawn_width:
                self._draw("")
            _line_in_use.release()

    def _bar(self) -> str:
        if not self._total:
            return f"{self._done:,}"
        share = min(self._done / self._total, 1.0)
        return f"[{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:.0%}"

    def _draw(self, line: str) -> None:
        print("\r" + line.ljust(self._drawn_width), end="\r", file=sys.stderr, flush=True)
        self._drawn_width = len(line)
