"""Freshet, a streaming recommendation engine, in your own process.

>>> import freshet
>>> with freshet.Engine(settings={"neighbors.min_support": 1}) as engine:
...     _ = engine.replay([{"user": "ann", "item": "tea"}, {"user": "ann", "item": "pot"}])
...     [entry["id"] for entry in engine.recommend(items=["tea"])["list"]]
['pot']
"""

from ._core import version as __version__
from ._engine import Engine, Vectors
from ._errors import BadEvents, BadRow, EngineError
from ._evaluation import Evaluation, evaluate

__all__ = ["BadEvents", "BadRow", "Engine", "EngineError", "Evaluation", "Vectors", "__version__", "evaluate"]
