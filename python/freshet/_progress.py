"""A line that follows long work, in a terminal or a notebook."""

import sys
import time

QUIET_SECONDS = 1
BAR_WIDTH = 30


def is_watched() -> bool:
    return sys.stderr is not None and ("ipykernel" in sys.modules or sys.stderr.isatty())


class ProgressLine:
    def __init__(self, wanted: bool | None) -> None:
        self.wanted = wanted
        self.start = time.monotonic()
        self.width = 0

    def show(self, task: str, done: int, total: int) -> None:
        if self.wanted is None and time.monotonic() - self.start >= QUIET_SECONDS:
            self.wanted = is_watched()
        if not self.wanted:
            return
        share = min(done / total, 1) if total else 0
        bar = "#" * int(BAR_WIDTH * share)
        self.write(f"[{bar:<{BAR_WIDTH}}] {share:4.0%} {task}" if total else f"{task}: {done:,}")

    def clear(self) -> None:
        if self.width:
            self.write("")

    def write(self, line: str) -> None:
        print(f"{line:<{self.width}}", end="\r", file=sys.stderr, flush=True)
        self.width = len(line)
