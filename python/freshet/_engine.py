"""The engine. Each method passes its arguments to the code that the command of its name runs."""

from __future__ import annotations

import json
import os
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _core
from ._call import Call, OnBad, flags_of, settings_flags
from ._errors import BadRow
from ._inputs import Rows
from ._values import Path, Settings, to_json

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
    import pyarrow as pa


class Vectors(NamedTuple):
    """Row `n` of the matrix belongs to `ids[n]`."""

    ids: list[str]
    matrix: npt.NDArray[np.float32]


class Engine:
    """Learns from events, and answers requests, in this process. Any number of threads may share one.

    Args:
        state: A folder that keeps the state, and that `freshet run` can take over once the engine is closed. It is made
            if it is missing, and remembers its settings. Without one, nothing outlasts the engine.
        settings: By their names in docs/settings.md, such as `{"window": "90d"}`. Dicts may be nested.
        config: A settings file in TOML, which `settings` override.
        read_only: Only answer, from the state's last checkpoint. This works beside a running service.
        allow_discard: Accept settings that drop stored events or a trained model.
        progress: Whether long work shows a progress line. By default it does in a terminal and in a notebook.

    Raises:
        ValueError: A setting is wrong.
        EngineError: The state is in use or damaged.
    """

    def __init__(
        self,
        state: Path | None = None,
        settings: Settings | None = None,
        *,
        config: Path | None = None,
        read_only: bool = False,
        allow_discard: bool = False,
        progress: bool | None = None,
    ) -> None:
        if read_only and state is None:
            raise ValueError("read_only needs a state")
        if state == "":
            raise ValueError("the state's path is empty; give None for a temporary state")
        folder = None if state is None else os.path.abspath(os.path.expanduser(state))
        flags = flags_of(state=folder, allow_discard=allow_discard) | settings_flags(settings, config)
        self._progress = progress
        with Call(progress) as call:
            self._session = _core.Session(call, flags, read_only)
        weakref.finalize(self, self._session.close_if_idle)

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Lets go of the state. Every replay has been stored already, and tables that were returned stay valid."""
        self._session.close()

    def replay(
        self,
        events: Rows | None = None,
        *,
        items: Rows | None = None,
        users: Rows | None = None,
        on_bad: OnBad = "raise",
        allow_discard: bool = False,
    ) -> list[BadRow]:
        """Learns from events, in the order of their times. It is applied whole or, after an error, not at all.

        Args:
            events: A pandas or Polars frame, a DuckDB relation or any other Arrow stream; an iterable of dicts; or one
                or more paths of CSV, JSON or Parquet files. Columns go by the names and `input.*` settings of files.
            items: A catalogue to load first, in any of those forms.
            users: The users' attributes, with a row for each user, likewise.
            on_bad: With "skip", the good rows are applied although others are bad.
            allow_discard: Accept a catalogue that drops most items of the one before.

        Returns:
            The rows that were skipped.

        Raises:
            BadEvents: A row is bad.
            ValueError: The columns cannot be matched.
        """
        if events is None and items is None and users is None:
            raise ValueError("give events, items or users")
        with Call(self._progress, on_bad) as call:
            flags = flags_of(
                items=None if items is None else call.input("items", items),
                users=None if users is None else call.input("users", users),
                allow_discard=allow_discard,
            )
            if events is not None:
                flags["LOG"] = call.inputs("events", events)
            self._session.replay(call, flags)
            return call.bad_rows

    def recommend(self, **request: Any) -> dict[str, Any]:
        """The answer that HTTP gives, such as `{"list": [{"id": "tea", "score": 0.8, ...}, ...], ...}`.

        The arguments are the fields of a request in docs/http.md, such as `user`, `items`, `session`, `scenario`,
        `filter` and `k`. A wrong one raises ValueError.
        """
        answer: dict[str, Any] = json.loads(self._session.recommend(to_json(request)))
        return answer

    def page(self, requests: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """An answer for each of up to 20 requests, in which no product stands twice."""
        answers: list[dict[str, Any]] = json.loads(self._session.recommend(to_json(list(requests))))
        return answers

    def recommend_many(self, requests: Rows, **shared: Any) -> pa.Table:
        """Answers many requests on all cores.

        Args:
            requests: A row for each request, whose columns are its fields, in any form that `replay` takes but CSV.
            shared: Fields for every request that does not give them itself, such as `k=20`.

        Returns:
            A row for each entry, with `request` (its row, from 0), `rank` (from 1), `id`, `score` and `reason`.
        """
        return self._table(
            {"request": "int64", "rank": "int64", "id": "string", "score": "double", "reason": "string"},
            lambda call: self._session.recommend_many(call, call.input("requests", requests), to_json(shared)),
        )

    def predict(self, pairs: Rows) -> pa.Table:
        """For each row's `user` and `item`, the predicted `rating` and NCF's `score`, or null where there is none."""
        return self._table(
            {"user": "string", "item": "string", "rating": "double", "score": "double"},
            lambda call: self._session.predict(call, call.input("pairs", pairs)),
        )

    def dump(self, kind: str) -> pa.Table:
        """Every list of a kind, sorted by id, with a row for each entry: `id`, `rank` (from 1), `entry` and `score`.

        The kinds are item_neighbors, user_neighbors, embedding_neighbors, recommendations, trending, unavailable and
        scenario.NAME.
        """
        return self._table(
            {"id": "string", "rank": "int64", "entry": "string", "score": "double"},
            lambda call: self._session.dump(call, kind),
        )

    def vectors(self, of: Literal["items", "users"] = "items") -> Vectors:
        """NCF's vectors as a NumPy matrix, with their ids in sorted order."""
        import numpy as np

        if of not in ("items", "users"):
            raise ValueError(f'there are vectors of "items" and of "users", but not of {of!r}')
        ids, numbers = self._session.vectors(of == "users")
        return Vectors(ids, np.frombuffer(numbers, np.float32).reshape(len(ids), -1 if ids else 0))

    def item(self, id: str | int) -> dict[str, Any] | None:
        """An item's title, tags and attributes, as HTTP gives them, or None for an unknown one."""
        found: dict[str, Any] | None = json.loads(self._session.item(str(id)))
        return found

    def train(self, epochs: int, *, pretrain: int = 0) -> None:
        """Makes further passes of NCF and the sequence model over all that is stored.

        For NeuMF, `pretrain` passes first train its halves apart. Ctrl-C leaves the state as it was.
        """
        with Call(self._progress) as call:
            self._session.train(call, flags_of(epochs=epochs, pretrain=pretrain))

    def report(self, days: int | None = None) -> dict[str, Any]:
        """What each scenario has earned, and how each experiment stands. `by_day` has the newest `days`, or all."""
        report: dict[str, Any] = json.loads(self._session.report(flags_of(days=days)))
        return report

    def _table(self, columns: dict[str, str], work: Callable[[Call], None]) -> pa.Table:
        # PyArrow is slow to import, and the command and single requests do without it.
        from ._results import Results

        results = Results(columns)
        with Call(self._progress) as call:
            call.add_batch = results.add
            work(call)
        return results.table()
