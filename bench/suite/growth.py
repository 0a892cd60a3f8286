"""Ten million events: the time and memory to take them in, and the time to start again on their state."""

import json
import random
import shutil
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from . import report
from .bench import Bench, Cost, Settings
from .service import Service, running
from .topics import Prober, new_topics, watched_ids

SMALL, LARGE = 1_000_000, 10_000_000
BUDGET: Settings = {"memory": "1GiB"}
START_OF_LOG = 1_700_000_000
END_OF_LOG = "2025-01-01T00:00:00Z"


def state_of(bench: Bench, events: int) -> Path:
    return bench.work / f"growth-{events}"


def generate_log(bench: Bench, events: int) -> Path:
    users, items = events // 20, events // 100
    if bench.sessions:
        return bench.generate("growth", events, users, items)
    draw = random.Random(1)
    activity = list(accumulate(draw.lognormvariate(0, 1.2) for _ in range(users)))
    popularity = list(accumulate(1 / (rank + 5) for rank in range(items)))
    log = bench.work / "growth.csv"
    with log.open("w") as out:
        out.write("user,item,time\n")
        for second in range(START_OF_LOG, START_OF_LOG + events):
            user, item = (bisect(weights, draw.random() * weights[-1]) for weights in (activity, popularity))
            out.write(f"user-{user},item-{item},{second}\n")
    return log


def describe_log(bench: Bench) -> str:
    shape = "from `freshet generate`, in sessions" if bench.sessions else "each drawn on its own"
    return f"{shape}, with at most a user for 20 and an item for 100"


def build_state(bench: Bench, events: int) -> Cost:
    log = generate_log(bench, events)
    cost = bench.replay(log, state_of(bench, events), {**BUDGET, "batch.max_events": 50_000})
    log.unlink()
    return cost


def growth(bench: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        walls = []
        for events in (bench.events(SMALL), bench.events(LARGE)):
            cost = build_state(bench, events)
            walls.append(cost.wall)
            disk = sum(file.stat().st_size for file in state_of(bench, events).rglob("*")) / 2**20
            seconds = [f"{figure:.1f}" for figure in (cost.wall, cost.cpu, cost.wall / walls[0])]
            yield [f"{events:,}", *seconds, f"{events / cost.wall:,.0f}", f"{cost.peak_mib:,.0f}", f"{disk:,.0f}"]

    report.paragraph(
        f"Replays of events {describe_log(bench)}, with `memory=1GiB`, rounds of "
        "50,000 and otherwise default settings. Lists are encoded and the state is stored."
    )
    report.table(["Events", "Wall s", "CPU s", "× the first", "Events/s", "Peak MiB", "State MiB"], rows())


def seconds_until_list(service: Service, prober: Prober, user: str) -> float:
    key = f"recommendations:{user}".encode()
    service.wait_until(lambda: prober.next_list(0.1)[0] == key, pause=0)
    return time.monotonic() - service.started


def next_choice(service: Service, prober: Prober) -> tuple[str, str]:
    """The next user whose list comes by, and the first item in it."""
    choices = []

    def found() -> bool:
        key, value = prober.next_list(0.1)
        if key.startswith(b"recommendations:") and value:
            record = json.loads(value)
            choices.append((record["id"], record["list"][0]["id"]))
        return bool(choices)

    service.wait_until(found, pause=0)
    return choices[0]


def restart(bench: Bench) -> None:
    state = state_of(bench, bench.events(LARGE))
    if bench.given_state:
        state = bench.work / "given-state"
        shutil.copytree(bench.given_state, state)
    elif not state.exists():
        build_state(bench, bench.events(LARGE))

    with new_topics(bench.brokers) as topics:
        newcomer = next(watched_ids("recommendations"))
        prober = Prober(topics)
        prober.send(newcomer, "probe-item", END_OF_LOG)
        prober.flush()
        with running(bench, topics, state, BUDGET) as service:
            with closing(prober):
                first_start = seconds_until_list(service, prober, newcomer)
                user, item = next_choice(service, prober)
            service.wait_until_settled()
            filled = time.monotonic() - service.started
            sizes = service.metrics()

        with closing(Prober(topics)) as prober:
            prober.send(user, item, END_OF_LOG)
            prober.flush()
            with running(bench, topics, state, BUDGET) as service:
                second_start = seconds_until_list(service, prober, user)

    report.paragraph(
        f"`run` with `memory=1GiB` on a state of {sizes['freshet_cells']:,.0f} cells, {sizes['freshet_users']:,.0f} "
        f"users and {sizes['freshet_items']:,.0f} items, whose files are in the page cache. One event waits in the "
        "topic."
    )
    report.table(
        ["From the start of the process until", "Seconds"],
        [
            ["First start after a replay: a new user's list is read", f"{first_start:.2f}"],
            ["First start after a replay: every list is in the empty topic", f"{filled:.1f}"],
            ["Restart after a clean stop: a known user's list is read", f"{second_start:.2f}"],
        ],
    )
