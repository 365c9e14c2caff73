"""One line of progress on standard error, shown on a terminal only."""

import sys
import threading
import time
from typing import Self

_QUIET_SECONDS = 0.5

_thread = threading.local()


def work_until(cancelled: threading.Event | None) -> None:
    """Make this a pool's thread: progress is not shown here, and is where a task gets Ctrl-C."""
    _thread.cancelled = cancelled


class StatusLine:
    def __init__(self, label: str) -> None:
        self._label = "".join(filter(str.isprintable, label))[:40]
        self._began = time.monotonic()
        self._width = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._width:
            self._write("")

    def show(self, text: str) -> None:
        if cancelled := getattr(_thread, "cancelled", None):
            if cancelled.is_set():
                raise KeyboardInterrupt
            return
        elapsed = time.monotonic() - self._began
        if elapsed > _QUIET_SECONDS and sys.stderr.isatty():
            self._write(f"{self._label}: {text}, {elapsed:.0f} s")

    def _write(self, line: str) -> None:
        print(f"\r{line:<{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(line)
