"""What the Python package adds to the engine's own time. Run it with a Python that has the package and pandas.

Usage: python bench/python_speed.py [ROWS]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import freshet
import pandas as pd
from freshet._values import to_json

CALLS = 2000


def replay_from(rows: pd.DataFrame | Path, label: str) -> freshet.Engine:
    engine = freshet.Engine(progress=False)
    wall, cpu = time.perf_counter(), time.process_time()
    engine.replay(rows)
    print(f"Replay from {label}: {time.perf_counter() - wall:.2f} s, and {time.process_time() - cpu:.2f} s of CPU")
    return engine


def microseconds(call: Callable[[], object]) -> float:
    def once() -> int:
        start = time.perf_counter_ns()
        call()
        return time.perf_counter_ns() - start

    return statistics.median(once() for _ in range(CALLS)) / 1000


def time_requests(engine: freshet.Engine, user: str) -> None:
    """The engine's own time cannot be taken from outside, so the parts that are not its own are timed one by one."""
    session, request = engine._session, to_json({"user": user, "k": 10})
    answer, nothing = session.recommend(request), to_json({"scenario": "recent", "user": "nobody", "k": 10})
    parts = {
        "writing the request": microseconds(lambda: to_json({"user": user, "k": 10})),
        "a call whose list is empty": microseconds(lambda: session.recommend(nothing)),
        "reading the answer": microseconds(lambda: json.loads(answer)),
    }
    whole = microseconds(lambda: engine.recommend(user=user, k=10))
    print(f"recommend, for ten items: {whole:.1f} µs, of which the package adds {sum(parts.values()):.1f} µs:")
    print(", ".join(f"{name} {cost:.1f}" for name, cost in parts.items()))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "log.csv")
        generate = ["generate", "--csv", "--events", sys.argv[1] if len(sys.argv) > 1 else "1000000"]
        file.write_bytes(subprocess.check_output([sys.executable, "-m", "freshet", *generate]))
        frame = pd.read_csv(file)
        frame["time"] = pd.to_datetime(frame.time, format="ISO8601")
        replay_from(file, "CSV").close()
        with replay_from(frame, "a data frame") as engine:
            time_requests(engine, frame.user.iloc[-1])


if __name__ == "__main__":
    main()
