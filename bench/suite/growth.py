"""Large logs: the time and memory to take them in, and how the service starts and runs on their state."""

import json
import random
import shutil
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import accumulate
from pathlib import Path

from . import report
from .bench import Bench, BenchError, Cost, Settings, flags
from .service import Service, running
from .topics import Prober, new_topics, watched_ids

SMALL, LARGE, HUGE = 1_000_000, 10_000_000, 100_000_000
BUDGET: Settings = {"memory": "1GiB"}
DEFAULT_BUDGET: Settings = {"memory": "2GiB"}
LIVE_RATE, LIVE_SECONDS = 1_000, 35
START_OF_LOG = 1_700_000_000
END_OF_LOG = "2025-01-01T00:00:00Z"
FIRST_LIST = "First start after a replay: a new user's list is read"
EVERY_LIST = "First start after a replay: every list is in the empty topic"
AFTER_RESTART = "Restart after a clean stop: a known user's list is read"


def state_of(bench: Bench, events: int) -> Path:
    return bench.work / f"growth-{events}"


def drawn_log(bench: Bench, events: int, rows: range) -> Path:
    """Rows for the users and items of a log of so many events. Each is drawn on its own."""
    draw = random.Random(1)
    activity = list(accumulate(draw.lognormvariate(0, 1.2) for _ in range(events // 20)))
    popularity = list(accumulate(1 / (rank + 5) for rank in range(events // 100)))
    draw.seed(rows.start)
    log = bench.work / f"drawn-from-{rows.start}.csv"
    with log.open("w") as out:
        out.write("user,item,time\n")
        for row in rows:
            user, item = (bisect(weights, draw.random() * weights[-1]) for weights in (activity, popularity))
            out.write(f"user-{user},item-{item},{START_OF_LOG + row}\n")
    return log


def generate_log(bench: Bench, events: int) -> Path:
    if bench.sessions:
        return bench.generate("growth", events, events // 20, events // 100)
    return drawn_log(bench, events, range(events))


def describe_log(bench: Bench) -> str:
    shape = "from `freshet generate`, in sessions" if bench.sessions else "each drawn on its own"
    return f"{shape}, with at most a user for 20 and an item for 100"


def build_state(bench: Bench, events: int) -> Cost:
    log = generate_log(bench, events)
    cost = bench.replay(log, state_of(bench, events), {**BUDGET, "batch.max_events": 50_000})
    log.unlink()
    return cost


def mib_in(state: Path) -> float:
    return sum(file.stat().st_size for file in state.rglob("*")) / 2**20


def growth(bench: Bench) -> None:
    def rows() -> Iterator[list[str]]:
        walls = []
        for events in (bench.events(SMALL), bench.events(LARGE)):
            cost = build_state(bench, events)
            walls.append(cost.wall)
            disk = mib_in(state_of(bench, events))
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


@contextmanager
def large_state(bench: Bench) -> Iterator[Path]:
    """A copy, since a state remembers the topics that it was run on."""
    original = bench.given_state or state_of(bench, bench.events(LARGE))
    if not original.exists():
        build_state(bench, bench.events(LARGE))
    copy = shutil.copytree(original, bench.work / "large-state")
    try:
        yield copy
    finally:
        shutil.rmtree(copy)


def describe_run(service: Service, budget: Settings) -> str:
    sizes = service.metrics()
    return (
        f"`run` with `memory={budget['memory']}` on a state of {sizes['freshet_cells']:,.0f} cells, "
        f"{sizes['freshet_users']:,.0f} users and {sizes['freshet_items']:,.0f} items"
    )


def report_starts(bench: Bench, state: Path, budget: Settings, fills: bool) -> None:
    with new_topics(bench.brokers) as topics:
        newcomer = next(watched_ids("recommendations"))
        prober = Prober(topics)
        prober.send(newcomer, "probe-item", END_OF_LOG)
        prober.flush()
        with running(bench, topics, state, budget) as service:
            with closing(prober):
                spans = {FIRST_LIST: seconds_until_list(service, prober, newcomer)}
                user, item = next_choice(service, prober)
            if fills:
                service.wait_until_settled()
                spans[EVERY_LIST] = time.monotonic() - service.started
            run = describe_run(service, budget)

        with closing(Prober(topics)) as prober:
            prober.send(user, item, END_OF_LOG)
            prober.flush()
            with running(bench, topics, state, budget) as service:
                spans[AFTER_RESTART] = seconds_until_list(service, prober, user)

    report.paragraph(f"{run}, whose files are in the page cache. One event waits in the topic.")
    report.table(
        ["From the start of the process until", "Seconds"], [[what, f"{span:.1f}"] for what, span in spans.items()]
    )


def restart(bench: Bench) -> None:
    with large_state(bench) as state:
        report_starts(bench, state, BUDGET, fills=True)


def turns(bench: Bench) -> None:
    if bench.sessions:
        raise BenchError("the live events are drawn on their own; leave out --sessions")
    first = bench.events(LARGE)
    live = drawn_log(bench, first, range(first, first + round(LIVE_RATE * bench.seconds(LIVE_SECONDS))))
    with (
        large_state(bench) as state,
        new_topics(bench.brokers) as topics,
        running(bench, topics, state, DEFAULT_BUDGET) as service,
    ):
        service.wait_until_settled()
        before = service.metrics()
        bench.timed("send", live, "--brokers", topics.brokers, "--rate", str(LIVE_RATE), *flags(topics.settings()))
        added = {name: value - before.get(name, 0) for name, value in service.metrics().items()}
        run = describe_run(service, DEFAULT_BUDGET)
    count = added["freshet_loop_turn_seconds_count"]
    report.paragraph(
        f"{run}, with {LIVE_RATE:,} events/s coming in: {count:,.0f} turns of the loop, and "
        f"{added['freshet_checkpoints_total']:.0f} checkpoints."
    )
    longer = {ms: count - added[f'freshet_loop_turn_seconds_bucket{{le="{ms / 1000}"}}'] for ms in (5, 10, 20, 50)}
    report.table(["Longer than", "Turns"], [[f"{ms} ms", f"{turns:,.0f}"] for ms, turns in longer.items()])


def huge(bench: Bench) -> None:
    events, state = bench.events(HUGE), bench.work / "huge"
    log = bench.generate("huge", events, users=events // 20, items=events // 1000)
    cost = bench.replay(log, state, {**DEFAULT_BUDGET, "batch.max_events": 50_000})
    log.unlink()
    report.paragraph(
        "A replay of events from `freshet generate`, in sessions, with at most a user for 20 and an item for 1,000. "
        "`memory=2GiB`, rounds of 50,000 and otherwise default settings. Lists are encoded and the state is stored."
    )
    figures = (events, cost.wall, cost.cpu, events / cost.wall, cost.peak_mib, mib_in(state))
    report.table(["Events", "Wall s", "CPU s", "Events/s", "Peak MiB", "State MiB"], [[f"{n:,.0f}" for n in figures]])
    report_starts(bench, state, DEFAULT_BUDGET, fills=False)
    shutil.rmtree(state)
