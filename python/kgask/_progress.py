"""Notes and a progress bar on standard error, and warnings through `warnings`."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kgask import _native
from kgask.errors import KgaskWarning

BAR = "{desc} {bar:30} {percentage:.0f}%"
# A stage that ends sooner than this shows no bar.
QUIET_SECONDS = 0.25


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
        self.stage = ""
        self.bar: Any = None

    def __call__(self, sort: str, text: str, done: float) -> None:
        if sort == "progress":
            if self.has_bar:
                self.advance(text, done)
            return
        self.clear()
        if sort == "warning":
            warn(text)
        elif self.is_shown:
            print(text, file=sys.stderr)

    def advance(self, stage: str, done: float) -> None:
        from tqdm import tqdm

        if self.bar is None or stage != self.stage:
            self.clear()
            self.stage = stage
            self.bar = tqdm(desc=stage, total=1, initial=done, leave=False, bar_format=BAR, delay=QUIET_SECONDS)
        self.bar.update(min(done, 1) - self.bar.n)

    def clear(self) -> None:
        if self.bar is not None:
            self.bar.close()
            self.bar = None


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
