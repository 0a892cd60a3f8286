"""Each contender takes a frame of user, item and time, and gives every user ten items that are new to them.

Its function makes the imports, which are not timed, and returns the work, which is.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

K = 10

Lists = dict[int, list[int]]
Work = Callable[..., Lists]


def grid(**values: list[Any]) -> list[dict[str, Any]]:
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def age(log: pd.DataFrame) -> Any:
    """As a share of the log's span, so that one grid suits every log."""
    return (log.time.max() - log.time) / (log.time.max() - log.time.min())


def cells(log: pd.DataFrame, half_life: float | None) -> pd.DataFrame:
    """A row for each user and item. A half-life lets a model without a clock prefer what is recent."""
    newest = log.drop_duplicates(["user", "item"], keep="last")
    return newest.assign(weight=0.5 ** (age(newest) / half_life) + 1e-6 if half_life else 1.0)


def lists_of(rows: pd.DataFrame, user: str, item: str) -> Lists:
    lists: Lists = {}
    for who, what in zip(rows[user].tolist(), rows[item].tolist(), strict=True):
        lists.setdefault(who, []).append(what)
    return lists


def freshet() -> Work:
    from freshet import Engine

    def work(log: pd.DataFrame) -> Lists:
        users = log.user.unique()
        with Engine(settings={"threads": 1, "scenarios.default.seen": "hide"}) as engine:
            engine.replay(log)
            rows = engine.recommend_many(pd.DataFrame({"user": users}), k=K).to_pandas()
        return lists_of(rows.assign(user=users[rows.request], item=rows.id.astype(int)), "user", "item")

    return work


def popular() -> Work:
    def work(log: pd.DataFrame, span: float) -> Lists:
        ranked = cells(log[age(log) <= span], None).item.value_counts().index.tolist()
        return {
            user: list(itertools.islice(itertools.filterfalse(set(seen).__contains__, ranked), K))
            for user, seen in lists_of(log, "user", "item").items()
        }

    return work


def with_implicit(make: Callable[..., Any], number: type) -> Work:
    from scipy.sparse import csr_matrix

    def work(log: pd.DataFrame, half_life: float | None, **settings: Any) -> Lists:
        rows = cells(log, half_life)
        matrix = csr_matrix((rows.weight.to_numpy(number), (rows.user, rows.item)))
        model = make(num_threads=1, **settings)
        model.fit(matrix, show_progress=False)
        return dict(enumerate(model.recommend(np.arange(matrix.shape[0]), matrix, N=K)[0].tolist()))

    return work


def als() -> Work:
    from implicit.cpu.als import AlternatingLeastSquares

    return with_implicit(lambda **settings: AlternatingLeastSquares(random_state=1, **settings), np.float32)


def bm25() -> Work:
    from implicit.nearest_neighbours import BM25Recommender

    return with_implicit(BM25Recommender, np.float64)


def with_rectools(make: Callable[..., Any]) -> Work:
    from rectools.dataset import Dataset

    def work(log: pd.DataFrame, half_life: float | None = None, **settings: Any) -> Lists:
        rows = cells(log, half_life).rename(columns={"user": "user_id", "item": "item_id", "time": "datetime"})
        dataset = Dataset.construct(rows)
        rows = (
            make(**settings)
            .fit(dataset)
            .recommend(log.user.unique(), dataset, K, True, on_unsupported_targets="ignore")
        )
        return lists_of(rows, "user_id", "item_id")

    return work


def ease() -> Work:
    from rectools.models import EASEModel

    return with_rectools(lambda **settings: EASEModel(recommend_n_threads=1, **settings))


def sasrec() -> Work:
    from pytorch_lightning import Trainer, seed_everything
    from rectools.models import SASRecModel

    def make(steps: int) -> Any:
        seed_everything(1, verbose=False)
        quiet = {"enable_checkpointing": False, "enable_progress_bar": False, "enable_model_summary": False}
        return SASRecModel(
            n_blocks=1,
            n_heads=1,
            n_factors=32,
            session_max_len=20,
            lr=0.01,
            get_trainer_func=lambda: Trainer(max_epochs=-1, max_steps=steps, accelerator="cpu", logger=False, **quiet),
        )

    return with_rectools(make)


def slim() -> Work:
    from rtrec.models import SLIM

    def work(log: pd.DataFrame, half_life: float | None, **settings: Any) -> Lists:
        rows = cells(log, half_life)
        seconds = (rows.time - pd.Timestamp(0)).dt.total_seconds()
        model = SLIM(nn_feature_selection=50, **settings)
        model.add_interactions(
            list(zip(*map(pd.Series.tolist, (rows.user, rows.item, seconds, rows.weight)), strict=True))
        )
        model.bulk_fit(progress_bar=False)
        users = log.user.unique().tolist()
        return dict(zip(users, model.recommend_batch(users, top_k=K), strict=True))

    return work


CONTENDERS: dict[str, tuple[Callable[[], Work], list[dict[str, Any]]]] = {
    "Freshet": (freshet, [{}]),
    "Most popular lately": (popular, grid(span=[0.003, 0.01, 0.03, 0.1, 0.3, 1])),
    "implicit BM25": (bm25, grid(half_life=[None, 0.2, 0.03], K=[30, 300], B=[0.1, 0.75])),
    "implicit ALS": (als, grid(half_life=[None, 0.2, 0.03], factors=[4, 32], alpha=[2, 20], regularization=[5])),
    "RecTools EASE": (ease, grid(half_life=[None, 0.1], regularization=[100, 2000])),
    "RecTools SASRec": (sasrec, grid(steps=[60, 200])),
    "rtrec SLIM": (slim, grid(half_life=[None, 0.1], alpha=[0.0005, 0.05])),
}
