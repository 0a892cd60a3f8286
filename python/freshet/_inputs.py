"""Brings what a caller gives as rows into one of three forms: paths, an Arrow stream, or JSON Lines."""

import itertools
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

from ._values import Path, to_json

ROWS_AT_ONCE = 256


class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Rows = ArrowStream | Iterable[Mapping[str, Any]] | Path | Iterable[Path]


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def checked_path(path: Path) -> str:
    """Raises the OSError that `open` would for a missing file. No path stands for stdin, or for data in memory."""
    text = os.path.expanduser(path)
    os.stat(text)
    return os.path.join(".", text) if text == "-" or text.startswith("<") else text


def table_of_frame(frame: Any) -> ArrowStream:
    """pandas's own export refuses a whole frame for one column of mixed types, which may not even be read."""
    import pyarrow as pa

    def column_of(series: Any) -> Any:
        try:
            return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            missing = series.isna()
            texts = (to_json(each) if isinstance(each, list | dict) else str(each) for each in series)
            return pa.array([None if gone else text for gone, text in zip(missing, texts, strict=True)], pa.string())

    columns = [(str(name), series) for name, series in frame.items()]
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns += [(str(name), frame.index.get_level_values(name)) for name in levels]
    table: ArrowStream = pa.table([column_of(series) for _, series in columns], names=[name for name, _ in columns])
    return table


def arrow_stream_of(rows: Any) -> ArrowStream | None:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(rows, pandas.DataFrame):
        return table_of_frame(rows)
    if polars and isinstance(rows, polars.LazyFrame):
        rows = rows.collect()
    return rows if hasattr(rows, "__arrow_c_stream__") else None


def json_lines_of(rows: Iterable[Any]) -> Callable[[], bytes]:
    """A function that gives some more lines at each call, and nothing at the end."""
    numbered = enumerate(rows)

    def line_of(number: int, row: Any) -> str:
        if hasattr(row, "_asdict"):
            row = row._asdict()
        if not isinstance(row, Mapping):
            raise TypeError(f"row {number} is a {type(row).__name__}, and not a dict")
        return to_json(row) + "\n"

    return lambda: "".join(itertools.starmap(line_of, itertools.islice(numbered, ROWS_AT_ONCE))).encode()
