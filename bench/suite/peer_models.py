"""Times one job of another library: `python -m suite.peer_models JOB LOG ROWS` prints its wall and CPU seconds.

A job does its untimed preparation and returns the work to time. Each has a process of its own, and imports only its
own library, so that no other's thread pool takes CPU time.
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from .peers import RIVER_SAMPLE, RTREC_BATCH

NEIGHBOURS = 30 + 1  # These libraries list an item as its own neighbour.
RECOMMENDATIONS = 10

Work = Callable[[], object]


def matrix_of(log: pd.DataFrame) -> csr_matrix:
    return csr_matrix((log["rating"].to_numpy(np.float32), (log["user"], log["item"])))


def surprise_knn(log: pd.DataFrame) -> Work:
    from surprise import Dataset, KNNBasic, Reader

    ratings = Dataset.load_from_df(log, Reader(rating_scale=(1, 5))).build_full_trainset()
    model = KNNBasic(sim_options={"name": "msd", "user_based": False}, verbose=False)
    return lambda: model.fit(ratings)


def implicit_knn(log: pd.DataFrame) -> Work:
    from implicit.nearest_neighbours import CosineRecommender

    return lambda: CosineRecommender(K=NEIGHBOURS).fit(matrix_of(log), show_progress=False)


def similaripy_knn(log: pd.DataFrame) -> Work:
    import similaripy

    return lambda: similaripy.cosine(matrix_of(log).T, k=NEIGHBOURS, verbose=False)


def implicit_als(log: pd.DataFrame) -> Work:
    from implicit.cpu.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")  # As implicit advises: it has threads of its own.

    def refit() -> object:
        matrix = matrix_of(log)
        model = AlternatingLeastSquares(factors=32, random_state=1)
        model.fit(matrix, show_progress=False)
        return model.recommend(np.arange(matrix.shape[0]), matrix, N=RECOMMENDATIONS)

    return refit


def river_mf(log: pd.DataFrame) -> Work:
    from river.reco import BiasedMF

    model = BiasedMF(seed=1)
    events = log.head(RIVER_SAMPLE).to_numpy().tolist()

    def learn() -> None:
        for user, item, rating in events:
            model.learn_one(user, item, rating)

    return learn


def rtrec_slim(log: pd.DataFrame) -> Work:
    from rtrec.models import SLIM

    now = time.time()
    events = [(user, item, now, float(rating)) for user, item, rating in log.to_numpy().tolist()]
    model = SLIM(min_value=0, max_value=15, nn_feature_selection=50)
    # An update fits the columns of its own items from nothing, so the earlier events need only be loaded.
    model.add_interactions(events[:-RTREC_BATCH])
    return lambda: model.fit(events[-RTREC_BATCH:], progress_bar=False)


JOBS = {job.__name__: job for job in (surprise_knn, implicit_knn, similaripy_knn, implicit_als, river_mf, rtrec_slim)}

if __name__ == "__main__":
    work = JOBS[sys.argv[1]](pd.read_csv(sys.argv[2], nrows=int(sys.argv[3])))
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    print(time.perf_counter() - wall, time.process_time() - cpu)
