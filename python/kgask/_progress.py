"""Notes and a progress bar on standard error, and warnings through `warnings`."""

import os
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from kgask import _native
from kgask.errors import KgaskWarning

BAR_WIDTH = 30
SECONDS_BETWEEN_DRAWS = 0.25


def warn(text: str) -> None:
    """Blames the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep):
        level, frame = level + 1, frame.f_back
    warnings.warn(text, KgaskWarning, stacklevel=level)


class Reporter:
    def __init__(self, is_shown: bool) -> None:
        self.is_shown = is_shown
        self.has_bar = is_shown and ("ipykernel" in sys.modules or sys.stderr.isatty())
        self.due = time.monotonic() + SECONDS_BETWEEN_DRAWS
        self.drawn = 0

    def __call__(self, sort: str, text: str, done: float) -> None:
        if sort == "progress":
            if self.has_bar and time.monotonic() > self.due:
                self.due = time.monotonic() + SECONDS_BETWEEN_DRAWS
                self.draw(f"{text} {'█' * round(done * BAR_WIDTH):░<{BAR_WIDTH}} {done:.0%}")
            return
        self.clear()
        if sort == "warning":
            warn(text)
        elif self.is_shown:
            print(text, file=sys.stderr)

    def draw(self, line: str) -> None:
        print(f"\r{line:{self.drawn}}", end="" if line else "\r", file=sys.stderr, flush=True)
        self.drawn = len(line)

    def clear(self) -> None:
        if self.drawn:
            self.draw("")


@contextmanager
def reporting(progress: bool) -> Iterator[Reporter]:
    reporter = Reporter(progress)
    try:
        yield reporter
    finally:
        reporter.clear()


@contextmanager
def job(progress: bool, threads: int | None = None) -> Iterator[_native.Job]:
    with reporting(progress) as reporter:
        yield _native.Job(reporter, threads)
