"""`freshet evaluate`, with its findings as data."""

from __future__ import annotations

import html
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import _core
from ._call import Call, OnBad, flags_of, settings_flags
from ._errors import BadRow
from ._inputs import Rows
from ._values import Path, Settings, assignments, setting_text

if TYPE_CHECKING:
    import pyarrow as pa

MEASURES = ("ndcg", "hit_rate", "mrr", "rmse", "mae", "gain")
PARTS = {"value": "", "low": "_low", "high": "_high"}


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The findings of `evaluate`. It prints as the command's tables, and shows in a notebook as a page with charts."""

    data: dict[str, Any]
    """All of it, as `freshet evaluate --json` prints it."""
    text: str
    html: str
    """A whole page, which loads nothing."""
    bad_rows: list[BadRow]
    """Those that were skipped."""

    @property
    def chosen(self) -> dict[str, str]:
        """The winning value of each setting that was compared, ready for `Engine(settings=...)`."""
        return dict(self.data["chosen"])

    @property
    def table(self) -> pa.Table:
        """A row for each variant and baseline of each comparison. A measure has its 95% interval beside it."""
        import pyarrow as pa

        schema = [("comparison", "string"), ("variant", "string"), ("baseline", "bool"), ("chosen", "bool")]
        schema += [(measure + suffix, "double") for measure in MEASURES for suffix in PARTS.values()]
        return pa.Table.from_pylist(list(self._rows()), pa.schema([*schema, ("coverage", "double")]))

    def _rows(self) -> Iterator[dict[str, Any]]:
        for comparison in self.data["comparisons"]:
            for number, variant in enumerate([*comparison["variants"], comparison["baseline"]]):
                figures = variant | (variant.get("all") or {})
                yield {
                    "comparison": comparison["title"],
                    "variant": variant["label"],
                    "baseline": variant is comparison["baseline"],
                    "chosen": number == comparison["chosen"],
                    "coverage": variant.get("coverage"),
                    **{m + end: (figures.get(m) or {}).get(part) for m in MEASURES for part, end in PARTS.items()},
                }

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any:
        return self.table.__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        # In a frame, so that the page's styles and the notebook's leave each other alone.
        return f'<iframe sandbox srcdoc="{html.escape(self.html)}" style="width:100%;height:40em;border:0"></iframe>'


def alternatives_text(values: Iterable[Any]) -> str:
    """The command parts the values by commas, and so the members of one that is a list by plus signs."""
    return values if isinstance(values, str) else ",".join(setting_text(each).replace(",", "+") for each in values)


def evaluate(
    events: Rows,
    *,
    items: Rows | None = None,
    users: Rows | None = None,
    settings: Settings | None = None,
    config: Path | None = None,
    compare: Mapping[str, Iterable[Any]] | None = None,
    scenario: str | None = None,
    params: Mapping[str, Any] | None = None,
    last: int | None = None,
    leave_one_out: bool = False,
    negatives: int | None = None,
    epochs: int | None = None,
    on_bad: OnBad = "raise",
    progress: bool | None = None,
) -> Evaluation:
    """Compares models and settings on a log, by guessing each event before it is learned. See docs/evaluation.md.

    Args:
        events: The log, in any form that `Engine.replay` takes. `items` is a catalogue, and `users` a user table.
        settings: Those that all variants share. `config` is a file of them.
        compare: Values to try, such as `{"neighbors.k": [10, 30]}`; several settings give every combination. Without
            it, the models, the similarities and neighbors.k are compared, unless `scenario` or the setting
            `recommend.model` is given.
        scenario: Judge this scenario on what it is for. `params` has the values of `$NAME` in its conditions.
        last: Use only so many of the newest events.
        leave_one_out: Hold out each user's last choice, as papers do. It is then ranked among `negatives` random items
            or among all, after `epochs` further passes of NCF.
    """
    alternatives = {name: alternatives_text(values) for name, values in (compare or {}).items()}
    listed = {name: value if isinstance(value, list | tuple) else [value] for name, value in (params or {}).items()}
    with Call(progress, on_bad) as call:
        flags = settings_flags(settings, config) | flags_of(
            items=None if items is None else call.input("items", items),
            users=None if users is None else call.input("users", users),
            compare=list(assignments(alternatives)) or None,
            scenario=scenario,
            param=[each for name in listed for value in listed[name] for each in assignments({name: value})] or None,
            last=last,
            leave_one_out=leave_one_out,
            negatives=negatives,
            epochs=epochs,
        )
        as_json, text, page = _core.evaluate(call, flags | {"LOG": call.inputs("events", events)})
    return Evaluation(json.loads(as_json), text, page, call.bad_rows)
