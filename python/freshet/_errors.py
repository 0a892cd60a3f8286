"""What can go wrong. Wrong settings and requests raise a plain ValueError."""

from typing import NamedTuple

MOST_SHOWN = 5


class EngineError(RuntimeError):
    """The work cannot go on, as with a state that is in use or a full disk. Nothing that was stored is lost."""


class BadRow(NamedTuple):
    """A row that gave no event."""

    input: str
    """The file's path, or `<events>`, `<items>` or `<pairs>` for data in memory."""
    row: int
    """From 0 for data in memory, as in `iloc`. In a file it is the line, or Parquet's row, from 1."""
    cause: str
    """Such as `bad_rating`; docs/events.md lists them."""
    message: str

    def __str__(self) -> str:
        unit = "row" if self.input.startswith("<") else "line"
        return f"{self.input}, {unit} {self.row} ({self.cause}): {self.message}"


class BadEvents(ValueError):
    """Some rows are bad, so none was applied. `rows` has them, up to the first hundred."""

    def __init__(self, rows: list[BadRow]) -> None:
        super().__init__(rows)
        self.rows = rows

    def __str__(self) -> str:
        lines = [str(row) for row in self.rows[:MOST_SHOWN]]
        if len(self.rows) > MOST_SHOWN:
            lines.append("and more, which are in this error's `rows`")
        return "\n".join([*lines, 'Nothing was applied. To go on without such rows, give on_bad="skip".'])
