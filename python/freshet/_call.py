"""Python's side of one call into the engine. python/src/python_host.h is the other side."""

import itertools
import logging
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

from ._errors import BadEvents, BadRow, EngineError
from ._inputs import ArrowStream, Rows, arrow_stream_of, checked_path, is_path, json_lines_of
from ._progress import ProgressLine
from ._values import Path, Settings, assignments

MOST_BAD_ROWS_RAISED = 100
LEVELS = (logging.INFO, logging.WARNING, logging.ERROR)

Flags = dict[str, list[str]]
OnBad = Literal["raise", "skip"]

logger = logging.getLogger("freshet")


def flags_of(**options: Any) -> Flags:
    """As a command takes them: `allow_discard=True` is `--allow-discard`. None and False are not given."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    return {f"--{name.replace('_', '-')}": v if isinstance(v, list) else [str(v)] for name, v in given.items()}


def settings_flags(settings: Settings | None, config: Path | None) -> Flags:
    return flags_of(set=list(assignments(settings or {})), config=None if config is None else checked_path(config))


class Call:
    def __init__(self, progress: bool | None, on_bad: OnBad = "raise") -> None:
        if on_bad not in ("raise", "skip"):
            raise ValueError(f'on_bad is {on_bad!r}; expected "raise" or "skip"')
        self.skips = on_bad == "skip"
        self.line = ProgressLine(progress)
        self.tables: dict[str, ArrowStream] = {}
        self.texts: dict[str, Callable[[], bytes]] = {}
        self.bad_rows: list[BadRow] = []
        self.add_batch: Callable[[int, list[list[bytes]]], None] | None = None

    def __enter__(self) -> "Call":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.line.clear()
        # Bad rows are the likelier cause of an empty catalogue, or of a log with nothing to score.
        if type(error) in (ValueError, EngineError):
            self.finish_reading()

    def inputs(self, role: str, rows: Rows) -> list[str]:
        """The names under which the engine finds these rows."""
        name = f"<{role}>"
        if isinstance(rows, str | os.PathLike):
            return [checked_path(rows)]
        if (stream := arrow_stream_of(rows)) is not None:
            self.tables[name] = stream
            return [name]
        if isinstance(rows, Mapping | bytes) or not isinstance(rows, Iterable):
            raise TypeError(f"the {role} are a {type(rows).__name__}; give a data frame, a list of dicts or a path")
        rest: Any = iter(rows)
        first = list(itertools.islice(rest, 1))
        if first and is_path(first[0]):
            return [checked_path(path) for path in itertools.chain(first, rest)]
        self.texts[name] = json_lines_of(itertools.chain(first, rest))
        return [name]

    def input(self, role: str, rows: Rows) -> str:
        names = self.inputs(role, rows)
        if len(names) > 1:
            raise ValueError(f"the {role} must come from one file")
        return names[0]

    # The engine calls the rest.

    def supplies(self, name: str) -> bool:
        return name in self.tables or name in self.texts

    def log(self, level: int, message: str) -> None:
        self.line.clear()
        logger.log(LEVELS[level], "%s", message)

    def progress(self, task: str, done: int, total: int) -> None:
        self.line.show(task, done, total)

    def reject(self, input: str, line: int, cause: str, message: str) -> None:
        self.bad_rows.append(BadRow(input, line - 1 if self.supplies(input) else line, cause, message))
        if len(self.bad_rows) == MOST_BAD_ROWS_RAISED:
            self.finish_reading()

    def finish_reading(self) -> None:
        if self.bad_rows and not self.skips:
            raise BadEvents(self.bad_rows)
