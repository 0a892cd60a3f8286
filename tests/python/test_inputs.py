"""Every form of input gives what the same rows give in a file."""

import datetime as dt
import subprocess
import uuid
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import freshet
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import command, ids, json_lines


def parquet(log: pd.DataFrame, path: Path) -> Path:
    log.to_parquet(path, row_group_size=50)
    return path


FORMS: dict[str, Callable[[pd.DataFrame, Path], Any]] = {
    "pandas": lambda log, _: log,
    "index": lambda log, _: log.set_index("user_id"),
    "float ids": lambda log, _: log.astype({"user_id": "float64", "item_id": "float32"}),
    "categories": lambda log, _: log.astype({"user_id": "str"}).astype({"user_id": "category", "item_id": "category"}),
    "zone": lambda log, _: log.assign(timestamp=log.timestamp.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
    "mixed column": lambda log, _: log.assign(note=[1, "a"] * (len(log) // 2)),
    "polars": lambda log, _: pl.from_pandas(log).cast({"user_id": pl.String, "rating": pl.Decimal(4, 2)}),
    "lazy": lambda log, _: pl.from_pandas(log).lazy(),
    "duckdb": lambda log, _: duckdb.from_df(log),
    "slices": lambda log, _: pa.Table.from_batches(pa.table(log).to_batches(max_chunksize=7)),
    "dicts": lambda log, _: iter(log.to_dict("records")),
    "tuples": lambda log, _: log.itertuples(index=False),
    "parquet": lambda log, folder: parquet(log, folder / "log.bin"),
    "paths": lambda log, folder: [parquet(log[:100], folder / "a"), str(parquet(log[100:], folder / "b"))],
}


@pytest.fixture(scope="module")
def expected(replayed: Path) -> list[Any]:
    return json_lines("recommend", "-", "--state", replayed, stdin=({"user": user} for user in range(30)))


@pytest.mark.parametrize("form", FORMS)
def test_a_log_gives_the_commands_answers(form: str, log: pd.DataFrame, expected: list[Any], tmp_path: Path) -> None:
    with freshet.Engine() as engine:
        assert engine.replay(FORMS[form](log, tmp_path)) == []
        assert [engine.recommend(user=user) for user in range(30)] == expected


def test_the_command_reads_parquet(log: pd.DataFrame, replayed: Path, tmp_path: Path) -> None:
    file = parquet(log, tmp_path / "log.parquet")
    command("replay", file, "--state", tmp_path / "state")
    dump = ("dump", "--kind", "recommendations", "--state")
    assert command(*dump, tmp_path / "state") == command(*dump, replayed)
    assert "Parquet\nSample    240 records: 240 accepted" in command("inspect", file)

    (tmp_path / "text").write_text("PAR1,tent\n")
    assert "1 accepted" in command("inspect", tmp_path / "text")

    file.write_bytes(file.read_bytes()[:-20])
    cut = subprocess.run(["freshet", "replay", file], capture_output=True, text=True, check=False)
    assert (cut.returncode, cut.stderr.startswith(f"error: cannot read {file}")) == (1, True)


NOON = dt.datetime(2024, 2, 29, 12, 0, 1)
TYPED = [
    (pa.array([-128], pa.int8()), -128),
    (pa.array([65535], pa.uint16()), 65535),
    (pa.array([-(2**31)], pa.int32()), -(2**31)),
    (pa.array([1e6]), 1000000),
    (pa.array([0.1], pa.float32()), 0.1),
    (pa.array(np.array([-1.5], np.float16)), -1.5),
    (pa.array([Decimal("-0.050")], pa.decimal128(9, 3)), -0.05),
    (pa.array([Decimal(1200)], pa.decimal256(50, 2)), 1200),
    (pa.array([True]), True),
    (pa.array(['a "b"'], pa.large_string()), 'a "b"'),
    (pa.array(["longer than twelve bytes"], pa.string_view()), "longer than twelve bytes"),
    (pa.array([uuid.UUID(int=171).bytes], pa.uuid()), str(uuid.UUID(int=171))),
    (pa.array([NOON.date()], pa.date32()), "2024-02-29"),
    (pa.array([NOON.date()], pa.date64()), "2024-02-29"),
    (pa.array([NOON], pa.timestamp("ms", "Europe/Berlin")), "2024-02-29T12:00:01Z"),
    (pa.array([-1], pa.timestamp("ms")), "1969-12-31T23:59:59.999Z"),
    (pa.array([NOON.time()], pa.time64("us")), "12:00:01"),
    (pa.array([dt.timedelta(seconds=90.5)]), 90.5),
    (pa.array([["a", "b"]], pa.large_list(pa.string())), ["a", "b"]),
    (pa.array([["a", "b"]], pa.list_(pa.string(), 2)), ["a", "b"]),
    (pa.array([["a", "b"]], pa.list_view(pa.string())), ["a", "b"]),
    (pa.array([{"inner": 2}]), {"inner": 2}),
    (pa.array([[("inner", 2)]], pa.map_(pa.string(), pa.int8())), {"inner": 2}),
    (pa.array([float("nan")]), None),
    (pa.nulls(1), None),
]


def test_typed_values_mean_what_they_do_in_json() -> None:
    # Each is the second of a sliced array, after a null, so that offsets count.
    columns = {f"c{n}": pa.concat_arrays([pa.nulls(1, array.type), array])[1:] for n, (array, _) in enumerate(TYPED)}
    runs = pa.RunEndEncodedArray.from_arrays([2, 5], ["early", "late"])[3:4]
    with freshet.Engine() as engine:
        engine.replay(items=pa.table({"id": ["it"], "runs": runs, **columns}))
        typed = engine.item("it")
    with freshet.Engine() as engine:
        engine.replay(items=[{"id": "it", "runs": "late", **{f"c{n}": value for n, (_, value) in enumerate(TYPED)}}])
        assert typed == engine.item("it")
    assert typed and len(typed["attributes"]) == len(TYPED) - 1


def test_large_ids_stay_exact_and_rounded_ones_are_refused() -> None:
    with freshet.Engine() as engine:
        engine.replay(pa.table({"user": [-(2**63)], "item": pa.array([2**64 - 1], pa.uint64())}))
        assert ids(engine.recommend(user=str(-(2**63)), scenario="recent")) == [str(2**64 - 1)]
        for rounded in (pa.array([float(2**60)]), pa.array([float(2**25)], pa.float32())):
            with pytest.raises(freshet.BadEvents, match="bad_id"):
                engine.replay(pa.table({"user": ["ann"], "item": rounded}))


def test_settings_name_columns_and_reach_into_nested_ones() -> None:
    orders = pa.table({"who": ["ann"], "lines": [[{"sku": "tea"}, {"sku": "pot"}]], "at": [NOON]})
    with freshet.Engine(settings={"input": {"user": "who", "item": "lines[*].sku", "time": "at"}}) as engine:
        engine.replay(orders)
        assert sorted(ids(engine.recommend(user="ann", scenario="recent"))) == ["pot", "tea"]
    with freshet.Engine() as engine, pytest.raises(ValueError, match="input.user"):
        engine.replay(orders)


BAD = [
    {"user": "ann", "item": "tea", "rating": 4},
    {"user": "ann", "item": "pot", "rating": "great"},
    {"user": float("nan"), "item": "jug", "rating": 1},
]


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_bad_rows_are_named_and_nothing_is_applied(form: Callable[[Any], Any]) -> None:
    with freshet.Engine() as engine:
        with pytest.raises(freshet.BadEvents, match="row 1 .*'great'") as raised:
            engine.replay(form(BAD), items=[{"id": "tea", "title": "Tea"}])
        assert [(row.row, row.cause) for row in raised.value.rows] == [(1, "bad_rating"), (2, "missing_field")]
        assert engine.recommend()["seq"] == 0 and engine.item("tea") is None

        assert engine.replay(form(BAD), on_bad="skip") == raised.value.rows
        assert ids(engine.recommend(user="ann", scenario="recent")) == ["tea"]


def test_a_catalogue_of_bad_rows_names_them() -> None:
    with freshet.Engine() as engine, pytest.raises(freshet.BadEvents, match="<items>, row 0 .*maybe"):
        engine.replay(items=pd.DataFrame({"id": ["tea"], "available": ["maybe"]}))


def test_a_catalogue_has_vectors_as_arrays() -> None:
    vectors = np.array([[1, 0.1], [0, 1], [1, 0]], np.float32)
    with freshet.Engine() as engine:
        engine.replay(items=pd.DataFrame({"id": ["tea", "pot", "mate"], "embedding": list(vectors)}))
        assert ids(engine.recommend(scenario="similar", items=["tea"]))[0] == "mate"


def test_an_endless_stream_of_bad_rows_is_refused_early() -> None:
    def endless() -> Iterator[dict[str, str]]:
        while True:
            yield {"user": "ann"}

    with freshet.Engine() as engine, pytest.raises(freshet.BadEvents) as raised:
        engine.replay(endless())
    assert len(raised.value.rows) == 100


def test_a_stream_that_fails_changes_nothing(log: pd.DataFrame) -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        yield from pa.table(log).to_batches()
        raise OSError("the warehouse has gone")

    with freshet.Engine() as engine:
        with pytest.raises(freshet.EngineError, match="the warehouse has gone"):
            engine.replay(pa.RecordBatchReader.from_batches(pa.table(log).schema, batches()))
        with pytest.raises(ZeroDivisionError):
            engine.replay({"user": "ann", "item": 1 // n} for n in range(1000, -1, -1))
        assert engine.recommend()["seq"] == 0


@pytest.mark.parametrize(
    ("events", "error"),
    [("no-such.csv", FileNotFoundError), (7, TypeError), ([("a", "b")], TypeError), (pl.Series([1]), ValueError)],
)
def test_what_is_no_log_is_refused(events: Any, error: type[Exception]) -> None:
    with freshet.Engine() as engine, pytest.raises(error):
        engine.replay(events)


def test_a_column_of_times_with_an_unknown_name_is_not_passed_over() -> None:
    frame = pd.DataFrame({"user": ["ann"], "item": ["tea"], "happened": pd.to_datetime(["2024-05-01"])})
    with freshet.Engine() as engine, pytest.raises(ValueError, match=r"'happened' holds times.*input\.time"):
        engine.replay(frame)
    for time in ("happened", "none"):
        with freshet.Engine(settings={"input.time": time}) as engine:
            engine.replay(frame)
            assert engine.recommend(user="bob")["list"][0]["id"] == "tea"
