"""Your rules under test: a fixed log always gives the same lists, so they can be asserted. Run it with `pytest`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import freshet
import pytest

LOG = Path(__file__).with_name("orders.csv")


@pytest.fixture
def engine() -> Iterator[freshet.Engine]:
    with freshet.Engine() as engine:
        engine.replay(LOG)
        yield engine


def ids(answer: dict[str, Any]) -> list[str]:
    return [entry["id"] for entry in answer["list"]]


def test_a_cart_is_completed(engine: freshet.Engine) -> None:
    assert ids(engine.recommend(scenario="together", items=["stove"]))[0] == "gas"


def test_what_is_sold_out_is_not_offered(engine: freshet.Engine) -> None:
    assert "pegs" in ids(engine.recommend(user="eve"))
    engine.replay([{"type": "item", "item": "pegs", "available": False}])
    assert "pegs" not in ids(engine.recommend(user="eve"))


def test_an_erased_user_is_a_stranger(engine: freshet.Engine) -> None:
    engine.replay([{"type": "delete_user", "user": "ann"}])
    assert engine.recommend(user="ann")["fallback"] == "unknown_user"
