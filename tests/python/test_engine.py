"""Each method gives what the command of its name gives."""

import doctest
import html
import json
import logging
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

import freshet
import numpy as np
import pandas as pd
import pytest
from conftest import command, ids, json_lines
from freshet import _results


@pytest.fixture(scope="module")
def engine(log: pd.DataFrame) -> Iterator[freshet.Engine]:
    with freshet.Engine() as engine:
        engine.replay(log)
        yield engine


def test_the_packages_own_example() -> None:
    assert tuple(doctest.testmod(freshet)) == (0, 2)


def test_many_requests_give_the_single_answers(engine: freshet.Engine) -> None:
    requests: list[Any] = [{"user": "3"}, {"items": ["1", "2"], "k": 2}, {"user": "no", "scenario": "recent"}] * 100
    expected = [
        (number, rank, entry["id"], pytest.approx(entry["score"], abs=1e-6), entry.get("reason"))
        for number, request in enumerate(requests)
        for rank, entry in enumerate(engine.recommend(**{"k": 4} | request)["list"], 1)
    ]
    for form in (requests, pd.DataFrame(requests)):
        assert [tuple(row.values()) for row in engine.recommend_many(form, k=4).to_pylist()] == expected
    assert engine.recommend_many([]).column_names == ["request", "rank", "id", "score", "reason"]


def test_a_page(engine: freshet.Engine, replayed: Path) -> None:
    requests: list[Any] = [{"user": "3", "k": 3}, {"user": "3", "pins": [{"item": "9", "at": 1}]}]
    assert [engine.page(requests)] == json_lines("recommend", "-", "--state", replayed, stdin=[requests])


def test_a_large_table_comes_from_a_file(engine: freshet.Engine, monkeypatch: pytest.MonkeyPatch) -> None:
    requests = pd.DataFrame({"k": [30] * 2500})
    in_memory = engine.recommend_many(requests)
    monkeypatch.setattr(_results, "MOST_BYTES_IN_MEMORY", 0)
    assert in_memory["id"].num_chunks > 1 and engine.recommend_many(requests) == in_memory


def test_wrong_requests_and_settings_are_value_errors(engine: freshet.Engine) -> None:
    with pytest.raises(ValueError, match="unknown field 'usr'"):
        engine.recommend(usr="ann")
    with pytest.raises(ValueError, match="request 300: "):
        engine.recommend_many([{"k": 1}] * 300 + [{"scenario": "none such"}])
    with pytest.raises(ValueError, match="item_neighbors"):
        engine.dump("item_neighbours")
    with pytest.raises(ValueError, match="window"):
        freshet.Engine(settings={"windw": "90d"})


@pytest.mark.parametrize("kind", ["item_neighbors", "recommendations", "trending"])
def test_dump(kind: str, engine: freshet.Engine, replayed: Path) -> None:
    assert [tuple(row.values()) for row in engine.dump(kind).to_pylist()] == [
        (each["id"], rank, entry["id"], pytest.approx(entry["score"], abs=1e-6))
        for each in json_lines("dump", "--state", replayed, "--kind", kind)
        for rank, entry in enumerate(each["list"], 1)
    ]


def test_vectors(engine: freshet.Engine, replayed: Path) -> None:
    dumped = json_lines("dump", "--state", replayed, "--kind", "user_embeddings")
    users, matrix = engine.vectors("users")
    assert users == [each["id"] for each in dumped]
    assert np.array_equal(matrix, np.array([each["vector"] for each in dumped], np.float32))


def test_predict(engine: freshet.Engine, replayed: Path) -> None:
    pairs = [{"user": "1", "item": "12"}, {"user": "nobody", "item": "nothing"}]
    expected = json_lines("predict", "-", "--state", replayed, stdin=pairs)
    assert engine.predict(pd.DataFrame(pairs)).to_pylist() == [pytest.approx(each) for each in expected]


def test_train_and_report(log: pd.DataFrame, tmp_path: Path) -> None:
    events = [*log.to_dict("records"), {"user": "1", "item": "2", "type": "impression", "scenario": "default"}]
    for name in ("package", "command"):
        with freshet.Engine(tmp_path / name) as engine:
            engine.replay(events)
    command("train", "--epochs", "2", "--state", tmp_path / "command")
    with freshet.Engine(tmp_path / "package") as engine, freshet.Engine(tmp_path / "command", read_only=True) as other:
        before = engine.vectors().matrix
        engine.train(2)
        assert np.array_equal(engine.vectors().matrix, other.vectors().matrix)
        assert not np.array_equal(engine.vectors().matrix, before)
        assert engine.report() == json.loads(command("report", "--json", "--state", tmp_path / "command"))
        assert engine.report()["scenarios"]["default"]["impressions"] == 1


def test_a_state_remembers_its_settings_and_has_one_writer(log: pd.DataFrame, tmp_path: Path) -> None:
    settings = {
        "window": timedelta(days=900),
        "scenarios": {"two": {"k": 2, "boosts": [{"when": "id = '3'", "by": 9}]}},
    }
    with freshet.Engine(tmp_path, settings) as engine:
        engine.replay(log[:100])
        with pytest.raises(freshet.EngineError, match="in use"):
            freshet.Engine(tmp_path)
        with freshet.Engine(tmp_path, read_only=True) as reader:
            assert reader.recommend(scenario="two") == engine.recommend(scenario="two")
            with pytest.raises(ValueError, match="read_only"):
                reader.replay(log)
    with pytest.raises(ValueError, match="closed"):
        engine.recommend()
    with freshet.Engine(tmp_path) as engine:
        engine.replay(log[100:])
        answer = engine.recommend(user=1, scenario="two")
        assert (answer["seq"], len(ids(answer))) == (len(log), 2)
    with pytest.raises(ValueError, match="discard"):
        freshet.Engine(tmp_path, {"window": "1d"})


def test_warnings_go_to_logging(caplog: pytest.LogCaptureFixture, capfd: pytest.CaptureFixture[str]) -> None:
    with freshet.Engine() as engine, caplog.at_level(logging.WARNING, "freshet"):
        engine.replay([{"user": "ann", "item": "tea"}, {"user": "ann"}], on_bad="skip")
    assert "1 row rejected" in caplog.text
    assert capfd.readouterr().err == ""


def test_evaluate(log: pd.DataFrame) -> None:
    found = freshet.evaluate(log, compare={"recommend.model": ["item_knn", "trending"]})
    words = ("evaluate", "-", "--compare", "recommend.model=item_knn,trending")
    assert found.data == json.loads(command(*words, "--json", stdin=log.to_csv(index=False)))
    assert str(found) == command(*words, stdin=log.to_csv(index=False))

    rows = found.table.to_pylist()
    assert [row["baseline"] for row in rows] == [False, False, True]
    assert rows[0]["ndcg"] == found.data["comparisons"][0]["variants"][0]["all"]["ndcg"]["value"]
    assert html.escape(found.html) in found._repr_html_() and "item_knn" in found.html
    freshet.Engine(settings=found.chosen).close()
    with pytest.raises(freshet.BadEvents):
        freshet.evaluate(log.assign(rating="great")[:9])
