"""The package's progress bar: redrawn on a terminal, and a few plain lines in a log."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

LOG_LINES = 4  # of one bar, at most
LOG_INTERVAL = 10  # s that pass before a log is told of unfinished work


class ProgressBar(tqdm):
    """Counts `items`, or calls of `update` up to `total`, on standard error. `options` are tqdm's."""

    def __init__(
        self, name: str, unit: str, shown: bool, items: Iterable | None = None, **options: Any
    ) -> None:
        self._in_log = not _can_redraw(sys.stderr)
        self._logged_part, self._logged_at = 0, 0.0
        if self._in_log:
            options |= {"leave": False}  # or tqdm ends with an empty line
        super().__init__(items, name, unit=unit, disable=not shown or sys.stderr is None, **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if not self._in_log:
            return super().display(msg, pos)
        part = min(LOG_LINES * self.n // self.total, LOG_LINES) if self.total else 0
        seconds = self.format_dict["elapsed"]
        if part > self._logged_part and (part == LOG_LINES or seconds >= self._logged_at + LOG_INTERVAL):
            self._logged_part, self._logged_at = part, seconds
            count = f"{self.n} of {self.total} in {self.format_interval(seconds)}"
            print(f"{self.desc.rstrip(': ')}: {count}", file=self.fp, flush=True)
        return False


def _can_redraw(stream: Any) -> bool:
    """A notebook's output is no terminal, but it takes a carriage return as one does."""
    return type(stream).__module__.startswith("ipykernel") or (hasattr(stream, "isatty") and stream.isatty())
