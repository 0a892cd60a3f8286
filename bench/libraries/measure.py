"""`python measure.py CONTENDER LOG` tunes one contender on one log, and prints its result as JSON."""

import json
import math
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd
from contenders import CONTENDERS, K, Lists, lists_of

HELD_OUT = 0.2


def read_log(path: Path) -> pd.DataFrame:
    if path.name.startswith("deskdrop"):
        log = pd.read_csv(path).rename(columns={"personId": "user", "contentId": "item", "timestamp": "time"})
    else:
        separator = "::" if path.name.endswith(".dat.gz") else "\t"
        log = pd.read_csv(path, sep=separator, names=["user", "item", "rating", "time"], engine="python")
    log = log.sort_values("time", kind="stable")
    # Numbered in order of appearance, so that every start of the log has ids without gaps.
    numbers = {name: pd.factorize(log[name])[0] for name in ("user", "item")}
    return pd.DataFrame({**numbers, "time": pd.to_datetime(log.time.to_numpy(), unit="s")})


def split(log: pd.DataFrame) -> tuple[pd.DataFrame, Lists]:
    """The earlier events, and the known items that each known user chose for the first time after them."""
    is_earlier = log.time < log.time.iloc[round(len(log) * (1 - HELD_OUT))]
    earlier = log[is_earlier]
    is_known = (log.user <= earlier.user.max()) & (log.item <= earlier.item.max())
    return earlier, lists_of(log[~is_earlier & is_known & ~log.duplicated(["user", "item"])], "user", "item")


def ndcgs(lists: Lists, chosen: Lists) -> list[float]:
    gains = [1 / math.log2(place + 2) for place in range(K)]
    return [
        sum(gain for gain, item in zip(gains, lists.get(user, []), strict=False) if item in items)
        / sum(gains[: len(items)])
        for user, items in chosen.items()
    ]


def measure(contender: str, path: Path) -> dict[str, Any]:
    prepare, candidates = CONTENDERS[contender]
    work = prepare()
    train, test = split(read_log(path))
    settings = candidates[0]
    if len(candidates) > 1:
        shorter, validation = split(train)
        settings = max(candidates, key=lambda each: statistics.mean(ndcgs(work(shorter, **each), validation)))
    start = time.process_time()
    lists = work(train, **settings)
    cpu = time.process_time() - start
    scores = ndcgs(lists, test)
    return {
        "settings": settings,
        "ndcg": round(statistics.mean(scores), 4),
        "margin": round(1.96 * statistics.stdev(scores) / math.sqrt(len(scores)), 4),
        "users": len(scores),
        "cpu": round(cpu, 2),
    }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
