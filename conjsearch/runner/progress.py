"""Showing how far a task has got: a bar on a terminal, rare lines in a log."""

import contextlib
import math
import sys
from typing import Any

BAR_DELAY_SECONDS = 0.7
LOG_SECONDS = 30.0  # until the first line of a log; the wait then doubles, up to ten minutes


class ProgressLine:
    def __init__(self) -> None:
        self._bar: Any = None
        self._next_line = LOG_SECONDS

    def show(self, text: str, elapsed: float, left: float) -> None:
        """`left` is infinite if it is not known."""
        on_terminal = sys.stderr.isatty() or "ipykernel" in sys.modules
        if elapsed < (BAR_DELAY_SECONDS if on_terminal else self._next_line):
            return
        if left < math.inf:
            minutes, seconds = divmod(math.ceil(left), 60)
            text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        share = elapsed / (elapsed + left)
        with contextlib.suppress(OSError):  # a closed terminal must not end the task
            if on_terminal:
                self._draw(text, share)
            else:
                self._next_line = elapsed + min(elapsed, 600)
                print(f"{share:4.0%} {text}", file=sys.stderr, flush=True)

    def _draw(self, text: str, share: float) -> None:
        if self._bar is None:
            from tqdm import tqdm

            layout = "{percentage:3.0f}% |{bar:30}| {desc}"
            self._bar = tqdm(total=1, desc=text, bar_format=layout, leave=False, file=sys.stderr)
        self._bar.n = share
        self._bar.set_description_str(text)

    def close(self) -> None:
        if self._bar is not None:
            with contextlib.suppress(OSError):
                self._bar.close()
